#include "planner/distribute/halves.h"

#include "planner/cost/cost.h"
#include "planner/logical/compose.h"

#include <string.h>

enum {
    ROWS_WORTH_A_LIST = 20
};

const sk_expression *sk_halves_add(sk_halves *state, sk_node *half, sk_aggregate call, const char *type) {
    sk_planner *planner = state->planner;
    sk_attributes *states = half == state->partial ? &state->partial_states : &state->final_states;
    size_t index = 0;
    while (index < states->count && !(sk_aggregate_equal(&half->aggregates.items[index], &call) &&
                                      strcmp(states->items[index].type, type) == 0))
        index++;
    if (index == states->count) {
        call.arguments = SK_CLONE(planner->arena, call.arguments);
        SK_PUSH(planner->arena, half->aggregates, call);
        SK_PUSH(planner->arena, *states, (sk_attribute){planner->logical.next_column++, type});
    }
    return sk_column_reference(planner->arena, states->items[index].id, type);
}

/* Applies `name` to the original's rows in the partial half. */
static const sk_expression *add_partial(sk_halves *state, const sk_aggregate *original, const char *name,
                                        const char *type) {
    sk_aggregate call = {name, original->arguments, original->distinct, original->filter, {0}};
    return sk_halves_add(state, state->partial, call, type);
}

static const sk_expression *add_final(sk_halves *state, const char *name, const sk_expression *argument,
                                      const char *type) {
    return sk_halves_add(state, state->final,
                         (sk_aggregate){name, {&argument, 1}, .filter = state->merged_rows}, type);
}

static const sk_expression *merged(sk_halves *state, const sk_aggregate *original, const char *partial,
                                   const char *final, const char *type) {
    return add_final(state, final, add_partial(state, original, partial, type), type);
}

/* Merges only the states of those tasks whose `count` is not zero. */
static const sk_expression *merge_where(sk_halves *state, const sk_expression *count, const char *name,
                                        sk_expressions arguments, const char *type) {
    const sk_expression *seen = sk_call(state->planner->arena, ">", "BOOLEAN", "(? > 0)", count, NULL);
    return sk_halves_add(state, state->final, (sk_aggregate){name, arguments, .filter = seen}, type);
}

typedef struct splittable splittable;
struct splittable {
    const char *names;
    size_t arguments; /* more make another function of it, such as min(x, n) */
    const sk_expression *(*split)(sk_halves *state, const sk_aggregate *original, const splittable *rule,
                                  const char *type);
    const char *detail;
};

static const sk_expression *split_same(sk_halves *state, const sk_aggregate *original, const splittable *rule,
                                       const char *type) {
    return merged(state, original, original->name, rule->detail != NULL ? rule->detail : original->name,
                  type);
}

static const sk_expression *split_count(sk_halves *state, const sk_aggregate *original,
                                        const splittable *rule, const char *type) {
    return sk_call(state->planner->arena, "coalesce", type, "coalesce(?, 0)",
                   split_same(state, original, rule, type), NULL);
}

static const sk_expression *split_average(sk_halves *state, const sk_aggregate *original,
                                          const splittable *rule, const char *type) {
    (void)rule, (void)type;
    sk_arena *arena = state->planner->arena;
    const char *argument = original->arguments.items[0]->type;
    const char *sum_type = sk_sum_type(arena, argument);
    if (sum_type == NULL)
        return NULL;
    const sk_expression *sum = merged(state, original, "sum", "sum", sum_type);
    return sk_mean(arena, argument, sum, merged(state, original, "count", "sum", "BIGINT"));
}

/* The NULL of a task that had no rows must not pass for a value. */
static const sk_expression *split_pick(sk_halves *state, const sk_aggregate *original, const splittable *rule,
                                       const char *type) {
    (void)rule;
    const sk_expression *rows = sk_halves_add(
        state, state->partial, (sk_aggregate){"count_star", .filter = original->filter}, "BIGINT");
    const sk_expression *picked = add_partial(state, original, original->name, type);
    return merge_where(state, rows, original->name, (sk_expressions){&picked, 1}, type);
}

/* Each task gives its value with the key that won. Only the functions named _null let a NULL value win. */
static const sk_expression *split_extreme(sk_halves *state, const sk_aggregate *original,
                                          const splittable *rule, const char *type) {
    sk_arena *arena = state->planner->arena;
    const sk_expression **arguments = original->arguments.items;
    sk_aggregate best = {rule->detail, {&arguments[1], 1}, .filter = original->filter};
    if (strstr(original->name, "_null") == NULL)
        best.filter =
            sk_both(arena, best.filter,
                    sk_call(arena, "is not null", "BOOLEAN", "(? IS NOT NULL)", arguments[0], NULL));
    if (arguments[0]->is_volatile || arguments[1]->is_volatile)
        return NULL;
    const sk_expression *winners[2];
    winners[0] = add_partial(state, original, original->name, type);
    winners[1] = sk_halves_add(state, state->partial, best, arguments[1]->type);
    return sk_halves_add(state, state->final, (sk_aggregate){original->name, {winners, 2}}, type);
}

