/*
 * Divides an aggregate into a partial half, a final half that merges the partial states, and a projection
 * that turns the merged states into the original outputs.
 *
 * The arguments of DISTINCT aggregates become further keys of the partial half, so the final half sees each
 * value at most once from each task, and applies the aggregate itself.
 */
#include "planner/cost/estimate.h"
#include "planner/distribute/distribute.h"
#include "planner/logical/tree.h"
#include "planner/logical/types.h"

#include <string.h>

enum {
    MOST_GROUPING_KEYS = 60,
    MOST_EXACT_SCALE = 15,
    ROWS_WORTH_A_LIST = 20
};

typedef struct {
    sk_planner *planner;
    sk_node *partial;
    sk_node *final;
    sk_attributes partial_states; /* the outputs of each half's aggregates */
    sk_attributes final_states;
} halves;

static const sk_expression *add_call(halves *state, sk_node *half, sk_aggregate call, const char *type) {
    sk_planner *planner = state->planner;
    sk_attribute output = {planner->logical.next_column++, type};
    sk_attributes *states = half == state->partial ? &state->partial_states : &state->final_states;
    SK_PUSH(planner->arena, half->aggregates, call);
    SK_PUSH(planner->arena, *states, output);
    return sk_column_reference(planner->arena, output.id, type);
}

/* Applies `name` to the original's rows in the partial half. */
static const sk_expression *add_partial(halves *state, const sk_aggregate *original, const char *name,
                                        const char *type) {
    sk_aggregate call = {name, original->arguments, original->distinct, original->filter, {0}};
    return add_call(state, state->partial, call, type);
}

static const sk_expression *add_final(halves *state, const char *name, const sk_expression *argument,
                                      const char *type) {
    sk_aggregate call = {.name = name};
    SK_PUSH(state->planner->arena, call.arguments, argument);
    return add_call(state, state->final, call, type);
}

static const sk_expression *merged(halves *state, const sk_aggregate *original, const char *partial,
                                   const char *final, const char *type) {
    return add_final(state, final, add_partial(state, original, partial, type), type);
}

typedef struct splittable splittable;
struct splittable {
    const char *name;
    const sk_expression *(*split)(halves *state, const sk_aggregate *original, const splittable *rule,
                                  const char *type);
    const char *finish; /* for the variances: SQL over the count and the sum of squared deviations */
};

static const sk_expression *split_same(halves *state, const sk_aggregate *original, const splittable *rule,
                                       const char *type) {
    return merged(state, original, rule->name, rule->name, type);
}

static const sk_expression *split_count(halves *state, const sk_aggregate *original, const splittable *rule,
                                        const char *type) {
    return sk_call(state->planner->arena, "coalesce", type, "coalesce(?, 0)",
                   merged(state, original, rule->name, "sum", type), NULL);
}

/* DuckDB divides the exact, unscaled sum once. So does this, or the mean of three 1.10s would be below 1.10.
 */
static const sk_expression *split_average(halves *state, const sk_aggregate *original, const splittable *rule,
                                          const char *type) {
    (void)rule;
    sk_arena *arena = state->planner->arena;
    const char *argument = original->arguments.items[0]->type;
    int scale = sk_type_scale(argument);
    const char *sum_type = scale >= 0                     ? sk_arena_format(arena, "DECIMAL(38,%d)", scale)
                           : sk_type_is_integer(argument) ? "HUGEINT"
                                                          : argument;
    if (strcmp(type, "DOUBLE") != 0 || scale > MOST_EXACT_SCALE)
        return NULL;
    const sk_expression *sum = sk_cast(arena, merged(state, original, "sum", "sum", sum_type), "DOUBLE");
    const sk_expression *count = merged(state, original, "count", "sum", "BIGINT");
    const char *pattern =
        scale > 0 ? sk_arena_format(arena, "(round(? * 1e%d) / (? * 1e%d))", scale, scale) : "(? / ?)";
    return sk_call(arena, "/", type, pattern, sum, count, NULL);
}

/*
 * Adds the spread between the tasks' means to the spread within each task. The means are taken relative to
 * the first of them, so nothing cancels however large they are; equal values give exactly zero.
 */
