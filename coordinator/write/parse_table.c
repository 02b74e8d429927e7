/* The grammar of CREATE TABLE and ALTER. */
#include "coordinator/write/grammar.h"

#include <stdlib.h>

enum {
    MOST_BUCKETS = 1024
};

static const char *const AFTER_TYPE[] = {",",         "not null", "null",         "primary",    "unique",
                                         "check",     "default",  "as",           "references", "constraint",
                                         "generated", "collate",  "not enforced", NULL};

static bool at_rule(sk_tokens tokens) {
    return sk_peek(tokens, "primary key") || sk_peek(tokens, "unique") || sk_peek(tokens, "check") ||
           sk_peek(tokens, "references") || sk_peek(tokens, "foreign key");
}

/* A key, a reference or a check. None is enforced, so the statement has to say that it knows. */
static bool parse_rule(sk_write_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    const char *what = sk_peek(*tokens, "primary")  ? "an enforced PRIMARY KEY"
                       : sk_peek(*tokens, "unique") ? "an enforced UNIQUE constraint"
                       : sk_peek(*tokens, "check")  ? "an enforced CHECK constraint"
                                                    : "an enforced FOREIGN KEY";
    tokens->next++;
    sk_take_until(tokens,
                  SK_STOPS(",", "not enforced", "not null", "primary", "unique", "check", "constraint"));
    return sk_accept(tokens, "not enforced") ||
           sk_refuse_feature(parser, what, "Leave it out, or write NOT ENFORCED after it.");
}

static bool parse_column_constraint(sk_write_parser *parser, sk_column_syntax *column) {
    sk_tokens *tokens = &parser->tokens;
    const char *name;
    if (sk_accept(tokens, "constraint") && !sk_expect_name(parser, &name))
        return false;
    if (sk_accept(tokens, "not null")) {
        column->not_null = true;
        return true;
    }
    if (sk_accept(tokens, "null"))
        return true;
    if (sk_accept(tokens, "default")) {
        sk_token *first = tokens->next;
        bool null = sk_accept(tokens, "null");
        column->default_value = sk_take_until(tokens, AFTER_TYPE);
        column->default_value.next = first;
        return null || first != tokens->next || sk_fail_syntax(tokens, parser->error);
    }
    if (at_rule(*tokens))
        return parse_rule(parser);
    if (sk_peek(*tokens, "collate"))
        return sk_refuse_feature(parser, "a column's collation", "Write COLLATE in the queries.");
    if (sk_peek(*tokens, "generated") || sk_peek(*tokens, "as"))
        return sk_refuse_feature(parser, "a generated column", "Give the column a DEFAULT, or use a view.");
    return sk_fail_syntax(tokens, parser->error);
}

static bool parse_column(sk_write_parser *parser, sk_column_syntax *column) {
    sk_tokens *tokens = &parser->tokens;
    if (!sk_expect_name(parser, &column->name))
        return false;
    if (sk_peek(*tokens, "serial") || sk_peek(*tokens, "bigserial") || sk_peek(*tokens, "smallserial"))
        return sk_refuse_feature(parser, "a serial column",
                                 "There are no sequences. Use UUID DEFAULT uuid().");
    if (!sk_expect_run(parser, AFTER_TYPE, &column->type))
        return false;
    while (!sk_at_end(tokens) && !sk_peek(*tokens, ",") && !sk_peek(*tokens, ")"))
        if (!parse_column_constraint(parser, column))
            return false;
    return true;
}

static bool at_table_constraint(sk_tokens tokens) {
    return sk_peek(tokens, "constraint") || at_rule(tokens);
}

static bool parse_table_constraint(sk_write_parser *parser) {
    const char *name;
    return (!sk_accept(&parser->tokens, "constraint") || sk_expect_name(parser, &name)) &&
           (at_rule(parser->tokens) ? parse_rule(parser) : sk_fail_syntax(&parser->tokens, parser->error));
}

static bool parse_like(sk_write_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    if (!sk_accept_qualified_name(parser->arena, tokens, &parser->syntax->like))
        return sk_fail_syntax(tokens, parser->error);
    parser->syntax->like_defaults =
        sk_accept(tokens, "including defaults") || sk_accept(tokens, "including all");
    return true;
}

static bool parse_element(sk_write_parser *parser) {
    sk_column_syntax column = {0};
    if (at_table_constraint(parser->tokens))
        return parse_table_constraint(parser);
    if (parser->syntax->definitions.count == SK_MOST_COLUMNS)
        return sk_fail(parser->error, SK_STATE_LIMIT, "a table can have at most %d columns", SK_MOST_COLUMNS);
    if (!parse_column(parser, &column))
        return false;
    SK_PUSH(parser->arena, parser->syntax->definitions, column);
    return true;
}

