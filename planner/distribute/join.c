/*
 * Joins. Each legal way to bring the two sides together is planned and costed, and the cheapest of the most
 * preferred kind is kept: copy one side to the tasks of the other, partition both alike, or gather both.
 */
#include "planner/cost/estimate.h"
#include "planner/distribute/distribute.h"
#include "planner/logical/algebra.h"
#include "planner/physical/skew.h"

#include <string.h>

/* A copied side is repeated in each branch of an untwisted union. Past this many nodes, a shuffle is
 * preferred. */
enum {
    MOST_UNTWISTED_NODES = 256
};

/* Each writer of a range exchange is sent all of the bounds, which must not grow with a large cluster. */
enum {
    MOST_BOUNDS_SENT = 256
};

typedef enum {
    LAST_RESORT,
    ALLOWED,
    PREFERRED
} preference;

typedef struct {
    const char *strategy;
    sk_physical *inputs[2];
    preference rank;
    double cost;
} choice;

typedef struct {
    sk_physical_plan *plan;
    sk_node *join; /* logical */
    sk_physical *sides[2];
    sk_expressions keys[2];
    choice best;
} chooser;

static double spread(const sk_physical *node) {
    const sk_locus *locus = &node->locus;
    return locus->kind == SK_WHOLE ? 1 : (double)sk_workers_count(locus->workers);
}

static bool is_new_stage(const sk_physical *input, const sk_physical *side) {
    return input != side && sk_is_new_exchange(input);
}

/* Elapsed time to turn a side, as it naturally is, into this input. */
static double delivery_cost(const sk_physical_plan *plan, const sk_physical *input, const sk_physical *side) {
    if (is_new_stage(input, side))
        return sk_stage_cost(plan->planner) +
               sk_move_cost(side->operation) * (1 / spread(side) + 1 / spread(input)) / 2;
    return side->operation->estimate.work * SK_MAX(1 / spread(input) - 1 / spread(side), 0);
}

/* In one task. An ASOF join sorts both sides. */
static double matching_cost(const chooser *state, const double rows[2]) {
    double built = SK_MIN(rows[0], rows[1]);
    double cost = built * SK_COST_BUILD + SK_MAX(rows[0], rows[1]) * SK_COST_PROBE;
    if (!sk_rule_enabled(state->plan->planner, SK_RULE_LARGE_BUILDS))
        return cost;
    return state->join->asof ? (rows[0] + rows[1]) * SK_COST_SORT : cost * sk_cache_penalty(built);
}

static void consider(chooser *state, const char *strategy, preference rank, sk_physical *left,
                     sk_physical *right) {
    double rows[] = {sk_rows(left->operation) / spread(left), sk_rows(right->operation) / spread(right)};
    double cost = delivery_cost(state->plan, left, state->sides[0]) +
                  delivery_cost(state->plan, right, state->sides[1]) + matching_cost(state, rows) +
                  sk_rows(state->join) * SK_COST_PROBE * 2 / SK_MAX(spread(left), spread(right));
    choice *best = &state->best;
    if (best->strategy == NULL || rank > best->rank || (rank == best->rank && cost < best->cost))
        *best = (choice){strategy, {left, right}, rank, cost};
}

static preference copy_preference(const chooser *state, size_t side) {
    const sk_physical_plan *plan = state->plan;
    const sk_physical *copied = state->sides[side];
    if (state->join->is_filter)
        return side == 1 ? PREFERRED : LAST_RESORT;
    if (state->sides[!side]->branches > 1 &&
        state->sides[!side]->branches * sk_tree_size(copied->operation) > MOST_UNTWISTED_NODES)
        return LAST_RESORT;
    if (plan->planner->settings->join_strategy == SK_JOIN_BROADCAST)
        return PREFERRED;
    return sk_may_broadcast(plan->planner, copied->operation) ? ALLOWED : LAST_RESORT;
}

static void consider_with(chooser *state, const char *strategy, preference rank, size_t side,
                          sk_physical *input) {
    consider(state, strategy, rank, side == 0 ? input : state->sides[0], side == 1 ? input : state->sides[1]);
}

/* The other side stays where it is. If that is in one task, any kind of join can be done there. */
static void consider_copying(chooser *state, size_t side) {
    sk_physical_plan *plan = state->plan;
    sk_physical *copied = state->sides[side];
    const sk_locus *from = &copied->locus;
    const sk_locus *to = &state->sides[!side]->locus;
    if (to->kind != SK_WHOLE && !sk_join_may_copy(state->join, side))
        return;
    preference rank = copy_preference(state, side);
    if (from->kind == SK_WHOLE && to->kind == SK_WHOLE && sk_workers_meet(from->workers, to->workers)) {
        consider_with(state, "local", SK_MAX(rank, ALLOWED), side, copied);
        return;
    }
    const char *strategy = to->kind == SK_WHOLE ? "gather" : "broadcast";
    sk_node *logical = SK_CHILD(state->join, side);
    if (from->kind == SK_WHOLE && copied->repeatable && sk_workers_cover(from->workers, to->workers)) {
        consider_with(state, strategy, rank, side, copied);
        return;
    }
    if (plan->planner->settings->join_strategy == SK_JOIN_AUTO &&
        sk_available_whole(plan, logical, to->workers, false))
        consider_with(state, strategy, rank, side, sk_compute_in_place(plan, logical, to->workers));
    consider_with(state, strategy, rank, side, sk_collect(plan, copied));
}

