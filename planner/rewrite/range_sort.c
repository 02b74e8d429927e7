/*
 * Sorts a large result on every worker: the input is kept as a CTE, quantiles of a sample of it become the
 * bounds of one range for each worker, and the sorted ranges reach the client in sequence.
 *
 * Only filters and projections may stand above the sort, since `row_number() OVER ()` there would restart in
 * each range.
 */
#include "planner/cost/estimate.h"
#include "planner/logical/algebra.h"
#include "planner/rewrite/ranges.h"
#include "planner/rewrite/rewrite.h"

enum {
    SMALL_QUERIES_WORTH = 4
};

static void divide(sk_planner *planner, sk_node *sort, size_t ranges) {
    sk_node *input = SK_CHILD(sort, 0);
    double rows = sk_rows(input);
    sk_tree_share(planner, input, "sort input");
    sk_node *routed = SK_CHILD(sort, 0) = sk_number_ranges(planner, input, rows, sort->order, ranges);
    sort->route = sk_output_reference(planner->arena, routed, routed->outputs.count - 1);
    sort->ranges = sk_planner_scheme(planner, SK_SCHEME_DIRECT, ranges);
}

bool sk_sort_by_ranges(sk_physical_plan *plan) {
    sk_planner *planner = plan->planner;
    const sk_physical *top = plan->last->root;
    while (top->operation->kind == SK_NODE_PROJECT || top->operation->kind == SK_NODE_FILTER)
        top = SK_INPUT(top, 0);
    const sk_node *sort = top->operation;
    size_t ranges = sk_workers_count(planner->usable);
    if (sort->kind != SK_NODE_SORT || sort->route != NULL || ranges < 2 || sort->order.count == 0 ||
        !sk_node_repeatable(sort) ||
        sk_rows(sort) < (double)planner->settings->small_query_rows * SMALL_QUERIES_WORTH)
        return false;
    const sk_physical_stage *input = SK_INPUT(top, 0)->stage;
    if (input == NULL || input->root->locus.kind == SK_WHOLE)
        return false;
    /* While something below is still to be measured, the input may yet turn out small. */
    if (planner->adaptive && !input->committed && !sk_inputs_finished(input->root))
        return false;
    divide(planner, top->origin.node, ranges);
    return true;
}
