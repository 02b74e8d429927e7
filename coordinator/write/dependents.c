#include "coordinator/write/dependents.h"

#include <string.h>
#include <strings.h>

static bool is_a(const sk_catalog_object *object, const char *kind) {
    return strcmp(object->kind, kind) == 0;
}

/* As the `reads` of others have it. */
static const char *name_as_read(sk_arena *arena, const sk_catalog_object *object) {
    return sk_arena_format(arena, is_a(object, SK_OBJECT_MACRO) ? "%s()" : "%s", object->name);
}

static bool reads(const sk_catalog_object *object, const char *schema, const char *name) {
    for (size_t i = 0; i + 1 < object->reads.count; i += 2)
        if (strcasecmp(object->reads.items[i + 1], name) == 0 &&
            sk_same_schema(object->reads.items[i], schema))
            return true;
    return false;
}

sk_objects sk_dependents(const sk_edit *edit, const char *schema, const char *name) {
    sk_objects dependents = {0};
    SK_MAP_EACH(sk_catalog_object, object, edit->state->objects)
    if (reads(object, schema, name))
        SK_PUSH(edit->arena, dependents, object);
    return dependents;
}

/* The views and macros that read a name, directly or through one another. */
static sk_objects all_dependents(const sk_edit *edit, const char *schema, const char *name) {
    sk_objects all = {0};
    for (size_t next = 0;; next++) {
        sk_objects direct = sk_dependents(edit, schema, name);
        SK_EACH (dependent, direct) {
            bool known = is_a(*dependent, SK_OBJECT_INDEX);
            SK_EACH (earlier, all)
                known |= *earlier == *dependent;
            if (!known)
                SK_PUSH(edit->arena, all, *dependent);
        }
        if (next == all.count)
            return all;
        schema = all.items[next]->schema;
        name = name_as_read(edit->arena, all.items[next]);
    }
}

bool sk_reads_itself(const sk_edit *edit, const sk_catalog_object *object) {
    const sk_catalog_object *stored =
        sk_state_object(edit->state, object->kind, object->schema, object->name);
    sk_objects dependents = all_dependents(edit, object->schema, name_as_read(edit->arena, object));
    SK_EACH (dependent, dependents)
        if (*dependent == stored)
            return true;
    return false;
}

void sk_remove_object(sk_edit *edit, const sk_catalog_object *object) {
    sk_map_remove(&edit->state->objects, sk_arena_text(edit->arena, object->item.key));
}

void sk_remove_table(sk_edit *edit, const sk_table_version *table) {
    sk_objects dependents = sk_dependents(edit, table->definition->schema, table->definition->name);
    SK_EACH (dependent, dependents)
        if (is_a(*dependent, SK_OBJECT_INDEX))
            sk_remove_object(edit, *dependent);
    sk_state_remove_table(edit->state, table->id);
}

static void cascade(sk_edit *edit, const char *schema, const char *name) {
    sk_objects dependents = all_dependents(edit, schema, name);
    SK_EACH (dependent, dependents) {
        sk_edit_notice(edit, "drop cascades to %s %s", (*dependent)->kind,
                       sk_name_label(edit->arena, (*dependent)->schema, (*dependent)->name));
        sk_remove_object(edit, *dependent);
    }
}

static void drop_entry(sk_edit *edit, const sk_entry *entry, bool cascading) {
    const char *schema = sk_arena_text(edit->arena, entry->schema);
    const char *name = entry->object != NULL ? name_as_read(edit->arena, entry->object)
                                             : sk_arena_text(edit->arena, entry->name);
    bool read = entry->object == NULL || !is_a(entry->object, SK_OBJECT_INDEX);
    if (entry->object != NULL)
        sk_remove_object(edit, entry->object);
    else
        sk_remove_table(edit, entry->table);
    if (cascading && read)
        cascade(edit, schema, name);
}

