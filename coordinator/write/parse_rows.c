/* The grammar of INSERT, UPDATE, DELETE, MERGE, TRUNCATE and COPY. */
#include "coordinator/write/grammar.h"

static bool expect_no_extras(sk_write_parser *parser) {
    if (sk_peek(parser->tokens, "returning"))
        return sk_refuse_feature(parser, "RETURNING", "Query the table afterwards, in the same transaction.");
    return !sk_peek(parser->tokens, "on conflict") ||
           sk_refuse_feature(parser, "ON CONFLICT", "No table has a unique index. Use MERGE.");
}

static bool parse_aliased_target(sk_write_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    if (!sk_expect_target(parser))
        return false;
    if (sk_accept(tokens, "as"))
        return sk_expect_name(parser, &parser->syntax->alias);
    if (!sk_peek(*tokens, "set") && !sk_peek(*tokens, "using") && !sk_peek(*tokens, "where") &&
        !sk_peek(*tokens, "returning"))
        parser->syntax->alias = sk_accept_name(parser->arena, tokens, false);
    return true;
}

bool sk_parse_insert(sk_write_parser *parser) {
    sk_write_syntax *syntax = parser->syntax;
    sk_tokens *tokens = &parser->tokens;
    if (!sk_expect_target(parser) || (sk_accept(tokens, "as") && !sk_expect_name(parser, &syntax->alias)))
        return false;
    syntax->by_name = !sk_accept(tokens, "by position") && sk_accept(tokens, "by name");
    if (!syntax->by_name && !sk_accept_names(parser, &syntax->columns))
        return false;
    return ((syntax->columns.count == 0 && sk_accept(tokens, "default values")) ||
            sk_expect_run(parser, SK_STOPS("returning", "on conflict"), &syntax->query)) &&
           expect_no_extras(parser);
}

/* Reads (x, y, ...), which must have a value for each of `wanted` columns unless that is 0. */
static bool parse_row(sk_write_parser *parser, size_t wanted, sk_when_clause *clause) {
    sk_tokens row;
    if (!sk_accept_group(&parser->tokens, &row))
        return sk_fail_syntax(&parser->tokens, parser->error);
    sk_token_runs values = sk_split_items(parser->arena, row);
    SK_EACH (value, values) {
        if (sk_at_end(value))
            return sk_fail_syntax(value, parser->error);
        SK_PUSH(parser->arena, clause->values, *value);
    }
    return (wanted == 0 ? values.count > 0 : values.count == wanted) ||
           sk_fail(parser->error, SK_STATE_SYNTAX, "%zu columns are given %zu values", wanted, values.count);
}

static bool parse_row_assignment(sk_write_parser *parser, sk_when_clause *clause) {
    size_t before = clause->columns.count;
    if (!sk_expect_names(parser, &clause->columns) || !sk_expect(&parser->tokens, "=", parser->error))
        return false;
    if (sk_peek(parser->tokens, "( select") || sk_peek(parser->tokens, "( with"))
        return sk_refuse_feature(parser, "setting several columns from one subquery", "Use UPDATE ... FROM.");
    sk_accept(&parser->tokens, "row");
    return parse_row(parser, clause->columns.count - before, clause);
}

static bool parse_assignment(sk_write_parser *parser, sk_when_clause *clause) {
    const char *column;
    sk_tokens value;
    if (sk_peek(parser->tokens, "("))
        return parse_row_assignment(parser, clause);
    if (!sk_expect_name(parser, &column) || !sk_expect(&parser->tokens, "=", parser->error) ||
        !sk_expect_run(parser, SK_STOPS(",", "from", "where", "when", "returning"), &value))
        return false;
    SK_PUSH(parser->arena, clause->columns, column);
    SK_PUSH(parser->arena, clause->values, value);
    return true;
}

static bool parse_assignments(sk_write_parser *parser, sk_when_clause *clause) {
    do {
        if (!parse_assignment(parser, clause))
            return false;
    } while (sk_accept(&parser->tokens, ","));
    return true;
}

