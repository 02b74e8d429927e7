/* What rules compose their replacements from. Aggregates and windows that are made here are `derived`. */
#ifndef SKEIN_PLANNER_LOGICAL_COMPOSE_H
#define SKEIN_PLANNER_LOGICAL_COMPOSE_H

#include "planner/logical/tree.h"
#include "planner/logical/window.h"

/* A list of these expressions, in the arena. */
#define SK_EXPRESSIONS(arena, ...)                                                                           \
    SK_CLONE(arena, ((sk_expressions){(const sk_expression *[]){__VA_ARGS__},                                \
                                      sizeof((const sk_expression *[]){__VA_ARGS__}) / sizeof(void *)}))

/* ---- Expressions ---- */

const sk_expression *sk_bigint(sk_arena *arena, int64_t value);
/* False unless it is an integer constant. */
bool sk_constant_integer(const sk_expression *expression, int64_t *value);
/* Either may be NULL, for true. */
const sk_expression *sk_both(sk_arena *arena, const sk_expression *left, const sk_expression *right);
/* A BLOB, never NULL, whose bytes order the rows as the keys do. */
const sk_expression *sk_order_as_blob(sk_arena *arena, sk_sort_keys order);
/* The type of sum(), for an argument that avg() takes; NULL for any other. */
const char *sk_sum_type(sk_arena *arena, const char *argument);
/* DuckDB's avg() of values of the type `argument`, to the last bit if their sum is exact. */
const sk_expression *sk_mean(sk_arena *arena, const char *argument, const sk_expression *sum,
                             const sk_expression *count);

/* ---- Nodes. A function that adds an output returns a reference to it. ---- */

/* References to the first `count` outputs. */
sk_expressions sk_first_outputs(sk_planner *planner, const sk_node *node, size_t count);
/* A projection that passes every column on, and more for it or any other projection. */
sk_node *sk_extend(sk_planner *planner, sk_node *child);
const sk_expression *sk_add_column(sk_planner *planner, sk_node *project, const sk_expression *expression);
sk_node *sk_filter(sk_planner *planner, sk_node *child, const sk_expression *condition);
/* Each row is kept by chance, with this probability. */
sk_node *sk_draw_rows(sk_planner *planner, sk_node *child, double share);
sk_node *sk_group(sk_planner *planner, sk_node *child, sk_expressions keys);
/* A call that the node has already is not added again. */
const sk_expression *sk_add_aggregate(sk_planner *planner, sk_node *aggregate, sk_aggregate call,
                                      const char *type);
/* A window node with no calls yet. Each that is added gets its partitions. */
sk_node *sk_partitioned(sk_planner *planner, sk_node *child, sk_expressions partitions);
const sk_expression *sk_add_window(sk_planner *planner, sk_node *node, sk_window window);
/* An inner join, in which a NULL key matches a NULL. */
sk_node *sk_join_on(sk_planner *planner, sk_node *probe, sk_expressions probe_keys, sk_node *build,
                    sk_expressions build_keys);
/* Its outputs are new, and have the types of the first branch's. */
sk_node *sk_union_all(sk_planner *planner, sk_nodes branches);

/* A copy of an aggregate or a projection, into whose expressions the projections below it have been folded.
 */
sk_node *sk_absorb_projections(sk_planner *planner, const sk_node *node);
/* Whether a subtree only reads stored rows or columns of a table. */
bool sk_is_cheap_to_repeat(const sk_node *node);
/* Makes clones of a subtree give the same rows at little cost: unless it only scans, it becomes a CTE. */
void sk_allow_clones(sk_planner *planner, sk_node *node, const char *name);
/* A clone that keeps the ids of the root's outputs, for a tree that is used in place of the original. */
sk_node *sk_clone_below(sk_planner *planner, const sk_node *root);
/* Puts a tree with the same outputs in a node's place. The estimate stays until the next is made. */
void sk_tree_replace(sk_node *node, const sk_node *replacement);

/* Whether some expression of the node is volatile. */
bool sk_has_volatile(const sk_node *node);
/* Whether the rows come in an order that the query may rely on. */
bool sk_is_sorted(const sk_node *node);

#endif
