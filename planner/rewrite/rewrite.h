/* Rewrites of the logical plan. Each changes it in place, and may be run again. */
#ifndef SKEIN_PLANNER_REWRITE_H
#define SKEIN_PLANNER_REWRITE_H

#include "planner/plan.h"

/* Makes the plan's own logical tree from its statement. */
void sk_adopt_statement(sk_plan *plan);
/* Drops the columns and CTEs that nothing reads, and sets each node's `needed`. */
void sk_prune(sk_plan *plan);

/* These need estimates. */
void sk_inline_ctes(sk_plan *plan);
void sk_rewrite_not_in(sk_plan *plan);
void sk_filter_by_join_bounds(sk_plan *plan);
void sk_align_scans(sk_plan *plan);

/* These look for costly exchanges in a physical plan. If they return true, it must be derived again. */
bool sk_add_runtime_filters(sk_plan *plan, sk_stage *last);
bool sk_sort_by_ranges(sk_plan *plan, sk_stage *last);

/* Turns a node into a CTE's producer, in place of which it leaves a reader; returns one more reader. */
sk_node *sk_share_subtree(sk_plan *plan, sk_node *node, const char *name);

#endif
