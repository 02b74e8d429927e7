/*
 * Gives a top-N over a whole table the threshold that every task would otherwise have to find by itself. If
 * the splits whose least `ts` is T or later hold ten rows, then
 *
 *     SELECT * FROM events ORDER BY ts DESC LIMIT 10
 *
 * needs no row before T, and a table that was written in order is read only at its end. Nothing between the
 * scan and the sort may drop rows, or those ten might not be there.
 */
#include "planner/logical/algebra.h"
#include "planner/logical/compose.h"
#include "planner/logical/splits.h"
#include "planner/logical/types.h"
#include "planner/rewrite/rewrite.h"

/* The tightest bound that one split, by itself, has enough rows within.
 */
static bool find_threshold(const sk_scan *scan, uint32_t column, bool descending, uint64_t rows,
                           int64_t *threshold) {
    bool found = false;
    SK_EACH (each, scan->splits) {
        const sk_split *split = *each;
        if (!sk_split_has_statistics(split) || split->rows < rows || !split->bounds[column].known ||
            split->bounds[column].has_nulls || (split->constants != NULL && split->constants[column] != NULL))
            continue;
        int64_t bound = descending ? split->bounds[column].least : split->bounds[column].greatest;
        if (!found || (bound > *threshold) == descending)
            *threshold = bound;
        found = true;
    }
    return found;
}

static size_t splits_within(const sk_scan *scan, uint32_t column, bool descending, int64_t threshold) {
    size_t count = 0;
    SK_EACH (split, scan->splits) {
        sk_bounds bounds = (*split)->bounds != NULL ? (*split)->bounds[column] : (sk_bounds){0};
        count += !bounds.known || (descending ? bounds.greatest >= threshold : bounds.least <= threshold);
    }
    return count;
}

static void visit(sk_planner *planner, sk_node *sort, void *changed) {
    if (sort->kind != SK_NODE_SORT || sort->limit > INT32_MAX || sort->offset > INT32_MAX ||
        sort->order.count == 0)
        return;
    sk_sort_key key = sort->order.items[0];
    const sk_expression *value = key.expression->kind == SK_EXPRESSION_COLUMN ? key.expression : NULL;
    sk_node *scan = SK_CHILD(sort, 0);
    for (; scan->kind == SK_NODE_PROJECT && value != NULL; scan = SK_CHILD(scan, 0))
        value = sk_column_below(scan, value);
    if (scan->kind != SK_NODE_SCAN || value == NULL)
        return;
    uint32_t column = scan->source_columns.items[sk_tree_find_output(scan, value->column)];
    sk_bounds all = sk_scan_bounds(planner->arena, scan->scan, column);
    int64_t threshold = 0;
    if ((key.nulls_first && (!all.known || all.has_nulls)) ||
        !find_threshold(scan->scan, column, key.descending, sort->limit + sort->offset, &threshold) ||
        splits_within(scan->scan, column, key.descending, threshold) * 2 > scan->scan->splits.count)
        return;
    sk_arena *arena = planner->arena;
    const char *sql =
        sk_arena_format(arena, "CAST(%s AS %s)", sk_ordinal_sql(arena, value->type, threshold), value->type);
    const sk_expression *bound =
        sk_constant(arena, value->type, sql, sk_ordinal_text(arena, value->type, threshold));
    sk_node *below = sk_tree_lift(planner, scan);
    below->scan = NULL;
    sk_tree_replace(scan, sk_filter(planner, below,
                                    sk_compare(planner->arena, value, key.descending ? ">=" : "<=", bound)));
    *(bool *)changed = true;
}

bool sk_bound_top_rows(sk_planner *planner) {
    bool changed = false;
    sk_planner_walk(planner, visit, &changed);
    return changed;
}
