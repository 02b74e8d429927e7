/*
 * Aggregates one side of a join before the join, where that leaves far fewer rows to join:
 *
 *     SELECT d.name, sum(f.a) FROM f JOIN d USING (k) GROUP BY d.name
 *     SELECT d.name, sum(a) FROM (SELECT k, sum(a) AS a FROM f GROUP BY k) JOIN d USING (k) GROUP BY d.name
 *
 * The lower half is grouped by every column of its side that the join or the upper half reads, so each of its
 * rows has the partners that all the rows behind it had. It may run on any share of the rows.
 *
 * It also sees rows that the join would have dropped, so it takes only arguments that cannot fail.
 */
#include "planner/cost/estimate.h"
#include "planner/distribute/halves.h"
#include "planner/logical/algebra.h"
#include "planner/logical/compose.h"
#include "planner/logical/types.h"
#include "planner/rewrite/rewrite.h"

#include <string.h>

#define LEAST_REDUCTION 8.0
#define LEAST_REDUCTION_OF_WIDE_KEYS 2.0
#define WIDE_KEYS 6.0 /* times as wide as those of the lower half */
#define LEAST_MATCHED 0.5

/* It gives the same however often a row is repeated, so it can stay above the join as it is. */
static bool ignores_repeats(const sk_aggregate *call) {
    return call->order.count == 0 && call->arguments.count == 1 &&
           (sk_word_among(call->name, "min max") || (call->distinct && strcmp(call->name, "count") == 0));
}

/* A row that an outer join pads has NULL for every state, which must mean what a row of NULLs would. */
static bool goes_below(const sk_aggregate *call, const sk_node *side, bool padded) {
    if (call->distinct || call->order.count > 0 || call->arguments.count > 1 ||
        !sk_word_among(call->name, "count_star count sum avg min max"))
        return false;
    if (call->filter != NULL && !(sk_tree_provides(side, call->filter) && sk_cannot_fail(call->filter)))
        return false;
    if (call->arguments.count == 0)
        return !padded;
    const sk_expression *argument = call->arguments.items[0];
    bool may_overflow =
        sk_word_among(call->name, "sum avg") && sk_type_width(argument->type) > sizeof(int64_t);
    return sk_tree_provides(side, argument) && sk_cannot_fail(argument) && !may_overflow &&
           (!padded || argument->kind == SK_EXPRESSION_COLUMN);
}

typedef struct {
    sk_arena *arena;
    sk_numbers columns;
} reading;

static void note_columns(void *context, const sk_expression **expression) {
    reading *found = context;
    sk_expression_columns(found->arena, *expression, &found->columns);
}

/* The lower half with only its keys, or NULL if grouping would merge values that can be told apart. */
static sk_node *group_side(sk_planner *planner, const sk_node *aggregate, sk_node *side, bool padded,
                           sk_attributes *keys) {
    sk_node *above = sk_group(planner, side, aggregate->groups);
    SK_EACH (call, aggregate->aggregates) {
        if (goes_below(call, side, padded))
            continue;
        if (!ignores_repeats(call))
            return NULL;
        SK_PUSH(planner->arena, above->aggregates, *call);
    }
    reading found = {planner->arena};
    sk_tree_each_expression(above, note_columns, &found);
    sk_tree_each_expression(SK_CHILD(aggregate, 0), note_columns, &found);
    sk_expressions groups = {0};
    SK_EACH (output, side->outputs) {
        if (!sk_numbers_contain(found.columns, output->id))
            continue;
        if (!sk_type_equals_exactly(output->type))
            return NULL;
        SK_PUSH(planner->arena, *keys, *output);
        SK_PUSH(planner->arena, groups, sk_column_reference(planner->arena, output->id, output->type));
    }
    return groups.count > 0 ? sk_group(planner, side, groups) : NULL;
}

static double width_of(sk_expressions keys) {
    double width = 0;
    SK_EACH (key, keys)
        width += sk_type_width((*key)->type);
    return width;
}

