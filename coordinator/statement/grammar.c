#include "coordinator/statement/grammar.h"

#include <string.h>

bool sk_parse_fail(sk_parser *parser) {
    return sk_fail_syntax(&parser->tokens, parser->error);
}

bool sk_accept_any(sk_tokens *tokens, const char *const *phrases) {
    while (*phrases != NULL && !sk_accept(tokens, *phrases)) {
        phrases++;
    }
    return *phrases != NULL;
}

bool sk_parse_refuse(sk_parser *parser, const char *sqlstate, const char *what, const char *hint) {
    sk_fail(parser->error, sqlstate, "%s is not %s", what,
            strcmp(sqlstate, SK_STATE_FORBIDDEN) == 0 ? "allowed" : "supported");
    return sk_hint(parser->error, "%s", hint);
}

static const char WRITE_HINT[] = "A statement that changes rows cannot be part of another.";
static const char EXPORT_HINT[] = "Use COPY ... TO.";
static const char FILES_HINT[] =
    "SQL can read only the catalog's tables. Put a file in a worker's data folder.";
static const char ENGINE_HINT[] = "The engine's extensions, settings and storage are not open to clients.";
static const char OBJECTS_HINT[] = "Skein has schemas, tables, views and macros.";

static const struct {
    const char *words;
    const char *sqlstate;
    const char *hint;
} REFUSALS[] = {
    {"UPDATE", SK_STATE_UNSUPPORTED, WRITE_HINT},  {"DELETE", SK_STATE_UNSUPPORTED, WRITE_HINT},
    {"MERGE", SK_STATE_UNSUPPORTED, WRITE_HINT},   {"TRUNCATE", SK_STATE_UNSUPPORTED, WRITE_HINT},
    {"ALTER", SK_STATE_UNSUPPORTED, OBJECTS_HINT}, {"ATTACH", SK_STATE_FORBIDDEN, FILES_HINT},
    {"DETACH", SK_STATE_FORBIDDEN, FILES_HINT},    {"USE", SK_STATE_FORBIDDEN, FILES_HINT},
    {"EXPORT", SK_STATE_FORBIDDEN, EXPORT_HINT},   {"IMPORT", SK_STATE_FORBIDDEN, FILES_HINT},
    {"LOAD", SK_STATE_FORBIDDEN, ENGINE_HINT},     {"INSTALL", SK_STATE_FORBIDDEN, ENGINE_HINT},
    {"FORCE", SK_STATE_FORBIDDEN, ENGINE_HINT},    {"PRAGMA", SK_STATE_FORBIDDEN, ENGINE_HINT},
    {"CALL", SK_STATE_FORBIDDEN, ENGINE_HINT},     {"CHECKPOINT", SK_STATE_FORBIDDEN, ENGINE_HINT},
    {"INSERT", SK_STATE_UNSUPPORTED, WRITE_HINT},  {"CREATE", SK_STATE_UNSUPPORTED, OBJECTS_HINT},
    {"DROP", SK_STATE_UNSUPPORTED, OBJECTS_HINT},  {"COMMENT", SK_STATE_UNSUPPORTED, OBJECTS_HINT},
};

bool sk_parse_query(sk_parser *parser) {
    if (sk_at_end(&parser->tokens)) {
        return sk_fail_syntax(&parser->tokens, parser->error);
    }
    for (size_t i = 0; i < SK_COUNT(REFUSALS); i++) {
        sk_tokens rest = parser->tokens;
        if (sk_accept(&rest, REFUSALS[i].words)) {
            const char *what = REFUSALS[i].words;
            if (REFUSALS[i].hint == OBJECTS_HINT) {
                sk_accept(&rest, "or replace");
                const char *object = sk_accept_name(parser->arena, &rest, false);
                what = sk_arena_format(parser->arena, "%s %s", what, object != NULL ? object : "...");
            }
            return sk_parse_refuse(parser, REFUSALS[i].sqlstate, what, REFUSALS[i].hint);
        }
    }
    parser->command->query = parser->tokens;
    parser->tokens.next = parser->tokens.end;
    return true;
}

bool sk_opens_query(sk_tokens tokens) {
    return sk_peek(tokens, "( select") || sk_peek(tokens, "( with") || sk_peek(tokens, "( from") ||
           sk_peek(tokens, "( values (") || sk_peek(tokens, "( (");
}

bool sk_parse_name(sk_parser *parser) {
    parser->command->name = sk_accept_name(parser->arena, &parser->tokens, true);
    return (parser->command->name != NULL && parser->command->name[0] != '\0') || sk_parse_fail(parser);
}

bool sk_parse_name_or_all(sk_parser *parser) {
    if (!sk_accept(&parser->tokens, "all")) {
        return sk_parse_name(parser);
    }
    parser->command->tag = sk_arena_format(parser->arena, "%s ALL", parser->command->tag);
    return true;
}

static bool add_column(sk_parser *parser, const char *name) {
    enum {
        MOST_COLUMNS = 4096
    };
    SK_PUSH(parser->arena, parser->command->columns, name);
    return parser->command->columns.count <= MOST_COLUMNS ||
           sk_fail(parser->error, SK_STATE_LIMIT, "a list can name at most %d columns", MOST_COLUMNS);
}

bool sk_parse_columns(sk_parser *parser) {
    sk_tokens list;
    if (sk_opens_query(parser->tokens) || !sk_accept_group(&parser->tokens, &list)) {
        return true;
    }
    do {
        const char *name = sk_accept_name(parser->arena, &list, false);
        if (name == NULL) {
            return sk_fail_syntax(&list, parser->error);
        }
        if (!add_column(parser, name)) {
            return false;
        }
    } while (sk_accept(&list, ","));
    return sk_expect_end(&list, parser->error);
}
