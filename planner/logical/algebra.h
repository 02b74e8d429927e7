/* What may be done to an operator without changing the answer. */
#ifndef SKEIN_PLANNER_LOGICAL_ALGEBRA_H
#define SKEIN_PLANNER_LOGICAL_ALGEBRA_H

#include "planner/logical/tree.h"

/* Whether two evaluations on the same input give the same rows: of one node, and of all in a subtree. */
bool sk_node_repeatable(const sk_node *node);
bool sk_tree_repeatable(const sk_node *root);
/* Whether it may be evaluated on rows that a filter or a join would have kept from it. */
bool sk_cannot_fail(const sk_expression *expression);
/* Whether the join stays right if this side is given whole to tasks that each have a share of the other. */
bool sk_join_may_copy(const sk_node *join, size_t side);
/* One side's expression in each condition that can only hold between rows with equal keys. */
sk_expressions sk_join_keys(sk_arena *arena, const sk_node *join, size_t side);
bool sk_condition_is_key(const sk_node *join, const sk_condition *condition);
/* The column of a filter's, projection's or aggregate's input that becomes `column` unchanged, or NULL. */
const sk_expression *sk_column_below(const sk_node *node, const sk_expression *column);

#endif
