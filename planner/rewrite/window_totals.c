/*
 * Turns an aggregate whose frame is the whole of a large partition into a GROUP BY, which has halves:
 *
 *     SELECT a / sum(a) OVER () FROM t
 *     SELECT a / total FROM t, (SELECT sum(a) AS total FROM t)
 *
 * A join loses the order of its input, so a window over sorted rows stays as it is.
 */
#include "planner/cost/estimate.h"
#include "planner/logical/compose.h"
#include "planner/rewrite/key_sample.h"
#include "planner/rewrite/rewrite.h"

static void visit(sk_planner *planner, sk_node *node, void *changed) {
    if (node->kind != SK_NODE_WINDOW || !sk_is_worth_spreading(planner, node) || sk_is_sorted(node) ||
        sk_awaits_sample(node) || !sk_has_few_groups(planner, node))
        return;
    sk_node *input = SK_CHILD(node, 0);
    sk_node *totals = sk_group(planner, input, node->groups);
    sk_node *rest = sk_partitioned(planner, input, node->groups);
    totals->derived = rest->derived = false;
    rest->few_groups = node->few_groups;
    sk_expressions values = {0};
    SK_EACH (call, node->expressions) {
        sk_window window = sk_window_of(planner->arena, *call);
        SK_PUSH(planner->arena, values,
                sk_window_spans_partition(&window)
                    ? sk_add_aggregate(planner, totals, window.call, window.type)
                    : sk_add_window(planner, rest, window));
    }
    if (totals->aggregates.count == 0)
        return;
    totals->most_rows = sk_likely_groups(node);
    sk_allow_clones(planner, input, "window input");
    totals = sk_clone_below(planner, totals);
    sk_node *joined = sk_join_on(planner, rest->expressions.count > 0 ? rest : input, node->groups, totals,
                                 sk_first_outputs(planner, totals, node->groups.count));
    sk_node *result = sk_tree_pick(planner, joined, input->outputs);
    for (size_t i = 0; i < values.count; i++)
        sk_tree_define(planner, result, node->outputs.items[input->outputs.count + i], values.items[i]);
    sk_tree_replace(node, result);
    *(bool *)changed = true;
}

bool sk_join_window_totals(sk_planner *planner) {
    bool changed = false;
    sk_planner_walk(planner, visit, &changed);
    return changed;
}
