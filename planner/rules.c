#include "planner/rules.h"

#include "planner/adapt/adapt.h"
#include "planner/rewrite/rewrite.h"

const sk_rule sk_rules[SK_RULE_COUNT] = {
    [SK_RULE_INLINE_CTES] = {"inline_ctes", .rewrite = sk_inline_ctes},
    [SK_RULE_ANALYZED_ORDER] = {"analyzed_order", .rewrite = sk_order_analyzed_joins},
    [SK_RULE_JOIN_BOUNDS] = {"join_bounds", .rewrite = sk_filter_by_join_bounds},
    [SK_RULE_SHUFFLED_IN] = {"shuffled_in", .rewrite = sk_shuffle_in_subqueries},
    [SK_RULE_TOP_PER_GROUP] = {"top_per_group", .rewrite = sk_cut_down_ranked_rows},
    [SK_RULE_WINDOW_SKEW] = {"window_skew", .rewrite = sk_separate_heavy_partitions, .again = true},
    [SK_RULE_WINDOW_TOTALS] = {"window_totals", .rewrite = sk_join_window_totals, .again = true},
    [SK_RULE_WINDOW_PEERS] = {"window_peers", .rewrite = sk_group_window_peers, .again = true},
    [SK_RULE_WINDOW_RANGES] = {"window_ranges", .rewrite = sk_spread_windows, .again = true},
    [SK_RULE_QUANTILES] = {"quantiles", .rewrite = sk_select_quantiles},
    [SK_RULE_VALUE_COUNTS] = {"value_counts", .rewrite = sk_count_values_first},
    [SK_RULE_APPROXIMATE_DISTINCT] = {"approximate_distinct", .rewrite = sk_divide_approximate_counts},
    [SK_RULE_DISTINCT_VALUES] = {"distinct_values", .rewrite = sk_spread_distinct_values},
    [SK_RULE_SHARED_SCAN] = {"shared_scan", .rewrite = sk_share_scans},
    [SK_RULE_EARLY_AGGREGATE] = {"early_aggregate", .rewrite = sk_aggregate_before_joins},
    [SK_RULE_WIDE_DIVISION] = {"wide_division", .rewrite = sk_divide_natively},
    [SK_RULE_TOP_BOUND] = {"top_bound", .rewrite = sk_bound_top_rows},
    [SK_RULE_FILE_STATISTICS] = {"file_statistics", .rewrite = sk_use_file_statistics},
    [SK_RULE_RECURSION_ROUNDS] = {"recursion_rounds", .rewrite = sk_start_rounds, .adapt = sk_unroll_round},
    [SK_RULE_ALIGNED_SCANS] = {"aligned_scans", .rewrite = sk_align_scans},
    [SK_RULE_BUCKETED_SCANS] = {"bucketed_scans", .rewrite = sk_read_by_buckets},

    [SK_RULE_EMPTY_INPUT] = {"empty_input", .adapt = sk_skip_empty_input},
    [SK_RULE_JOIN_ORDER] = {"join_order", .adapt = sk_reorder_joins},
    [SK_RULE_BUILD_SIDE] = {"build_side", .adapt = sk_choose_build_side},

    [SK_RULE_RUNTIME_FILTER] = {"runtime_filter", .revise = sk_add_runtime_filter},
    [SK_RULE_RANGE_SORT] = {"range_sort", .revise = sk_sort_by_ranges},
    [SK_RULE_MANY_GROUPS] = {"many_groups", .revise = sk_sample_group_keys},

    [SK_RULE_SMALL_SIDE_FIRST] = {"small_side_first"},
    [SK_RULE_STAGE_SIZE] = {"stage_size"},
    [SK_RULE_BALANCE] = {"balance"},
    [SK_RULE_SKEW] = {"skew"},
    [SK_RULE_FURTHER_HALVES] = {"further_halves"},
    [SK_RULE_GROUP_BOUND] = {"group_bound"},
    [SK_RULE_LARGE_BUILDS] = {"large_builds"},
    [SK_RULE_NARROW_FALLBACK] = {"narrow_fallback"},
    [SK_RULE_TABLE_STATISTICS] = {"table_statistics"},
};
