/*
 * The rules that change the logical plan because of a measurement, one a file. Each looks at one node, whose
 * children have been seen, returns whether it changed it, and records that with sk_planner_note.
 *
 * Join strategies, partial aggregates and runtime filters have no rule here: the ordinary passes choose them
 * again from estimates that now rest on measured rows and distinct counts.
 */
#ifndef SKEIN_PLANNER_ADAPT_ADAPT_H
#define SKEIN_PLANNER_ADAPT_ADAPT_H

#include "planner/logical/planner.h"

bool sk_skip_empty_input(sk_planner *planner, sk_node *node);
bool sk_reorder_joins(sk_planner *planner, sk_node *node);
bool sk_choose_build_side(sk_planner *planner, sk_node *node);

/* Applies the last two to the first plan, wherever ANALYZE has measured the tables. */
bool sk_order_analyzed_joins(sk_planner *planner);

#endif
