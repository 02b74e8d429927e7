/* Swaps the sides of a join whose build side has turned out much the larger. */
#include "planner/adapt/adapt.h"
#include "planner/cost/estimate.h"
#include "planner/logical/tree.h"

#define LEAST_RATIO 2.0

static const sk_join_kind mirrors[] = {
    [SK_JOIN_INNER] = SK_JOIN_INNER,     [SK_JOIN_FULL] = SK_JOIN_FULL,
    [SK_JOIN_LEFT] = SK_JOIN_RIGHT,      [SK_JOIN_RIGHT] = SK_JOIN_LEFT,
    [SK_JOIN_SEMI] = SK_JOIN_RIGHT_SEMI, [SK_JOIN_RIGHT_SEMI] = SK_JOIN_SEMI,
    [SK_JOIN_ANTI] = SK_JOIN_RIGHT_ANTI, [SK_JOIN_RIGHT_ANTI] = SK_JOIN_ANTI,
};

static bool has_mirror(const sk_node *node) {
    return node->kind == SK_NODE_JOIN && node->join != SK_JOIN_MARK && node->join != SK_JOIN_SINGLE &&
           !node->asof && !node->is_filter;
}

bool sk_choose_build_side(sk_planner *planner, sk_node *node) {
    if (!has_mirror(node))
        return false;
    sk_node *probe = SK_CHILD(node, 0);
    sk_node *build = SK_CHILD(node, 1);
    if (sk_rows(build) <= sk_rows(probe) * LEAST_RATIO || sk_is_small(planner, build))
        return false;
    SK_EACH (condition, node->conditions)
        *condition =
            (sk_condition){condition->right, sk_comparison_mirror(condition->operation), condition->left};
    node->join = mirrors[node->join];
    SK_CHILD(node, 0) = build;
    SK_CHILD(node, 1) = probe;
    sk_tree_refresh_outputs(planner, node);
    sk_planner_note(planner, "build_side", "a join builds on %.0f rows instead of %.0f", sk_rows(probe),
                    sk_rows(build));
    return true;
}
