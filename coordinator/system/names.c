#include "coordinator/system/names.h"

#include "coordinator/system/objects.h"
#include "skein/lexer.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const char RESERVED[] = " all analyse analyze and any array as asc both case cast check collate "
                               "column constraint create cross default"
                               " desc distinct do else end except false fetch for foreign from full grant "
                               "group having in inner intersect into"
                               " is join lateral leading left like limit natural not null offset on only or "
                               "order outer primary references"
                               " returning right select some table then to trailing true union unique user "
                               "using when where window with ";

const char *sk_quote_name(sk_arena *arena, const char *name) {
    if (name[0] != '\0' && !isdigit((unsigned char)name[0]) &&
        name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")] == '\0' &&
        strstr(RESERVED, sk_arena_format(arena, " %s ", name)) == NULL)
        return name;
    sk_buffer quoted = {0};
    sk_buffer_add_identifier(&quoted, name);
    return sk_buffer_finish(&quoted, arena);
}

typedef struct {
    const char *schema; /* or NULL */
    const char *name;   /* empty if the text is no name */
} qualified_name;

/* A database's name before the schema is passed over. */
static qualified_name read_name(sk_arena *arena, const char *text) {
    sk_tokens tokens = sk_tokenize(arena, text);
    qualified_name read = {0};
    do {
        read = (qualified_name){read.name, sk_accept_name(arena, &tokens, true)};
    } while (read.name != NULL && sk_accept(&tokens, "."));
    return read.name != NULL && sk_at_end(&tokens) ? read : (qualified_name){NULL, ""};
}

static uint32_t find_relation(sk_system_state *state, sk_arena *arena, const char *text) {
    qualified_name read = read_name(arena, text);
    const sk_system_relation *relation = sk_relation_named(state, read.schema, read.name);
    relation =
        relation != NULL ? relation : sk_relation_named(state, NULL, text); /* such as a file's, my-data */
    return relation != NULL ? relation->oid : 0;
}

static const char *print_relation(sk_system_state *state, sk_arena *arena, uint32_t oid) {
    const sk_system_relation *relation = sk_relation_with_oid(state, oid);
    if (relation == NULL)
        return NULL;
    const char *name = sk_quote_name(arena, relation->name);
    return sk_relation_named(state, NULL, relation->name) == relation
               ? name
               : sk_arena_format(arena, "%s.%s", sk_quote_name(arena, relation->schema), name);
}

/* The words of a type's name, without its schema, its modifiers and its brackets. */
static const char *read_type_words(sk_arena *arena, const char *text, bool *array) {
    sk_tokens tokens = sk_tokenize(arena, text);
    sk_tokens ignored;
    const char *words = "";
    sk_accept(&tokens, "pg_catalog .");
    for (const char *word; (word = sk_accept_name(arena, &tokens, true)) != NULL;) {
        words = sk_arena_format(arena, "%s%s%s", words, *words != '\0' ? " " : "", word);
        sk_accept_group(&tokens, &ignored);
    }
    for (*array = false; sk_accept(&tokens, "[ ]");)
        *array = true;
    return sk_at_end(&tokens) ? words : "";
}

/* No value has one of these, but tools name them to leave out the functions that return them. */
static const sk_named_objects PSEUDO_TYPES = {
    (sk_named_object[]){
        {2249, "record"}, {2278, "void"}, {2279, "trigger"}, {2281, "internal"}, {3838, "event_trigger"}},
    5};

static uint32_t find_type(sk_system_state *state, sk_arena *arena, const char *text) {
    static const char *const SYNONYMS[][2] = {{"int", "int4"}, {"decimal", "numeric"}, {"float", "float8"}};
    (void)state;
    bool array;
    const char *name = read_type_words(arena, text, &array);
    array |= name[0] == '_';
    name = strcmp(name, "char") == 0 && strchr(text, '"') == NULL ? "bpchar" : name + (name[0] == '_');
    for (size_t i = 0; i < SK_COUNT(SYNONYMS); i++)
        name = strcmp(name, SYNONYMS[i][0]) == 0 ? SYNONYMS[i][1] : name;
    const sk_wire_type *type;
    for (size_t i = 0; (type = sk_wire_type_at(i)) != NULL; i++)
        if (strcmp(name, type->name) == 0 || strcmp(name, type->display) == 0)
            return array ? type->array_oid : type->oid;
    return array ? 0 : sk_object_oid(PSEUDO_TYPES, name);
}

static const char *print_type(sk_system_state *state, sk_arena *arena, uint32_t oid) {
    (void)state;
    const sk_wire_type *type = sk_wire_type_find(oid);
    return type == NULL ? sk_object_name(PSEUDO_TYPES, oid)
                        : sk_arena_format(arena, "%s%s", type->display, oid == type->oid ? "" : "[]");
}

static uint32_t find_function(sk_system_state *state, sk_arena *arena, const char *text) {
    return sk_object_oid(sk_system_objects_of(state)->functions, read_name(arena, text).name);
}

static const char *print_function(sk_system_state *state, sk_arena *arena, uint32_t oid) {
    (void)arena;
    return sk_object_name(sk_system_objects_of(state)->functions, oid);
}

static uint32_t find_schema(sk_system_state *state, sk_arena *arena, const char *text) {
    return sk_object_oid(sk_system_objects_of(state)->schemas, read_name(arena, text).name);
}

static const char *print_schema(sk_system_state *state, sk_arena *arena, uint32_t oid) {
    const char *name = sk_object_name(sk_system_objects_of(state)->schemas, oid);
    return name != NULL ? sk_quote_name(arena, name) : NULL;
}

static uint32_t find_role(sk_system_state *state, sk_arena *arena, const char *text) {
    const char *name = read_name(arena, text).name;
    const sk_role *role = sk_role_named(arena, state->privileges, name);
    return strcmp(name, state->user) == 0 ? state->variables.login_role : role != NULL ? role->id : 0;
}

static const char *print_role(sk_system_state *state, sk_arena *arena, uint32_t oid) {
    const char *name = sk_system_role_name(state, arena, oid);
    return name != NULL ? sk_quote_name(arena, name) : NULL;
}

const sk_reg_type sk_reg_types[] = {
    {"regclass", "relation", SK_STATE_NO_TABLE, find_relation, print_relation},
    {"regtype", "type", "42704", find_type, print_type},
    {"regproc", "function", "42883", find_function, print_function},
    {"regnamespace", "schema", "3F000", find_schema, print_schema},
    {"regrole", "role", "42704", find_role, print_role},
    {0},
};
