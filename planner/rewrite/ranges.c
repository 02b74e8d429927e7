#include "planner/rewrite/ranges.h"

enum {
    SAMPLES_PER_RANGE = 1000
};

/* One row with one column: the list of bounds. */
static sk_node *sample_bounds(sk_planner *planner, sk_node *input, double rows, const sk_expression *key,
                              size_t ranges) {
    sk_arena *arena = planner->arena;
    sk_node *sample = sk_tree_project(
        planner, sk_draw_rows(planner, input, (double)ranges * SAMPLES_PER_RANGE / SK_MAX(rows, 1)));
    sample->most_rows = (double)ranges * SAMPLES_PER_RANGE;
    key = sk_add_column(planner, sample, key);

    sk_buffer shares = {0};
    for (size_t i = 1; i < ranges; i++)
        sk_buffer_format(&shares, "%s%e%s", i == 1 ? "[" : ", ", (double)i / (double)ranges,
                         i + 1 == ranges ? "]" : "");
    const sk_expression *fractions = sk_constant(arena, "DOUBLE[]", sk_buffer_finish(&shares, arena), NULL);
    sk_node *bounds = sk_group(planner, sample, (sk_expressions){0});
    sk_add_aggregate(planner, bounds, (sk_aggregate){"quantile_disc", SK_EXPRESSIONS(arena, key, fractions)},
                     "BLOB[]");
    return sk_tree_clone(planner, bounds);
}

const sk_expression *sk_range_for(sk_arena *arena, const sk_node *routed, sk_sort_keys order) {
    const sk_node *bounds = SK_CHILD(SK_CHILD(routed, 0), 1);
    return sk_call(arena, "skein_range_of", "UBIGINT", "skein_range_of(?, ?)",
                   sk_output_reference(arena, bounds, 0), sk_order_as_blob(arena, order), NULL);
}

sk_node *sk_number_ranges(sk_planner *planner, sk_node *input, double rows, sk_sort_keys order,
                          size_t ranges) {
    sk_arena *arena = planner->arena;
    const sk_expression *key = sk_order_as_blob(arena, order);
    sk_node *bounds = sample_bounds(planner, input, rows, key, ranges);
    sk_node *routed =
        sk_tree_pick(planner, sk_tree_join(planner, SK_JOIN_INNER, input, bounds), input->outputs);
    const sk_expression *range = sk_range_for(arena, routed, order);
    /* It moves with every row, and a window sorts by it. */
    sk_add_column(planner, routed, sk_cast(arena, range, ranges <= UINT8_MAX ? "UTINYINT" : "UINTEGER"));
    return routed;
}
