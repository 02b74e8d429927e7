/* Rewrites of the logical plan, one a file. Each changes it in place, and returns whether it did. */
#ifndef SKEIN_PLANNER_REWRITE_REWRITE_H
#define SKEIN_PLANNER_REWRITE_REWRITE_H

#include "planner/logical/window.h"
#include "planner/physical/physical.h"

/* These run on a plan that is pruned and estimated. */
bool sk_inline_ctes(sk_planner *planner);
bool sk_filter_by_join_bounds(sk_planner *planner);
bool sk_shuffle_in_subqueries(sk_planner *planner);
bool sk_cut_down_ranked_rows(sk_planner *planner);
bool sk_separate_heavy_partitions(sk_planner *planner);
bool sk_join_window_totals(sk_planner *planner);
bool sk_group_window_peers(sk_planner *planner);
bool sk_spread_windows(sk_planner *planner);
bool sk_select_quantiles(sk_planner *planner);
bool sk_count_values_first(sk_planner *planner);
bool sk_divide_approximate_counts(sk_planner *planner);
bool sk_spread_distinct_values(sk_planner *planner);
bool sk_share_scans(sk_planner *planner);
bool sk_aggregate_before_joins(sk_planner *planner);
bool sk_divide_natively(sk_planner *planner);
bool sk_bound_top_rows(sk_planner *planner);
bool sk_use_file_statistics(sk_planner *planner);
bool sk_start_rounds(sk_planner *planner);
bool sk_align_scans(sk_planner *planner);
bool sk_read_by_buckets(sk_planner *planner);

/* Whether sk_spread_windows takes such a call. */
bool sk_can_spread_call(const sk_window *window);

/* Goes on from sk_start_rounds, each time that a round has been measured. */
bool sk_unroll_round(sk_planner *planner, sk_node *node);

/* Not a rule, since it is not optional: no SQL can say what a join with `any_null_counts` does. */
bool sk_lower_null_counting_marks(sk_planner *planner);

/* These look for a costly exchange in a physical plan, which a change outdates. */
bool sk_add_runtime_filter(sk_physical_plan *plan);
bool sk_sort_by_ranges(sk_physical_plan *plan);
bool sk_sample_group_keys(sk_physical_plan *plan);

#endif