/* Grouping by a customer's name and address costs so much more than by its number that less is worth saving.
 */
static double least_reduction(const sk_node *aggregate, const sk_node *partial) {
    bool wide = width_of(aggregate->groups) >= WIDE_KEYS * width_of(partial->groups);
    return wide ? LEAST_REDUCTION_OF_WIDE_KEYS : LEAST_REDUCTION;
}

/* A join with a filtered side makes DuckDB skip rows of the other side's scan, which is better still. */
static bool pays(const sk_planner *planner, const sk_node *aggregate, size_t side, const sk_node *partial) {
    const sk_node *join = SK_CHILD(aggregate, 0);
    double rows = sk_rows(SK_CHILD(join, side));
    double groups = (double)sk_workers_count(planner->usable);
    SK_EACH (key, partial->groups)
        groups *= sk_likely_values(&SK_CHILD(join, side)->estimate, *key);
    return sk_is_large(planner, SK_CHILD(join, side)) &&
           groups * least_reduction(aggregate, partial) <= rows && sk_rows(join) >= rows * LEAST_MATCHED &&
           !sk_tree_has(SK_CHILD(join, !side), SK_NODE_FILTER);
}

static bool divide(sk_planner *planner, sk_node *node, const sk_node *aggregate, size_t side) {
    sk_node *join = sk_tree_copy(planner, SK_CHILD(aggregate, 0));
    sk_node *input = SK_CHILD(join, side);
    bool padded = !sk_join_may_copy(join, !side);
    sk_attributes below = {0};
    sk_halves halves = {planner, group_side(planner, aggregate, input, padded, &below)};
    if (halves.partial == NULL || !pays(planner, aggregate, side, halves.partial))
        return false;
    halves.partial->phase = SK_PHASE_PARTIAL;
    halves.final = sk_group(planner, join, aggregate->groups);
    halves.final->derived = false;
    sk_expressions values = sk_first_outputs(planner, halves.final, aggregate->groups.count);
    SK_EACH (call, aggregate->aggregates) {
        const char *type = node->outputs.items[values.count].type;
        const sk_expression *value = goes_below(call, input, padded)
                                         ? sk_halves_split(&halves, call, type)
                                         : sk_halves_add(&halves, halves.final, *call, type);
        if (value == NULL)
            return false;
        SK_PUSH(planner->arena, values, value);
    }
    SK_EACH (state, halves.partial_states) {
        SK_PUSH(planner->arena, halves.partial->outputs, *state);
        SK_PUSH(planner->arena, below, *state);
    }
    SK_EACH (state, halves.final_states)
        SK_PUSH(planner->arena, halves.final->outputs, *state);
    SK_CHILD(join, side) = sk_tree_rename(planner, sk_tree_clone(planner, halves.partial), below);
    sk_tree_refresh_outputs(planner, join);
    sk_node *result = sk_tree_project(planner, halves.final);
    for (size_t i = 0; i < values.count; i++)
        sk_tree_define(planner, result, node->outputs.items[i], values.items[i]);
    sk_tree_replace(node, result);
    return true;
}

static void visit(sk_planner *planner, sk_node *node, void *changed) {
    if (node->kind != SK_NODE_AGGREGATE || node->derived || node->grouping_sets.count > 0 ||
        node->groupings.count > 0 || sk_has_volatile(node) || sk_tree_has(node, SK_NODE_WORKING))
        return;
    const sk_node *aggregate = sk_absorb_projections(planner, node);
    const sk_node *join = SK_CHILD(aggregate, 0);
    if (join->kind == SK_NODE_JOIN && join->join <= SK_JOIN_FULL && !join->asof && !sk_has_volatile(join) &&
        (divide(planner, node, aggregate, 0) || divide(planner, node, aggregate, 1)))
        *(bool *)changed = true;
}

bool sk_aggregate_before_joins(sk_planner *planner) {
    bool changed = false;
    if (sk_weighs_costs(planner))
        sk_planner_walk(planner, visit, &changed);
    return changed;
}
