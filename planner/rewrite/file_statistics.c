/*
 * Keeps a scan in one task if only count(*), min and max are wanted of it. DuckDB then answers from the
 * statistics of the Parquet files, which it does not do for a part of a file. The catalog has the same
 * numbers, but only the worker can tell whether the files are still the same.
 */
#include "planner/logical/algebra.h"
#include "planner/logical/splits.h"
#include "planner/rewrite/rewrite.h"

#include <string.h>

enum {
    MOST_FILES = 100
};

static bool is_recorded(sk_planner *planner, const sk_node *node, const sk_aggregate *call) {
    if (call->filter != NULL || call->arguments.count != 1)
        return call->filter == NULL && strcmp(call->name, "count_star") == 0;
    const sk_expression *column = call->arguments.items[0];
    if (!sk_word_among(call->name, "min max") || column->kind != SK_EXPRESSION_COLUMN)
        return false;
    for (; node->kind == SK_NODE_PROJECT && column != NULL; node = SK_CHILD(node, 0))
        column = sk_column_below(node, column);
    return column != NULL &&
           sk_scan_bounds(planner->arena, node->scan,
                          node->source_columns.items[sk_tree_find_output(node, column->column)])
               .known;
}

static bool has_statistics(const sk_scan *scan) {
    size_t files = 0;
    for (size_t i = 0; i < scan->splits.count; i++) {
        const sk_split *split = scan->splits.items[i];
        files += i == 0 || split->locator != scan->splits.items[i - 1]->locator;
        if (!sk_split_has_statistics(split) || files > MOST_FILES)
            return false;
    }
    return true;
}

static void visit(sk_planner *planner, sk_node *node, void *context) {
    (void)context;
    if (node->kind != SK_NODE_AGGREGATE || node->groups.count > 0)
        return;
    sk_node *scan = SK_CHILD(node, 0);
    while (scan->kind == SK_NODE_PROJECT)
        scan = SK_CHILD(scan, 0);
    if (scan->kind != SK_NODE_SCAN || !has_statistics(scan->scan) || planner->settings->small_query_rows == 0)
        return;
    SK_EACH (call, node->aggregates)
        if (!is_recorded(planner, SK_CHILD(node, 0), call))
            return;
    scan->undivided = true;
}

/* No operator or estimate changes, so this returns false. */
bool sk_use_file_statistics(sk_planner *planner) {
    sk_planner_walk(planner, visit, NULL);
    return false;
}
