/* The base tables under pg_catalog and information_schema. */
#include "coordinator/system/base.h"

#include "coordinator/system/details.h"

static void fill_session(sk_system_state *state, sk_system_rows *rows) {
    sk_system_add_text(rows, state->user);
    sk_system_add_text(rows, state->scope.database);
    sk_system_add_number(rows, state->variables.postgres);
}

static void fill_settings(sk_system_state *state, sk_system_rows *rows) {
    sk_error ignored;
    sk_variables defaults = sk_variables_defaults();
    for (size_t i = 0; sk_variable_name(i) != NULL; i++) {
        sk_system_add_text(rows, sk_variable_name(i));
        sk_system_add_text(rows,
                           sk_variables_show(&state->variables, rows->arena, sk_variable_name(i), &ignored));
        sk_system_add_text(rows, sk_variables_show(&defaults, rows->arena, sk_variable_name(i), &ignored));
        sk_system_add_text(rows, sk_variable_description(i));
    }
}

static void fill_schemas(sk_system_state *state, sk_system_rows *rows) {
    SK_EACH (schema, sk_system_objects_of(state)->schemas) {
        sk_system_add_number(rows, schema->oid);
        sk_system_add_text(rows, schema->name);
    }
}

static void fill_functions(sk_system_state *state, sk_system_rows *rows) {
    SK_EACH (function, sk_system_objects_of(state)->functions) {
        sk_system_add_number(rows, function->oid);
        sk_system_add_text(rows, function->name);
        sk_system_add_number(rows, function->schema);
    }
}

static void fill_relations(sk_system_state *state, sk_system_rows *rows) {
    const sk_system_objects *objects = sk_system_objects_of(state);
    SK_EACH (relation, objects->relations) {
        const sk_table *table = relation->table;
        if (table == NULL && relation->object == NULL)
            continue;
        sk_system_add_text(rows, relation->schema);
        sk_system_add_text(rows, relation->name);
        sk_system_add_text(rows, sk_arena_text_n(rows->arena, &relation->kind, 1));
        SK_SYSTEM_ADD_COUNTS(rows, relation->oid, sk_object_oid(objects->schemas, relation->schema),
                             sk_system_may_measure(state, table) ? table->rows : 0,
                             table != NULL ? table->columns.count
                                           : sk_details_of(state, rows->arena, relation).columns.count);
    }
}

static void fill_columns(sk_system_state *state, sk_system_rows *rows) {
    SK_EACH (relation, sk_system_objects_of(state)->relations) {
        sk_relation_details details = sk_details_of(state, rows->arena, relation);
        for (size_t i = 0; i < details.columns.count; i++) {
            const sk_column_details *column = &details.columns.items[i];
            sk_system_add_text(rows, column->field.name);
            SK_SYSTEM_ADD_COUNTS(rows, relation->oid, i + 1, column->field.type_oid);
            sk_system_add_number(rows, column->field.type_modifier);
            sk_system_add_number(rows, column->not_null);
            sk_system_add_text(rows, column->default_sql);
        }
    }
}

static void add_comment(sk_system_rows *rows, uint32_t oid, const char *class, size_t column,
                        const char *comment) {
    if (comment != NULL) {
        sk_system_add_number(rows, oid);
        sk_system_add_text(rows, class);
        sk_system_add_number(rows, (int64_t)column);
        sk_system_add_text(rows, comment);
    }
}

static void fill_comments(sk_system_state *state, sk_system_rows *rows) {
    SK_EACH (schema, sk_system_objects_of(state)->schemas)
        add_comment(rows, schema->oid, "pg_namespace", 0,
                    sk_schema_comment(state, rows->arena, schema->name));
    SK_EACH (relation, sk_system_objects_of(state)->relations) {
        sk_relation_details details = sk_details_of(state, rows->arena, relation);
        add_comment(rows, relation->oid, "pg_class", 0, details.comment);
        for (size_t i = 0; i < details.columns.count; i++)
            add_comment(rows, relation->oid, "pg_class", i + 1, details.columns.items[i].comment);
    }
}

