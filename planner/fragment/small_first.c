/*
 * Holds back a join's larger side until its smaller has been measured. If that is as small as hoped, it is
 * broadcast or made a filter, and the larger side is never shuffled.
 */
#include "planner/cost/cost.h"
#include "planner/fragment/passes.h"

#include <math.h>

/* The most rows that any uncommitted exchange below is expected to move. */
static double rows_to_move(const sk_physical *node) {
    double most =
        sk_is_new_exchange(node) ? fmax(sk_rows(node->operation), rows_to_move(node->stage->root)) : 0;
    SK_EACH (input, node->inputs)
        most = fmax(most, rows_to_move(*input));
    return most;
}

int sk_side_to_run_first(const sk_planner *planner, const sk_physical *join) {
    size_t smaller = sk_rows(SK_CHILD(join->operation, 1)) <= sk_rows(SK_CHILD(join->operation, 0));
    if (!sk_rule_enabled(planner, SK_RULE_SMALL_SIDE_FIRST) ||
        planner->settings->join_strategy != SK_JOIN_AUTO || sk_inputs_finished(SK_INPUT(join, smaller)) ||
        rows_to_move(SK_INPUT(join, !smaller)) <= (double)planner->settings->small_query_rows)
        return -1;
    return (int)smaller;
}