/* What UPDATE and DELETE end with. `joining` is the word that brings in other tables. */
static bool parse_selection(sk_write_parser *parser, const char *joining, sk_when_clause clause) {
    sk_write_syntax *syntax = parser->syntax;
    SK_PUSH(parser->arena, syntax->clauses, clause);
    if (sk_accept(&parser->tokens, joining) &&
        !sk_expect_run(parser, SK_STOPS("where", "returning"), &syntax->source))
        return false;
    if (sk_accept(&parser->tokens, "where current of"))
        return sk_refuse_feature(parser, "WHERE CURRENT OF", "Name the rows by their values.");
    return (!sk_accept(&parser->tokens, "where") ||
            sk_expect_run(parser, SK_STOPS("returning"), &syntax->condition)) &&
           expect_no_extras(parser);
}

bool sk_parse_update(sk_write_parser *parser) {
    sk_when_clause clause = {.action = SK_ACTION_UPDATE};
    return parse_aliased_target(parser) && sk_expect(&parser->tokens, "set", parser->error) &&
           parse_assignments(parser, &clause) && parse_selection(parser, "from", clause);
}

bool sk_parse_delete(sk_write_parser *parser) {
    return parse_aliased_target(parser) &&
           parse_selection(parser, "using", (sk_when_clause){.action = SK_ACTION_DELETE});
}

/* DuckDB's short forms, which take every value from the source. */
static bool accept_whole_row(sk_tokens *tokens, sk_when_clause *clause) {
    if (sk_accept(tokens, "by name"))
        clause->source = SK_VALUES_BY_NAME;
    else if (sk_accept(tokens, "by position") || sk_accept(tokens, "set *") || sk_accept(tokens, "*") ||
             sk_at_end(tokens) || sk_peek(*tokens, "when"))
        clause->source = SK_VALUES_BY_POSITION;
    return clause->source != SK_VALUES_LISTED;
}

static bool parse_merge_action(sk_write_parser *parser, sk_when_clause *clause) {
    sk_tokens *tokens = &parser->tokens;
    if (sk_accept(tokens, "do nothing"))
        return true;
    if (clause->match == SK_WHEN_ONLY_IN_SOURCE) {
        clause->action = SK_ACTION_INSERT;
        return sk_expect(tokens, "insert", parser->error) &&
               (sk_accept(tokens, "default values") || accept_whole_row(tokens, clause) ||
                (sk_accept_names(parser, &clause->columns) && sk_expect(tokens, "values", parser->error) &&
                 parse_row(parser, clause->columns.count, clause)));
    }
    clause->action = sk_accept(tokens, "delete") ? SK_ACTION_DELETE : SK_ACTION_UPDATE;
    return clause->action == SK_ACTION_DELETE ||
           (sk_expect(tokens, "update", parser->error) &&
            ((clause->match == SK_WHEN_MATCHED && accept_whole_row(tokens, clause)) ||
             (sk_expect(tokens, "set", parser->error) && parse_assignments(parser, clause))));
}

static bool parse_when(sk_write_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    sk_when_clause clause = {0};
    if (sk_accept(tokens, "when not matched by source"))
        clause.match = SK_WHEN_ONLY_IN_TARGET;
    else if (sk_accept(tokens, "when not matched by target") || sk_accept(tokens, "when not matched"))
        clause.match = SK_WHEN_ONLY_IN_SOURCE;
    else if (!sk_expect(tokens, "when matched", parser->error))
        return false;
    SK_EACH (earlier, parser->syntax->clauses)
        if (earlier->match == clause.match && earlier->condition.text == NULL)
            return sk_fail(parser->error, SK_STATE_SYNTAX,
                           "a WHEN clause cannot be reached, since an earlier one has no condition");
    if ((sk_accept(tokens, "and") && !sk_expect_run(parser, SK_STOPS("then"), &clause.condition)) ||
        !sk_expect(tokens, "then", parser->error) || !parse_merge_action(parser, &clause))
        return false;
    SK_PUSH(parser->arena, parser->syntax->clauses, clause);
    return true;
}

