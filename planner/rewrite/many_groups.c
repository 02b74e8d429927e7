/*
 * Finds the partial aggregates that are not worth running. One whose groups outgrow the processor's cache
 * misses it for every row, which costs more than moving the row, and leaves the final half the same work
 * again.
 *
 * Statistics cannot tell that: a column with wide bounds may have few values, or each in one run. So the keys
 * of a sample are counted first, and planner/distribute/aggregate.c decides from that.
 */
#include "planner/cost/estimate.h"
#include "planner/rewrite/key_sample.h"
#include "planner/rewrite/rewrite.h"

#define LEAST_GROUPS_A_ROW 0.2
#define SAMPLED_ROWS 30000.0
#define LEAST_ROWS_A_SAMPLE 20.0

static bool sample_one(sk_planner *planner, const sk_physical *node) {
    const sk_node *partial = node->operation;
    if (node->division != NULL && partial->kind == SK_NODE_AGGREGATE) {
        sk_node *aggregate = node->division->divided;
        double rows = sk_rows(SK_CHILD(aggregate, 0));
        if (aggregate->groups.count > 0 && aggregate->grouping_sets.count == 0 &&
            aggregate->phase == SK_PHASE_ONLY && aggregate->most_rows == 0 &&
            sk_is_large(planner, SK_CHILD(aggregate, 0)) &&
            sk_likely_groups(partial) * (double)sk_workers_count(planner->usable) >=
                rows * LEAST_GROUPS_A_ROW &&
            sk_sample_keys(planner, aggregate, partial->groups,
                           SK_MIN(SAMPLED_ROWS, rows / LEAST_ROWS_A_SAMPLE), SAMPLED_ROWS))
            return true;
    }
    if (sk_is_new_exchange(node))
        return sample_one(planner, node->stage->root);
    SK_EACH (input, node->inputs)
        if (sample_one(planner, *input))
            return true;
    return false;
}

bool sk_sample_group_keys(sk_physical_plan *plan) {
    if (!sk_weighs_costs(plan->planner))
        return false;
    SK_EACH (cte, plan->planner->logical.ctes) {
        const sk_physical_stage *stage = plan->ctes[(*cte)->id];
        if (stage != NULL && !stage->committed && sample_one(plan->planner, stage->root))
            return true;
    }
    return sample_one(plan->planner, plan->last->root);
}
