#include "coordinator/write/objects.h"

#include "coordinator/write/dependents.h"
#include "coordinator/write/sql.h"
#include "coordinator/write/tables.h"

#include <string.h>
#include <strings.h>

static const char SCALAR_BODY[] = "SELECT ";

const char *sk_definition_query(sk_arena *arena, const sk_write_syntax *syntax) {
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql,
                       syntax->kind == SK_WRITE_CREATE_MACRO && !syntax->table_macro ? SCALAR_BODY : "");
    sk_add_run(&sql, syntax->query);
    return sk_buffer_finish(&sql, arena);
}

const char *sk_macro_definition(sk_arena *arena, const sk_write_syntax *syntax, const char *query) {
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "(");
    sk_add_run(&sql, syntax->parameters);
    sk_buffer_format(&sql, ") AS %s%s", syntax->table_macro ? "TABLE " : "",
                     query + (syntax->table_macro ? 0 : strlen(SCALAR_BODY)));
    return sk_buffer_finish(&sql, arena);
}

static const char *create_statement(sk_arena *arena, const sk_catalog_object *object,
                                    const char *definition) {
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, strcmp(object->kind, SK_OBJECT_VIEW) == 0 ? "CREATE VIEW " : "CREATE MACRO ");
    sk_buffer_add_qualified(&sql, object->schema, object->name);
    sk_buffer_add_text(&sql, definition);
    return sk_buffer_finish(&sql, arena);
}

static const char *view_definition(sk_arena *arena, sk_texts aliases, const char *query) {
    sk_buffer sql = {0};
    for (size_t i = 0; i < aliases.count; i++) {
        sk_buffer_add_text(&sql, i > 0 ? ", " : " (");
        sk_buffer_add_identifier(&sql, aliases.items[i]);
    }
    sk_buffer_format(&sql, "%s AS %s", aliases.count > 0 ? ")" : "", query);
    return sk_buffer_finish(&sql, arena);
}

static bool put_definition(sk_edit *edit, const sk_catalog_object *object, sk_error *error) {
    for (size_t i = 0; i < object->reads.count; i += 2)
        if (sk_is_temporary_schema(object->reads.items[i]) && !sk_is_temporary_schema(object->schema))
            return sk_fail(error, "42P16",
                           "%s \"%s\" reads something temporary, and must be TEMPORARY itself", object->kind,
                           object->name);
    sk_state_put_object(edit->state, object);
    return !sk_reads_itself(edit, object) ||
           sk_fail(error, "42P17", "%s \"%s\" would read itself", object->kind, object->name);
}

bool sk_create_view_or_macro(sk_edit *edit, const sk_write_syntax *syntax, const sk_entry *place,
                             const char *query, sk_texts reads, sk_error *error) {
    bool view = syntax->kind == SK_WRITE_CREATE_VIEW;
    sk_catalog_object object = {
        .kind = view ? SK_OBJECT_VIEW : SK_OBJECT_MACRO,
        .schema = place->schema,
        .name = place->name,
        .reads = reads,
        .properties = place->object != NULL ? sk_arena_text(edit->arena, place->object->properties) : NULL,
    };
    object.sql = create_statement(edit->arena, &object,
                                  view ? view_definition(edit->arena, syntax->columns, query)
                                       : sk_macro_definition(edit->arena, syntax, query));
    return put_definition(edit, &object, error);
}

bool sk_create_schema(sk_edit *edit, const sk_write_syntax *syntax, sk_error *error) {
    const char *name = syntax->target.name;
    if (syntax->target.schema != NULL && !sk_scope_has_database(&edit->scope, syntax->target.schema))
        return sk_fail(error, SK_STATE_UNSUPPORTED, "cross-database references are not implemented: %s.%s",
                       syntax->target.schema, name);
    if (sk_is_system_schema(name))
        return sk_fail(error, "42939", "the schema name \"%s\" is reserved", name);
    if (!sk_schema_exists(edit, name))
        sk_state_put_object(edit->state, &(sk_catalog_object){.kind = SK_OBJECT_SCHEMA, .name = name});
    else if (syntax->if_not_exists)
        sk_edit_notice(edit, "schema \"%s\" already exists, skipping", name);
    else
        return sk_fail(error, "42P06", "schema \"%s\" already exists", name);
    return true;
}

/* It is kept only so that DROP INDEX and pg_index find it. */
bool sk_create_index(sk_edit *edit, const sk_write_syntax *syntax, sk_error *error) {
    sk_entry table;
    if (!sk_find_entry(edit, SK_SUBJECT_TABLE, syntax->target, &table, error) ||
        (!table.foreign && !sk_check_entry(&table, SK_SUBJECT_TABLE, error)))
        return false;
    sk_edit_notice(edit,
                   "Skein has no indexes, so none is built: order or partition the table to read less of it");
    const char *name =
        syntax->text != NULL ? syntax->text : sk_arena_format(edit->arena, "%s_idx", table.name);
    if (sk_entry_at(edit, SK_SUBJECT_INDEX, table.schema, name).object != NULL)
        return syntax->if_not_exists || syntax->text == NULL ||
               sk_fail(error, "42P07", "index \"%s\" already exists", syntax->text);
    const char *reads[] = {table.schema, table.name};
    sk_state_put_object(edit->state,
                        &(sk_catalog_object){.kind = SK_OBJECT_INDEX,
                                             .schema = table.schema,
                                             .name = name,
                                             .sql = sk_render(edit->arena, syntax->all, SIZE_MAX),
                                             .reads = {reads, 2}});
    return true;
}

static bool comment_on_table(sk_edit *edit, const sk_write_syntax *syntax, const sk_table_version *table,
                             sk_error *error) {
    sk_design design = sk_design_read(edit->arena, table->definition);
    uint32_t position;
    if (syntax->subject == SK_SUBJECT_TABLE)
        design.comment = syntax->text;
    else if (sk_design_position(&design, syntax->columns.items[0], &position, error))
        design.columns.items[position].comment = syntax->text;
    else
        return false;
    sk_redefine_table(edit, table->id, &design);
    return true;
}

bool sk_comment(sk_edit *edit, const sk_write_syntax *syntax, sk_error *error) {
    sk_entry entry = sk_entry_at(edit, SK_SUBJECT_SCHEMA, NULL, syntax->target.name);
    bool schema = syntax->subject == SK_SUBJECT_SCHEMA;
    if (!schema && !sk_find_entry(edit, syntax->subject, syntax->target, &entry, error))
        return false;
    if (!(schema && sk_schema_exists(edit, entry.name)) && !sk_check_entry(&entry, syntax->subject, error))
        return false;
    if (entry.table != NULL)
        return comment_on_table(edit, syntax, entry.table, error);
    sk_catalog_object model = {.kind = SK_OBJECT_SCHEMA, .name = entry.name};
    if (entry.object != NULL)
        model = (sk_catalog_object){.kind = entry.object->kind,
                                    .schema = entry.object->schema,
                                    .name = entry.object->name,
                                    .sql = entry.object->sql,
                                    .reads = entry.object->reads,
                                    .properties = entry.object->properties};
    const char *column = syntax->subject == SK_SUBJECT_COLUMN ? syntax->columns.items[0] : NULL;
    model.properties = sk_properties_with_comment(edit->arena, model.properties, column, syntax->text);
    sk_state_put_object(edit->state, &model);
    return true;
}
