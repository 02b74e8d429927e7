/*
 * Partitions scans for free. If every worker can read a table, and its splits are clustered on a column, then
 * a task that reads the splits around one range of the column and keeps the rows inside it has that range's
 * partition without a shuffle. Scans whose columns are joined to each other are given the same ranges.
 *
 * The answer never depends on the clustering, only on each split's bounds being true.
 */
#include "planner/rewrite/rewrite.h"
#include "planner/splits.h"
#include "planner/tree.h"

#include <stdlib.h>

/* A task may read this much more than an even share of a table, where splits straddle its range. */
#define MOST_OVERREAD 1.5

/* Columns that the query equates form a class: a union-find forest over their ids. */
typedef struct {
    sk_column_id parent;
    bool grouped;            /* some aggregate or window is keyed by it */
    size_t scans;            /* that could be divided by it */
    const sk_scheme *scheme; /* from the largest of those */
} column_class;

typedef struct {
    column_class *classes;
    sk_nodes scans;
} alignment;

static column_class *class_of(const alignment *state, sk_column_id column) {
    while (state->classes[column].parent != column)
        column = state->classes[column].parent;
    return &state->classes[column];
}

static void equate(alignment *state, sk_column_id column, const sk_expression *other) {
    if (other->kind != SK_EXPRESSION_COLUMN)
        return;
    column_class *left = class_of(state, column);
    column_class *right = class_of(state, other->column);
    right->grouped |= left->grouped;
    left->parent = right->parent;
}

static void survey(sk_plan *plan, sk_node *node, void *context) {
    alignment *state = context;
    SK_EACH (condition, node->conditions)
        if (sk_condition_is_key(node, condition) && condition->left->kind == SK_EXPRESSION_COLUMN)
            equate(state, condition->left->column, condition->right);
    SK_EACH (key, node->groups)
        if ((*key)->kind == SK_EXPRESSION_COLUMN)
            class_of(state, (*key)->column)->grouped = true;
    sk_expressions defined = node->kind == SK_NODE_PROJECT     ? node->expressions
                             : node->kind == SK_NODE_AGGREGATE ? node->groups
                                                               : (sk_expressions){0};
    for (size_t i = 0; i < defined.count; i++)
        equate(state, node->outputs.items[i].id, defined.items[i]);
    if (node->kind == SK_NODE_CTE)
        for (size_t i = 0; i < node->outputs.count; i++)
            equate(state, node->outputs.items[i].id,
                   sk_output_reference(plan->arena, node->cte->producer, node->source_columns.items[i]));
    if (node->kind == SK_NODE_SCAN && node->facts->scan->splits.count >= sk_workers_count(plan->usable) &&
        node->facts->scan->rows >= (double)plan->settings->small_query_rows &&
        sk_workers_cover(node->facts->scan->holders, plan->usable))
        SK_PUSH(plan->arena, state->scans, node);
}

static bool has_bounds(const sk_scan *scan, uint32_t column) {
    SK_EACH (split, scan->splits)
        if ((*split)->bounds == NULL || !(*split)->bounds[column].known || (*split)->bounds[column].has_nulls)
            return false;
    return true;
}

typedef struct {
    int64_t start;
    double rows;
} stretch;

static int by_start(const void *left, const void *right) {
    int64_t a = ((const stretch *)left)->start;
    int64_t b = ((const stretch *)right)->start;
    return (a > b) - (a < b);
}