static bool parse_elements(sk_write_parser *parser) {
    sk_tokens *tokens = &parser->tokens;
    if (sk_accept(tokens, "( like"))
        return parse_like(parser) && sk_expect(tokens, ")", parser->error);
    if (!sk_expect(tokens, "(", parser->error))
        return false;
    do {
        if (!parse_element(parser))
            return false;
    } while (sk_accept(tokens, ",") && !sk_peek(*tokens, ")"));
    return sk_expect(tokens, ")", parser->error) &&
           (parser->syntax->definitions.count > 0 ||
            sk_fail(parser->error, SK_STATE_SYNTAX, "a table needs at least one column"));
}

static bool parse_buckets(sk_write_parser *parser, sk_layout_syntax *layout) {
    sk_tokens *tokens = &parser->tokens;
    if (!sk_expect_names(parser, &layout->bucket) || !sk_expect(tokens, "into", parser->error))
        return false;
    if (sk_next_kind(tokens) != SK_TOKEN_NUMBER)
        return sk_fail_syntax(tokens, parser->error);
    char *end;
    unsigned long count = strtoul(sk_accept_value(parser->arena, tokens), &end, 10);
    if (*end != '\0' || count < 1 || count > MOST_BUCKETS)
        return sk_fail(parser->error, SK_STATE_BAD_VALUE, "a table can have 1 to %d buckets", MOST_BUCKETS);
    layout->buckets = (uint32_t)count;
    return sk_expect(tokens, "buckets", parser->error);
}

/* Reads the words that begin a part of a layout, and says which: SK_ALTER_NOTHING if none is next. */
static sk_alteration_kind accept_layout_words(sk_tokens *tokens) {
    if (sk_accept(tokens, "partition by list") || sk_accept(tokens, "partition by") ||
        sk_accept(tokens, "partitioned by"))
        return SK_ALTER_PARTITION;
    if (sk_accept(tokens, "order by") || sk_accept(tokens, "sorted by"))
        return SK_ALTER_SORT;
    return sk_accept(tokens, "clustered by") ? SK_ALTER_BUCKET : SK_ALTER_NOTHING;
}

static bool parse_layout_part(sk_write_parser *parser, sk_alteration_kind part, sk_layout_syntax *layout) {
    if (sk_peek(parser->tokens, "range") || sk_peek(parser->tokens, "hash"))
        return sk_refuse_feature(
            parser, "partitioning by RANGE or HASH",
            "Use PARTITION BY (columns), ORDER BY (columns) or CLUSTERED BY (columns) INTO n BUCKETS.");
    return part == SK_ALTER_BUCKET
               ? parse_buckets(parser, layout)
               : sk_expect_names(parser, part == SK_ALTER_SORT ? &layout->sort : &layout->partition);
}

static bool parse_table_options(sk_write_parser *parser) {
    sk_write_syntax *syntax = parser->syntax;
    for (sk_alteration_kind part; (part = accept_layout_words(&parser->tokens)) != SK_ALTER_NOTHING;)
        if (!parse_layout_part(parser, part, &syntax->layout))
            return false;
    syntax->drop_on_commit = sk_accept(&parser->tokens, "on commit drop");
    if (syntax->drop_on_commit && !syntax->temporary)
        return sk_fail(parser->error, "42P16", "ON COMMIT can only be used on temporary tables");
    sk_accept(&parser->tokens, "on commit preserve rows");
    return !sk_peek(parser->tokens, "on commit delete") ||
           sk_refuse_feature(parser, "ON COMMIT DELETE ROWS", "Use ON COMMIT DROP, or TRUNCATE.");
}

bool sk_parse_create_table(sk_write_parser *parser) {
    sk_write_syntax *syntax = parser->syntax;
    sk_tokens *tokens = &parser->tokens;
    syntax->if_not_exists = sk_accept(tokens, "if not exists");
    if (!sk_expect_target(parser))
        return false;
    sk_tokens ahead = *tokens;
    sk_take_until(&ahead, SK_STOPS("as"));
    if (sk_at_end(&ahead))
        return parse_elements(parser) && parse_table_options(parser);
    if (!sk_accept_names(parser, &syntax->columns) || !parse_table_options(parser) ||
        !sk_expect(tokens, "as", parser->error) ||
        !sk_expect_run(parser, SK_STOPS("with no data"), &syntax->query))
        return false;
    syntax->no_data = sk_accept(tokens, "with no data");
    sk_tokens ending = {tokens->text, syntax->query.end - 2, syntax->query.end};
    if (ending.next > syntax->query.next && sk_peek(ending, "with data"))
        syntax->query.end = ending.next;
    return true;
}

