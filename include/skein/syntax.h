/* What the binder can tell of a query that is not ready to be bound, for those who rewrite it. It blocks. */
#ifndef SKEIN_SYNTAX_H
#define SKEIN_SYNTAX_H

#include "skein/binder.h"

#include <jansson.h>

/*
 * A new reference to DuckDB's parse tree, or to its report of an error; or NULL. It sets `dynamic` if a PIVOT
 * takes its columns from the data, and the tree is then of a query in which that has been given a list.
 */
json_t *sk_parse_tree(sk_binding *binding, sk_arena *arena, const char *sql, bool *dynamic);
/* The same for one who wants only the names in it: it can be had of more queries, but may differ in their
 * types. */
json_t *sk_parse_tree_of_names(sk_binding *binding, sk_arena *arena, const char *sql, bool *dynamic);
/* The columns of a query that passes the access rules and binds. It may mix system tables with data. */
bool sk_binding_describe(sk_binding *binding, sk_arena *arena, const char *sql,
                         sk_columns *columns) SK_CHECKED;

/* These two only read the text. */

/* The query of a CREATE VIEW statement; empty if it has none. */
const char *sk_view_query(const char *sql);
/* The body of a CREATE MACRO statement, as a query. */
const char *sk_macro_query(sk_arena *arena, const char *sql);

#endif