static void consider_partitioning(chooser *state, const sk_scheme *scheme, sk_numbers picked) {
    sk_physical_plan *plan = state->plan;
    sk_physical *inputs[2];
    for (size_t side = 0; side < 2; side++) {
        sk_expressions keys = {0};
        SK_EACH (index, picked)
            SK_PUSH(plan->arena, keys, state->keys[side].items[*index]);
        inputs[side] = sk_partition(plan, state->sides[side], scheme, keys);
        /* Ranges were made even for the side that has them, and might not be for a larger one. */
        if (scheme != plan->hash && is_new_stage(inputs[side], state->sides[side]) &&
            (sk_rows(state->sides[side]->operation) > sk_rows(state->sides[!side]->operation) * 2 ||
             scheme->bounds.count > MOST_BOUNDS_SENT))
            return;
    }
    bool moves = is_new_stage(inputs[0], state->sides[0]) || is_new_stage(inputs[1], state->sides[1]);
    bool preferred =
        plan->planner->settings->join_strategy == SK_JOIN_SHUFFLE || (!moves && state->join->is_filter);
    consider(state, "shuffle", preferred ? PREFERRED : ALLOWED, inputs[0], inputs[1]);
}

static void consider_shuffles(chooser *state) {
    sk_physical_plan *plan = state->plan;
    sk_numbers picked = {0};
    for (size_t side = 0; side < 2; side++) {
        const sk_physical *stored = sk_reread(plan, state->sides[side], SK_READ_PARTITIONS);
        sk_locus locus = (stored != NULL ? stored : state->sides[side])->locus;
        if (sk_locus_match(plan->arena, locus, state->keys[side], &picked))
            consider_partitioning(state, locus.scheme, picked);
    }
    picked = (sk_numbers){0};
    for (uint32_t i = 0; i < state->keys[0].count; i++)
        SK_PUSH(plan->arena, picked, i);
    if (picked.count > 0)
        consider_partitioning(state, plan->hash, picked);
}

/* The keys of a side that the join may pad with NULLs say nothing about where its rows are. */
static sk_locus join_locus(sk_physical_plan *plan, const sk_physical *physical) {
    const sk_node *join = physical->operation;
    sk_locus left = SK_INPUT(physical, 0)->locus;
    sk_locus right = SK_INPUT(physical, 1)->locus;
    if (left.kind == SK_WHOLE && right.kind == SK_WHOLE)
        return sk_locus_whole(sk_workers_both(plan->arena, left.workers, right.workers));
    if (join->join == SK_JOIN_FULL)
        return sk_locus_forget_keys(left);
    sk_locus locus = left.kind == SK_WHOLE || !sk_join_may_copy(join, 1) ? right : left;
    SK_EACH (condition, join->conditions)
        if (join->join == SK_JOIN_INNER && sk_condition_is_key(join, condition)) {
            locus = sk_locus_alias(plan->arena, locus, condition->left, condition->right);
            locus = sk_locus_alias(plan->arena, locus, condition->right, condition->left);
        }
    return locus;
}

static void note_change(const chooser *state) {
    sk_node *join = state->join;
    const char *strategy = state->best.strategy;
    bool settled = strcmp(strategy, "local") == 0 || strcmp(strategy, "gather") == 0;
    if (join->noted.strategy != NULL && join->estimate.measured && !settled &&
        strcmp(join->noted.strategy, strategy) != 0)
        sk_planner_note(state->plan->planner, "join_strategy",
                        "%s instead of %s, for sides of %.0f and %.0f rows", strategy, join->noted.strategy,
                        sk_rows(state->sides[0]->operation), sk_rows(state->sides[1]->operation));
    join->noted.strategy = strategy;
}

sk_physical *sk_distribute_join(sk_physical_plan *plan, sk_node *logical) {
    chooser state = {.plan = plan, .join = logical};
    for (size_t side = 0; side < 2; side++) {
        state.sides[side] = sk_distribute_node(plan, SK_CHILD(logical, side));
        state.keys[side] = sk_join_keys(plan->arena, logical, side);
    }
    consider_copying(&state, 1);
    consider_copying(&state, 0);
    consider_shuffles(&state);
    bool small = sk_is_small(plan->planner, state.sides[0]->operation) &&
                 sk_is_small(plan->planner, state.sides[1]->operation);
    if (state.best.strategy == NULL || small)
        consider(&state, "gather", small ? ALLOWED : LAST_RESORT, sk_collect(plan, state.sides[0]),
                 sk_collect(plan, state.sides[1]));
    note_change(&state);
    sk_physical *join = sk_apply(plan, logical, state.best.inputs);
    sk_locus locus = join_locus(plan, join);
    join->locus = sk_join_is_skewed(plan->planner, join) ? sk_locus_forget_keys(locus) : locus;
    return join;
}
