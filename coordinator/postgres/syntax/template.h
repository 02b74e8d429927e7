/*
 * How rules write SQL. A template is DuckDB's SQL with $1, $2 ... for nodes. In one that replaces an
 * aggregate or a window function, name{...} is a call with that one's DISTINCT, ORDER BY, FILTER and OVER.
 * Text from the query enters a template only as a node or through sk_quoted.
 *
 * Nodes that are made here last as long as the rewriter. No rule is applied to them.
 */
#ifndef SKEIN_SYNTAX_TEMPLATE_H
#define SKEIN_SYNTAX_TEMPLATE_H

#include "coordinator/postgres/syntax/rewriter.h"

typedef SK_LIST(sk_ast *) sk_asts;

#define SK_ASTS(...)                                                                                         \
    ((sk_asts){(sk_ast *[]){NULL, __VA_ARGS__} + 1,                                                          \
               sizeof((sk_ast *[]){NULL, __VA_ARGS__}) / sizeof(sk_ast *) - 1})
sk_asts sk_ast_children(sk_rewriter *rewriter, const sk_ast *node);

/* A new expression. An argument that the template repeats is still evaluated once, if it is volatile. */
sk_ast *sk_template(sk_rewriter *rewriter, const char *text, sk_asts arguments);
/* The nodes with commas between them, as one argument of a template. */
sk_ast *sk_comma_list(sk_rewriter *rewriter, sk_asts nodes);
sk_ast *sk_string_constant(sk_rewriter *rewriter, const char *text);
sk_ast *sk_ast_cast(sk_rewriter *rewriter, sk_ast *value, const char *type);
/* A copy of the node's top, to use inside what replaces the node. */
sk_ast *sk_ast_copy(sk_rewriter *rewriter, const sk_ast *node);
/* The rewriter takes over a reference. */
sk_ast *sk_ast_keep(sk_rewriter *rewriter, sk_ast *node);

/* These replace an expression in place, keep its alias, and return true. It may be among the arguments. */
bool sk_replace(sk_rewriter *rewriter, sk_ast *node, sk_ast *replacement);
bool sk_rewrite(sk_rewriter *rewriter, sk_ast *node, const char *text, sk_asts arguments);
/* The same for a table reference, where the arguments may also be queries and table references. */
void sk_rewrite_table(sk_rewriter *rewriter, sk_ast *table, const char *text, sk_asts arguments);

/* As 'text' and as "name". */
const char *sk_quoted(sk_rewriter *rewriter, const char *text);
const char *sk_quoted_identifier(sk_rewriter *rewriter, const char *name);
#define sk_sql(rewriter, ...) sk_arena_format((rewriter)->arena, __VA_ARGS__)

/* Refuses the query, at a node. Returns true, since the node has been dealt with. */
bool sk_refuse_node(sk_rewriter *rewriter, const sk_ast *node, const char *sqlstate, const char *message);

#endif
