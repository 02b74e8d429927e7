/*
 * Turns a join's inequality into a filter. If `a < b` and the splits say that b is at most 100, only rows
 * with `a < 100` can match. DuckDB deduces this from the statistics of its own scans, which it lacks for an
 * input that comes through an exchange.
 */
#include "planner/cost/estimate.h"
#include "planner/logical/algebra.h"
#include "planner/logical/splits.h"
#include "planner/logical/types.h"
#include "planner/rewrite/rewrite.h"

#include <string.h>

#define MOST_PASSED 0.5

/* What is certain of a column's values, which an estimate is not. */
static sk_bounds bounds_of(sk_arena *arena, const sk_node *node, const sk_expression *column) {
    if (column == NULL || column->kind != SK_EXPRESSION_COLUMN || !sk_tree_provides(node, column))
        return (sk_bounds){0};
    if (node->kind == SK_NODE_SCAN)
        return sk_scan_bounds(arena, node->scan,
                              node->source_columns.items[sk_tree_find_output(node, column->column)]);
    if (node->kind == SK_NODE_JOIN)
        return bounds_of(arena, SK_CHILD(node, !sk_tree_provides(SK_CHILD(node, 0), column)), column);
    const sk_expression *below = sk_column_below(node, column);
    return below == NULL ? (sk_bounds){0} : bounds_of(arena, SK_CHILD(node, 0), below);
}

/* `tested` is from this side of the join, and `tested operation other` must hold. */
static bool filter_side(sk_planner *planner, sk_node *join, size_t side, const sk_expression *tested,
                        const char *operation, const sk_expression *other) {
    sk_node *input = SK_CHILD(join, side);
    sk_bounds own = bounds_of(planner->arena, input, tested);
    sk_bounds others = bounds_of(planner->arena, SK_CHILD(join, !side), other);
    if (!own.known || !others.known)
        return false;
    bool at_most = operation[0] == '<';
    int64_t bound = at_most ? others.greatest : others.least;
    double passed = at_most ? (double)bound - (double)own.least : (double)own.greatest - (double)bound;
    if (passed >= ((double)own.greatest - (double)own.least) * MOST_PASSED || sk_is_small(planner, input))
        return false;
    const char *sql = sk_ordinal_sql(planner->arena, tested->type, bound);
    sk_node *filter = SK_CHILD(join, side) = sk_tree_node(planner, SK_NODE_FILTER, input, NULL);
    SK_PUSH(
        planner->arena, filter->expressions,
        sk_compare(planner->arena, tested, operation, sk_constant(planner->arena, tested->type, sql, NULL)));
    sk_estimate_node(planner, filter);
    return true;
}

static bool is_ordinal_inequality(const sk_condition *condition) {
    const char *type = condition->left->type;
    return strchr("<>", condition->operation[0]) != NULL && strcmp(condition->operation, "<>") != 0 &&
           strcmp(type, condition->right->type) == 0 &&
           (sk_type_is_integer(type) || strcmp(type, "DATE") == 0);
}

static void filter_join(sk_planner *planner, sk_node *node, void *context) {
    bool *changed = context;
    if (node->kind != SK_NODE_JOIN || node->asof ||
        (node->join != SK_JOIN_INNER && node->join != SK_JOIN_SEMI && node->join != SK_JOIN_RIGHT_SEMI))
        return;
    SK_EACH (condition, node->conditions) {
        if (!is_ordinal_inequality(condition))
            continue;
        *changed |= filter_side(planner, node, 0, condition->left, condition->operation, condition->right);
        *changed |= filter_side(planner, node, 1, condition->right,
                                sk_comparison_mirror(condition->operation), condition->left);
    }
}

bool sk_filter_by_join_bounds(sk_planner *planner) {
    bool changed = false;
    if (planner->settings->runtime_filters)
        sk_planner_walk(planner, filter_join, &changed);
    return changed;
}
