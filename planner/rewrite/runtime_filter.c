/*
 * Carries a join's filter across exchanges. Inside a fragment, DuckDB filters a scan by the keys of the join
 * above it, with their bounds and a Bloom filter; an exchange cuts that off. So where the join's other side
 * is cheap to have on every worker, a semi join with a copy of it is put over the scan, and DuckDB does the
 * rest.
 *
 * The join must discard the filtered side's unmatched rows, and the key must reach the scan through operators
 * for which dropping a key's rows early drops nothing else: not a LIMIT, and never a CTE, which has other
 * readers.
 */
#include "planner/distribute/distribute.h"
#include "planner/estimate.h"
#include "planner/rewrite/rewrite.h"
#include "planner/tree.h"

#define MOST_PASSED 0.5

typedef struct {
    sk_node *node; /* physical */
    const sk_expression *key;
    double moved; /* the cost of the exchanges, and the aggregates that feed them, on the way down */
} landing;

static bool discards_unmatched(const sk_node *join, size_t side) {
    bool semi = join->join == SK_JOIN_SEMI || join->join == SK_JOIN_RIGHT_SEMI;
    return !join->asof && (semi || sk_join_may_copy(join, side));
}

static const sk_expression *defining(const sk_node *node, sk_expressions definitions,
                                     const sk_expression *key) {
    size_t index = (size_t)sk_tree_find_output(node, key->column);
    return index < definitions.count && definitions.items[index]->kind == SK_EXPRESSION_COLUMN
               ? definitions.items[index]
               : NULL;
}

/* Takes one step towards the scan, or returns false. */
static bool descend(landing *at) {
    sk_node *node = at->node;
    const sk_expression *key = at->key;
    sk_node *next = node->children.count == 0 ? NULL : SK_CHILD(node, 0);
    switch (node->kind) {
    case SK_NODE_STORED:
        if (node->stage->plan->committed || node->stage->plan->cte != NULL)
            return false;
        next = node->stage->plan->root;
        at->moved += sk_move_cost(node);
        break;
    case SK_NODE_PROJECT:
        key = defining(node, node->expressions, key);
        break;
    case SK_NODE_AGGREGATE:
        key = node->grouping_sets.count == 0 ? defining(node, node->groups, key) : NULL;
        at->moved += node->facts->phase == SK_PHASE_PARTIAL ? sk_rows(next) * SK_COST_PROBE * 2 : 0;
        break;
    case SK_NODE_JOIN: {
        /* The rows of a padded side may not go early: their partners would come back with NULLs. */
        size_t side = sk_tree_provides(next, key) ? 0 : 1;
        next = SK_CHILD(node, side);
        key = sk_tree_provides(next, key) && sk_join_may_copy(node, !side) ? key : NULL;
        break;
    }
    case SK_NODE_FILTER:
        key = next->kind == SK_NODE_SCAN ? NULL : key;
        break;
    default:
        return false;
    }
    if (key != NULL)
        *at = (landing){next, key, at->moved};
    return key != NULL;
}

/* The deepest logical node that the key can be followed to. */
static landing land(sk_node *node, const sk_expression *key) {
    landing best = {0};
    landing at = {node, key, 0};
    do {
        const sk_node *origin = at.node->facts->origin;
        if (origin != NULL && origin->facts->divided == NULL && at.node->facts->phase == SK_PHASE_ONLY &&
            !origin->facts->provisional && sk_tree_provides(origin, at.key))
            best = at;
    } while (descend(&at));
    return best;
}

static double gain(const sk_plan *plan, landing target, const sk_node *source,
                   const sk_expression *source_key) {
    if (target.node == NULL || target.moved == 0)
        return 0;
    double keys = sk_estimate_expression(&source->facts->estimate, source_key).distinct;
    double passed = keys / sk_estimate_expression(&target.node->facts->estimate, target.key).distinct;
    double workers = (double)sk_workers_count(plan->usable);
    double cost = source->facts->estimate.work + sk_rows(source) * SK_COST_BUILD +
                  sk_rows(target.node) * SK_COST_PROBE / 2 / workers + sk_stage_cost(plan) / 4;
    return passed > MOST_PASSED ? 0 : target.moved * (1 - passed) / workers - cost;
}

static void insert(sk_plan *plan, landing target, sk_node *source, const sk_condition *condition,
                   size_t side) {
    sk_node *keys = sk_tree_project(plan, source);
    const sk_expression *source_key = side == 0 ? condition->right : condition->left;
    sk_tree_define(plan, keys, (sk_attribute){plan->logical.next_column++, source_key->type}, source_key);
    keys = sk_tree_clone(plan, keys);

    sk_node *filtered = target.node->facts->origin;
    sk_node *join = sk_tree_join(plan, SK_JOIN_SEMI, sk_tree_lift(plan, filtered), keys);
    SK_PUSH(plan->arena, join->conditions,
            (sk_condition){target.key, condition->operation, sk_output_reference(plan->arena, keys, 0)});
    join->facts->is_filter = true;
    *filtered = *sk_tree_pick(plan, join, join->outputs);
    if (source->facts->estimate.measured)
        sk_plan_note(plan, "runtime_filter", "%.0f rows are filtered by the keys of %.0f before they move",
                     sk_rows(target.node), sk_rows(source));
}

static bool filter_side(sk_plan *plan, sk_node *join, size_t side) {
    sk_node *source = SK_CHILD(join->facts->origin, !side);
    if (!discards_unmatched(join, side) || !sk_may_broadcast(plan, source) ||
        !sk_available_whole(plan, source, plan->usable, true))
        return false;
    const sk_condition *chosen = NULL;
    landing best = {0};
    double most = 0;
    SK_EACH (condition, join->conditions) {
        const sk_expression *key = side == 0 ? condition->left : condition->right;
        if (!sk_condition_is_key(join, condition) || key->kind != SK_EXPRESSION_COLUMN)
            continue;
        landing target = land(SK_CHILD(join, side), key);
        double saved = gain(plan, target, source, side == 0 ? condition->right : condition->left);
        if (saved > most) {
            most = saved;
            best = target;
            chosen = condition;
        }
    }
    if (chosen == NULL)
        return false;
    join->facts->origin->facts->has_filter = true;
    insert(plan, best, source, chosen, side);
    return true;
}

/* Stops at the first filter, which outdates the physical plan. */
static bool add_one(sk_plan *plan, sk_node *node, bool *seen_ctes) {
    if (node->kind == SK_NODE_STORED) {
        const sk_stage_plan *input = node->stage->plan;
        if (input->committed || (input->cte != NULL && seen_ctes[input->cte->id]))
            return false;
        if (input->cte != NULL)
            seen_ctes[input->cte->id] = true;
        return add_one(plan, input->root, seen_ctes);
    }
    if (node->kind == SK_NODE_RECURSIVE)
        return false;
    if (node->kind == SK_NODE_JOIN && !node->facts->is_filter && !node->facts->has_filter &&
        (filter_side(plan, node, 0) || filter_side(plan, node, 1)))
        return true;
    SK_EACH (child, node->children)
        if (add_one(plan, *child, seen_ctes))
            return true;
    return false;
}

bool sk_add_runtime_filters(sk_plan *plan, sk_stage *last) {
    return plan->settings->runtime_filters && plan->settings->join_strategy == SK_JOIN_AUTO &&
           add_one(plan, last->plan->root, SK_NEW_ARRAY(plan->arena, bool, plan->ctes.count));
}
