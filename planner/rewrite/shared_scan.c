/*
 * Computes several aggregates that have no keys in one scan of their table, wherever they stand in the query:
 *
 *     SELECT (SELECT sum(a) FROM t WHERE b < 5), (SELECT avg(a) FROM t WHERE b > 7)
 *     WITH g AS (SELECT b < 5 AS p, b > 7 AS q, sum(a) AS s, count(a) AS n FROM t GROUP BY p, q),
 *          c AS (SELECT sum(s) FILTER (p) AS x, sum(s) FILTER (q) / sum(n) FILTER (q) AS y FROM g)
 *     SELECT (SELECT x FROM c), (SELECT y FROM c)
 *
 * Grouping by the filters is several times cheaper in DuckDB than a FILTER for each call over all the rows.
 * Each filter and argument sees rows that only the others wanted, so it must be one that cannot fail.
 */
#include "planner/cost/estimate.h"
#include "planner/distribute/halves.h"
#include "planner/logical/algebra.h"
#include "planner/logical/compose.h"
#include "planner/logical/splits.h"
#include "planner/logical/types.h"
#include "planner/rewrite/rewrite.h"

#include <math.h>
#include <string.h>

/* A scan with a rarer filter skips most of its other columns, which the shared one could not. */
#define LEAST_SHARE 0.01
#define LEAST_SAVING 1.5
#define MOST_SHARE_WORTH_A_FILTER 0.5

enum {
    MOST_MEMBERS = 16
};

typedef struct {
    sk_node *node;
    const sk_node *aggregate; /* the same, in terms of the scan's columns */
    const sk_node *scan;
    const sk_expression *filter; /* or NULL */
    double share;                /* of the scan's rows that pass it */
} member;
typedef SK_LIST(member) members;

static bool is_shareable(const sk_aggregate *call) {
    const sk_expression *argument = call->arguments.count == 1 ? call->arguments.items[0] : NULL;
    if (call->distinct || call->order.count > 0 || (call->filter != NULL && !sk_cannot_fail(call->filter)))
        return false;
    if (argument == NULL)
        return strcmp(call->name, "count_star") == 0;
    bool is_safe_sum =
        sk_word_among(call->name, "sum avg") && sk_type_width(argument->type) <= sizeof(int64_t);
    return sk_cannot_fail(argument) && (is_safe_sum || sk_word_among(call->name, "count min max"));
}

/* A copy over what lies below the filters and projections, with the filters' conditions as `expressions`. */
static sk_node *absorb_filters(sk_planner *planner, const sk_node *aggregate) {
    sk_node *copy = sk_absorb_projections(planner, aggregate);
    const sk_node *filter = SK_CHILD(copy, 0);
    if (filter->kind != SK_NODE_FILTER)
        return copy;
    SK_EACH (condition, filter->expressions)
        SK_PUSH(planner->arena, copy->expressions, *condition);
    SK_CHILD(copy, 0) = SK_CHILD(filter, 0);
    return absorb_filters(planner, copy);
}

static void find_members(sk_planner *planner, sk_node *node, void *context) {
    if (node->kind != SK_NODE_AGGREGATE || node->groups.count > 0 || node->grouping_sets.count > 0 ||
        node->derived)
        return;
    const sk_node *aggregate = absorb_filters(planner, node);
    member found = {node, aggregate, SK_CHILD(aggregate, 0)};
    SK_EACH (condition, aggregate->expressions)
        found.filter = sk_both(planner->arena, found.filter, *condition);
    if (found.scan->kind != SK_NODE_SCAN || !sk_is_large(planner, found.scan) ||
        !sk_split_has_statistics(found.scan->scan->splits.items[0]))
        return;
    bool needs_rows = found.filter != NULL; /* or the files' statistics answer it */
    SK_EACH (call, found.aggregate->aggregates) {
        if (!is_shareable(call))
            return;
        needs_rows |= !sk_word_among(call->name, "count_star min max");
    }
    found.share = sk_rows(SK_CHILD(node, 0)) / sk_rows(found.scan);
    if (needs_rows && found.share >= LEAST_SHARE && (found.filter == NULL || sk_cannot_fail(found.filter)))
        SK_PUSH(planner->arena, *(members *)context, found);
}

static bool read_same_splits(const sk_node *left, const sk_node *right) {
    const sk_scan *a = left->scan;
    const sk_scan *b = right->scan;
    return left->table == right->table && a->rows == b->rows && a->splits.count == b->splits.count &&
           strcmp(a->splits.items[0]->name, b->splits.items[0]->name) == 0 &&
           a->splits.items[0]->first == b->splits.items[0]->first;
}

/* ---- The one scan ---- */

typedef struct {
    sk_planner *planner;
    sk_node *scan;
    const sk_node *from; /* the member's scan whose columns are being replaced */
} translation;

static const sk_expression *shared_column(void *context, const sk_expression *column) {
    const translation *self = context;
    uint32_t source = self->from->source_columns.items[sk_tree_find_output(self->from, column->column)];
    for (size_t i = 0; i < self->scan->source_columns.count; i++)
        if (self->scan->source_columns.items[i] == source)
            return sk_output_reference(self->planner->arena, self->scan, i);
    SK_PUSH(self->planner->arena, self->scan->source_columns, source);
    return sk_tree_add_output(self->planner, self->scan, column->type);
}

