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

/* Takes one step towards the scan, or returns false. */
static bool descend(const sk_plan *plan, landing *at) {
    sk_node *node = at->node;
    if (node->kind == SK_NODE_STORED && !node->stage->plan->committed && node->stage->plan->cte == NULL) {
        /* Each reader of a broadcast would also have put the row in a hash table. */
        double readers = node->facts->read == SK_READ_ALL ? (double)sk_workers_count(plan->usable) : 0;
        *at = (landing){node->stage->plan->root, at->key,
                        at->moved + sk_move_cost(node) + sk_rows(node) * readers * SK_COST_BUILD};
        return true;
    }
    if (node->kind == SK_NODE_JOIN) {
        /* The rows of a padded side may not go early: their partners would come back with NULLs. */
        size_t side = sk_tree_provides(SK_CHILD(node, 0), at->key) ? 0 : 1;
        at->node = SK_CHILD(node, side);
        return sk_tree_provides(at->node, at->key) && sk_join_may_copy(node, !side);
    }
    at->key = sk_column_below(node, at->key);
    if (at->key == NULL)
        return false;
    at->node = SK_CHILD(node, 0);
    at->moved += node->facts->phase == SK_PHASE_PARTIAL ? sk_rows(at->node) * SK_COST_PROBE * 2 : 0;
    /* A scan's own filter is cheaper, so it stays below. */
    return node->kind != SK_NODE_FILTER || at->node->kind != SK_NODE_SCAN;
}

/* The deepest logical node that the key can be followed to. */
static landing land(const sk_plan *plan, sk_node *node, const sk_expression *key) {
    landing best = {0};
    landing at = {node, key, 0};
    do {
        const sk_node *origin = at.node->facts->origin;
        if (origin != NULL && origin->facts->divided == NULL && at.node->facts->phase == SK_PHASE_ONLY &&
            !origin->facts->provisional && sk_tree_provides(origin, at.key))
            best = at;
    } while (descend(plan, &at));
    return best;
}

/* A logical subtree whose values of `key` include all that the join's other side has. */
typedef struct {
    sk_node *node;
    const sk_expression *key;
} key_source;

typedef struct {
    sk_plan *plan;
    landing target; /* for the condition being tried */
    const char *operation;
    double most_saved;
    struct {
        landing target;
        const char *operation;
        key_source source;
    } best;
} search;

static double gain(const sk_plan *plan, landing target, key_source source) {
    const sk_estimate *estimate = &source.node->facts->estimate;
    double passed = sk_estimate_expression(estimate, source.key).distinct /
                    sk_estimate_expression(&target.node->facts->estimate, target.key).distinct;
    double workers = (double)sk_workers_count(plan->usable);
    double cost = estimate->work + estimate->rows * SK_COST_BUILD +
                  sk_rows(target.node) * SK_COST_PROBE / 2 / workers + sk_stage_cost(plan) / 4;
    return passed > MOST_PASSED ? 0 : target.moved * (1 - passed) / workers - cost;
}

static void try_sources(search *state, key_source source);

static void try_join_inputs(search *state, const sk_node *join, const sk_expression *key) {
    for (size_t side = 0; side < 2; side++) {
        if (sk_tree_provides(SK_CHILD(join, side), key) && sk_join_may_copy(join, !side))
            try_sources(state, (key_source){SK_CHILD(join, side), key});
        else if (discards_unmatched(join, 0) && discards_unmatched(join, 1))
            SK_EACH (condition, join->conditions)
                if (sk_condition_is_key(join, condition) &&
                    sk_expression_equal(side == 0 ? condition->right : condition->left, key))
                    try_sources(state, (key_source){SK_CHILD(join, side),
                                                    side == 0 ? condition->left : condition->right});
    }
}

/* The keys of a large side often come from a small table inside it, or from one that it was joined to. */
static void try_sources(search *state, key_source source) {
    sk_plan *plan = state->plan;
    const sk_node *node = source.node;
    double saved = gain(plan, state->target, source);
    if (saved > state->most_saved && sk_may_broadcast(plan, node) &&
        sk_available_whole(plan, node, plan->usable, true)) {
        state->most_saved = saved;
        state->best.target = state->target;
        state->best.operation = state->operation;
        state->best.source = source;
    }
    if (source.key->kind != SK_EXPRESSION_COLUMN)
        return;
    if (node->kind == SK_NODE_JOIN)
        try_join_inputs(state, node, source.key);
    const sk_expression *below = sk_column_below(node, source.key);
    if (below != NULL)
        try_sources(state, (key_source){SK_CHILD(node, 0), below});
}

static void insert(sk_plan *plan, landing target, const char *operation, key_source source) {
    sk_node *keys = sk_tree_project(plan, source.node);
    sk_tree_define(plan, keys, (sk_attribute){plan->logical.next_column++, source.key->type}, source.key);
    keys = sk_tree_clone(plan, keys);

    sk_node *filtered = target.node->facts->origin;
    sk_node *join = sk_tree_join(plan, SK_JOIN_SEMI, sk_tree_lift(plan, filtered), keys);
    SK_PUSH(plan->arena, join->conditions,
            (sk_condition){target.key, operation, sk_output_reference(plan->arena, keys, 0)});
    join->facts->is_filter = true;
    *filtered = *sk_tree_pick(plan, join, join->outputs);
    if (source.node->facts->estimate.measured)
        sk_plan_note(plan, "runtime_filter", "%.0f rows are filtered by the keys of %.0f before they move",
                     sk_rows(target.node), sk_rows(source.node));
}

static bool filter_side(sk_plan *plan, sk_node *join, size_t side) {
    search state = {.plan = plan};
    SK_EACH (condition, join->conditions) {
        const sk_expression *keys[] = {condition->left, condition->right};
        if (!discards_unmatched(join, side) || !sk_condition_is_key(join, condition) ||
            keys[side]->kind != SK_EXPRESSION_COLUMN)
            continue;
        state.target = land(plan, SK_CHILD(join, side), keys[side]);
        state.operation = condition->operation;
        if (state.target.moved > 0)
            try_sources(&state, (key_source){SK_CHILD(join->facts->origin, !side), keys[!side]});
    }
    if (state.most_saved == 0)
        return false;
    join->facts->origin->facts->has_filter = true;
    insert(plan, state.best.target, state.best.operation, state.best.source);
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
