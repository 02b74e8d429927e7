/*
 * Divides an aggregate into a partial half, a final half that merges the partial states, and a projection
 * that turns the merged states into the original outputs.
 *
 * The arguments of DISTINCT aggregates become further keys of the partial half, so the final half sees each
 * value at most once from each task, and applies the aggregate itself.
 */
#include "planner/cost/estimate.h"
#include "planner/distribute/distribute.h"
#include "planner/distribute/halves.h"

enum {
    MOST_GROUPING_KEYS = 60
};

/* Makes an expression a key of the partial half, unless it is one, and returns it as the final half reads it.
 */
static const sk_expression *add_key(sk_halves *state, const sk_expression *key) {
    sk_node *partial = state->partial;
    for (size_t i = 0; i < partial->groups.count; i++)
        if (sk_expression_equal(partial->groups.items[i], key))
            return sk_output_reference(state->planner->arena, partial, i);
    SK_PUSH(state->planner->arena, partial->groups, key);
    return sk_tree_add_output(state->planner, partial, key->type);
}

static const sk_expression *defer_distinct(sk_halves *state, const sk_aggregate *original, const char *type) {
    sk_aggregate call = {.name = original->name, .distinct = true};
    /* Options, such as a separator, must stay constants. With no key at all, no rows would still make one. */
    SK_EACH (argument, original->arguments) {
        bool option = call.arguments.count > 0 && (*argument)->kind == SK_EXPRESSION_CONSTANT;
        SK_PUSH(state->planner->arena, call.arguments, option ? *argument : add_key(state, *argument));
    }
    call.filter = original->filter == NULL ? NULL : add_key(state, original->filter);
    return sk_halves_add(state, state->final, call, type);
}

static const sk_expression *split(sk_halves *state, const sk_aggregate *original, const char *type,
                                  bool disjoint) {
    if (original->order.count > 0)
        return NULL;
    if (original->distinct && !disjoint)
        return state->partial->grouping_sets.count > 0 ? NULL : defer_distinct(state, original, type);
    return sk_halves_split(state, original, type);
}

static bool sets_differ(const sk_node *logical) {
    SK_EACH (set, logical->grouping_sets)
        for (const sk_numbers *other = logical->grouping_sets.items; other < set; other++) {
            bool same = true;
            for (uint32_t key = 0; key < logical->groups.count; key++)
                same &= sk_numbers_contain(*set, key) == sk_numbers_contain(*other, key);
            if (same)
                return false;
        }
    return true;
}

/* Has the partial half expand the grouping sets. The final half tells them apart by GROUPING() of all the
 * keys. */
static void expand_sets_first(sk_halves *state) {
    sk_arena *arena = state->planner->arena;
    sk_numbers all = {0};
    for (uint32_t i = 0; i < state->partial->groups.count; i++)
        SK_PUSH(arena, all, i);
    state->partial->grouping_sets = state->final->grouping_sets;
    state->partial->groupings = SK_CLONE(arena, state->final->groupings);
    SK_PUSH(arena, state->partial->groupings, all);
    state->final->grouping_sets = state->final->groupings = (sk_number_sets){0};
}

static void add_final_key(sk_halves *state, const sk_expression *key) {
    SK_PUSH(state->planner->arena, state->final->groups, key);
    sk_tree_add_output(state->planner, state->final, key->type);
}

static sk_halves start_halves(sk_planner *planner, sk_node *logical) {
    sk_halves state = {.planner = planner,
                       .partial = sk_tree_node(planner, SK_NODE_AGGREGATE, SK_CHILD(logical, 0), NULL)};
    state.partial->outputs.count = 0;
    state.final = sk_tree_node(planner, SK_NODE_AGGREGATE, state.partial, NULL);
    state.final->phase = SK_PHASE_FINAL;
    state.final->estimate = logical->estimate;
    state.final->grouping_sets = logical->grouping_sets;
    state.final->groupings = logical->groupings;
    SK_EACH (key, logical->groups) {
        SK_PUSH(planner->arena, state.partial->groups, *key);
        add_final_key(&state, sk_tree_add_output(planner, state.partial, (*key)->type));
    }
    return state;
}

sk_physical *sk_divide_aggregate(sk_physical_plan *plan, sk_node *logical, sk_physical *input,
                                 bool disjoint) {
    sk_planner *planner = plan->planner;
    sk_halves state = start_halves(planner, logical);
    size_t keys = logical->groups.count;
    bool expand = logical->phase == SK_PHASE_FINAL && logical->grouping_sets.count > 0;
    if (expand && (keys == 0 || keys > MOST_GROUPING_KEYS || !sets_differ(logical)))
        return NULL;
    if (expand)
        expand_sets_first(&state);

    sk_node *finish = sk_tree_project(planner, state.final);
    const sk_attribute *output = logical->outputs.items;
    for (size_t i = 0; i < keys; i++)
        sk_tree_define(planner, finish, *output++, sk_output_reference(planner->arena, state.final, i));
    SK_EACH (aggregate, logical->aggregates) {
        const sk_expression *value = split(&state, aggregate, output->type, disjoint);
        if (value == NULL)
            return NULL;
        sk_tree_define(planner, finish, *output++, value);
    }

    SK_EACH (partial_state, state.partial_states)
        SK_PUSH(planner->arena, state.partial->outputs, *partial_state);
    for (size_t i = 0; i < state.partial->groupings.count; i++)
        add_final_key(&state, sk_tree_add_output(planner, state.partial, "BIGINT"));
    SK_EACH (final_state, state.final_states)
        SK_PUSH(planner->arena, state.final->outputs, *final_state);
    for (size_t i = 0; i < logical->groupings.count; i++)
        sk_tree_define(planner, finish, *output++,
                       expand ? sk_output_reference(planner->arena, state.final, keys + i)
                              : sk_tree_add_output(planner, state.final, "BIGINT"));
    return sk_divide(plan, logical, input, state.partial, finish);
}
