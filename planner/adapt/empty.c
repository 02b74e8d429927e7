/*
 * Replaces a join that an empty input leaves without rows, so that its other side never runs.
 *
 * Only the join goes. What is above it stays, so `SELECT count(*) FROM a JOIN b` still gives its row.
 */
#include "planner/adapt/adapt.h"
#include "planner/logical/algebra.h"

static bool is_empty(const sk_node *node) {
    switch (node->kind) {
    case SK_NODE_CTE:
    case SK_NODE_STORED:
        return sk_finished_input(node) != NULL && sk_finished_input(node)->rows == 0;
    case SK_NODE_VALUES:
        return node->is_empty;
    case SK_NODE_AGGREGATE:
        return node->groups.count > 0 && node->grouping_sets.count == 0 && is_empty(SK_CHILD(node, 0));
    default:
        return node->children.count == 1 && is_empty(SK_CHILD(node, 0));
    }
}

/* Whether every row of the join needs a row of this side. */
static bool depends_on(const sk_node *join, size_t side) {
    return join->join == SK_JOIN_INNER || join->join == SK_JOIN_SEMI || join->join == SK_JOIN_RIGHT_SEMI ||
           sk_join_may_copy(join, !side);
}

bool sk_skip_empty_input(sk_planner *planner, sk_node *node) {
    if (node->kind != SK_NODE_JOIN || sk_tree_has(node, SK_NODE_WORKING) ||
        !((depends_on(node, 0) && is_empty(SK_CHILD(node, 0))) ||
          (depends_on(node, 1) && is_empty(SK_CHILD(node, 1)))))
        return false;
    sk_node *nothing = sk_tree_node(planner, SK_NODE_VALUES, NULL, NULL);
    sk_tree_add_output(planner, nothing, "BOOLEAN");
    nothing->text = "SELECT true WHERE false";
    nothing->is_empty = true;
    sk_node *project = sk_tree_project(planner, nothing);
    SK_EACH (output, node->outputs)
        sk_tree_define(planner, project, *output,
                       sk_constant(planner->arena, output->type,
                                   sk_arena_format(planner->arena, "CAST(NULL AS %s)", output->type), NULL));
    *node = *project;
    sk_planner_note(planner, "empty_input", "a join was skipped, since one of its inputs has no rows");
    return true;
}