static void fill_indexes(sk_system_state *state, sk_system_rows *rows) {
    SK_EACH (relation, sk_system_objects_of(state)->relations) {
        sk_index_details index = sk_index_details_of(state, rows->arena, relation);
        if (index.table == NULL)
            continue;
        sk_buffer keys = {0};
        SK_EACH (position, index.positions)
            sk_buffer_format(&keys, "%s%u", keys.size > 0 ? "," : "", *position);
        SK_SYSTEM_ADD_COUNTS(rows, relation->oid, index.table->oid);
        sk_system_add_text(rows, sk_arena_format(rows->arena, "[%s]", sk_buffer_text(&keys)));
        sk_system_add_text(rows, index.definition);
        sk_buffer_free(&keys);
    }
}

static void fill_reads(sk_system_state *state, sk_system_rows *rows) {
    SK_EACH (relation, sk_system_objects_of(state)->relations) {
        sk_texts reads = relation->view != NULL ? relation->object->reads : (sk_texts){0};
        for (size_t i = 0; i + 1 < reads.count; i += 2) {
            const sk_system_relation *read = sk_relation_named(
                state, reads.items[i] != NULL ? reads.items[i] : "public", reads.items[i + 1]);
            if (read != NULL)
                SK_SYSTEM_ADD_COUNTS(rows, relation->oid, read->oid);
        }
    }
}

static void fill_types(sk_system_state *state, sk_system_rows *rows) {
    (void)state;
    const sk_wire_type *type;
    for (size_t i = 0; (type = sk_wire_type_at(i)) != NULL; i++) {
        sk_system_add_text(rows, type->name);
        sk_system_add_text(rows, type->functions);
        sk_system_add_text(rows, sk_arena_text_n(rows->arena, &type->category, 1));
        sk_system_add_number(rows, type->size);
        SK_SYSTEM_ADD_COUNTS(rows, type->oid, 0, type->array_oid);

        sk_system_add_text(rows, sk_arena_format(rows->arena, "_%s", type->name));
        sk_system_add_text(rows, "array_");
        sk_system_add_text(rows, "A");
        sk_system_add_number(rows, -1);
        SK_SYSTEM_ADD_COUNTS(rows, type->array_oid, type->oid, 0);
    }
}

/* Some are read inside macros, where a name that a caller's table also has would capture the argument. */
/* clang-format off */
const sk_base_table sk_catalog_base_tables[] = {
    {SK_CATALOG_SCHEMA ".base_session", "session_user_name TEXT, session_database TEXT, session_postgres BOOL", fill_session},
    {SK_CATALOG_SCHEMA ".base_settings",
     "setting_name TEXT, setting_value TEXT, setting_default TEXT, setting_description TEXT", fill_settings},
    {SK_CATALOG_SCHEMA ".base_schemas", "schema_oid BIGINT, schema_title TEXT", fill_schemas},
    {SK_CATALOG_SCHEMA ".base_functions", "function_oid BIGINT, function_name TEXT, function_schema BIGINT", fill_functions},
    {SK_CATALOG_SCHEMA ".base_relations",
     "relation_schema TEXT, relation_name TEXT, relation_kind TEXT, relation_oid BIGINT, relation_namespace BIGINT, "
     "relation_rows BIGINT, relation_width SMALLINT", fill_relations},
    {SK_CATALOG_SCHEMA ".base_columns",
     "column_title TEXT, column_relation BIGINT, column_number SMALLINT, column_type BIGINT, column_modifier INT, "
     "column_not_null BOOL, column_default_sql TEXT",
     fill_columns, .longest = true},
    {SK_CATALOG_SCHEMA ".base_comments",
     "comment_object BIGINT, comment_class TEXT, comment_column INT, comment_text TEXT", fill_comments},
    {SK_CATALOG_SCHEMA ".base_indexes",
     "index_oid BIGINT, index_table BIGINT, index_keys SMALLINT[], index_definition TEXT", fill_indexes},
    {SK_CATALOG_SCHEMA ".base_reads", "read_view BIGINT, read_relation BIGINT", fill_reads},
    {SK_CATALOG_SCHEMA ".base_types",
     "type_name TEXT, type_functions TEXT, type_category TEXT, type_size SMALLINT, type_oid BIGINT, "
     "type_element BIGINT, type_array BIGINT", fill_types},
    {0},
};
/* clang-format on */
