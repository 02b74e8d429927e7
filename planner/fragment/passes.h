/* The passes that follow distribution, one a file, in order. */
#ifndef SKEIN_PLANNER_FRAGMENT_PASSES_H
#define SKEIN_PLANNER_FRAGMENT_PASSES_H

#include "planner/fragment/fragment.h"

/* Cuts the uncommitted stages into fragments, places their tasks, and lists them in plan->held. */
void sk_cut(sk_plan *plan);
/* The trees, one for each UNION ALL branch, whose rows together are those of `root`. */
sk_physicals sk_untwist(sk_physical_plan *plan, sk_physical *root);
/* Sets the fragment's expected work. */
void sk_estimate_fragment(sk_fragment *fragment);
/* How many of the `available` workers a fragment that is free to use fewer is worth. */
size_t sk_tasks_worth(const sk_planner *planner, const sk_fragment *fragment, size_t available);
void sk_place(sk_plan *plan, sk_fragment *fragment);
/* Deals the hash partitions of a fragment's tasks again, by their measured sizes. */
void sk_balance_partitions(sk_plan *plan, sk_fragment *fragment);

/* Moves from `held` to `stages` whatever need not wait for a measurement. */
void sk_commit(sk_plan *plan);
/* The side of a join whose stages should finish before the other's start, or -1. */
int sk_side_to_run_first(const sk_planner *planner, const sk_physical *join);

bool sk_validate(const sk_plan *plan, size_t first_stage, sk_error *error) SK_CHECKED;

#endif