/* `detail` is SQL over the moments m, which worker/execution/functions.h lists. */
static const sk_expression *split_moments(sk_halves *state, const sk_aggregate *original,
                                          const splittable *rule, const char *type) {
    sk_arena *arena = state->planner->arena;
    const sk_expression *moments =
        merged(state, original, "skein_moments", "skein_merge_moments", "DOUBLE[6]");
    const char *pattern = sk_arena_format(
        arena, "list_transform([?], lambda m: CAST(CASE WHEN m[1] > 0 THEN %s END AS DOUBLE))[1]",
        rule->detail);
    return sk_call(arena, original->name, type, pattern, moments, NULL);
}

/*
 * Adds the spread between the tasks' means to the spread within each task. The means are taken relative to
 * the first of them, so nothing cancels however large they are; equal values give exactly zero.
 */
static const sk_expression *split_variance(sk_halves *state, const sk_aggregate *original,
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
    const sk_expression *pair =
        sk_call(arena, "list_value", "DOUBLE[]", "[CAST(? AS DOUBLE), ?]", count, mean, NULL);
    const sk_expression *means = merge_where(state, count, "list", SK_EXPRESSIONS(arena, pair), "DOUBLE[][]");
    const sk_expression *squares = sk_call(
        arena, "case", "DOUBLE",
        "(CASE WHEN ? = ? THEN 0 ELSE ? + greatest(0, list_sum(list_transform(?, lambda p: p[1] * (p[2] - "
        "?[1][2]) ** 2))"
        " - list_sum(list_transform(?, lambda p: p[1] * (p[2] - ?[1][2]))) ** 2 / ?) END)",
        merged(state, original, "min", "min", "DOUBLE"), merged(state, original, "max", "max", "DOUBLE"),
        within, means, means, means, means, total, NULL);
    return sk_call(arena, original->name, type, rule->detail, squares, total, NULL);
}

static const splittable basic[] = {
    {"count_star", 0, split_count, "sum"},
    {"count", 1, split_count, "sum"},
    {"sum min max bool_and bool_or bit_and bit_or bit_xor any_value", 1, split_same},
    {"avg mean", 1, split_average},
    {"var_pop", 1, split_variance, "(? / nullif(?, 0))"},
    {"var_samp variance", 1, split_variance, "(? / nullif(greatest(? - 1, 0), 0))"},
    {"stddev_pop", 1, split_variance, "sqrt(? / nullif(?, 0))"},
    {"stddev_samp stddev", 1, split_variance, "sqrt(? / nullif(greatest(? - 1, 0), 0))"},
};

/* DuckDB refuses a variance that is not finite. */
#define FINITE(squares) "if(isfinite(" squares "), " squares ", error('VARPOP is out of range!'))"
#define SXX FINITE("m[4]")
#define SYY FINITE("m[5]")
#define CORRELATION "if(" SXX " * " SYY " = 0, 'nan'::DOUBLE, m[6] / (sqrt(m[4]) * sqrt(m[5])))"

static const splittable further[] = {
    {"product kahan_sum fsum sumkahan", 1, split_same},
    {"count_if countif", 1, split_same, "sum"},
    {"regr_count", 2, split_count, "sum"},
    {"first last arbitrary", 1, split_pick},
    {"arg_min argmin min_by arg_min_null", 2, split_extreme, "min"},
    {"arg_max argmax max_by arg_max_null", 2, split_extreme, "max"},
    {"regr_avgx", 2, split_moments, "m[2]"},
    {"regr_avgy", 2, split_moments, "m[3]"},
    {"regr_sxx", 2, split_moments, SXX},
    {"regr_syy", 2, split_moments, SYY},
    {"regr_sxy", 2, split_moments, "m[6]"},
    {"covar_pop", 2, split_moments, "m[6] / m[1]"},
    {"covar_samp", 2, split_moments, "m[6] / nullif(m[1] - 1, 0)"},
    {"corr", 2, split_moments, CORRELATION},
    {"regr_r2", 2, split_moments,
     "CASE WHEN " SXX " = 0 THEN NULL WHEN " SYY " = 0 THEN 1 ELSE " CORRELATION " ** 2 END"},
    {"regr_slope", 2, split_moments, "if(" SXX " = 0, 'nan'::DOUBLE, m[6] / m[4])"},
    {"regr_intercept", 2, split_moments, "m[3] - nullif(m[6] / nullif(" SXX ", 0), 'nan'::DOUBLE) * m[2]"},
};

static const splittable *find(const splittable *table, size_t count, const sk_aggregate *call) {
    for (size_t i = 0; i < count; i++)
        if (table[i].arguments == call->arguments.count && sk_word_among(call->name, table[i].names))
            return &table[i];
    return NULL;
}

const sk_expression *sk_halves_split(sk_halves *state, const sk_aggregate *original, const char *type) {
    const splittable *rule = find(basic, SK_COUNT(basic), original);
    if (rule == NULL && !original->distinct && sk_rule_enabled(state->planner, SK_RULE_FURTHER_HALVES))
        rule = find(further, SK_COUNT(further), original);
    return rule == NULL ? NULL : rule->split(state, original, rule, type);
}
