/* The grammar of the statements that act on a session: settings, transactions and cursors. */
#include "coordinator/statement/command.h"

#include <stdlib.h>
#include <string.h>

static bool fail_syntax(sk_parser *parser) {
    return sk_fail_syntax(&parser->tokens, parser->error);
}

static bool accept_any(sk_tokens *tokens, const char *const *phrases) {
    while (*phrases != NULL && !sk_accept(tokens, *phrases)) {
        phrases++;
    }
    return *phrases != NULL;
}

#define ACCEPT_ANY(tokens, ...) accept_any(tokens, (const char *const[]){__VA_ARGS__, NULL})

bool sk_parse_name(sk_parser *parser) {
    parser->command->name = sk_accept_name(parser->arena, &parser->tokens, true);
    return (parser->command->name != NULL && parser->command->name[0] != '\0') || fail_syntax(parser);
}

bool sk_parse_name_or_all(sk_parser *parser) {
    if (!sk_accept(&parser->tokens, "all")) {
        return sk_parse_name(parser);
    }
    parser->command->tag = sk_arena_format(parser->arena, "%s ALL", parser->command->tag);
    return true;
}

static bool parse_variable(sk_parser *parser) {
    sk_command *command = parser->command;
    if (sk_accept(&parser->tokens, "time zone")) {
        command->name = "TimeZone";
        return true;
    }
    if (sk_accept(&parser->tokens, "transaction isolation level")) {
        command->name = "transaction_isolation";
        return true;
    }
    if (!sk_parse_name(parser)) {
        return false;
    }
    const char *prefix = command->name;
    if (sk_accept(&parser->tokens, ".")) {
        if (!sk_parse_name(parser)) {
            return false;
        }
        command->name = sk_arena_format(parser->arena, "%s.%s", prefix, command->name);
    }
    return true;
}

/* Joins the tokens, so that 32MB, -1 and `iso, mdy` need no quotes. */
static bool parse_setting_value(sk_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    if (sk_at_end(tokens)) {
        return fail_syntax(parser);
    }
    sk_buffer value = {0};
    while (!sk_at_end(tokens)) {
        const char *part = sk_accept(tokens, ",")   ? ", "
                           : sk_accept(tokens, "-") ? "-"
                           : sk_accept(tokens, "+") ? ""
                                                    : sk_accept_value(parser->arena, tokens);
        if (part == NULL) {
            sk_buffer_free(&value);
            return fail_syntax(parser);
        }
        sk_buffer_add_text(&value, part);
    }
    parser->command->value = sk_buffer_finish(&value, parser->arena);
    return true;
}

static bool parse_modes(sk_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    for (; !sk_at_end(tokens); sk_accept(tokens, ",")) {
        if (sk_accept(tokens, "read only")) {
            parser->command->value = "on";
        } else if (sk_accept(tokens, "read write")) {
            parser->command->value = "off";
        } else if (!ACCEPT_ANY(tokens, "deferrable", "not deferrable") &&
                   !(sk_accept(tokens, "isolation level") &&
                     ACCEPT_ANY(tokens, "serializable", "repeatable read", "read committed",
                                "read uncommitted"))) {
            return fail_syntax(parser);
        }
    }
    return true;
}

bool sk_parse_set(sk_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    sk_command *command = parser->command;
    bool for_session = sk_accept(tokens, "session characteristics as transaction");
    if (for_session || sk_accept(tokens, "transaction")) {
        command->name = for_session ? "default_transaction_read_only" : "transaction_read_only";
        command->local = !for_session;
        bool ok = parse_modes(parser);
        command->kind = command->value == NULL ? SK_COMMAND_NOTHING : SK_COMMAND_SET;
        return ok;
    }
    command->local = sk_accept(tokens, "local");
    ACCEPT_ANY(tokens, "session", "global");
    if (sk_peek(*tokens, "variable")) {
        return sk_fail(parser->error, SK_STATE_UNSUPPORTED, "SET VARIABLE is not supported");
    }
    if (sk_accept(tokens, "names")) {
        command->name = "client_encoding";
    } else if (sk_accept(tokens, "time zone")) {
        command->name = "TimeZone";
    } else if (!parse_variable(parser) || (!ACCEPT_ANY(tokens, "=", "to") && !fail_syntax(parser))) {
        return false;
    }
    return ACCEPT_ANY(tokens, "default", "local") || parse_setting_value(parser);
}

bool sk_parse_reset(sk_parser *parser) {
    return sk_accept(&parser->tokens, "all") || parse_variable(parser);
}

bool sk_parse_show(sk_parser *parser) {
    sk_tokens whole = parser->tokens;
    whole.next--;
    bool all = sk_accept(&parser->tokens, "all");
    if ((all || parse_variable(parser)) && sk_at_end(&parser->tokens)) {
        /* SHOW TABLES is the engine's. Any other single name is taken for a setting, as in PostgreSQL. */
        if (all || strcmp(parser->command->name, "tables") != 0) {
            return true;
        }
    }
    *parser->command = (sk_command){.kind = SK_COMMAND_QUERY, .tag = "SELECT"};
    parser->tokens = whole;
    return sk_parse_query(parser);
}

bool sk_parse_begin(sk_parser *parser) {
    ACCEPT_ANY(&parser->tokens, "work", "transaction");
    return parse_modes(parser);
}

bool sk_parse_end(sk_parser *parser) {
    ACCEPT_ANY(&parser->tokens, "work", "transaction");
    if (parser->command->kind == SK_COMMAND_ROLLBACK && ACCEPT_ANY(&parser->tokens, "to savepoint", "to")) {
        parser->command->kind = SK_COMMAND_ROLLBACK_TO;
        return sk_parse_name(parser);
    }
    sk_accept(&parser->tokens, "and no chain");
    return true;
}

static bool refuse_scrolling(sk_parser *parser) {
    return sk_fail(parser->error, SK_STATE_UNSUPPORTED, "a cursor can only move forward, by one row or more");
}

bool sk_parse_declare(sk_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    if (!sk_parse_name(parser)) {
        return false;
    }
    parser->command->binary = sk_accept(tokens, "binary");
    ACCEPT_ANY(tokens, "insensitive", "asensitive");
    if (sk_peek(*tokens, "scroll")) {
        return refuse_scrolling(parser);
    }
    sk_accept(tokens, "no scroll");
    if (!sk_expect(tokens, "cursor", parser->error)) {
        return false;
    }
    parser->command->hold = !sk_accept(tokens, "without hold") && sk_accept(tokens, "with hold");
    return sk_expect(tokens, "for", parser->error) && sk_parse_query(parser);
}

bool sk_parse_fetch(sk_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    ACCEPT_ANY(tokens, "next", "forward");
    if (ACCEPT_ANY(tokens, "prior", "first", "last", "absolute", "relative", "backward", "-", "0")) {
        return refuse_scrolling(parser);
    }
    parser->command->count = 1;
    if (sk_accept(tokens, "all")) {
        parser->command->count = UINT64_MAX;
    } else if (sk_next_kind(tokens) == SK_TOKEN_NUMBER) {
        parser->command->count = strtoull(sk_accept_value(parser->arena, tokens), NULL, 10);
    }
    ACCEPT_ANY(tokens, "from", "in");
    return sk_parse_name(parser);
}
