/*
 * What a name refers to, and the type of an expression, while a query is being rewritten. Names are looked up
 * here; for everything else the binder is asked about a small query in which each column is a typed stand-in.
 * Nothing is worked out until a rule asks, and then only once.
 */
#ifndef SKEIN_SYNTAX_TYPING_H
#define SKEIN_SYNTAX_TYPING_H

#include "coordinator/postgres/syntax/rewriter.h"
#include "skein/type.h"

/* PostgreSQL's view of a type. They are bits, so that a set of them is one value. */
typedef enum {
    SK_IS_UNTYPED =
        1 << 0, /* a string constant, NULL or a parameter: it takes the type that its place calls for */
    SK_IS_INTEGER = 1 << 1,
    SK_IS_NUMERIC = 1 << 2, /* a decimal, or an integer too wide for a bigint */
    SK_IS_FLOAT = 1 << 3,
    SK_IS_TEXT = 1 << 4,
    SK_IS_JSON = 1 << 5,
    SK_IS_BOOLEAN = 1 << 6,
    SK_IS_BYTEA = 1 << 7,
    SK_IS_DATE = 1 << 8,
    SK_IS_TIME = 1 << 9,
    SK_IS_TIMESTAMP = 1 << 10,
    SK_IS_TIMESTAMPTZ = 1 << 11,
    SK_IS_INTERVAL = 1 << 12,
    SK_IS_ARRAY = 1 << 13,
    SK_IS_ROW = 1 << 14,
    SK_IS_OTHER = 1 << 15,
    SK_IS_EXACT = SK_IS_INTEGER | SK_IS_NUMERIC,
    SK_IS_NUMBER = SK_IS_EXACT | SK_IS_FLOAT,
} sk_category;

/* As SQL; NULL if the expression does not bind. A string constant is VARCHAR. */
const char *sk_type_text_of(sk_rewriter *rewriter, sk_ast *expression);
/* NULL also for a type that only the coordinator has, such as regclass. */
const sk_type *sk_type_of(sk_rewriter *rewriter, sk_ast *expression);
/* 0 if the expression does not bind. In the postgres dialect, the query is then refused if it binds after
 * all. */
sk_category sk_category_of(sk_rewriter *rewriter, sk_ast *expression);
/* Does the same in either dialect, for a rule that has had to go on without the type. */
void sk_note_undecided(sk_rewriter *rewriter, sk_ast *expression);
sk_category sk_category_of_type(const sk_type *type);
bool sk_is_untyped(const sk_ast *expression);

/* The table that a column reference reads, or NULL. `column` is set to NULL if it names the whole row. */
sk_scope *sk_resolve_column(sk_rewriter *rewriter, const sk_ast *reference, const sk_column **column);
/* DuckDB lets a query use the names of its own select list. NULL if the reference is to none of them. */
const char *sk_type_of_alias(sk_rewriter *rewriter, const sk_ast *reference);
/* Whether some column in the expression comes from a system table. */
bool sk_reads_system_column(sk_rewriter *rewriter, const sk_ast *expression);
sk_columns sk_scope_columns(sk_rewriter *rewriter, sk_scope *scope);
/* Of a query that is ready for the engine; empty if it does not bind, or is NULL. */
sk_columns sk_describe_sql(sk_rewriter *rewriter, const char *sql);
/* Of a query that has been walked; empty if it does not bind. */
sk_columns sk_query_columns(sk_rewriter *rewriter, sk_ast *query);

#endif