/* The source may be a join, so the MERGE's own ON or USING is the last one. */
static bool parse_merge_source(sk_write_parser *parser) {
    sk_write_syntax *syntax = parser->syntax;
    if (!sk_expect_run(parser, SK_STOPS("on", "using", "when"), &syntax->source))
        return false;
    while (sk_peek(parser->tokens, "on") || sk_peek(parser->tokens, "using")) {
        syntax->source.end = parser->tokens.next++;
        if (!sk_expect_run(parser, SK_STOPS("on", "using", "when"), &syntax->condition))
            return false;
        syntax->condition.next--;
    }
    return syntax->condition.text != NULL || sk_fail_syntax(&parser->tokens, parser->error);
}

bool sk_parse_merge(sk_write_parser *parser) {
    if (!parse_aliased_target(parser) || !sk_expect(&parser->tokens, "using", parser->error) ||
        !parse_merge_source(parser))
        return false;
    do {
        if (!parse_when(parser))
            return false;
    } while (sk_peek(parser->tokens, "when"));
    return expect_no_extras(parser);
}

/* With no sequences and no foreign keys, the options have nothing to act on. */
bool sk_parse_truncate(sk_write_parser *parser) {
    sk_accept(&parser->tokens, "table");
    if (!sk_expect_targets(parser))
        return false;
    (void)(sk_accept(&parser->tokens, "restart identity") || sk_accept(&parser->tokens, "continue identity"));
    sk_accept_cascade(&parser->tokens);
    return true;
}

static bool parse_export_option(sk_write_parser *parser) {
    static const char *const CODECS[] = {"snappy", "zstd", "gzip", "lz4", "uncompressed"};
    sk_tokens *tokens = &parser->tokens;
    if (sk_accept(tokens, "partition_by"))
        return sk_expect_names(parser, &parser->syntax->layout.partition);
    if (sk_accept(tokens, "format parquet") || sk_accept(tokens, "format 'parquet'"))
        return true;
    for (size_t i = 0; i < SK_COUNT(CODECS); i++) {
        if (sk_accept(tokens, sk_arena_format(parser->arena, "compression %s", CODECS[i])) ||
            sk_accept(tokens, sk_arena_format(parser->arena, "compression '%s'", CODECS[i]))) {
            parser->syntax->compression = CODECS[i];
            return true;
        }
    }
    sk_fail_syntax(tokens, parser->error);
    return sk_hint(parser->error,
                   "COPY to a folder takes FORMAT parquet, PARTITION_BY (columns) and COMPRESSION. "
                   "For CSV, use COPY ... TO STDOUT.");
}

static bool parse_export(sk_write_parser *parser) {
    parser->syntax->kind = SK_WRITE_EXPORT;
    if (!sk_expect_string(parser, &parser->syntax->text))
        return false;
    sk_accept(&parser->tokens, "with");
    if (!sk_accept(&parser->tokens, "("))
        return true;
    do {
        if (!parse_export_option(parser))
            return false;
    } while (sk_accept(&parser->tokens, ","));
    return sk_expect(&parser->tokens, ")", parser->error);
}

bool sk_parse_transfer(sk_write_parser *parser) {
    sk_write_syntax *syntax = parser->syntax;
    sk_tokens *tokens = &parser->tokens;
    if (!sk_accept_group(tokens, &syntax->query) &&
        (!sk_expect_target(parser) || !sk_accept_names(parser, &syntax->columns)))
        return false;
    if (syntax->query.text == NULL && sk_accept(tokens, "from stdin")) {
        syntax->options = *tokens;
        tokens->next = tokens->end;
        return true;
    }
    if (sk_peek(*tokens, "from") || sk_peek(*tokens, "to program")) {
        sk_fail(parser->error, SK_STATE_FORBIDDEN, "COPY from a file, or with a program, is not allowed");
        return sk_hint(
            parser->error,
            "Use COPY ... FROM STDIN or psql's \\copy, or put the file in a worker's data folder.");
    }
    return sk_expect(tokens, "to", parser->error) && parse_export(parser);
}
