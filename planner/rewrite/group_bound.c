#include "planner/rewrite/group_bound.h"

#include "planner/cost/estimate.h"
#include "planner/logical/types.h"

/* With fewer values too many rows tie with the bound. */
#define LEAST_VALUES 50.0
#define LEAST_REDUCTION 50.0

/* The keys, and a list of each group's `count` best values that are not NULL. */
static sk_node *best_values(sk_planner *planner, sk_node *input, sk_expressions groups, sk_sort_key key,
                            int64_t count) {
    sk_arena *arena = planner->arena;
    sk_node *best = sk_group(planner, input, groups);
    sk_aggregate heap = {key.descending ? "max" : "min",
                         SK_EXPRESSIONS(arena, key.expression, sk_bigint(arena, count))};
    sk_add_aggregate(planner, best, heap, sk_arena_format(arena, "%s[]", key.expression->type));
    return best;
}

/* The keys, and the bound: NULL for a group with too few values. */
static sk_node *bounds_of(sk_planner *planner, const sk_node *window, sk_sort_key key, int64_t count) {
    sk_arena *arena = planner->arena;
    size_t keys = window->groups.count;
    const char *type = key.expression->type;
    sk_node *partial = best_values(planner, SK_CHILD(window, 0), window->groups, key, count);
    partial->phase = SK_PHASE_PARTIAL;
    partial->most_rows = sk_likely_groups(window);
    sk_node *values = sk_tree_node(planner, SK_NODE_UNNEST, partial, NULL);
    /* A group with only NULLs must keep a row. */
    const sk_expression *list = sk_output_reference(arena, partial, keys);
    SK_PUSH(arena, values->expressions,
            sk_call(arena, "list_append", list->type, "list_append(?, NULL)", list, NULL));
    key.expression = sk_tree_add_output(planner, values, type);
    sk_node *final = best_values(planner, values, sk_first_outputs(planner, values, keys), key, count);
    sk_node *bounds = sk_tree_pick(planner, final, (sk_attributes){final->outputs.items, keys});
    sk_add_column(planner, bounds,
                  sk_call(arena, "list_extract", type, "list_extract(?, ?)",
                          sk_output_reference(arena, final, keys), sk_bigint(arena, count), NULL));
    return sk_tree_clone(planner, bounds);
}

sk_node *sk_bound_groups(sk_planner *planner, const sk_node *window, sk_sort_key first, int64_t count) {
    sk_arena *arena = planner->arena;
    sk_node *input = SK_CHILD(window, 0);
    const char *type = first.expression->type;
    bool is_plain = sk_type_is_integer(type) || sk_type_scale(type) >= 0 ||
                    sk_word_among(type, "DOUBLE FLOAT DATE TIMESTAMP");
    if (!sk_rule_enabled(planner, SK_RULE_GROUP_BOUND) || !is_plain || window->groups.count == 0 ||
        !sk_is_large(planner, input) || !sk_is_cheap_to_repeat(input) ||
        sk_likely_values(&input->estimate, first.expression) < LEAST_VALUES ||
        sk_likely_groups(window) * (double)count * LEAST_REDUCTION > sk_rows(input))
        return input;
    sk_node *bounds = bounds_of(planner, window, first, count);
    sk_node *joined = sk_join_on(planner, input, window->groups, bounds,
                                 sk_first_outputs(planner, bounds, window->groups.count));
    const sk_expression *reaches =
        sk_compare(arena, first.expression,
                   first.descending ? ">=" : "<=", sk_output_reference(arena, bounds, window->groups.count));
    sk_node *kept =
        sk_filter(planner, joined, sk_call(arena, "coalesce", "BOOLEAN", "coalesce(?, true)", reaches, NULL));
    return sk_tree_pick(planner, kept, input->outputs);
}
