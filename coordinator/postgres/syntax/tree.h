/*
 * DuckDB's parse tree, as json_serialize_sql gives it. An expression has a "class"; a query and a table
 * reference have only a "type". The dialect adds one more of each, the TEMPLATE: see template.h.
 */
#ifndef SKEIN_SYNTAX_TREE_H
#define SKEIN_SYNTAX_TREE_H

#include "skein/buffer.h"

#include <jansson.h>

typedef json_t sk_ast;

/* Loops over the nodes in one of a node's lists, which may be missing. */
#define SK_AST_EACH(item, node, field)                                                                       \
    for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                             \
        for (sk_ast * (item); ((item) = sk_ast_item(node, field, item##_index)) != NULL; item##_index++)

static inline sk_ast *sk_ast_get(const sk_ast *node, const char *field) {
    return json_object_get(node, field);
}

static inline sk_ast *sk_ast_item(const sk_ast *node, const char *field, size_t index) {
    return json_array_get(json_object_get(node, field), index);
}

static inline size_t sk_ast_count(const sk_ast *node, const char *field) {
    return json_array_size(json_object_get(node, field));
}

static inline bool sk_ast_flag(const sk_ast *node, const char *field) {
    return json_is_true(json_object_get(node, field));
}

/* An argument of a function, an operator or a template; NULL past the last. */
static inline sk_ast *sk_ast_child(const sk_ast *node, size_t index) {
    return sk_ast_item(node, "children", index);
}

/* Empty if the field is missing. */
const char *sk_ast_text(const sk_ast *node, const char *field);
/* Whether the field is one of the space-separated words, in any case. */
bool sk_ast_is(const sk_ast *node, const char *field, const char *words);
bool sk_is_listed(const char *word, const char *words);
void sk_ast_set_text(sk_ast *node, const char *field, const char *text);

/* Whether it calls one of these functions or operators, as a window function or not. */
bool sk_ast_calls(const sk_ast *node, const char *names);
/* The value of a string constant, or NULL. */
const char *sk_ast_string(const sk_ast *node);
bool sk_ast_integer(const sk_ast *node, int64_t *value);
/* The last part of a column reference's name, or the empty string. */
const char *sk_ast_column_name(const sk_ast *node);
/* The query in a subquery, a derived table or a CTE. */
sk_ast *sk_ast_query(const sk_ast *node);

/* The first node, at any depth and this one included, that passes the test; or NULL. */
typedef bool sk_ast_test(const sk_ast *node, const void *context);
sk_ast *sk_ast_find(const sk_ast *node, sk_ast_test *test, const void *context);
/* Tests whose context is a list of words. */
sk_ast_test sk_ast_has_class, sk_ast_has_function;

#endif
