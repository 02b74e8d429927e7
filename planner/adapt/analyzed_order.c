/*
 * Orders the joins of analyzed tables before anything has run. DuckDB orders them from row counts alone, so
 * it cannot tell a filter that keeps one row from one that keeps half, nor a join on a key from one on a
 * column of five values. ANALYZE can, so these joins get the rules that others get only once measured.
 */
#include "planner/adapt/adapt.h"
#include "planner/cost/estimate.h"
#include "planner/logical/tree.h"

enum {
    MOST_PASSES = 16 /* each moves an input one join further down */
};

static void reorder(sk_planner *planner, sk_node *node, void *context) {
    bool *changed = context;
    if (*changed) {
        sk_tree_refresh_outputs(planner, node);
        sk_estimate_node(planner, node);
    }
    if (!node->estimate.analyzed)
        return;
    if (sk_reorder_joins(planner, node)) {
        *changed = true;
        sk_estimate_node(planner, node);
    }
    *changed |= sk_choose_build_side(planner, node);
}

bool sk_order_analyzed_joins(sk_planner *planner) {
    int passes = 0;
    for (bool changed = true; changed && passes < MOST_PASSES; passes += changed) {
        changed = false;
        sk_planner_walk(planner, reorder, &changed);
    }
    return passes > 0;
}