/* ---- ALTER ---- */

static bool parse_column_change(sk_write_parser *parser, sk_alteration *alteration) {
    sk_tokens *tokens = &parser->tokens;
    sk_column_syntax *column = &alteration->column;
    sk_accept(tokens, "column");
    if (!sk_expect_name(parser, &column->name))
        return false;
    alteration->kind = SK_ALTER_DEFAULT;
    if (sk_accept(tokens, "set default"))
        return sk_expect_run(parser, SK_STOPS(","), &column->default_value);
    if (sk_accept(tokens, "drop default"))
        return true;
    if (sk_peek(*tokens, "type") || sk_peek(*tokens, "set data type"))
        return sk_refuse_feature(
            parser, "changing a column's type",
            "Add a column, UPDATE it, drop the old one and rename the new, in one transaction.");
    alteration->kind = SK_ALTER_NOT_NULL;
    column->not_null = sk_accept(tokens, "set not null");
    return column->not_null || sk_expect(tokens, "drop not null", parser->error);
}

static bool parse_addition(sk_write_parser *parser, sk_alteration *alteration) {
    if (at_table_constraint(parser->tokens)) {
        alteration->kind = SK_ALTER_NOTHING;
        return parse_table_constraint(parser);
    }
    sk_accept(&parser->tokens, "column");
    alteration->kind = SK_ALTER_ADD_COLUMN;
    alteration->optional = sk_accept(&parser->tokens, "if not exists");
    return parse_column(parser, &alteration->column);
}

static bool parse_removal(sk_write_parser *parser, sk_alteration *alteration) {
    if (sk_peek(parser->tokens, "constraint"))
        return sk_refuse_feature(parser, "DROP CONSTRAINT", "A constraint that is NOT ENFORCED is not kept.");
    sk_accept(&parser->tokens, "column");
    alteration->kind = SK_ALTER_DROP_COLUMN;
    alteration->optional = sk_accept(&parser->tokens, "if exists");
    if (!sk_expect_name(parser, &alteration->column.name))
        return false;
    alteration->cascade = sk_accept_cascade(&parser->tokens);
    return true;
}

static bool parse_alteration(sk_write_parser *parser, sk_alteration *alteration) {
    sk_tokens *tokens = &parser->tokens;
    if (sk_accept(tokens, "add"))
        return parse_addition(parser, alteration);
    if (sk_accept(tokens, "drop"))
        return parse_removal(parser, alteration);
    if (sk_accept(tokens, "alter"))
        return parse_column_change(parser, alteration);
    if (sk_accept(tokens, "rename column") || sk_accept(tokens, "rename")) {
        alteration->kind = SK_ALTER_RENAME_COLUMN;
        return sk_expect_name(parser, &alteration->column.name) && sk_expect(tokens, "to", parser->error) &&
               sk_expect_name(parser, &alteration->new_name);
    }
    bool set = sk_accept(tokens, "set");
    alteration->kind = set || sk_accept(tokens, "reset") ? accept_layout_words(tokens) : SK_ALTER_NOTHING;
    if (alteration->kind == SK_ALTER_NOTHING)
        return sk_fail_syntax(tokens, parser->error);
    return !set || parse_layout_part(parser, alteration->kind, &alteration->layout);
}

bool sk_parse_alter(sk_write_parser *parser) {
    sk_write_syntax *syntax = parser->syntax;
    sk_tokens *tokens = &parser->tokens;
    syntax->if_exists = sk_accept(tokens, "if exists");
    if (!sk_expect_target(parser))
        return false;
    bool renaming = sk_accept(tokens, "rename to");
    if (renaming || sk_accept(tokens, "set schema")) {
        SK_PUSH(parser->arena, syntax->alterations,
                (sk_alteration){renaming ? SK_ALTER_RENAME : SK_ALTER_SET_SCHEMA});
        return sk_expect_name(parser, &syntax->alterations.items[0].new_name);
    }
    if (syntax->subject == SK_SUBJECT_VIEW)
        return sk_refuse_feature(parser, "this form of ALTER VIEW",
                                 "Use RENAME TO, SET SCHEMA or CREATE OR REPLACE VIEW.");
    do {
        sk_alteration alteration = {0};
        if (!parse_alteration(parser, &alteration))
            return false;
        SK_PUSH(parser->arena, syntax->alterations, alteration);
    } while (sk_accept(tokens, ","));
    return true;
}
