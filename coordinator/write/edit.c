#include "coordinator/write/edit.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define STATE_NO_SCHEMA "3F000"
#define STATE_WRONG_KIND "42809"

static const struct {
    const char *word;
    const char *object_kind;
    const char *absent; /* SQLSTATE */
} SUBJECTS[] = {
    [SK_SUBJECT_TABLE] = {"table", SK_OBJECT_VIEW, SK_STATE_NO_TABLE},
    [SK_SUBJECT_VIEW] = {"view", SK_OBJECT_VIEW, SK_STATE_NO_TABLE},
    [SK_SUBJECT_MACRO] = {"macro", SK_OBJECT_MACRO, "42883"},
    [SK_SUBJECT_SCHEMA] = {"schema", SK_OBJECT_SCHEMA, STATE_NO_SCHEMA},
    [SK_SUBJECT_INDEX] = {"index", SK_OBJECT_INDEX, "42704"},
    [SK_SUBJECT_COLUMN] = {"table", SK_OBJECT_VIEW, SK_STATE_NO_TABLE},
};

const char *sk_subject_word(sk_subject subject) {
    return SUBJECTS[subject].word;
}

void sk_edit_notice(sk_edit *edit, const char *format, ...) {
    char text[sizeof((sk_error){0}).message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    SK_PUSH(edit->arena, edit->notices, sk_arena_text(edit->arena, text));
}

bool sk_entry_exists(const sk_entry *entry) {
    return entry->table != NULL || entry->object != NULL || entry->foreign;
}

sk_entry sk_entry_at(const sk_edit *edit, sk_subject subject, const char *schema, const char *name) {
    const sk_catalog_state *state = edit->state;
    const char *kind = SUBJECTS[subject].object_kind;
    sk_entry entry = {schema, name, .object = sk_state_object(state, kind, schema, name)};
    if (strcmp(kind, SK_OBJECT_VIEW) != 0 || entry.object != NULL)
        return entry;
    entry.table = sk_state_table(state, SK_SOURCE_WRITTEN, schema, name);
    entry.foreign = entry.table == NULL && sk_cluster_table_in(edit->cluster, schema, name) != NULL &&
                    sk_state_table(sk_snapshot_state(edit->cluster), SK_SOURCE_WRITTEN, schema, name) == NULL;
    return entry;
}

static bool check_database(const sk_edit *edit, sk_qualified_name name, sk_error *error) {
    return name.database == NULL || sk_scope_has_database(&edit->scope, name.database) ||
           sk_fail(error, SK_STATE_UNSUPPORTED, "cross-database references are not implemented: %s.%s.%s",
                   name.database, name.schema, name.name);
}

bool sk_find_entry(const sk_edit *edit, sk_subject subject, sk_qualified_name name, sk_entry *entry,
                   sk_error *error) {
    *entry = (sk_entry){name.schema, name.name};
    if (!check_database(edit, name, error))
        return false;
    sk_texts schemas = sk_scope_schemas(edit->arena, &edit->scope, name.schema);
    SK_EACH (schema, schemas) {
        sk_entry found = sk_entry_at(edit, subject, *schema, name.name);
        if (sk_entry_exists(&found)) {
            *entry = found;
            break;
        }
    }
    return true;
}

static bool fail_foreign(const sk_entry *entry, sk_error *error) {
    sk_fail(error, SK_STATE_FORBIDDEN,
            "table \"%s\" was not written by Skein, which never changes such files", entry->name);
    return sk_hint(error, "Make a copy that can be changed, with CREATE TABLE ... AS.");
}

bool sk_check_entry(const sk_entry *entry, sk_subject subject, sk_error *error) {
    if (!sk_entry_exists(entry))
        return sk_fail(error, SUBJECTS[subject].absent, "%s \"%s%s%s\" does not exist",
                       SUBJECTS[subject].word, entry->schema != NULL ? entry->schema : "",
                       entry->schema != NULL ? "." : "", entry->name);
    if (subject == SK_SUBJECT_VIEW && entry->object == NULL)
        return sk_fail(error, STATE_WRONG_KIND, "\"%s\" is a table, not a view", entry->name);
    if (subject == SK_SUBJECT_TABLE && entry->object != NULL)
        return sk_fail(error, STATE_WRONG_KIND, "\"%s\" is a view, not a table", entry->name);
    return !entry->foreign || fail_foreign(entry, error);
}

const sk_table_version *sk_find_written_table(const sk_edit *edit, sk_qualified_name name, sk_error *error) {
    sk_entry entry;
    return sk_find_entry(edit, SK_SUBJECT_TABLE, name, &entry, error) &&
                   sk_check_entry(&entry, SK_SUBJECT_TABLE, error)
               ? entry.table
               : NULL;
}

/* A source may bring a schema of its own, which then has tables but no object. */
static const char *schema_as_created(const sk_edit *edit, const char *schema) {
    if (sk_is_public_schema(schema))
        return SK_SCHEMA_PUBLIC;
    if (sk_same_schema(schema, edit->scope.temporary))
        return edit->scope.temporary;
    const sk_catalog_object *object = sk_entry_at(edit, SK_SUBJECT_SCHEMA, NULL, schema).object;
    if (object != NULL)
        return sk_arena_text(edit->arena, object->name);
    SK_EACH (table, edit->cluster->tables)
        if (sk_same_schema(table->schema, schema))
            return sk_arena_text(edit->arena, table->schema);
    return NULL;
}

bool sk_schema_exists(const sk_edit *edit, const char *schema) {
    return schema_as_created(edit, schema) != NULL;
}

const char *sk_writable_schema(const sk_edit *edit, const char *schema, sk_error *error) {
    sk_texts schemas = sk_scope_schemas(edit->arena, &edit->scope, schema);
    SK_EACH (candidate, schemas) {
        bool implied = schema == NULL && *candidate == edit->scope.temporary;
        const char *found = implied ? NULL : schema_as_created(edit, *candidate);
        if (found != NULL)
            return found;
    }
    if (schema == NULL)
        sk_fail(error, STATE_NO_SCHEMA,
                "no schema has been selected to create in: none on the search_path exists");
    else if (sk_is_system_schema(schema))
        sk_fail(error, SK_STATE_FORBIDDEN, "permission denied for schema %s", schema);
    else
        sk_fail(error, STATE_NO_SCHEMA, "schema \"%s\" does not exist", schema);
    return NULL;
}

bool sk_place_entry(sk_edit *edit, const sk_write_syntax *syntax, sk_entry *entry, bool *needless,
                    sk_error *error) {
    sk_qualified_name name = syntax->target;
    const char *wanted = syntax->temporary && name.schema == NULL ? edit->scope.temporary : name.schema;
    const char *schema = check_database(edit, name, error) ? sk_writable_schema(edit, wanted, error) : NULL;
    if (schema == NULL)
        return false;
    if (syntax->temporary && schema != edit->scope.temporary)
        return sk_fail(error, "42P16", "cannot create a temporary %s in the schema %s",
                       sk_subject_word(syntax->subject), schema);
    *entry = sk_entry_at(edit, syntax->subject, schema, name.name);
    *needless = sk_entry_exists(entry) && syntax->if_not_exists;
    if (*needless)
        sk_edit_notice(edit, "\"%s\" already exists, skipping", name.name);
    if (*needless || !sk_entry_exists(entry))
        return true;
    if (!syntax->replace)
        return sk_fail(error, syntax->subject == SK_SUBJECT_MACRO ? "42723" : "42P07",
                       "\"%s\" already exists", name.name);
    return entry->foreign ? fail_foreign(entry, error) : sk_check_entry(entry, syntax->subject, error);
}
