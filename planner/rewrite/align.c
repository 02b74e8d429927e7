/*
 * Partitions scans for free. If every worker can read a table, and its splits are clustered on a column, then
 * a task that reads the splits around one range of the column and keeps the rows inside it has that range's
 * partition without a shuffle. Scans whose columns are joined to each other are given the same ranges.
 *
 * The answer never depends on the clustering, only on each split's bounds being true.
 */
#include "planner/logical/algebra.h"
#include "planner/logical/splits.h"
#include "planner/rewrite/rewrite.h"

#include <stdlib.h>

/* A task may read this much more than an even share of a table, where splits straddle its range. */
#define MOST_OVERREAD 1.5
/* Past a few workers a smaller table has few splits for each, and may add this much of the largest one's
 * share. */
#define MOST_OF_LARGEST 0.3

/* Where splits are plenty, each worker gets a few adjacent ranges, so that the scheduler can move some. */
enum {
    RANGES_PER_WORKER = 4,
    LEAST_SPLITS_PER_RANGE = 4,
    MOST_RANGES = 256,
    /* Of a larger cluster, only as many take part as have this many rows each of the largest scan. */
    ALWAYS_WORKERS = 8,
    ROWS_PER_WORKER = 2000000,
    FEW_WORKERS = 3
};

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
    sk_numbers workers; /* that own the ranges */
    double largest;     /* the rows of the largest scan */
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

static void survey(sk_planner *planner, sk_node *node, void *context) {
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
                   sk_output_reference(planner->arena, node->cte->producer, node->source_columns.items[i]));
    if (node->kind == SK_NODE_SCAN && node->scan->rows >= (double)planner->settings->small_query_rows &&
        sk_workers_cover(node->scan->holders, planner->usable))
        SK_PUSH(planner->arena, state->scans, node);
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
static const sk_scheme *even_ranges(sk_planner *planner, sk_numbers workers, const sk_scan *scan,
                                    uint32_t column) {
    size_t affordable =
        SK_MIN(scan->splits.count / LEAST_SPLITS_PER_RANGE, (size_t)MOST_RANGES) / workers.count;
    size_t each = SK_MAX(SK_MIN(affordable, (size_t)RANGES_PER_WORKER), 1);
    size_t partitions = workers.count * each;
    stretch *stretches = SK_NEW_ARRAY(planner->arena, stretch, scan->splits.count);
    for (size_t i = 0; i < scan->splits.count; i++)
        stretches[i] =
            (stretch){scan->splits.items[i]->bounds[column].least, (double)scan->splits.items[i]->rows};
    qsort(stretches, scan->splits.count, sizeof *stretches, by_start);
    sk_scheme *scheme = sk_planner_scheme(planner, SK_SCHEME_RANGE, partitions);
    for (size_t i = 0; i < partitions; i++)
        scheme->owners.items[i] = workers.items[i / each];
    double before = 0;
    for (size_t i = 0; scheme->bounds.count + 1 < partitions;) {
        double wanted = scan->rows * (double)(scheme->bounds.count + 1) / (double)partitions;
        if (i + 1 < scan->splits.count && before + stretches[i].rows / 2 < wanted)
            before += stretches[i++].rows;
        else
            SK_PUSH(planner->arena, scheme->bounds, stretches[i].start);
    }
    return scheme;
}

static bool divides_well(sk_planner *planner, const alignment *state, const sk_scan *scan, uint32_t column,
                         const sk_scheme *scheme) {
    size_t workers = state->workers.count;
    size_t each = scheme->owners.count / workers;
    double *loads = SK_NEW_ARRAY(planner->arena, double, workers);
    double most = scan->rows / (double)workers * MOST_OVERREAD;
    if (workers > FEW_WORKERS && scan->rows < state->largest)
        most = SK_MAX(most, (scan->rows + state->largest * MOST_OF_LARGEST) / (double)workers);
    SK_EACH (split, scan->splits) {
        size_t last = sk_range_of(scheme, (*split)->bounds[column].greatest) / each;
        for (size_t i = sk_range_of(scheme, (*split)->bounds[column].least) / each; i <= last; i++) {
            loads[i] += (double)(*split)->rows;
            if (loads[i] > most)
                return false;
        }
    }
    return true;
}