static const sk_expression *translate(translation *self, const sk_expression *expression) {
    return expression == NULL ? NULL
                              : sk_expression_replace(self->planner->arena, expression, shared_column, self);
}

static double width_of(const sk_node *scan) {
    double width = 0;
    SK_EACH (output, scan->outputs)
        width += sk_type_width(output->type);
    return width;
}

/* The members' different filters. `positions` gets the place of each one's among them, or -1 if it has none.
 */
static sk_expressions list_filters(translation *self, members group, int *positions) {
    sk_expressions filters = {0};
    SK_EACH (each, group) {
        self->from = each->scan;
        const sk_expression *own = translate(self, each->filter);
        size_t place = 0;
        while (place < filters.count && !sk_expression_equal(filters.items[place], own))
            place++;
        if (own != NULL && place == filters.count)
            SK_PUSH(self->planner->arena, filters, own);
        *positions++ = own != NULL ? (int)place : -1;
    }
    return filters;
}

/* Adds the member's values to the producer, unless one has no halves. */
static bool add_calls(translation *self, const member *each, sk_halves *halves, sk_node *producer) {
    self->from = each->scan;
    for (size_t i = 0; i < each->aggregate->aggregates.count; i++) {
        const sk_aggregate *original = &each->aggregate->aggregates.items[i];
        sk_aggregate call = {original->name, .filter = translate(self, original->filter)};
        SK_EACH (argument, original->arguments)
            SK_PUSH(self->planner->arena, call.arguments, translate(self, *argument));
        const char *type = each->node->outputs.items[i].type;
        const sk_expression *value = sk_halves_split(halves, &call, type);
        if (value == NULL)
            return false;
        sk_add_column(self->planner, producer, sk_cast(self->planner->arena, value, type));
    }
    return true;
}

/* The rows that some member wants, where saying so skips splits or most rows. */
static sk_node *wanted_rows(const translation *self, members group, sk_expressions filters) {
    double share = 0;
    SK_EACH (each, group) {
        if (each->filter == NULL)
            return self->scan;
        share += each->share;
    }
    if (share >= MOST_SHARE_WORTH_A_FILTER &&
        group.items->scan->scan->rows >= (double)self->scan->table->rows)
        return self->scan;
    const sk_expression *any = NULL;
    SK_EACH (own, filters)
        any =
            any == NULL ? *own : sk_call(self->planner->arena, "or", "BOOLEAN", "(? OR ?)", any, *own, NULL);
    return sk_filter(self->planner, self->scan, any);
}

/* Its outputs are the members' values, one after another. NULL if the one scan would not pay. */
static sk_node *build_producer(sk_planner *planner, members group) {
    translation self = {planner, sk_tree_node(planner, SK_NODE_SCAN, NULL, NULL)};
    self.scan->table = group.items->scan->table;
    int positions[MOST_MEMBERS];
    sk_expressions filters = list_filters(&self, group, positions);
    sk_halves halves = {planner, sk_group(planner, self.scan, filters)};
    halves.partial->phase = SK_PHASE_PARTIAL;
    halves.partial->most_rows = exp2((double)filters.count) * (double)sk_workers_count(planner->usable);
    halves.final = sk_group(planner, halves.partial, (sk_expressions){0});
    sk_node *producer = sk_tree_project(planner, halves.final);
    double widths = 0;
    for (size_t i = 0; i < group.count; i++) {
        halves.merged_rows = positions[i] < 0
                                 ? NULL
                                 : sk_output_reference(planner->arena, halves.partial, (size_t)positions[i]);
        if (!add_calls(&self, &group.items[i], &halves, producer))
            return NULL;
        widths += width_of(group.items[i].scan);
    }
    SK_EACH (state, halves.partial_states)
        SK_PUSH(planner->arena, halves.partial->outputs, *state);
    SK_EACH (state, halves.final_states)
        SK_PUSH(planner->arena, halves.final->outputs, *state);
    SK_CHILD(halves.partial, 0) = wanted_rows(&self, group, filters);
    return widths >= width_of(self.scan) * LEAST_SAVING ? producer : NULL;
}

static bool share_scan(sk_planner *planner, members group) {
    sk_node *producer = build_producer(planner, group);
    if (producer == NULL)
        return false;
    sk_cte *cte = sk_planner_add_cte(planner, "shared scan", producer);
    uint32_t taken = 0;
    SK_EACH (each, group) {
        sk_node *reader = sk_tree_reader(planner, SK_NODE_CTE, each->node->outputs);
        reader->cte = cte;
        SK_EACH (column, reader->source_columns)
            *column = taken++;
        sk_tree_replace(each->node, reader);
    }
    return true;
}

bool sk_share_scans(sk_planner *planner) {
    members left = {0};
    bool changed = false;
    if (sk_weighs_costs(planner))
        sk_planner_walk(planner, find_members, &left);
    while (left.count > 1) {
        members group = {0};
        members others = {0};
        SK_EACH (each, left) {
            bool joins = group.count < MOST_MEMBERS && read_same_splits(left.items->scan, each->scan);
            SK_PUSH(planner->arena, *(joins ? &group : &others), *each);
        }
        changed |= group.count > 1 && share_scan(planner, group);
        left = others;
    }
    return changed;
}
