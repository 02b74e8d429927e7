/*
 * Lets `x IN (subquery)` and NOT IN be shuffled when the subquery is too large to broadcast.
 *
 * The mark is NULL, not false, if x is NULL and the subquery has any row, or if nothing matches and the
 * subquery holds a NULL. No one partition knows that. Shuffled as it is,
 *
 *     SELECT * FROM guests WHERE k NOT IN (SELECT k FROM banned)
 *
 * keeps a NULL guest whose partition of `banned` is empty. So the subquery is shared between a two-valued
 * join and a count of its rows and NULLs that every task sees. A join with `any_null_counts` needs the same.
 */
#include "planner/cost/estimate.h"
#include "planner/logical/algebra.h"
#include "planner/logical/types.h"
#include "planner/rewrite/rewrite.h"

#include <string.h>

static bool is_worth_shuffling(const sk_planner *planner, const sk_node *join) {
    if (join->kind != SK_NODE_JOIN || join->join != SK_JOIN_MARK || join->conditions.count != 1 ||
        join->predicate != NULL || !sk_node_repeatable(join) || sk_tree_has(join, SK_NODE_WORKING))
        return false;
    const sk_condition *condition = &join->conditions.items[0];
    uint64_t strategy = planner->settings->join_strategy;
    return strcmp(condition->operation, "=") == 0 && !sk_type_is_nested(condition->left->type) &&
           (strategy == SK_JOIN_SHUFFLE ||
            (strategy == SK_JOIN_AUTO && !sk_may_broadcast(planner, SK_CHILD(join, 1))));
}

static void rewrite(sk_planner *planner, sk_node *node) {
    sk_arena *arena = planner->arena;
    sk_condition condition = node->conditions.items[0];
    sk_node *probe = SK_CHILD(node, 0);
    sk_node *keys = sk_tree_project(planner, SK_CHILD(node, 1));
    SK_EACH (each, node->conditions)
        sk_tree_define(planner, keys, (sk_attribute){planner->logical.next_column++, each->right->type},
                       each->right);
    sk_node *counted = sk_tree_share(planner, keys, "IN subquery");

    sk_node *counts = sk_tree_node(planner, SK_NODE_AGGREGATE, counted, NULL);
    sk_aggregate values = {.name = "count"};
    SK_PUSH(arena, values.arguments, sk_output_reference(arena, counted, 0));
    SK_PUSH(arena, counts->aggregates, (sk_aggregate){.name = "count_star"});
    SK_PUSH(arena, counts->aggregates, values);
    counts->outputs.count = 0;
    const sk_expression *rows = sk_tree_add_output(planner, counts, "BIGINT");
    const sk_expression *not_null = sk_tree_add_output(planner, counts, "BIGINT");

    sk_node *join = sk_tree_join(planner, SK_JOIN_MARK, probe, keys);
    for (size_t i = 0; i < node->conditions.count; i++) {
        const sk_condition *each = &node->conditions.items[i];
        const char *operation = strcmp(each->operation, "=") == 0 ? "is not distinct from" : each->operation;
        SK_PUSH(arena, join->conditions,
                (sk_condition){each->left, operation, sk_output_reference(arena, keys, i)});
    }
    const sk_expression *found = sk_output_reference(arena, join, join->outputs.count - 1);

    sk_node *project =
        sk_tree_pick(planner, sk_tree_join(planner, SK_JOIN_INNER, join, counts), probe->outputs);
    sk_tree_define(planner, project, node->outputs.items[node->outputs.count - 1],
                   sk_call(arena, "case", "BOOLEAN",
                           "(CASE WHEN ? = 0 THEN false WHEN ? IS NULL THEN NULL WHEN ? THEN true "
                           "WHEN ? > ? THEN NULL ELSE false END)",
                           rows, condition.left, found, rows, not_null, NULL));
    *node = *project;
}

static void shuffle(sk_planner *planner, sk_node *node, void *changed) {
    if (is_worth_shuffling(planner, node)) {
        rewrite(planner, node);
        *(bool *)changed = true;
    }
}

static void lower(sk_planner *planner, sk_node *node, void *changed) {
    if (node->any_null_counts) {
        rewrite(planner, node);
        *(bool *)changed = true;
    }
}

bool sk_shuffle_in_subqueries(sk_planner *planner) {
    bool changed = false;
    sk_planner_walk(planner, shuffle, &changed);
    return changed;
}

bool sk_lower_null_counting_marks(sk_planner *planner) {
    bool changed = false;
    sk_planner_walk(planner, lower, &changed);
    return changed;
}
