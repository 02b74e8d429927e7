#include "skein/names.h"

#include "skein/lexer.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

static bool begins_with(const char *name, const char *prefix) {
    return name != NULL && strncasecmp(name, prefix, strlen(prefix)) == 0;
}

bool sk_is_public_schema(const char *schema) {
    return schema == NULL || strcasecmp(schema, "public") == 0 || strcasecmp(schema, "main") == 0;
}

bool sk_same_schema(const char *a, const char *b) {
    return sk_is_public_schema(a) ? sk_is_public_schema(b) : b != NULL && strcasecmp(a, b) == 0;
}

bool sk_is_temporary_schema(const char *schema) {
    return begins_with(schema, SK_SCHEMA_TEMPORARY "_");
}

bool sk_is_system_schema(const char *schema) {
    static const char *const NAMES[] = {
        "information_schema",  "skein", "memory", "system", "temp", "postgres_catalog",
        "postgres_information"};
    for (size_t i = 0; i < SK_COUNT(NAMES); i++)
        if (sk_same_schema(schema, NAMES[i]))
            return true;
    return begins_with(schema, "pg_") || begins_with(schema, "skein_");
}

/* The schema that a name stands for in this session, or NULL for another session's. */
static const char *own_schema(const sk_name_scope *scope, const char *schema) {
    if (sk_same_schema(schema, SK_SCHEMA_TEMPORARY) || sk_same_schema(schema, "temp") ||
        sk_same_schema(schema, scope->temporary))
        return scope->temporary;
    return sk_is_temporary_schema(schema) ? NULL : sk_is_public_schema(schema) ? "public" : schema;
}

/* Reads a quoted name, or all up to the next comma: SET keeps a string such as 'my-schema' without its
 * quotes. */
static const char *read_path_entry(sk_arena *arena, sk_tokens *tokens) {
    const sk_token *first = tokens->next;
    while (!sk_at_end(tokens) && !sk_peek(*tokens, ","))
        tokens->next++;
    if (tokens->next == first)
        return "";
    if (first->kind == SK_TOKEN_QUOTED)
        return sk_accept_name(arena, &(sk_tokens){tokens->text, (sk_token *)first, tokens->next}, false);
    return sk_arena_text_n(arena, tokens->text + first->start, tokens->next[-1].end - first->start);
}

sk_name_scope sk_scope_create(sk_arena *arena, const char *database, const char *user, uint32_t process,
                              const char *search_path) {
    sk_name_scope scope = {database, sk_arena_format(arena, SK_SCHEMA_TEMPORARY "_%" PRIu32, process)};
    sk_tokens tokens = sk_tokenize(arena, search_path);
    do {
        const char *entry = read_path_entry(arena, &tokens);
        const char *schema = own_schema(&scope, strcmp(entry, "$user") == 0 ? user : entry);
        if (schema != NULL && schema[0] != '\0')
            SK_PUSH(arena, scope.path, schema);
    } while (sk_accept(&tokens, ","));
    return scope;
}

bool sk_scope_has_database(const sk_name_scope *scope, const char *name) {
    return strcasecmp(name, scope->database) == 0 || strcasecmp(name, "memory") == 0;
}

sk_texts sk_scope_schemas(sk_arena *arena, const sk_name_scope *scope, const char *schema) {
    sk_texts schemas = {0};
    if (schema != NULL) {
        if (own_schema(scope, schema) != NULL)
            SK_PUSH(arena, schemas, own_schema(scope, schema));
        return schemas;
    }
    bool listed = false;
    SK_EACH (entry, scope->path)
        listed |= *entry == scope->temporary;
    if (!listed)
        SK_PUSH(arena, schemas, scope->temporary);
    SK_EACH (entry, scope->path)
        SK_PUSH(arena, schemas, *entry);
    return schemas;
}

void sk_buffer_add_qualified(sk_buffer *sql, const char *schema, const char *name) {
    sk_buffer_add_identifier(sql, sk_is_public_schema(schema) ? "main" : schema);
    sk_buffer_add_text(sql, ".");
    sk_buffer_add_identifier(sql, name);
}

const char *sk_name_label(sk_arena *arena, const char *schema, const char *name) {
    return sk_is_public_schema(schema) ? name : sk_arena_format(arena, "%s.%s", schema, name);
}
