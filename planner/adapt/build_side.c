/* Swaps the sides of an inner join whose build side has turned out much the larger. */
#include "planner/adapt/adapt.h"
#include "planner/estimate.h"
#include "planner/tree.h"

#define LEAST_RATIO 2.0

bool sk_choose_build_side(sk_plan *plan, sk_node *node) {
    if (node->kind != SK_NODE_JOIN || node->join != SK_JOIN_INNER || node->asof)
        return false;
    sk_node *probe = SK_CHILD(node, 0);
    sk_node *build = SK_CHILD(node, 1);
    if (sk_rows(build) <= sk_rows(probe) * LEAST_RATIO || sk_is_small(plan, build))
        return false;
    SK_EACH (condition, node->conditions)
        *condition =
            (sk_condition){condition->right, sk_comparison_mirror(condition->operation), condition->left};
    SK_CHILD(node, 0) = build;
    SK_CHILD(node, 1) = probe;
    sk_tree_refresh_outputs(plan, node);
    sk_plan_note(plan, "build_side", "a join builds on %.0f rows instead of %.0f", sk_rows(probe),
                 sk_rows(build));
    return true;
}
