/*
 * Every optional rule, in the order in which the rules of one kind run. planner/rules.c gives each its name
 * and its function. A query has the same answer with any of them switched off.
 */
#ifndef SKEIN_PLANNER_LOGICAL_RULE_H
#define SKEIN_PLANNER_LOGICAL_RULE_H

typedef enum {
    /* Rewrites of the first logical plan. CTEs are inlined first, so that the others see through them.
     * Windows go before aggregates, since some become those, and ranges are the dearest way to spread one.
     * Scans are aligned last, since that depends on all of the joins and aggregates that remain. */
    SK_RULE_INLINE_CTES,
    SK_RULE_ANALYZED_ORDER,
    SK_RULE_JOIN_BOUNDS,
    SK_RULE_SHUFFLED_IN,
    SK_RULE_TOP_PER_GROUP,
    SK_RULE_WINDOW_SKEW,
    SK_RULE_WINDOW_TOTALS,
    SK_RULE_WINDOW_PEERS,
    SK_RULE_WINDOW_RANGES,
    SK_RULE_QUANTILES,
    SK_RULE_VALUE_COUNTS,
    SK_RULE_APPROXIMATE_DISTINCT,
    SK_RULE_DISTINCT_VALUES,
    SK_RULE_SHARED_SCAN,
    SK_RULE_EARLY_AGGREGATE,
    SK_RULE_WIDE_DIVISION,
    SK_RULE_TOP_BOUND,
    SK_RULE_FILE_STATISTICS,
    SK_RULE_RECURSION_ROUNDS,
    SK_RULE_ALIGNED_SCANS,
    SK_RULE_BUCKETED_SCANS,

    /* Adaptations to what has been measured. Empty inputs go first, since they remove joins; build sides
     * last, since reordering changes what is joined. */
    SK_RULE_EMPTY_INPUT,
    SK_RULE_JOIN_ORDER,
    SK_RULE_BUILD_SIDE,

    /* Rewrites that spare an exchange of the physical plan. */
    SK_RULE_RUNTIME_FILTER,
    SK_RULE_RANGE_SORT,
    SK_RULE_MANY_GROUPS,

    /* Choices inside a later pass, which asks sk_rule_enabled. */
    SK_RULE_SMALL_SIDE_FIRST,
    SK_RULE_STAGE_SIZE,
    SK_RULE_BALANCE,
    SK_RULE_SKEW,
    SK_RULE_FURTHER_HALVES,
    SK_RULE_GROUP_BOUND,
    SK_RULE_LARGE_BUILDS,
    SK_RULE_NARROW_FALLBACK,
    SK_RULE_TABLE_STATISTICS,

    SK_RULE_COUNT
} sk_rule_id;

#endif
