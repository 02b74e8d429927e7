/* Chooses how to aggregate: in place, in two halves, or after moving the raw rows. */
#include "planner/cost/estimate.h"
#include "planner/distribute/distribute.h"
#include "planner/logical/tree.h"

#include <math.h>

#define LEAST_REDUCTION 0.75
/* For groups that do not fit in the processor's cache; see planner/rewrite/many_groups.c. */
#define LEAST_UNCACHED_REDUCTION 0.2

/* The keys that every group has, and so that may decide where it is computed. */
static sk_expressions common_keys(sk_physical_plan *plan, const sk_node *aggregate) {
    sk_expressions keys = {0};
    for (uint32_t i = 0; i < aggregate->groups.count; i++) {
        bool common = true;
        SK_EACH (set, aggregate->grouping_sets)
            common &= sk_numbers_contain(*set, i);
        if (common)
            SK_PUSH(plan->arena, keys, aggregate->groups.items[i]);
    }
    return keys;
}

/* The argument of the DISTINCT aggregates, if there are some and they all have the same one. */
static const sk_expression *only_distinct_argument(const sk_node *node) {
    const sk_expression *found = NULL;
    SK_EACH (aggregate, node->aggregates) {
        if (!aggregate->distinct)
            continue;
        if (aggregate->arguments.count != 1 ||
            (found != NULL && !sk_expression_equal(found, aggregate->arguments.items[0])))
            return NULL;
        found = aggregate->arguments.items[0];
    }
    return found;
}

/* Only a measured distinct count is trusted to say that a task would find nearly every row a group of its
 * own. */
static bool partial_is_pointless(sk_physical_plan *plan, const sk_node *logical, const sk_physical *input) {
    double groups = logical->sampled_keys;
    SK_EACH (key, logical->groups) {
        sk_column_estimate facts = sk_estimate_expression(&input->operation->estimate, *key);
        groups = SK_MAX(groups, facts.measured ? facts.distinct : 0);
    }
    double rows = sk_rows(input->operation) / (double)sk_workers_count(input->locus.workers);
    if (groups == 0 || logical->grouping_sets.count > 0)
        return false;
    double kept = groups * -expm1(-rows / groups);
    bool uncached = logical->sampled_keys > 0 && sk_cache_penalty(kept) > 1;
    if (kept <= rows * (uncached ? LEAST_UNCACHED_REDUCTION : LEAST_REDUCTION))
        return false;
    sk_planner_note(plan->planner, "partial_aggregate",
                    "skipped, since the distinct count shows %.0f groups or more", groups);
    return true;
}

/* A final half over many rows that no key spreads can be halved once more. */
static sk_physical *divide_final(sk_physical_plan *plan, sk_node *logical, sk_physical *input) {
    if (sk_is_small(plan->planner, input->operation))
        return NULL;
    const sk_expression *argument = only_distinct_argument(logical);
    if (logical->grouping_sets.count > 0)
        return sk_divide_aggregate(plan, logical, input, false);
    if (logical->groups.count > 0 || argument == NULL || argument->kind != SK_EXPRESSION_COLUMN)
        return NULL;
    sk_expressions keys = {0};
    SK_PUSH(plan->arena, keys, argument);
    return sk_divide_aggregate(plan, logical, sk_partition(plan, input, plan->hash, keys), true);
}

sk_physical *sk_distribute_aggregate(sk_physical_plan *plan, sk_node *logical) {
    sk_physical *input = sk_distribute_node(plan, SK_CHILD(logical, 0));
    sk_expressions keys = common_keys(plan, logical);
    if (logical->phase != SK_PHASE_PARTIAL && !sk_is_together(plan, input, keys)) {
        sk_physical *divided = NULL;
        if (logical->phase == SK_PHASE_FINAL)
            divided = keys.count == 0 ? divide_final(plan, logical, input) : NULL;
        else if (!partial_is_pointless(plan, logical, input))
            divided = sk_divide_aggregate(plan, logical, input, false);
        if (divided != NULL)
            return divided;
        input = sk_bring_together(plan, input, keys);
    }
    sk_physical *node = sk_apply(plan, logical, &input);
    /* A grouping set turns a key into NULL without moving the row. */
    if (logical->grouping_sets.count > 0)
        node->locus = sk_locus_forget_keys(node->locus);
    return node;
}
