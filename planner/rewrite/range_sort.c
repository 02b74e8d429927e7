/*
 * Sorts a large result on every worker: the input is kept as a CTE, quantiles of a sample of it become the
 * bounds of one range for each worker, and the sorted ranges reach the client in sequence.
 *
 * The bounds are one row from one task, so all writers of the range exchange agree on them. Only filters and
 * projections may stand above the sort, since `row_number() OVER ()` there would restart in each range.
 */
#include "planner/cost/estimate.h"
#include "planner/logical/algebra.h"
#include "planner/rewrite/rewrite.h"

enum {
    SAMPLES_PER_RANGE = 1000,
    SMALL_QUERIES_WORTH = 4
};

/* A BLOB whose bytes order the rows as the sort does. Without a string among them, short keys give a BIGINT.
 */
static const sk_expression *sort_key(sk_arena *arena, sk_sort_keys order) {
    sk_expression *call = SK_NEW(arena, sk_expression);
    *call = (sk_expression){.kind = SK_EXPRESSION_CALL, .type = "BLOB", .name = "create_sort_key"};
    SK_PUSH(arena, call->parts, "create_sort_key(");
    SK_EACH (key, order) {
        SK_PUSH(arena, call->arguments, key->expression);
        SK_PUSH(arena, call->parts,
                sk_arena_format(arena, ", '%s NULLS %s', %s", key->descending ? "DESC" : "ASC",
                                key->nulls_first ? "FIRST" : "LAST",
                                call->arguments.count == order.count ? "'', 'ASC NULLS LAST')" : ""));
    }
    return call;
}

/* One row with one column: the list of bounds. `keys` has the sort key as its last output. */
static sk_node *sample_bounds(sk_planner *planner, sk_node *keys, double rows, size_t ranges) {
    sk_arena *arena = planner->arena;
    sk_node *sample = sk_tree_node(planner, SK_NODE_FILTER, SK_CHILD(keys, 0), NULL);
    sk_expression *drawn = SK_NEW(arena, sk_expression);
    *drawn = *sk_call(
        arena, "sampled", "BOOLEAN",
        sk_arena_format(arena, "(random() < %e)", (double)ranges * SAMPLES_PER_RANGE / SK_MAX(rows, 1)),
        NULL);
    drawn->is_volatile = true;
    SK_PUSH(arena, sample->expressions, drawn);
    SK_CHILD(keys, 0) = sample;

    sk_buffer shares = {0};
    for (size_t i = 1; i < ranges; i++)
        sk_buffer_format(&shares, "%s%e%s", i == 1 ? "[" : ", ", (double)i / (double)ranges,
                         i + 1 == ranges ? "]" : "");
    sk_aggregate quantiles = {.name = "quantile_disc"};
    SK_PUSH(arena, quantiles.arguments, sk_output_reference(arena, keys, keys->outputs.count - 1));
    SK_PUSH(arena, quantiles.arguments,
            sk_constant(arena, "DOUBLE[]", sk_buffer_finish(&shares, arena), NULL));
    sk_node *bounds = sk_tree_node(planner, SK_NODE_AGGREGATE, keys, NULL);
    bounds->outputs.count = 0;
    SK_PUSH(arena, bounds->aggregates, quantiles);
    sk_tree_add_output(planner, bounds, "BLOB[]");
    return bounds;
}

static void divide(sk_planner *planner, sk_node *sort, size_t ranges) {
    sk_arena *arena = planner->arena;
    sk_node *input = SK_CHILD(sort, 0);
    double rows = sk_rows(input);
    sk_tree_share(planner, input, "sort input");
    sk_node *keys = sk_tree_pick(planner, input, input->outputs);
    sk_tree_define(planner, keys, (sk_attribute){planner->logical.next_column++, "BLOB"},
                   sort_key(arena, sort->order));
    sk_node *bounds = sample_bounds(planner, sk_tree_clone(planner, keys), rows, ranges);

    sk_node *routed =
        sk_tree_pick(planner, sk_tree_join(planner, SK_JOIN_INNER, keys, bounds), input->outputs);
    sk_tree_define(planner, routed, (sk_attribute){planner->logical.next_column++, "UBIGINT"},
                   sk_call(arena, "range_of", "BIGINT",
                           "coalesce(len(list_filter(?, lambda bound: bound < ?)), 0)",
                           sk_output_reference(arena, bounds, 0),
                           sk_output_reference(arena, keys, keys->outputs.count - 1), NULL));
    SK_CHILD(sort, 0) = routed;
    sort->route = sk_output_reference(arena, routed, routed->outputs.count - 1);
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
