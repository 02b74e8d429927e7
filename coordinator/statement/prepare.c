/* PREPARE, EXECUTE and DEALLOCATE. An argument takes its parameter's place in the text, as Bind's values do.
 */
#include "coordinator/statement/prepare.h"

#include "coordinator/statement/kinds.h"
#include "coordinator/statement/prepared.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MOST_PARAMETERS = 65535
};

/* The items of a list in parentheses, if one is next. */
static bool read_list(sk_arena *arena, sk_tokens *tokens, sk_texts *items, sk_error *error) {
    sk_tokens list;
    if (!sk_accept_group(tokens, &list))
        return true;
    do {
        sk_tokens item = list;
        for (int depth = 0; !sk_at_end(&list) && (depth > 0 || !sk_peek(list, ",")); list.next++)
            depth += (sk_peek(list, "(") || sk_peek(list, "[")) - (sk_peek(list, ")") || sk_peek(list, "]"));
        item.end = list.next;
        if (sk_at_end(&item))
            return sk_fail_syntax(&list, error);
        SK_PUSH(arena, *items, sk_render(arena, item, SIZE_MAX));
    } while (sk_accept(&list, ","));
    return true;
}

/* Replaces each $n with its value, or with NULL if it has none. Returns the greatest n. */
static size_t fill(sk_tokens tokens, sk_texts values) {
    size_t greatest = 0;
    for (sk_token *token = tokens.next; token != tokens.end; token++) {
        if (token->kind != SK_TOKEN_PARAMETER)
            continue;
        size_t number = strtoul(tokens.text + token->start + 1, NULL, 10);
        greatest = SK_MAX(greatest, number == 0 ? SIZE_MAX : number);
        token->replacement = number - 1 < values.count ? values.items[number - 1] : "(NULL)";
    }
    return greatest;
}

/* For each of `count` parameters: $n, or else NULL, cast to the type that was declared for it. */
static sk_texts typed_values(sk_arena *arena, sk_texts types, size_t count, bool nulls) {
    sk_texts values = {0};
    for (size_t i = 0; i < count; i++) {
        const char *value = nulls ? "(NULL)" : sk_arena_format(arena, "$%zu", i + 1);
        bool typed = i < types.count && strcasecmp(types.items[i], "unknown") != 0;
        SK_PUSH(arena, values,
                typed ? sk_arena_format(arena, "(CAST(%s AS %s))", value, types.items[i]) : value);
    }
    return values;
}

static bool parse_prepare(sk_parser *parser) {
    sk_command *command = parser->command;
    if (!sk_parse_name(parser) ||
        !read_list(parser->arena, &parser->tokens, &command->columns, parser->error) ||
        !sk_expect(&parser->tokens, "as", parser->error))
        return false;
    sk_tokens body = parser->tokens;
    bool writes = SK_ACCEPT_ANY(&body, "insert", "update", "delete", "merge");
    if (!writes &&
        !SK_ACCEPT_ANY(&body, "select", "with", "values", "table", "from", "pivot", "unpivot", "("))
        return sk_parse_fail(parser);
    body = parser->tokens;
    command->count = fill(body, (sk_texts){0});
    if (command->count > MOST_PARAMETERS)
        return sk_fail(parser->error, "42P02", "parameters are numbered from $1 to $%d", MOST_PARAMETERS);
    fill(body, typed_values(parser->arena, command->columns, command->count, false));
    command->value = sk_render(parser->arena, body, SK_LONGEST_STATEMENT);
    fill(body, typed_values(parser->arena, command->columns, command->count, true));
    for (; !sk_at_end(&parser->tokens); parser->tokens.next++) {
        writes |= sk_peek(parser->tokens, ") insert") || sk_peek(parser->tokens, ") update") ||
                  sk_peek(parser->tokens, ") delete");
        if (parser->tokens.next->kind == SK_TOKEN_PARAMETER)
            parser->tokens.next->kind = SK_TOKEN_WORD; /* it is no parameter of the PREPARE itself */
    }
    command->query = writes ? (sk_tokens){0} : body;
    return command->value != NULL || sk_check_statement_size(SIZE_MAX, parser->error);
}

/* A query is bound with NULLs, to report its faults now. One of no stated type may itself be the cause of
 * some. */