/* Any one thing in the schema, or an entry that does not exist. */
static sk_entry first_in_schema(const sk_edit *edit, const char *schema) {
    SK_MAP_EACH(sk_table_version, table, edit->state->tables)
    if (sk_same_schema(table->definition->schema, schema))
        return (sk_entry){schema, table->definition->name, table};
    SK_MAP_EACH(sk_catalog_object, object, edit->state->objects)
    if (!is_a(object, SK_OBJECT_SCHEMA) && sk_same_schema(object->schema, schema))
        return (sk_entry){schema, object->name, .object = object};
    return (sk_entry){0};
}

static bool drop_schema(sk_edit *edit, const char *schema, bool cascading, sk_error *error) {
    if (sk_is_public_schema(schema) || sk_is_system_schema(schema))
        return sk_fail(error, SK_STATE_FORBIDDEN, "the schema %s cannot be dropped", schema);
    SK_EACH (table, edit->cluster->tables)
        if (sk_same_schema(table->schema, schema) &&
            sk_entry_at(edit, SK_SUBJECT_TABLE, schema, table->name).foreign)
            return sk_fail(error, SK_STATE_FORBIDDEN,
                           "schema \"%s\" holds the table \"%s\", which was not written by Skein", schema,
                           table->name);
    for (sk_entry entry; entry = first_in_schema(edit, schema), sk_entry_exists(&entry);) {
        if (!cascading) {
            sk_fail(error, "2BP01", "cannot drop schema %s because it holds \"%s\"", schema, entry.name);
            return sk_hint(error, "Use DROP SCHEMA ... CASCADE to drop what it holds too.");
        }
        sk_edit_notice(edit, "drop cascades to %s %s.%s", entry.object != NULL ? entry.object->kind : "table",
                       schema, entry.name);
        drop_entry(edit, &entry, true);
    }
    const sk_catalog_object *object = sk_entry_at(edit, SK_SUBJECT_SCHEMA, NULL, schema).object;
    if (object != NULL)
        sk_remove_object(edit, object);
    return true;
}

static bool was_a_view(const sk_edit *edit, sk_qualified_name name) {
    sk_texts schemas = sk_scope_schemas(edit->arena, &edit->scope, name.schema);
    SK_EACH (schema, schemas)
        if (sk_find_view(edit->cluster->views, *schema, name.name) != NULL)
            return true;
    return false;
}

static bool drop_one(sk_edit *edit, const sk_write_syntax *syntax, sk_qualified_name name, sk_error *error) {
    sk_entry entry = {.name = name.name};
    if (syntax->subject == SK_SUBJECT_SCHEMA && sk_schema_exists(edit, name.name))
        return drop_schema(edit, name.name, syntax->cascade, error);
    if (syntax->subject != SK_SUBJECT_SCHEMA && !sk_find_entry(edit, syntax->subject, name, &entry, error))
        return false;
    /* A view of the list may have gone with an earlier one. */
    bool cascaded = syntax->cascade && syntax->targets.count > 1 && was_a_view(edit, name);
    if (!sk_entry_exists(&entry) && (syntax->if_exists || cascaded)) {
        sk_edit_notice(edit, "%s \"%s\" does not exist, skipping", sk_subject_word(syntax->subject),
                       name.name);
        return true;
    }
    if (!sk_check_entry(&entry, syntax->subject, error))
        return false;
    drop_entry(edit, &entry, syntax->cascade);
    return true;
}

bool sk_drop(sk_edit *edit, const sk_write_syntax *syntax, sk_error *error) {
    SK_EACH (name, syntax->targets)
        if (!drop_one(edit, syntax, *name, error))
            return false;
    return true;
}

static bool is_dropped(const char *schema, const char *wanted) {
    return wanted != NULL ? sk_same_schema(schema, wanted) : sk_is_temporary_schema(schema);
}

void sk_drop_temporary(sk_catalog_state *state, const char *schema) {
    sk_catalog_state before = sk_state_copy(state);
    SK_MAP_EACH(sk_table_version, table, before.tables)
    if (is_dropped(table->definition->schema, schema))
        sk_state_remove_table(state, table->id);
    SK_MAP_EACH(sk_catalog_object, object, before.objects)
    if (is_dropped(object->schema, schema))
        sk_map_remove(&state->objects, object->item.key);
    sk_state_clear(&before);
}
