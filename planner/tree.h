/* Building, copying and asking about plan trees. */
#ifndef SKEIN_PLANNER_TREE_H
#define SKEIN_PLANNER_TREE_H

#include "planner/plan.h"

#define SK_CHILD(node, index) ((node)->children.items[index])

/* sk_node_create, with facts. */
sk_node *sk_tree_node(sk_plan *plan, sk_node_kind kind, sk_node *first, sk_node *second);
/* A copy of one node and its facts that shares the children, and whose lists may be changed. */
sk_node *sk_tree_copy(sk_plan *plan, const sk_node *node);
/* A copy of a logical subtree in which every column has a new id, so that both may stand in one plan. */
sk_node *sk_tree_clone(sk_plan *plan, const sk_node *root);
/* Moves a node's content to a new address, so that something can be built over it in its place. */
sk_node *sk_tree_lift(sk_plan *plan, sk_node *node);

/* Adds an output with a new id, and returns a reference to it. */
const sk_expression *sk_tree_add_output(sk_plan *plan, sk_node *node, const char *type);
/* A projection with no outputs yet, and a way to add one. */
sk_node *sk_tree_project(sk_plan *plan, sk_node *child);
void sk_tree_define(sk_plan *plan, sk_node *project, sk_attribute output, const sk_expression *expression);
/* A projection of some of the child's outputs. */
sk_node *sk_tree_pick(sk_plan *plan, sk_node *child, sk_attributes outputs);
/* A projection that gives the child's outputs these ids and types, by position. */
sk_node *sk_tree_rename(sk_plan *plan, sk_node *child, sk_attributes outputs);
sk_node *sk_tree_join(sk_plan *plan, sk_join_kind kind, sk_node *probe, sk_node *build);
/* A leaf that reads a producer's columns under the ids of `outputs`. */
sk_node *sk_tree_reader(sk_plan *plan, sk_node_kind kind, sk_attributes outputs);
/* Sets the outputs of a node that passes its children's columns on, after the children have changed. */
void sk_tree_refresh_outputs(sk_plan *plan, sk_node *node);

/* Calls `visit` with the address of each expression of one node. */
typedef void (*sk_expression_visitor)(void *context, const sk_expression **expression);
void sk_tree_each_expression(sk_node *node, sk_expression_visitor visit, void *context);
/* Calls `visit` on each node, children first. It may replace the node's content. */
typedef void (*sk_node_visitor)(sk_plan *plan, sk_node *node, void *context);
void sk_tree_walk(sk_plan *plan, sk_node *root, sk_node_visitor visit, void *context);
/* The same over the whole logical plan: the producers of uncommitted CTEs, and then the root. */
void sk_plan_walk(sk_plan *plan, sk_node_visitor visit, void *context);

bool sk_tree_is_leaf(const sk_node *node);
bool sk_tree_has(const sk_node *root, sk_node_kind kind);
size_t sk_tree_size(const sk_node *root);
/* The position of a column among a node's outputs, or -1. */
int sk_tree_find_output(const sk_node *node, sk_column_id column);
/* Whether the node outputs every column that the expression reads. */
bool sk_tree_provides(const sk_node *node, const sk_expression *expression);

/* Whether two evaluations on the same input give the same rows: of one node, and of all in a subtree. */
bool sk_node_repeatable(const sk_node *node);
bool sk_tree_repeatable(const sk_node *root);
/* Whether the join stays right if this side is given whole to tasks that each have a share of the other. */
bool sk_join_may_copy(const sk_node *join, size_t side);
/* One side's expression in each condition that can only hold between rows with equal keys. */
sk_expressions sk_join_keys(sk_arena *arena, const sk_node *join, size_t side);
bool sk_condition_is_key(const sk_node *join, const sk_condition *condition);
/* The column of a filter's, projection's or aggregate's input that becomes `column` unchanged, or NULL. */
const sk_expression *sk_column_below(const sk_node *node, const sk_expression *column);

#endif
