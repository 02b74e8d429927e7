/* The phrases that several write statements share. */
#include "coordinator/write/grammar.h"

#include <string.h>

static bool is_symbol(const sk_tokens *tokens, const sk_token *token, const char *among) {
    return token->kind == SK_TOKEN_SYMBOL && strchr(among, tokens->text[token->start]) != NULL;
}

bool sk_peek_any(sk_tokens tokens, const char *const *phrases) {
    while (*phrases != NULL && !sk_peek(tokens, *phrases))
        phrases++;
    return *phrases != NULL;
}

sk_tokens sk_take_until(sk_tokens *tokens, const char *const *stops) {
    sk_tokens run = *tokens;
    size_t brackets = 0;
    size_t cases = 0;
    while (!sk_at_end(tokens)) {
        const sk_token *token = tokens->next;
        bool member = token != run.next && token->kind == SK_TOKEN_WORD && is_symbol(tokens, token - 1, ".");
        if (brackets == 0 && !member) {
            if (sk_accept(tokens, "is distinct from") || sk_accept(tokens, "is not distinct from") ||
                sk_accept(tokens, "is not null") || sk_accept(tokens, "is null"))
                continue;
            if (cases == 0 && sk_peek_any(*tokens, stops))
                break;
            cases += sk_peek(*tokens, "case");
            cases -= cases > 0 && sk_peek(*tokens, "end");
        }
        /* A bracket that closes nothing would close one of the query that this run is put into. */
        if (brackets == 0 && is_symbol(tokens, token, ")]}"))
            break;
        brackets += is_symbol(tokens, token, "([{");
        brackets -= is_symbol(tokens, token, ")]}");
        tokens->next++;
    }
    run.end = tokens->next;
    return run;
}

bool sk_expect_run(sk_write_parser *parser, const char *const *stops, sk_tokens *run) {
    *run = sk_take_until(&parser->tokens, stops);
    return !sk_at_end(run) || sk_fail_syntax(&parser->tokens, parser->error);
}

sk_token_runs sk_split_items(sk_arena *arena, sk_tokens tokens) {
    sk_token_runs items = {0};
    for (bool more = !sk_at_end(&tokens); more; more = sk_accept(&tokens, ","))
        SK_PUSH(arena, items, sk_take_until(&tokens, SK_STOPS(",")));
    if (!sk_at_end(&tokens))
        items.items[items.count - 1].end = tokens.end;
    return items;
}

bool sk_at_subquery(sk_tokens tokens) {
    return sk_accept(&tokens, "(") &&
           sk_peek_any(tokens, SK_STOPS("select", "with", "from", "values (", "table", "("));
}

bool sk_accept_qualified_name(sk_arena *arena, sk_tokens *tokens, sk_qualified_name *name) {
    *name = (sk_qualified_name){.name = sk_accept_name(arena, tokens, false)};
    while (name->name != NULL && name->database == NULL && sk_accept(tokens, "."))
        *name = (sk_qualified_name){name->schema, name->name, sk_accept_name(arena, tokens, false)};
    return name->name != NULL && name->name[0] != '\0';
}

bool sk_expect_name(sk_write_parser *parser, const char **name) {
    *name = sk_accept_name(parser->arena, &parser->tokens, false);
    return (*name != NULL && **name != '\0') || sk_fail_syntax(&parser->tokens, parser->error);
}

bool sk_expect_target(sk_write_parser *parser) {
    sk_accept(&parser->tokens, "only");
    return sk_accept_qualified_name(parser->arena, &parser->tokens, &parser->syntax->target) ||
           sk_fail_syntax(&parser->tokens, parser->error);
}

bool sk_expect_targets(sk_write_parser *parser) {
    do {
        if (!sk_expect_target(parser))
            return false;
        SK_PUSH(parser->arena, parser->syntax->targets, parser->syntax->target);
    } while (sk_accept(&parser->tokens, ","));
    return true;
}

bool sk_expect_names(sk_write_parser *parser, sk_texts *names) {
    if (!sk_expect(&parser->tokens, "(", parser->error))
        return false;
    do {
        const char *name;
        if (!sk_expect_name(parser, &name))
            return false;
        if (names->count == SK_MOST_COLUMNS)
            return sk_fail(parser->error, SK_STATE_LIMIT, "a list can name at most %d columns",
                           SK_MOST_COLUMNS);
        SK_PUSH(parser->arena, *names, name);
    } while (sk_accept(&parser->tokens, ","));
    return sk_expect(&parser->tokens, ")", parser->error);
}

bool sk_accept_names(sk_write_parser *parser, sk_texts *names) {
    return !sk_peek(parser->tokens, "(") || sk_at_subquery(parser->tokens) || sk_expect_names(parser, names);
}

bool sk_expect_string(sk_write_parser *parser, const char **text) {
    if (sk_next_kind(&parser->tokens) != SK_TOKEN_STRING)
        return sk_fail_syntax(&parser->tokens, parser->error);
    *text = sk_accept_value(parser->arena, &parser->tokens);
    return true;
}

bool sk_accept_cascade(sk_tokens *tokens) {
    return !sk_accept(tokens, "restrict") && sk_accept(tokens, "cascade");
}

bool sk_refuse_feature(sk_write_parser *parser, const char *what, const char *hint) {
    sk_fail(parser->error, SK_STATE_UNSUPPORTED, "%s is not supported", what);
    return sk_hint(parser->error, "%s", hint);
}
