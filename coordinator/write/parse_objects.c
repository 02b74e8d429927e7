/* The grammar of views, macros, schemas and indexes, and of DROP, COMMENT, VACUUM and ANALYZE. */
#include "coordinator/write/grammar.h"

static const char *const NO_STOPS[] = {NULL};

static bool parse_new_name(sk_write_parser *parser) {
    parser->syntax->if_not_exists = sk_accept(&parser->tokens, "if not exists");
    return sk_expect_target(parser);
}

bool sk_parse_create_view(sk_write_parser *parser) {
    return parse_new_name(parser) && sk_accept_names(parser, &parser->syntax->columns) &&
           sk_expect(&parser->tokens, "as", parser->error) &&
           sk_expect_run(parser, NO_STOPS, &parser->syntax->query);
}

/* DuckDB evaluates a default when the macro is made, out of sight of the access rules. */
static bool check_parameters(sk_write_parser *parser) {
    sk_token_runs parameters = sk_split_items(parser->arena, parser->syntax->parameters);
    SK_EACH (parameter, parameters) {
        sk_take_until(parameter, SK_STOPS(": =", "= >"));
        if (sk_at_end(parameter))
            continue;
        parameter->next += 2;
        sk_accept(parameter, "-");
        if (parameter->next + 1 != parameter->end)
            return sk_refuse_feature(parser, "a default that is not a literal",
                                     "Use coalesce in the macro's body.");
    }
    return true;
}

bool sk_parse_create_macro(sk_write_parser *parser) {
    sk_write_syntax *syntax = parser->syntax;
    sk_tokens *tokens = &parser->tokens;
    if (!parse_new_name(parser))
        return false;
    if (!sk_accept_group(tokens, &syntax->parameters))
        return sk_fail_syntax(tokens, parser->error);
    if (sk_peek(*tokens, "returns") || sk_peek(*tokens, "language"))
        return sk_refuse_feature(parser, "a function in a procedural language",
                                 "Use CREATE MACRO name(parameters) AS expression, or AS TABLE query.");
    if (!sk_expect(tokens, "as", parser->error) || !check_parameters(parser))
        return false;
    syntax->table_macro = sk_accept(tokens, "table");
    return sk_expect_run(parser, syntax->table_macro ? NO_STOPS : SK_STOPS(","), &syntax->query);
}

bool sk_parse_create_schema(sk_write_parser *parser) {
    return parse_new_name(parser);
}

bool sk_parse_create_index(sk_write_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    sk_tokens rest;
    sk_accept(tokens, "concurrently");
    parser->syntax->if_not_exists = sk_accept(tokens, "if not exists");
    if (!sk_peek(*tokens, "on") && !sk_expect_name(parser, &parser->syntax->text))
        return false;
    return sk_expect(tokens, "on", parser->error) && sk_expect_target(parser) &&
           sk_expect_run(parser, NO_STOPS, &rest);
}

bool sk_parse_drop(sk_write_parser *parser) {
    sk_tokens signature;
    sk_accept(&parser->tokens, "concurrently");
    parser->syntax->if_exists = sk_accept(&parser->tokens, "if exists");
    if (!sk_expect_targets(parser))
        return false;
    if (parser->syntax->subject == SK_SUBJECT_MACRO)
        sk_accept_group(&parser->tokens, &signature);
    parser->syntax->cascade = sk_accept_cascade(&parser->tokens);
    return true;
}

/* The last name of [[database.]schema.]table.column is the column. */
static bool parse_column_name(sk_write_parser *parser) {
    sk_qualified_name *table = &parser->syntax->target;
    if (!sk_expect_target(parser))
        return false;
    const char *column = table->name;
    if (!sk_accept(&parser->tokens, "."))
        *table = (sk_qualified_name){NULL, table->database, table->schema};
    else if (!sk_expect_name(parser, &column))
        return false;
    SK_PUSH(parser->arena, parser->syntax->columns, column);
    return table->name != NULL ||
           sk_fail(parser->error, SK_STATE_SYNTAX, "the column needs its table's name");
}

bool sk_parse_comment(sk_write_parser *parser) {
    return (parser->syntax->subject == SK_SUBJECT_COLUMN ? parse_column_name(parser)
                                                         : sk_expect_target(parser)) &&
           sk_expect(&parser->tokens, "is", parser->error) &&
           (sk_accept(&parser->tokens, "null") || sk_expect_string(parser, &parser->syntax->text));
}

/* Of PostgreSQL's options, only FULL and ANALYZE mean anything here. */
static bool accept_vacuum_option(sk_write_syntax *syntax, sk_tokens *tokens) {
    bool *flag = NULL;
    if (syntax->kind == SK_WRITE_VACUUM && sk_peek(*tokens, "full"))
        flag = &syntax->full;
    else if (syntax->kind == SK_WRITE_VACUUM && sk_peek_any(*tokens, SK_STOPS("analyze", "analyse")))
        flag = &syntax->analyze;
    else if (!sk_peek_any(*tokens, SK_STOPS("freeze", "verbose")))
        return false;
    tokens->next++;
    if (flag != NULL)
        *flag = !sk_peek_any(*tokens, SK_STOPS("false", "off"));
    return true;
}

bool sk_parse_vacuum(sk_write_parser *parser) {
    sk_write_syntax *syntax = parser->syntax;
    sk_tokens *tokens = &parser->tokens;
    sk_tokens group;
    syntax->analyze = syntax->kind == SK_WRITE_ANALYZE;
    sk_token_runs options =
        sk_accept_group(tokens, &group) ? sk_split_items(parser->arena, group) : (sk_token_runs){0};
    SK_EACH (option, options)
        accept_vacuum_option(syntax, option);
    while (accept_vacuum_option(syntax, tokens)) {
    }
    for (bool more = !sk_at_end(tokens); more; more = sk_accept(tokens, ",")) {
        sk_texts columns = {0};
        if (!sk_expect_target(parser) || (syntax->analyze && !sk_accept_names(parser, &columns)))
            return false;
        SK_PUSH(parser->arena, syntax->targets, syntax->target);
        SK_PUSH(parser->arena, syntax->target_columns, columns);
    }
    return true;
}
