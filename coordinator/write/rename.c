#include "coordinator/write/rename.h"

#include "coordinator/write/dependents.h"
#include "coordinator/write/grammar.h"
#include "coordinator/write/tables.h"

#include <string.h>
#include <strings.h>

typedef struct {
    const char *schema;
    const char *name;
} place;

static const char *const BEFORE_RELATION[] = {"from",  "join",        ",",       "(", ":",
                                              "pivot", "pivot_wider", "unpivot", NULL};
static const char *const AFTER_RELATION[] = {
    "where",     "group",  "order", "limit",  "having",     "window",      "qualify", "union",
    "intersect", "except", "join",  "inner",  "left",       "right",       "full",    "cross",
    "natural",   "on",     "using", "semi",   "anti",       "asof",        "pivot",   "unpivot",
    "offset",    "fetch",  "for",   "select", "positional", "tablesample", NULL};

static bool has_alias(sk_tokens before, sk_tokens after) {
    sk_token_kind kind = sk_next_kind(&after);
    return sk_peek(before, ":") || kind == SK_TOKEN_QUOTED ||
           (kind == SK_TOKEN_WORD && !sk_peek_any(after, AFTER_RELATION));
}

/* In a saved definition each relation has its schema. It keeps its old name as an alias, for the columns'
 * sake. */
static void redirect(sk_arena *arena, sk_tokens at, place from, place to) {
    sk_tokens before = {at.text, at.next - 1, at.end};
    sk_token *first = at.next;
    const char *schema = sk_accept_name(arena, &at, false);
    const char *name = schema != NULL && sk_accept(&at, ".") ? sk_accept_name(arena, &at, false) : NULL;
    if (name == NULL || strcasecmp(name, from.name) != 0 || !sk_same_schema(schema, from.schema) ||
        sk_peek(before, "."))
        return;
    bool column = sk_peek(at, ".");
    if (!column && (!sk_peek_any(before, BEFORE_RELATION) || sk_peek(at, "(")))
        return;
    first[0].replacement = first[1].replacement = "";
    if (column)
        return;
    sk_buffer text = {0};
    sk_buffer_add_qualified(&text, to.schema, to.name);
    if (!has_alias(before, at)) {
        sk_buffer_add_text(&text, " AS ");
        sk_buffer_add_identifier(&text, name);
    }
    first[2].replacement = sk_buffer_finish(&text, arena);
}

/* Gives what follows the name in CREATE VIEW or CREATE MACRO. The first release wrote no schemas in a view.
 */
static sk_tokens read_definition(sk_arena *arena, const char *sql, bool *qualified) {
    sk_tokens tokens = sk_tokenize(arena, sql);
    sk_qualified_name name;
    tokens.next += 2;
    sk_accept_qualified_name(arena, &tokens, &name);
    *qualified = name.schema != NULL;
    return tokens;
}

static sk_catalog_object copy_object(sk_arena *arena, const sk_catalog_object *object) {
    sk_catalog_object copy = {.kind = sk_arena_text(arena, object->kind),
                              .schema = sk_arena_text(arena, object->schema),
                              .name = sk_arena_text(arena, object->name),
                              .sql = sk_arena_text(arena, object->sql),
                              .properties = sk_arena_text(arena, object->properties)};
    SK_EACH (read, object->reads)
        SK_PUSH(arena, copy.reads, sk_arena_text(arena, *read));
    return copy;
}

static void follow(sk_edit *edit, const sk_catalog_object *dependent, place from, place to) {
    sk_catalog_object copy = copy_object(edit->arena, dependent);
    if (strcmp(copy.kind, SK_OBJECT_INDEX) == 0) {
        copy.schema = to.schema; /* an index is where its table is */
    } else {
        bool qualified;
        sk_tokens definition = read_definition(edit->arena, copy.sql, &qualified);
        if (!qualified)
            return;
        for (sk_tokens at = definition; !sk_at_end(&at); at.next++)
            redirect(edit->arena, at, from, to);
        copy.sql = sk_arena_format(edit->arena, "%.*s%s", (int)definition.next->start, copy.sql,
                                   sk_render(edit->arena, definition, SIZE_MAX));
    }
    for (size_t i = 0; i + 1 < copy.reads.count; i += 2) {
        if (sk_same_schema(copy.reads.items[i], from.schema) &&
            strcasecmp(copy.reads.items[i + 1], from.name) == 0) {
            copy.reads.items[i] = to.schema;
            copy.reads.items[i + 1] = to.name;
        }
    }
    sk_remove_object(edit, dependent);
    sk_state_put_object(edit->state, &copy);
}

static bool rename_view(sk_edit *edit, const sk_catalog_object *view, place to, sk_error *error) {
    sk_catalog_object copy = copy_object(edit->arena, view);
    bool qualified;
    sk_tokens definition = read_definition(edit->arena, copy.sql, &qualified);
    if (!qualified && !sk_is_public_schema(to.schema))
        return sk_fail(error, SK_STATE_UNSUPPORTED,
                       "view \"%s\" is older than schemas: create it again in %s", view->name, to.schema);
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "CREATE VIEW ");
    if (qualified)
        sk_buffer_add_qualified(&sql, to.schema, to.name);
    else
        sk_buffer_add_identifier(&sql, to.name);
    sk_buffer_format(&sql, " %s", copy.sql + definition.next->start);
    copy.schema = to.schema;
    copy.name = to.name;
    copy.sql = sk_buffer_finish(&sql, edit->arena);
    sk_remove_object(edit, view);
    sk_state_put_object(edit->state, &copy);
    return !sk_reads_itself(edit, &copy) || sk_fail(error, "42P17", "view \"%s\" would read itself", to.name);
}

bool sk_rename(sk_edit *edit, const sk_entry *entry, const sk_alteration *alteration, sk_error *error) {
    bool moving = alteration->kind == SK_ALTER_SET_SCHEMA;
    place from = {entry->schema,
                  sk_arena_text(edit->arena,
                                entry->table != NULL ? entry->table->definition->name : entry->object->name)};
    place to = {sk_writable_schema(edit, moving ? alteration->new_name : from.schema, error),
                moving ? from.name : alteration->new_name};
    if (to.schema == NULL)
        return false;
    if (sk_is_temporary_schema(to.schema) != sk_is_temporary_schema(from.schema))
        return sk_fail(error, SK_STATE_UNSUPPORTED, "cannot move objects into or out of temporary schemas");
    sk_entry taken = sk_entry_at(edit, SK_SUBJECT_TABLE, to.schema, to.name);
    if (sk_entry_exists(&taken) && (taken.table != entry->table || taken.object != entry->object))
        return sk_fail(error, "42P07", "\"%s\" already exists", to.name);
    sk_objects dependents = sk_dependents(edit, from.schema, from.name);
    SK_EACH (dependent, dependents)
        follow(edit, *dependent, from, to);
    if (entry->object != NULL)
        return rename_view(edit, entry->object, to, error);
    sk_design design = sk_design_read(edit->arena, entry->table->definition);
    design.schema = to.schema;
    design.name = to.name;
    sk_redefine_table(edit, entry->table->id, &design);
    return true;
}
