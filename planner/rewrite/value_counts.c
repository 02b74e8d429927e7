/*
 * Finds `mode` and `histogram` of a few large groups from the count of each value, which has halves. Of
 * values that are equally frequent, `mode` gives any.
 *
 *     SELECT mode(a) FROM t
 *     SELECT arg_max(a, n) FROM (SELECT a, count(a) AS n FROM t GROUP BY a)
 */
#include "planner/cost/estimate.h"
#include "planner/logical/types.h"
#include "planner/rewrite/branch.h"
#include "planner/rewrite/rewrite.h"

#include <string.h>

enum {
    LEAST_ROWS_A_GROUP = 1000
};

/* These functions tell 0.0 from -0.0, or NaN from NaN, in ways of their own. */
static bool takes(const sk_planner *planner, const sk_node *aggregate, const sk_aggregate *call) {
    const char *type = call->arguments.items[0]->type;
    return sk_word_among(call->name, "mode histogram") && call->arguments.count == 1 && !call->distinct &&
           !sk_word_among(type, "FLOAT DOUBLE INTERVAL") && !sk_type_is_nested(type) &&
           (sk_has_few_groups(planner, aggregate) ||
            sk_likely_groups(aggregate) * LEAST_ROWS_A_GROUP < sk_rows(SK_CHILD(aggregate, 0)));
}

static const sk_expression *histogram(sk_planner *planner, sk_node *totals, const sk_expression *value,
                                      const sk_expression *count, const char *type) {
    sk_arena *arena = planner->arena;
    sk_aggregate list = {"list",
                         {&value, 1},
                         .filter = sk_call(arena, ">", "BOOLEAN", "(? > 0)", count, NULL),
                         .order = {&(sk_sort_key){value}, 1}};
    const sk_expression *keys =
        sk_add_aggregate(planner, totals, list, sk_arena_format(arena, "%s[]", value->type));
    list.arguments.items = &count;
    const sk_expression *counts = sk_add_aggregate(planner, totals, list, "UBIGINT[]");
    return sk_cast(arena, sk_call(arena, "map", "MAP", "map(?, ?)", keys, counts, NULL), type);
}

static sk_node *build(sk_planner *planner, const sk_branch *branch) {
    sk_arena *arena = planner->arena;
    const sk_expression *argument = sk_output_reference(arena, branch->input, branch->keys);
    sk_node *counts =
        sk_group(planner, branch->input, sk_first_outputs(planner, branch->input, branch->keys + 1));
    const sk_expression *value = sk_output_reference(arena, counts, branch->keys);
    const sk_expression *count =
        sk_add_aggregate(planner, counts, (sk_aggregate){"count", {&argument, 1}}, "BIGINT");
    sk_node *totals = sk_group(planner, counts, sk_first_outputs(planner, counts, branch->keys));
    sk_node *result = sk_extend(planner, totals);
    sk_aggregate mode = {"arg_max", SK_EXPRESSIONS(arena, value, count)};
    SK_EACH (each, branch->calls)
        sk_add_column(planner, result,
                      strcmp(each->call->name, "mode") == 0
                          ? sk_add_aggregate(planner, totals, mode, each->type)
                          : histogram(planner, totals, value, count, each->type));
    return result;
}

bool sk_count_values_first(sk_planner *planner) {
    return sk_branch_aggregates(planner, &(sk_branch_rule){takes, build});
}
