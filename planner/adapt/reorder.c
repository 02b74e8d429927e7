/*
 * Moves a measured or analyzed input's inner join below the one before it, if it discards many more rows:
 *
 *     (a JOIN b) JOIN c   becomes   (a JOIN c) JOIN b
 *
 * Each version may move it one step further. The upper join must read nothing of b, or the lower would be a
 * cross product; and DuckDB's order stands unless the gain is large, since the other sizes may still be
 * guesses.
 */
#include "planner/adapt/adapt.h"
#include "planner/cost/estimate.h"
#include "planner/logical/algebra.h"

#define LEAST_GAIN 4.0

static bool is_plain_join(const sk_node *node) {
    return node->kind == SK_NODE_JOIN && node->join == SK_JOIN_INNER && node->conditions.count > 0 &&
           sk_node_repeatable(node) && !sk_tree_has(node, SK_NODE_WORKING);
}

static bool is_measured(const sk_node *node) {
    return node->kind == SK_NODE_PROJECT ? is_measured(SK_CHILD(node, 0)) : sk_finished_input(node) != NULL;
}

/* The upper join, with the lower one's child `kept` in place of the lower join; or NULL if that would not do.
 */
static sk_node *join_early(sk_planner *planner, const sk_node *upper, size_t side, sk_node *kept) {
    SK_EACH (condition, upper->conditions)
        if (!sk_tree_provides(kept, side == 0 ? condition->left : condition->right))
            return NULL;
    sk_node *early = sk_tree_copy(planner, upper);
    SK_CHILD(early, side) = kept;
    sk_tree_refresh_outputs(planner, early);
    if (early->predicate != NULL && !sk_tree_provides(early, early->predicate))
        return NULL;
    early->noted.estimate = true;
    sk_estimate_node(planner, early);
    return early;
}

bool sk_reorder_joins(sk_planner *planner, sk_node *node) {
    for (size_t side = 0; side < 2 && is_plain_join(node); side++) {
        sk_node *lower = SK_CHILD(node, side);
        bool known = node->estimate.analyzed || is_measured(SK_CHILD(node, !side));
        if (!is_plain_join(lower) || !known || sk_is_small(planner, lower))
            continue;
        for (size_t kept = 0; kept < 2; kept++) {
            sk_node *early = join_early(planner, node, side, SK_CHILD(lower, kept));
            if (early == NULL || sk_rows(early) * LEAST_GAIN >= sk_rows(lower))
                continue;
            sk_planner_note(planner, "join_order",
                            "an input of %.0f rows is joined earlier, leaving %.0f rows instead of %.0f",
                            sk_rows(SK_CHILD(node, !side)), sk_rows(early), sk_rows(lower));
            *node = *lower;
            SK_CHILD(node, kept) = early;
            sk_tree_refresh_outputs(planner, node);
            return true;
        }
    }
    return false;
}