/* The class of a scan's output, if the scan can be divided by the class's ranges; makes those if there are
 * none. */
static column_class *try_output(sk_planner *planner, const alignment *state, const sk_node *node,
                                size_t output) {
    column_class *class = class_of(state, node->outputs.items[output].id);
    uint32_t column = node->source_columns.items[output];
    sk_bounds bounds = sk_scan_bounds(planner->arena, node->scan, column);
    if (!bounds.known || bounds.has_nulls || node->scan->splits.count < state->workers.count)
        return NULL;
    const sk_scheme *scheme =
        class->scheme != NULL ? class->scheme : even_ranges(planner, state->workers, node->scan, column);
    if (!divides_well(planner, state, node->scan, column, scheme))
        return NULL;
    class->scheme = scheme;
    return class;
}

static int by_rows_descending(const void *left, const void *right) {
    double a = (*(sk_node *const *)left)->scan->rows;
    double b = (*(sk_node *const *)right)->scan->rows;
    return (a < b) - (a > b);
}

/* Of the classes that the scan could be divided by, takes the one that spares the most shuffles. */
static void align_scan(sk_planner *planner, const alignment *state, sk_node *node) {
    sk_scan *scan = node->scan = sk_arena_copy(planner->arena, node->scan, sizeof(sk_scan));
    size_t most = 1;
    for (size_t i = 0; i < node->outputs.count; i++) {
        const column_class *class = try_output(planner, state, node, i);
        if (class != NULL && class->scans + class->grouped > most) {
            most = class->scans + class->grouped;
            scan->aligned = class->scheme;
            scan->aligned_column = node->source_columns.items[i];
        }
    }
}

/* Ranges for every worker of a large cluster would be finer than a small table's splits, and align nothing.
 */
static sk_numbers choose_workers(sk_planner *planner, double rows) {
    sk_numbers all = sk_workers_list(planner->arena, planner->usable);
    size_t wanted = (size_t)SK_MAX(rows / ROWS_PER_WORKER, (double)ALWAYS_WORKERS);
    if (wanted >= all.count || !sk_rule_enabled(planner, SK_RULE_STAGE_SIZE) ||
        planner->settings->small_query_rows == 0)
        return all;
    return (sk_numbers){all.items + planner->turn * wanted % (all.count - wanted + 1), wanted};
}

/* No operator or estimate changes, so this returns false. */
bool sk_align_scans(sk_planner *planner) {
    const sk_settings *settings = planner->settings;
    if (!settings->aligned_scans || settings->join_strategy != SK_JOIN_AUTO || settings->partitions != 0 ||
        sk_workers_count(planner->usable) < 2)
        return false;
    alignment state = {.classes = SK_NEW_ARRAY(planner->arena, column_class, planner->logical.next_column)};
    for (sk_column_id id = 0; id < planner->logical.next_column; id++)
        state.classes[id].parent = id;
    sk_planner_walk(planner, survey, &state);
    if (state.scans.count == 0)
        return false;
    qsort(state.scans.items, state.scans.count, sizeof(sk_node *), by_rows_descending);
    state.largest = state.scans.items[0]->scan->rows;
    state.workers = choose_workers(planner, state.largest);
    SK_EACH (scan, state.scans)
        for (size_t i = 0; i < (*scan)->outputs.count; i++) {
            column_class *class = try_output(planner, &state, *scan, i);
            if (class != NULL)
                class->scans++;
        }
    SK_EACH (scan, state.scans)
        align_scan(planner, &state, *scan);
    return false;
}