static sk_progress check_query(sk_portal *portal, sk_error *error) {
    const sk_command *command = &portal->command;
    sk_progress progress = command->query.text != NULL ? sk_portal_bind(portal, error) : SK_DONE;
    bool certain = progress != SK_FAILED || command->count <= command->columns.count ||
                   strstr(SK_STATE_SYNTAX " " SK_STATE_NO_TABLE " " SK_STATE_FORBIDDEN " 42703",
                          error->sqlstate) != NULL;
    return certain ? progress : SK_DONE;
}

static sk_progress run_prepare(sk_portal *portal, sk_error *error) {
    const sk_command *command = &portal->command;
    sk_progress progress =
        sk_prepared_make_room(portal->session, command->name, error) ? check_query(portal, error) : SK_FAILED;
    if (progress != SK_DONE)
        return progress;
    sk_arena *arena = sk_arena_create();
    sk_prepared *prepared = SK_NEW(arena, sk_prepared);
    *prepared = (sk_prepared){
        .arena = arena, sk_arena_text(arena, command->name), sk_arena_text(arena, command->value)};
    while (prepared->parameter_types.count < SK_MAX(command->count, command->columns.count))
        SK_PUSH(arena, prepared->parameter_types, 0);
    if (sk_prepared_add(portal->session, prepared, error))
        return SK_DONE;
    sk_arena_destroy(arena);
    return SK_FAILED;
}

/* Moves to where a statement's query begins, if it is one of those in which EXECUTE may stand for that. */
static void skip_to_query(sk_tokens *at) {
    sk_tokens group;
    if (sk_accept(at, "explain")) {
        while (sk_accept_group(at, &group) || SK_ACCEPT_ANY(at, "analyze", "analyse", "verbose"))
            continue;
    } else if (sk_accept(at, "create")) {
        bool table = false;
        for (; !sk_at_end(at) && !(table && sk_accept(at, "as")); at->next += !sk_accept_group(at, &group))
            table |= sk_peek(*at, "table");
    }
}

bool sk_expand_execute(sk_portal *portal, sk_error *error) {
    sk_arena *arena = portal->arena;
    sk_command call = {0};
    sk_parser parser = {arena, portal->tokens, &call, error};
    skip_to_query(&parser.tokens);
    int start = (int)parser.tokens.next->start;
    if (!sk_accept(&parser.tokens, "execute"))
        return true;
    if (!sk_parse_name(&parser) || !read_list(arena, &parser.tokens, &call.columns, error) ||
        !(sk_peek(parser.tokens, "with") || sk_expect_end(&parser.tokens, error)))
        return false;
    const sk_prepared *prepared = sk_prepared_find(portal->session, call.name, error);
    if (prepared == NULL)
        return false;
    if (call.columns.count != prepared->parameter_types.count)
        return sk_fail(error, SK_STATE_SYNTAX,
                       "prepared statement \"%s\" takes %zu parameters, and was given %zu", call.name,
                       prepared->parameter_types.count, call.columns.count);
    SK_EACH (argument, call.columns)
        *argument = sk_arena_format(arena, "(%s)", *argument);
    sk_tokens body = sk_tokenize(arena, prepared->sql);
    fill(body, call.columns);
    const char *sql = sk_render(arena, body, SK_LONGEST_STATEMENT);
    if (sql == NULL)
        return sk_check_statement_size(SIZE_MAX, error);
    const char *text = portal->tokens.text;
    portal->tokens = sk_tokenize(
        arena, sk_arena_format(arena, "%.*s%s %s", start, text, sql, text + parser.tokens.next->start));
    portal->expanded = true;
    return true;
}

static sk_progress run_deallocate(sk_portal *portal, sk_error *error) {
    const char *name = portal->command.name;
    return sk_done_if(sk_prepared_close(portal->session, name) || name == NULL ||
                      sk_fail(error, "26000", "prepared statement \"%s\" does not exist", name));
}

const sk_syntax sk_prepare_syntax[] = {
    {"prepare", "PREPARE", parse_prepare, run_prepare},
    {"deallocate prepare", "DEALLOCATE", sk_parse_name_or_all, run_deallocate},
    {"deallocate", "DEALLOCATE", sk_parse_name_or_all, run_deallocate},
    {0},
};
