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
#include "planner/cost/estimate.h"
#include "planner/distribute/distribute.h"
#include "planner/logical/algebra.h"
#include "planner/rewrite/rewrite.h"

#define MOST_PASSED 0.5

typedef struct {
    const sk_physical *node;
    const sk_expression *key;
    double moved; /* the cost of the exchanges, and the aggregates that feed them, on the way down */
} landing;

static bool discards_unmatched(const sk_node *join, size_t side) {
    bool semi = join->join == SK_JOIN_SEMI || join->join == SK_JOIN_RIGHT_SEMI;
    return !join->asof && (semi || sk_join_may_copy(join, side));
}

/* Takes one step towards the scan, or returns false. */
static bool descend(const sk_planner *planner, landing *at) {
    const sk_physical *node = at->node;
    const sk_node *operation = node->operation;
    if (sk_is_new_exchange(node)) {
        /* Each reader of a broadcast would also have put the row in a hash table. */
        double readers = node->read == SK_READ_ALL ? (double)sk_workers_count(planner->usable) : 0;
        *at = (landing){node->stage->root, at->key,
                        at->moved + sk_move_cost(operation) + sk_rows(operation) * readers * SK_COST_BUILD};
        return true;
    }
    if (operation->kind == SK_NODE_JOIN) {
        /* The rows of a padded side may not go early: their partners would come back with NULLs. */
        size_t side = sk_tree_provides(SK_CHILD(operation, 0), at->key) ? 0 : 1;
        at->node = SK_INPUT(node, side);
        return sk_tree_provides(at->node->operation, at->key) && sk_join_may_copy(operation, !side);
    }
    at->key = sk_column_below(operation, at->key);
    if (at->key == NULL)
        return false;
    at->node = SK_INPUT(node, 0);
    at->moved += operation->phase == SK_PHASE_PARTIAL ? sk_rows(at->node->operation) * SK_COST_PROBE * 2 : 0;
    /* A scan's own filter is cheaper, so it stays below. */
    return operation->kind != SK_NODE_FILTER || at->node->operation->kind != SK_NODE_SCAN;
}

/* The deepest node of the logical tree that the key can be followed to. */
static landing land(const sk_planner *planner, const sk_physical *node, const sk_expression *key) {
    landing best = {0};
    landing at = {node, key, 0};
    do {
        /* The stand-in of a recursion shows only its seed, whose other rows lead to later rounds. */
        if (at.node->operation->round > 0)
            break;
        const sk_origin *origin = &at.node->origin;
        if (origin->node != NULL && !origin->provisional && at.node->operation->phase == SK_PHASE_ONLY &&
            sk_tree_provides(origin->node, at.key))
            best = at;
    } while (descend(planner, &at));
    return best;
}

/* A logical subtree whose values of `key` include all that the join's other side has. */
typedef struct {
    sk_node *node;
    const sk_expression *key;
} key_source;

typedef struct {
    sk_physical_plan *plan;
    landing target; /* for the condition being tried */
    const char *operation;
    double most_saved;
    struct {
        landing target;
        const char *operation;
        key_source source;
    } best;
} search;

static double gain(const sk_planner *planner, landing target, key_source source) {
    const sk_estimate *estimate = &source.node->estimate;
    double passed = sk_estimate_expression(estimate, source.key).distinct /
                    sk_estimate_expression(&target.node->operation->estimate, target.key).distinct;
    double workers = (double)sk_workers_count(planner->usable);
    double cost = estimate->work + estimate->rows * SK_COST_BUILD +
                  sk_rows(target.node->operation) * SK_COST_PROBE / 2 / workers + sk_stage_cost(planner) / 4;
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
    sk_planner *planner = state->plan->planner;
    const sk_node *node = source.node;
    double saved = gain(planner, state->target, source);
    if (saved > state->most_saved && sk_may_broadcast(planner, node) &&
        sk_available_whole(state->plan, node, planner->usable, true)) {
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

static void insert(sk_planner *planner, landing target, const char *operation, key_source source) {
    sk_node *keys = sk_tree_project(planner, source.node);
    sk_tree_define(planner, keys, (sk_attribute){planner->logical.next_column++, source.key->type},
                   source.key);
    keys = sk_tree_clone(planner, keys);

    sk_node *filtered = target.node->origin.node;
    sk_node *join = sk_tree_join(planner, SK_JOIN_SEMI, sk_tree_lift(planner, filtered), keys);
    SK_PUSH(planner->arena, join->conditions,
            (sk_condition){target.key, operation, sk_output_reference(planner->arena, keys, 0)});
    join->is_filter = true;
    *filtered = *sk_tree_pick(planner, join, join->outputs);
    if (source.node->estimate.measured)
        sk_planner_note(planner, "runtime_filter",
                        "%.0f rows are filtered by the keys of %.0f before they move",
                        sk_rows(target.node->operation), sk_rows(source.node));
}

static bool filter_side(sk_physical_plan *plan, const sk_physical *physical, size_t side) {
    search state = {.plan = plan};
    const sk_node *join = physical->operation;
    SK_EACH (condition, join->conditions) {
        const sk_expression *keys[] = {condition->left, condition->right};
        if (!discards_unmatched(join, side) || !sk_condition_is_key(join, condition) ||
            keys[side]->kind != SK_EXPRESSION_COLUMN)
            continue;
        state.target = land(plan->planner, SK_INPUT(physical, side), keys[side]);
        state.operation = condition->operation;
        if (state.target.moved > 0)
            try_sources(&state, (key_source){SK_CHILD(physical->origin.node, !side), keys[!side]});
    }
    if (state.most_saved == 0)
        return false;
    physical->origin.node->has_filter = true;
    insert(plan->planner, state.best.target, state.best.operation, state.best.source);
    return true;
}

/* Stops at the first filter, which outdates the physical plan. */
static bool add_one(sk_physical_plan *plan, const sk_physical *node, bool *seen_ctes) {
    const sk_physical_stage *input = node->stage;
    if (input != NULL) {
        if (input->committed || (input->cte != NULL && seen_ctes[input->cte->id]))
            return false;
        if (input->cte != NULL)
            seen_ctes[input->cte->id] = true;
        return add_one(plan, input->root, seen_ctes);
    }
    const sk_node *operation = node->operation;
    if (operation->kind == SK_NODE_RECURSIVE)
        return false;
    if (operation->kind == SK_NODE_JOIN && !operation->is_filter && !operation->has_filter &&
        (filter_side(plan, node, 0) || filter_side(plan, node, 1)))
        return true;
    SK_EACH (each, node->inputs)
        if (add_one(plan, *each, seen_ctes))
            return true;
    return false;
}

bool sk_add_runtime_filter(sk_physical_plan *plan) {
    const sk_planner *planner = plan->planner;
    return planner->settings->runtime_filters && planner->settings->join_strategy == SK_JOIN_AUTO &&
           add_one(plan, plan->last->root, SK_NEW_ARRAY(plan->arena, bool, planner->logical.ctes.count));
}
