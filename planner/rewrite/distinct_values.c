/*
 * Spreads each DISTINCT aggregate by its own value. Otherwise two of them would be grouped by their pairs,
 * which are far more than either, and a few large groups would each be counted by one task.
 *
 *     SELECT g, count(DISTINCT a) FROM t GROUP BY g
 *     SELECT g, count(a) FROM (SELECT DISTINCT g, a FROM t) GROUP BY g
 */
#include "planner/cost/estimate.h"
#include "planner/rewrite/branch.h"
#include "planner/rewrite/rewrite.h"

static bool takes(const sk_planner *planner, const sk_node *aggregate, const sk_aggregate *call) {
    if (!call->distinct || !sk_word_among(call->name, "count sum avg"))
        return false;
    SK_EACH (other, aggregate->aggregates)
        if (other->distinct && other->arguments.count > 0 &&
            !sk_expression_equal(other->arguments.items[0], call->arguments.items[0]))
            return true;
    return aggregate->groups.count > 0 && sk_has_few_groups(planner, aggregate);
}

static sk_node *build(sk_planner *planner, const sk_branch *branch) {
    sk_node *values =
        sk_group(planner, branch->input, sk_first_outputs(planner, branch->input, branch->keys + 1));
    sk_node *totals = sk_group(planner, values, sk_first_outputs(planner, values, branch->keys));
    sk_node *result = sk_extend(planner, totals);
    const sk_expression *value = sk_output_reference(planner->arena, values, branch->keys);
    SK_EACH (each, branch->calls)
        sk_add_column(
            planner, result,
            sk_add_aggregate(planner, totals, (sk_aggregate){each->call->name, {&value, 1}}, each->type));
    return result;
}

bool sk_spread_distinct_values(sk_planner *planner) {
    return sk_branch_aggregates(planner, &(sk_branch_rule){takes, build});
}
