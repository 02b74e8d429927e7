/*
 * Gives `approx_count_distinct` halves, and DuckDB's very estimate. Its HyperLogLog has 64 registers. The low
 * six bits of a value's hash choose one, which keeps the longest run of zeros above those bits. So the 64
 * values that have those runs fill the registers as all of the values would.
 */
#include "planner/cost/estimate.h"
#include "planner/rewrite/branch.h"
#include "planner/rewrite/rewrite.h"

#include <string.h>

enum {
    LEAST_ROWS_A_GROUP = 5000
};

static bool takes(const sk_planner *planner, const sk_node *aggregate, const sk_aggregate *call) {
    return strcmp(call->name, "approx_count_distinct") == 0 &&
           (sk_has_few_groups(planner, aggregate) ||
            sk_likely_groups(aggregate) * LEAST_ROWS_A_GROUP < sk_rows(SK_CHILD(aggregate, 0)));
}

static sk_node *build(sk_planner *planner, const sk_branch *branch) {
    sk_arena *arena = planner->arena;
    const sk_expression *value = sk_output_reference(arena, branch->input, branch->keys);
    sk_node *hashed = sk_extend(planner, branch->input);
    const sk_expression *hash =
        sk_add_column(planner, hashed, sk_call(arena, "hash", "UBIGINT", "hash(?)", value, NULL));
    const sk_expression *above =
        sk_call(arena, "|", "BIGINT", "(CAST(? >> 6 AS BIGINT) | (1::BIGINT << 58))", hash, NULL);
    const sk_expression *lowest_bit = sk_call(arena, "&", "BIGINT", "(? & -?)", above, above, NULL);

    sk_expressions keys = sk_first_outputs(planner, hashed, branch->keys);
    SK_PUSH(arena, keys, sk_call(arena, "&", "UTINYINT", "CAST(? & 63 AS UTINYINT)", hash, NULL));
    sk_node *registers = sk_group(planner, hashed, keys);
    const sk_expression *witness = sk_add_aggregate(
        planner, registers, (sk_aggregate){"arg_max", SK_EXPRESSIONS(arena, value, lowest_bit)}, value->type);

    sk_node *totals = sk_group(planner, registers, sk_first_outputs(planner, registers, branch->keys));
    sk_node *result = sk_extend(planner, totals);
    SK_EACH (each, branch->calls)
        sk_add_column(
            planner, result,
            sk_add_aggregate(planner, totals, (sk_aggregate){each->call->name, {&witness, 1}}, each->type));
    return result;
}

bool sk_divide_approximate_counts(sk_planner *planner) {
    return sk_branch_aggregates(planner, &(sk_branch_rule){takes, build});
}
