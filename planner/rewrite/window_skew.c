/*
 * Takes the very large partitions out of a window, once its input has been hashed and has come out uneven. A
 * sample shows which they are. They get a window of their own, which has few partitions, so that the other
 * rules spread it. The rest stay where the hash put them:
 *
 *     window(t)  becomes  window(t WHERE key NOT IN heavy) UNION ALL window(t WHERE key IN heavy)
 *
 * Both branches read one stored list of heavy keys, so the answer does not depend on the sample.
 */
#include "planner/cost/estimate.h"
#include "planner/logical/compose.h"
#include "planner/rewrite/rewrite.h"

#define LEAST_IMBALANCE 1.5
#define SAMPLES_A_WORKER 1000.0

static bool is_uneven(const sk_planner *planner, const sk_node *input) {
    const sk_stored *stored = input->kind == SK_NODE_STORED ? sk_finished_input(input) : NULL;
    return stored != NULL && (double)stored->largest_partition * (double)sk_workers_count(planner->usable) >
                                 (double)stored->bytes * LEAST_IMBALANCE;
}

/* The keys that have over half of a worker's share of the rows. */
static sk_node *heavy_keys(sk_planner *planner, const sk_node *node) {
    double workers = (double)sk_workers_count(planner->usable);
    double drawn = SK_MIN(workers * SAMPLES_A_WORKER, sk_rows(node));
    sk_node *sample = sk_draw_rows(planner, SK_CHILD(node, 0), drawn / sk_rows(node));
    sample->most_rows = drawn;
    sk_node *counts = sk_group(planner, sample, node->groups);
    sk_attributes keys = SK_CLONE(planner->arena, counts->outputs);
    const sk_expression *count = sk_add_aggregate(planner, counts, (sk_aggregate){"count_star"}, "BIGINT");
    const sk_expression *least = sk_bigint(planner->arena, (int64_t)(drawn / workers / 2));
    sk_node *heavy = sk_tree_pick(
        planner, sk_filter(planner, counts, sk_compare(planner->arena, count, ">", least)), keys);
    heavy->most_rows = workers;
    sk_tree_share(planner, heavy, "heavy keys");
    return heavy;
}

static sk_node *branch(sk_planner *planner, const sk_node *node, sk_node *keys, bool heavy) {
    sk_node *input = SK_CHILD(node, 0);
    sk_node *marked =
        sk_join_on(planner, input, node->groups, keys, sk_first_outputs(planner, keys, node->groups.count));
    marked->join = SK_JOIN_MARK;
    sk_join_set_outputs(planner->arena, marked, planner->logical.next_column++);
    const sk_expression *mark = sk_output_reference(planner->arena, marked, input->outputs.count);
    sk_node *kept = sk_filter(
        planner, marked, heavy ? mark : sk_call(planner->arena, "not", "BOOLEAN", "(NOT ?)", mark, NULL));
    sk_node *window = sk_tree_copy(planner, node);
    SK_CHILD(window, 0) = sk_tree_pick(planner, kept, input->outputs);
    window->derived = !heavy;
    window->few_groups = heavy;
    return sk_tree_clone(planner, window);
}

static bool has_rule(sk_planner *planner, const sk_node *node) {
    SK_EACH (call, node->expressions) {
        sk_window window = sk_window_of(planner->arena, *call);
        if (!sk_window_spans_partition(&window) && !sk_can_spread_call(&window))
            return false;
    }
    return true;
}

/* Under a filter, DuckDB finds the first rows of each partition without sorting it. */
static void visit(sk_planner *planner, sk_node *parent, void *changed) {
    double workers = (double)sk_workers_count(planner->usable);
    SK_EACH (child, parent->children) {
        sk_node *node = *child;
        if (node->kind != SK_NODE_WINDOW || node->groups.count == 0 || sk_likely_groups(node) < 2 * workers ||
            !is_uneven(planner, SK_CHILD(node, 0)) || !sk_is_worth_spreading(planner, node) ||
            sk_is_sorted(node) || !has_rule(planner, node) ||
            (parent->kind == SK_NODE_FILTER && sk_is_call(node->expressions.items[0], "row_number")))
            continue;
        sk_node *keys = heavy_keys(planner, node);
        sk_node *branches[] = {branch(planner, node, keys, false), branch(planner, node, keys, true)};
        sk_planner_note(planner, "window_skew", "the largest partitions of a window are spread");
        sk_tree_replace(
            node, sk_tree_rename(planner, sk_union_all(planner, (sk_nodes){branches, 2}), node->outputs));
        *(bool *)changed = true;
    }
}

bool sk_separate_heavy_partitions(sk_planner *planner) {
    bool changed = false;
    sk_planner_walk(planner, visit, &changed);
    return changed;
}
