/*
 * Holds back a join's larger side until its smaller has been measured. If that is as small as hoped, it is
 * broadcast or made a filter, and the larger side is never shuffled.
 */
#include "planner/adapt/adapt.h"
#include "planner/distribute/distribute.h"
#include "planner/estimate.h"
#include "planner/tree.h"

#include <math.h>

/* The most rows that any uncommitted exchange below is expected to move. */
static double rows_to_move(const sk_node *node) {
    double most = 0;
    if (node->stage != NULL && !node->stage->plan->committed && node->stage->plan->cte == NULL)
        most = fmax(sk_rows(node), rows_to_move(node->stage->plan->root));
    SK_EACH (child, node->children)
        most = fmax(most, rows_to_move(*child));
    return most;
}

int sk_side_to_run_first(sk_plan *plan, const sk_node *join) {
    size_t smaller = sk_rows(SK_CHILD(join, 1)) <= sk_rows(SK_CHILD(join, 0));
    if (plan->settings->join_strategy != SK_JOIN_AUTO || sk_inputs_finished(SK_CHILD(join, smaller)) ||
        rows_to_move(SK_CHILD(join, !smaller)) <= (double)plan->settings->small_query_rows)
        return -1;
    return (int)smaller;
}