/* Ranges with about the same number of rows, each beginning where a split does. */
static const sk_scheme *even_ranges(sk_plan *plan, const sk_scan *scan, uint32_t column) {
    size_t partitions = sk_workers_count(plan->usable);
    stretch *stretches = SK_NEW_ARRAY(plan->arena, stretch, scan->splits.count);
    for (size_t i = 0; i < scan->splits.count; i++)
        stretches[i] =
            (stretch){scan->splits.items[i]->bounds[column].least, (double)scan->splits.items[i]->rows};
    qsort(stretches, scan->splits.count, sizeof *stretches, by_start);
    sk_scheme *scheme = sk_plan_scheme(plan, SK_SCHEME_RANGE, partitions);
    double before = 0;
    for (size_t i = 0; scheme->bounds.count + 1 < partitions;) {
        double wanted = scan->rows * (double)(scheme->bounds.count + 1) / (double)partitions;
        if (i + 1 < scan->splits.count && before + stretches[i].rows / 2 < wanted)
            before += stretches[i++].rows;
        else
            SK_PUSH(plan->arena, scheme->bounds, stretches[i].start);
    }
    return scheme;
}

static size_t partition_of(const sk_scheme *scheme, int64_t value) {
    size_t low = 0;
    for (size_t high = scheme->bounds.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (value < scheme->bounds.items[middle])
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool divides_well(sk_plan *plan, const sk_scan *scan, uint32_t column, const sk_scheme *scheme) {
    double *loads = SK_NEW_ARRAY(plan->arena, double, scheme->owners.count);
    double most = scan->rows / (double)scheme->owners.count * MOST_OVERREAD;
    SK_EACH (split, scan->splits) {
        size_t last = partition_of(scheme, (*split)->bounds[column].greatest);
        for (size_t i = partition_of(scheme, (*split)->bounds[column].least); i <= last; i++) {
            loads[i] += (double)(*split)->rows;
            if (loads[i] > most)
                return false;
        }
    }
    return true;
}

/* The class of a scan's output, if the scan can be divided by the class's ranges; makes those if there are
 * none. */
static column_class *try_output(sk_plan *plan, const alignment *state, const sk_node *node, size_t output) {
    column_class *class = class_of(state, node->outputs.items[output].id);
    uint32_t column = node->source_columns.items[output];
    if (!has_bounds(node->facts->scan, column))
        return NULL;
    const sk_scheme *scheme =
        class->scheme != NULL ? class->scheme : even_ranges(plan, node->facts->scan, column);
    if (!divides_well(plan, node->facts->scan, column, scheme))
        return NULL;
    class->scheme = scheme;
    return class;
}

static int by_rows_descending(const void *left, const void *right) {
    double a = (*(sk_node *const *)left)->facts->scan->rows;
    double b = (*(sk_node *const *)right)->facts->scan->rows;
    return (a < b) - (a > b);
}

/* Of the classes that the scan could be divided by, takes the one that spares the most shuffles. */
static void align_scan(sk_plan *plan, const alignment *state, sk_node *node) {
    sk_scan *scan = node->facts->scan = sk_arena_copy(plan->arena, node->facts->scan, sizeof(sk_scan));
    size_t most = 1;
    for (size_t i = 0; i < node->outputs.count; i++) {
        const column_class *class = try_output(plan, state, node, i);
        if (class != NULL && class->scans + class->grouped > most) {
            most = class->scans + class->grouped;
            scan->aligned = class->scheme;
            scan->aligned_column = node->source_columns.items[i];
        }
    }
}

void sk_align_scans(sk_plan *plan) {
    const sk_settings *settings = plan->settings;
    if (!settings->aligned_scans || settings->join_strategy != SK_JOIN_AUTO || settings->partitions != 0 ||
        sk_workers_count(plan->usable) < 2)
        return;
    alignment state = {.classes = SK_NEW_ARRAY(plan->arena, column_class, plan->logical.next_column)};
    for (sk_column_id id = 0; id < plan->logical.next_column; id++)
        state.classes[id].parent = id;
    sk_plan_walk(plan, survey, &state);
    if (state.scans.count == 0)
        return;
    qsort(state.scans.items, state.scans.count, sizeof(sk_node *), by_rows_descending);
    SK_EACH (scan, state.scans)
        for (size_t i = 0; i < (*scan)->outputs.count; i++) {
            column_class *class = try_output(plan, &state, *scan, i);
            if (class != NULL)
                class->scans++;
        }
    SK_EACH (scan, state.scans)
        align_scan(plan, &state, *scan);
}
