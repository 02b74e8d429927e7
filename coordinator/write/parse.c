/* Picks a write statement's grammar by its first words. */
#include "coordinator/write/parse.h"
#include "coordinator/write/grammar.h"

typedef struct {
    const char *words; /* without the modifiers of CREATE */
    sk_write_kind kind;
    const char *tag;
    bool (*parse)(sk_write_parser *parser);
    sk_subject subject;
} statement_form;

static bool refuse_unique_index(sk_write_parser *parser) {
    return sk_refuse_feature(parser, "a unique index", "Uniqueness is not enforced. Leave UNIQUE out.");
}

static const statement_form CREATIONS[] = {
    {"table", SK_WRITE_CREATE_TABLE, "CREATE TABLE", sk_parse_create_table},
    {"view", SK_WRITE_CREATE_VIEW, "CREATE VIEW", sk_parse_create_view, SK_SUBJECT_VIEW},
    {"macro", SK_WRITE_CREATE_MACRO, "CREATE MACRO", sk_parse_create_macro, SK_SUBJECT_MACRO},
    {"function", SK_WRITE_CREATE_MACRO, "CREATE FUNCTION", sk_parse_create_macro, SK_SUBJECT_MACRO},
    {"schema", SK_WRITE_CREATE_SCHEMA, "CREATE SCHEMA", sk_parse_create_schema, SK_SUBJECT_SCHEMA},
    {"index", SK_WRITE_CREATE_INDEX, "CREATE INDEX", sk_parse_create_index, SK_SUBJECT_INDEX},
    {"unique index", SK_WRITE_CREATE_INDEX, "CREATE INDEX", refuse_unique_index, SK_SUBJECT_INDEX},
    {NULL},
};

/* These may follow WITH. */
static const statement_form ROW_CHANGES[] = {
    {"insert into", SK_WRITE_INSERT, "INSERT 0", sk_parse_insert},
    {"update", SK_WRITE_UPDATE, "UPDATE", sk_parse_update},
    {"delete from", SK_WRITE_DELETE, "DELETE", sk_parse_delete},
    {"merge into", SK_WRITE_MERGE, "MERGE", sk_parse_merge},
    {NULL},
};

static const statement_form OTHERS[] = {
    {"truncate", SK_WRITE_TRUNCATE, "TRUNCATE TABLE", sk_parse_truncate},
    {"copy", SK_WRITE_COPY_FROM, "COPY", sk_parse_transfer},
    {"drop table", SK_WRITE_DROP, "DROP TABLE", sk_parse_drop},
    {"drop view", SK_WRITE_DROP, "DROP VIEW", sk_parse_drop, SK_SUBJECT_VIEW},
    {"drop macro table", SK_WRITE_DROP, "DROP MACRO", sk_parse_drop, SK_SUBJECT_MACRO},
    {"drop macro", SK_WRITE_DROP, "DROP MACRO", sk_parse_drop, SK_SUBJECT_MACRO},
    {"drop function", SK_WRITE_DROP, "DROP FUNCTION", sk_parse_drop, SK_SUBJECT_MACRO},
    {"drop schema", SK_WRITE_DROP, "DROP SCHEMA", sk_parse_drop, SK_SUBJECT_SCHEMA},
    {"drop index", SK_WRITE_DROP, "DROP INDEX", sk_parse_drop, SK_SUBJECT_INDEX},
    {"alter table", SK_WRITE_ALTER, "ALTER TABLE", sk_parse_alter},
    {"alter view", SK_WRITE_ALTER, "ALTER VIEW", sk_parse_alter, SK_SUBJECT_VIEW},
    {"comment on table", SK_WRITE_COMMENT, "COMMENT", sk_parse_comment},
    {"comment on view", SK_WRITE_COMMENT, "COMMENT", sk_parse_comment, SK_SUBJECT_VIEW},
    {"comment on macro", SK_WRITE_COMMENT, "COMMENT", sk_parse_comment, SK_SUBJECT_MACRO},
    {"comment on schema", SK_WRITE_COMMENT, "COMMENT", sk_parse_comment, SK_SUBJECT_SCHEMA},
    {"comment on column", SK_WRITE_COMMENT, "COMMENT", sk_parse_comment, SK_SUBJECT_COLUMN},
    {"vacuum", SK_WRITE_VACUUM, "VACUUM", sk_parse_vacuum},
    {"analyze", SK_WRITE_ANALYZE, "ANALYZE", sk_parse_vacuum},
    {"analyse", SK_WRITE_ANALYZE, "ANALYZE", sk_parse_vacuum},
    {"rebalance", SK_WRITE_REBALANCE, "REBALANCE", NULL},
    {NULL},
};

static const statement_form *accept_among(sk_tokens *tokens, const statement_form *forms) {
    while (forms->words != NULL && !sk_accept(tokens, forms->words))
        forms++;
    return forms->words != NULL ? forms : NULL;
}

/* The statement follows the parenthesis of the last CTE, so a CTE or a column named "update" is not taken for
 * it. */
static const statement_form *accept_after_ctes(sk_tokens *tokens, sk_tokens *with) {
    *with = *tokens;
    for (sk_tokens group; !sk_at_end(tokens) && !sk_peek(*tokens, "select") && !sk_peek(*tokens, "from");) {
        if (!sk_accept_group(tokens, &group)) {
            tokens->next++;
            continue;
        }
        with->end = tokens->next;
        const statement_form *form = accept_among(tokens, ROW_CHANGES);
        if (form != NULL)
            return form;
    }
    return NULL;
}

static bool copies_to_client(sk_tokens tokens) {
    sk_take_until(&tokens, SK_STOPS("to stdout"));
    return !sk_at_end(&tokens);
}

static const statement_form *accept_form(sk_tokens *tokens, sk_write_syntax *syntax) {
    if (sk_peek(*tokens, "with"))
        return accept_after_ctes(tokens, &syntax->with);
    if (sk_peek(*tokens, "copy") && copies_to_client(*tokens))
        return NULL;
    if (!sk_accept(tokens, "create")) {
        const statement_form *form = accept_among(tokens, ROW_CHANGES);
        return form != NULL ? form : accept_among(tokens, OTHERS);
    }
    syntax->replace = sk_accept(tokens, "or replace");
    (void)(sk_accept(tokens, "local") || sk_accept(tokens, "global") || sk_accept(tokens, "unlogged"));
    syntax->temporary = sk_accept(tokens, "temporary") || sk_accept(tokens, "temp");
    return accept_among(tokens, CREATIONS);
}

bool sk_is_write(sk_tokens tokens) {
    return accept_form(&tokens, &(sk_write_syntax){0}) != NULL;
}

sk_write_syntax *sk_write_parse(sk_arena *arena, sk_tokens tokens, sk_error *error) {
    sk_write_syntax *syntax = SK_NEW(arena, sk_write_syntax);
    sk_write_parser parser = {arena, tokens, syntax, error};
    const statement_form *form = accept_form(&parser.tokens, syntax);
    if (form == NULL) {
        sk_fail_syntax(&tokens, error);
        return NULL;
    }
    syntax->kind = form->kind;
    syntax->tag = form->tag;
    syntax->subject = form->subject;
    syntax->all = tokens;
    bool parsed = (form->parse == NULL || form->parse(&parser)) && sk_expect_end(&parser.tokens, error);
    return parsed ? syntax : NULL;
}