static const sk_expression *split_variance(halves *state, const sk_aggregate *original,
                                           const splittable *rule, const char *type) {
    sk_arena *arena = state->planner->arena;
    if (sk_rows(state->final) * ROWS_WORTH_A_LIST > sk_rows(SK_CHILD(state->partial, 0)) &&
        state->final->groups.count > 0)
        return NULL;
    const sk_expression *count = add_partial(state, original, "count", "BIGINT");
    const sk_expression *mean = add_partial(state, original, "avg", "DOUBLE");
    const sk_expression *variance = add_partial(state, original, "var_pop", "DOUBLE");
    const sk_expression *total = add_final(state, "sum", count, "BIGINT");
    const sk_expression *within =
        add_final(state, "sum", sk_call(arena, "*", "DOUBLE", "(? * ?)", count, variance, NULL), "DOUBLE");
    const sk_expression *means = add_final(
        state, "list", sk_call(arena, "list_value", "DOUBLE[]", "[CAST(? AS DOUBLE), ?]", count, mean, NULL),
        "DOUBLE[][]");
    state->final->aggregates.items[state->final->aggregates.count - 1].filter =
        sk_call(arena, ">", "BOOLEAN", "(? > 0)", count, NULL);
    const sk_expression *squares = sk_call(
        arena, "case", "DOUBLE",
        "(CASE WHEN ? = ? THEN 0 ELSE ? + greatest(0, list_sum(list_transform(?, lambda p: p[1] * (p[2] - "
        "?[1][2]) ** 2))"
        " - list_sum(list_transform(?, lambda p: p[1] * (p[2] - ?[1][2]))) ** 2 / ?) END)",
        merged(state, original, "min", "min", "DOUBLE"), merged(state, original, "max", "max", "DOUBLE"),
        within, means, means, means, means, total, NULL);
    return sk_call(arena, rule->name, type, rule->finish, squares, total, NULL);
}

static const splittable splittables[] = {
    {"count_star", split_count, NULL},
    {"count", split_count, NULL},
    {"sum", split_same, NULL},
    {"min", split_same, NULL},
    {"max", split_same, NULL},
    {"avg", split_average, NULL},
    {"mean", split_average, NULL},
    {"bool_and", split_same, NULL},
    {"bool_or", split_same, NULL},
    {"bit_and", split_same, NULL},
    {"bit_or", split_same, NULL},
    {"bit_xor", split_same, NULL},
    {"any_value", split_same, NULL},
    {"var_pop", split_variance, "(? / nullif(?, 0))"},
    {"var_samp", split_variance, "(? / nullif(greatest(? - 1, 0), 0))"},
    {"variance", split_variance, "(? / nullif(greatest(? - 1, 0), 0))"},
    {"stddev_pop", split_variance, "sqrt(? / nullif(?, 0))"},
    {"stddev_samp", split_variance, "sqrt(? / nullif(greatest(? - 1, 0), 0))"},
    {"stddev", split_variance, "sqrt(? / nullif(greatest(? - 1, 0), 0))"},
};

/* Makes an expression a key of the partial half, unless it is one, and returns it as the final half reads it.
 */
static const sk_expression *add_key(halves *state, const sk_expression *key) {
    sk_node *partial = state->partial;
    for (size_t i = 0; i < partial->groups.count; i++)
        if (sk_expression_equal(partial->groups.items[i], key))
            return sk_output_reference(state->planner->arena, partial, i);
    SK_PUSH(state->planner->arena, partial->groups, key);
    return sk_tree_add_output(state->planner, partial, key->type);
}

static const sk_expression *defer_distinct(halves *state, const sk_aggregate *original, const char *type) {
    sk_aggregate call = {.name = original->name, .distinct = true};
    /* Options, such as a separator, must stay constants. With no key at all, no rows would still make one. */
    SK_EACH (argument, original->arguments) {
        bool option = call.arguments.count > 0 && (*argument)->kind == SK_EXPRESSION_CONSTANT;
        SK_PUSH(state->planner->arena, call.arguments, option ? *argument : add_key(state, *argument));
    }
    call.filter = original->filter == NULL ? NULL : add_key(state, original->filter);
    return add_call(state, state->final, call, type);
}

static const sk_expression *split(halves *state, const sk_aggregate *original, const char *type,
                                  bool disjoint) {
    if (original->order.count > 0)
        return NULL;
    if (original->distinct && !disjoint)
        return state->partial->grouping_sets.count > 0 ? NULL : defer_distinct(state, original, type);
    /* A second argument makes another function of it, such as min(x, n). */
    for (size_t i = 0; original->arguments.count < 2 && i < SK_COUNT(splittables); i++)
        if (strcmp(splittables[i].name, original->name) == 0)
            return splittables[i].split(state, original, &splittables[i], type);
    return NULL;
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
static void expand_sets_first(halves *state) {
    sk_arena *arena = state->planner->arena;
    sk_numbers all = {0};
    for (uint32_t i = 0; i < state->partial->groups.count; i++)
        SK_PUSH(arena, all, i);
    state->partial->grouping_sets = state->final->grouping_sets;
    state->partial->groupings = SK_CLONE(arena, state->final->groupings);
    SK_PUSH(arena, state->partial->groupings, all);
    state->final->grouping_sets = state->final->groupings = (sk_number_sets){0};
}

static void add_final_key(halves *state, const sk_expression *key) {
    SK_PUSH(state->planner->arena, state->final->groups, key);
    sk_tree_add_output(state->planner, state->final, key->type);
}

static halves start_halves(sk_planner *planner, sk_node *logical) {
    halves state = {.planner = planner,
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
    halves state = start_halves(planner, logical);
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
