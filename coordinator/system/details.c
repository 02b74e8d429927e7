#include "coordinator/system/details.h"

#include "coordinator/catalog/model/splits.h"
#include "coordinator/catalog/snapshot.h"
#include "coordinator/system/names.h"
#include "coordinator/write/design.h"
#include "coordinator/write/edit.h"

#include <strings.h>

static sk_relation_details details_of_table(sk_arena *arena, const sk_table *table) {
    const sk_table_version *version = sk_table_version_of(table);
    sk_design design = version != NULL ? sk_design_read(arena, version->definition) : (sk_design){0};
    sk_relation_details details = {design.comment};
    for (size_t i = 0; i < table->columns.count; i++) {
        sk_design_column declared =
            i < design.columns.count ? design.columns.items[i] : (sk_design_column){0};
        sk_field field = sk_field_of_sql(table->columns.items[i].type);
        field.name = table->columns.items[i].name;
        if (declared.length > 0) {
            const sk_wire_type *type = sk_wire_type_find(declared.padded ? SK_OID_BPCHAR : SK_OID_VARCHAR);
            field.type_oid = declared.type->kind == SK_KIND_LIST ? type->array_oid : type->oid;
            field.type_modifier = (int32_t)declared.length + 4; /* PostgreSQL counts its header */
        }
        SK_PUSH(arena, details.columns,
                (sk_column_details){field, declared.comment, declared.default_sql, declared.not_null});
    }
    return details;
}

sk_relation_details sk_details_of(sk_system_state *state, sk_arena *arena,
                                  const sk_system_relation *relation) {
    if (relation->table != NULL)
        return details_of_table(arena, relation->table);
    const char *properties = relation->object != NULL ? relation->object->properties : NULL;
    sk_relation_details details = {sk_properties_comment(arena, properties, NULL)};
    if (relation->view != NULL && state->view_fields != NULL)
        SK_EACH (field, state->view_fields[relation->view - state->cluster->views.items])
            SK_PUSH(arena, details.columns,
                    (sk_column_details){*field, sk_properties_comment(arena, properties, field->name)});
    return details;
}

const char *sk_schema_comment(sk_system_state *state, sk_arena *arena, const char *schema) {
    const sk_catalog_object *object =
        sk_state_object(sk_snapshot_state(state->cluster), SK_OBJECT_SCHEMA, NULL, schema);
    return object != NULL ? sk_properties_comment(arena, object->properties, NULL) : NULL;
}

static void add_key(sk_arena *arena, sk_index_details *details, sk_tokens key) {
    sk_tokens rest = key;
    const char *name = sk_accept_name(arena, &rest, false);
    sk_columns columns = details->table->table->columns;
    uint32_t position = (uint32_t)columns.count;
    while (position > 0 &&
           (name == NULL || sk_peek(rest, "(") || strcasecmp(columns.items[position - 1].name, name) != 0))
        position--;
    SK_PUSH(arena, details->positions, position);
    SK_PUSH(arena, details->keys,
            position > 0 ? sk_quote_name(arena, columns.items[position - 1].name)
                         : sk_render(arena, key, SIZE_MAX));
}

sk_index_details sk_index_details_of(sk_system_state *state, sk_arena *arena,
                                     const sk_system_relation *index) {
    const sk_catalog_object *object = index->kind == 'i' ? index->object : NULL;
    sk_index_details details = {
        object != NULL ? sk_relation_named(state, object->reads.items[0], object->reads.items[1]) : NULL};
    if (details.table == NULL || details.table->table == NULL)
        return (sk_index_details){0};
    sk_tokens statement = sk_tokenize(arena, object->sql);
    sk_tokens list = {0};
    while (!sk_at_end(&statement) && !sk_accept_group(&statement, &list))
        statement.next++;
    sk_buffer sql = {0};
    sk_buffer_format(&sql, "CREATE INDEX %s ON %s.%s USING btree (", sk_quote_name(arena, index->name),
                     sk_quote_name(arena, details.table->schema), sk_quote_name(arena, details.table->name));
    sk_token_runs keys = sk_split_items(arena, list);
    for (size_t i = 0; i < keys.count; i++) {
        add_key(arena, &details, keys.items[i]);
        sk_buffer_format(&sql, "%s%s", i > 0 ? ", " : "", details.keys.items[i]);
    }
    sk_buffer_add_text(&sql, ")");
    details.definition = sk_buffer_finish(&sql, arena);
    return details;
}
