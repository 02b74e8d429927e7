/* What the binder can tell of a query that is not ready to be bound, for those who rewrite it. Both block. */
#ifndef SKEIN_SYNTAX_H
#define SKEIN_SYNTAX_H

#include "skein/binder.h"

#include <jansson.h>

/*
 * A new reference to DuckDB's parse tree, or to its report of an error; or NULL. It sets `dynamic` if a PIVOT
 * takes its columns from the data, and the tree is then of a query in which that has been given a list.
 */
json_t *sk_parse_tree(sk_binding *binding, sk_arena *arena, const char *sql, bool *dynamic);
/* The columns of a query that passes the access rules and binds. It may mix system tables with data. */
bool sk_binding_describe(sk_binding *binding, sk_arena *arena, const char *sql,
                         sk_columns *columns) SK_CHECKED;

#endif
