/* Building, copying and asking about logical trees. */
#ifndef SKEIN_PLANNER_LOGICAL_TREE_H
#define SKEIN_PLANNER_LOGICAL_TREE_H

#include "planner/logical/planner.h"

#define SK_CHILD(node, index) ((node)->children.items[index])

/* sk_node_create, in the planner's arena. */
sk_node *sk_tree_node(sk_planner *planner, sk_node_kind kind, sk_node *first, sk_node *second);
/* A copy of one node that shares the children, and whose lists may be changed. */
sk_node *sk_tree_copy(sk_planner *planner, const sk_node *node);
/* A copy of a logical subtree in which every column has a new id, so that both may stand in one plan. */
sk_node *sk_tree_clone(sk_planner *planner, const sk_node *root);
/* Moves a node's content to a new address, so that something can be built over it in its place. */
sk_node *sk_tree_lift(sk_planner *planner, sk_node *node);
/* Turns a node into a CTE's producer, in place of which it leaves a reader; returns one more reader. */
sk_node *sk_tree_share(sk_planner *planner, sk_node *node, const char *name);

/* Adds an output with a new id, and returns a reference to it. */
const sk_expression *sk_tree_add_output(sk_planner *planner, sk_node *node, const char *type);
/* A projection with no outputs yet, and a way to add one. */
sk_node *sk_tree_project(sk_planner *planner, sk_node *child);
void sk_tree_define(sk_planner *planner, sk_node *project, sk_attribute output,
                    const sk_expression *expression);
/* A projection of some of the child's outputs. */
sk_node *sk_tree_pick(sk_planner *planner, sk_node *child, sk_attributes outputs);
/* The node, under a projection unless it is one: its outputs then keep their positions. */
sk_node *sk_tree_fix_positions(sk_planner *planner, sk_node *node);
/* A projection that gives the child's outputs these ids and types, by position. */
sk_node *sk_tree_rename(sk_planner *planner, sk_node *child, sk_attributes outputs);
sk_node *sk_tree_join(sk_planner *planner, sk_join_kind kind, sk_node *probe, sk_node *build);
/* A leaf that reads a producer's columns under the ids of `outputs`. */
sk_node *sk_tree_reader(sk_planner *planner, sk_node_kind kind, sk_attributes outputs);
/* Sets the outputs of a node that passes its children's columns on, after the children have changed. */
void sk_tree_refresh_outputs(sk_planner *planner, sk_node *node);

/* Calls `visit` with the address of each expression of one node. */
typedef void (*sk_expression_visitor)(void *context, const sk_expression **expression);
void sk_tree_each_expression(sk_node *node, sk_expression_visitor visit, void *context);
/* Calls `visit` on each node, children first. It may replace the node's content. */
typedef void (*sk_node_visitor)(sk_planner *planner, sk_node *node, void *context);
void sk_tree_walk(sk_planner *planner, sk_node *root, sk_node_visitor visit, void *context);
/* The same over the whole logical plan: the producers of uncommitted CTEs, and then the root. */
void sk_planner_walk(sk_planner *planner, sk_node_visitor visit, void *context);

bool sk_tree_is_leaf(const sk_node *node);
/* What a CTE or STORED leaf reads, if that has finished; otherwise NULL. */
const sk_stored *sk_finished_input(const sk_node *leaf);
bool sk_tree_has(const sk_node *root, sk_node_kind kind);
size_t sk_tree_size(const sk_node *root);
/* The position of a column among a node's outputs, or -1. */
int sk_tree_find_output(const sk_node *node, sk_column_id column);
/* Whether the node outputs every column that the expression reads. */
bool sk_tree_provides(const sk_node *node, const sk_expression *expression);

#endif
