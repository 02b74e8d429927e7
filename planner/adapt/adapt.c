#include "planner/adapt/adapt.h"

#include "planner/estimate.h"
#include "planner/tree.h"

#define SURPRISING_FACTOR 10.0

/* Empty inputs go first, since they remove joins; build sides last, since reordering changes what is joined.
 */
static bool (*const rules[])(sk_plan *, sk_node *) = {sk_skip_empty_input, sk_reorder_joins,
                                                      sk_choose_build_side};

static void apply_rules(sk_plan *plan, sk_node *node, void *changed) {
    if (*(bool *)changed) {
        sk_tree_refresh_outputs(plan, node);
        sk_estimate_node(plan, node);
    }
    for (size_t i = 0; i < SK_COUNT(rules) && node->facts->estimate.measured; i++)
        if (rules[i](plan, node)) {
            *(bool *)changed = true;
            sk_estimate_node(plan, node);
        }
}

static void note_surprises(sk_plan *plan) {
    SK_EACH (stage, plan->stages) {
        double expected = SK_MAX(sk_rows((*stage)->plan->root), 1);
        double actual = (double)(*stage)->plan->measured.rows;
        if (sk_stage_finished(*stage) &&
            SK_MAX(expected, actual) >= (double)plan->settings->small_query_rows &&
            (actual > expected * SURPRISING_FACTOR || actual < expected / SURPRISING_FACTOR))
            sk_plan_note(plan, "row_count",
                         "fragment %u wrote %.0f rows, not %.0f; the rest was planned from that",
                         (*stage)->plan->fragments.items[0]->id, actual, expected);
    }
}

bool sk_adapt(sk_plan *plan) {
    bool changed = false;
    note_surprises(plan);
    sk_plan_walk(plan, apply_rules, &changed);
    return changed;
}
