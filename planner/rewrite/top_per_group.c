/*
 * Cuts each task's rows down to those that can pass a bound on their rank, before they move or are sorted:
 *
 *     SELECT * FROM t QUALIFY row_number() OVER (PARTITION BY g ORDER BY a) <= 3
 *
 * A row that is fourth among one task's rows of its group cannot be third among all of them. The window must
 * have no other call, since that would miss the rows that were cut.
 */
#include "planner/cost/estimate.h"
#include "planner/rewrite/first_rows.h"
#include "planner/rewrite/group_bound.h"
#include "planner/rewrite/rewrite.h"

#include <string.h>

#define LEAST_REDUCTION 8.0

/* The greatest rank that passes, or INT64_MAX. */
static int64_t greatest_rank(const sk_expression *condition, const sk_expression *rank) {
    const sk_expression **operands = condition->arguments.items;
    size_t last = condition->arguments.count - 1;
    int64_t bound;
    if (condition->kind != SK_EXPRESSION_CALL || !sk_word_among(condition->name, "= < <= > >= between"))
        return INT64_MAX;
    bool mirrored = last == 1 && sk_expression_equal(operands[1], rank);
    const char *operation = mirrored ? sk_comparison_mirror(condition->name) : condition->name;
    if (!sk_expression_equal(operands[mirrored], rank) || operation[0] == '>' ||
        !sk_constant_integer(operands[mirrored ? 0 : last], &bound) || bound < 1)
        return INT64_MAX;
    return bound - (strcmp(operation, "<") == 0);
}

static sk_node *cut_by_rank(sk_planner *planner, sk_node *input, sk_window call, int64_t count) {
    sk_node *ranked = sk_partitioned(planner, input, call.partitions);
    ranked->phase = SK_PHASE_PARTIAL;
    const sk_expression *rank = sk_add_window(planner, ranked, call);
    const sk_expression *passes = sk_compare(planner->arena, rank, "<=", sk_bigint(planner->arena, count));
    return sk_tree_pick(planner, sk_filter(planner, ranked, passes), input->outputs);
}

static sk_node *top_rows(sk_planner *planner, sk_node *input, sk_sort_keys order, int64_t count) {
    sk_node *top = sk_tree_node(planner, SK_NODE_SORT, input, NULL);
    top->order = order;
    top->limit = (uint64_t)count;
    return top;
}

static void visit(sk_planner *planner, sk_node *filter, void *changed) {
    sk_node *node = filter->kind == SK_NODE_FILTER ? SK_CHILD(filter, 0) : filter;
    if (node == filter || node->kind != SK_NODE_WINDOW || node->expressions.count != 1 || node->derived ||
        sk_has_volatile(node) || sk_tree_has(node, SK_NODE_WORKING) || sk_is_small(planner, node))
        return;
    sk_window call = sk_window_of(planner->arena, node->expressions.items[0]);
    int64_t count = INT64_MAX;
    SK_EACH (condition, filter->expressions) {
        int64_t own =
            greatest_rank(*condition, sk_output_reference(planner->arena, node, node->outputs.count - 1));
        count = SK_MIN(count, own);
    }
    if (!sk_word_among(call.call.name, "row_number rank dense_rank") || call.call.order.count > 0 ||
        call.order.count == 0 || count < 1 || count > SK_MOST_FIRST_ROWS)
        return;
    sk_node *input = SK_CHILD(node, 0);
    double kept = sk_likely_groups(node) * (double)count;
    double workers = (double)sk_workers_count(planner->usable);
    bool numbers = strcmp(call.call.name, "row_number") == 0;
    bool few = sk_has_few_groups(planner, node);
    if (numbers ? !few && kept * workers * LEAST_REDUCTION > sk_rows(input) : !few || workers < 2)
        return;
    if (strcmp(call.call.name, "dense_rank") != 0)
        input = sk_bound_groups(planner, node, call.order.items[0], count);
    SK_CHILD(node, 0) = !numbers                  ? cut_by_rank(planner, input, call, count)
                        : node->groups.count == 0 ? top_rows(planner, input, call.order, count)
                                                  : sk_first_rows(planner, input, node->groups, call.order,
                                                                  count, SK_PHASE_PARTIAL);
    SK_CHILD(node, 0)->most_rows = kept * workers;
    node->derived = true;
    *(bool *)changed = true;
}

bool sk_cut_down_ranked_rows(sk_planner *planner) {
    bool changed = false;
    sk_planner_walk(planner, visit, &changed);
    return changed;
}
