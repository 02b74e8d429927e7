#include "planner/logical/splits.h"

#include "planner/logical/tree.h"
#include "planner/logical/types.h"

#include <string.h>

/* Which outcomes of a comparison pass. */
typedef struct {
    const char *name;
    bool below;
    bool equal;
    bool above;
} comparison;

static const comparison comparisons[] = {
    {"=", false, true, false}, {"<>", true, false, true}, {"<", true, false, false},
    {"<=", true, true, false}, {">", false, false, true}, {">=", false, true, true},
};

static const comparison *find_comparison(const char *name) {
    for (size_t i = 0; i < SK_COUNT(comparisons); i++)
        if (strcmp(comparisons[i].name, name) == 0)
            return &comparisons[i];
    return NULL;
}

/* Adds `column operation constant`, if that is what the operands are. */
static bool add_filter(sk_arena *arena, const sk_node *scan, const sk_expression *column,
                       const char *operation, const sk_expression *constant, sk_scan_filters *filters) {
    if (column->kind != SK_EXPRESSION_COLUMN || constant->kind != SK_EXPRESSION_CONSTANT ||
        constant->literal == NULL || strcmp(column->type, constant->type) != 0)
        return false;
    uint32_t index = scan->source_columns.items[sk_tree_find_output(scan, column->column)];
    SK_PUSH(arena, *filters, (sk_scan_filter){index, operation, constant->literal});
    return true;
}

/* The simple comparisons that a predicate implies. */
static void collect_filters(sk_arena *arena, const sk_node *scan, const sk_expression *predicate,
                            sk_scan_filters *filters) {
    const sk_expression **operands = predicate->arguments.items;
    const comparison *known = predicate->kind == SK_EXPRESSION_CALL ? find_comparison(predicate->name) : NULL;
    if (known != NULL && predicate->arguments.count == 2) {
        add_filter(arena, scan, operands[0], known->name, operands[1], filters);
        add_filter(arena, scan, operands[1], sk_comparison_mirror(known->name), operands[0], filters);
    } else if (sk_is_call(predicate, "between") && predicate->arguments.count == 3) {
        add_filter(arena, scan, operands[0], ">=", operands[1], filters);
        add_filter(arena, scan, operands[0], "<=", operands[2], filters);
    } else if (sk_is_call(predicate, "and")) {
        SK_EACH (operand, predicate->arguments)
            collect_filters(arena, scan, *operand, filters);
    }
}

static bool filter_may_pass(const sk_table *table, const sk_split *split, const sk_scan_filter *filter) {
    const comparison *test = find_comparison(filter->operation);
    const char *type = table->columns.items[filter->column].type;
    const char *constant = split->constants == NULL ? NULL : split->constants[filter->column];
    if (constant != NULL && strcmp(type, "VARCHAR") == 0) {
        int order = strcmp(constant, filter->literal);
        return order < 0 ? test->below : order > 0 ? test->above : test->equal;
    }
    sk_bounds bounds = split->bounds == NULL ? (sk_bounds){0} : split->bounds[filter->column];
    int64_t value;
    if (sk_ordinal_parse(type, constant, &value))
        bounds = (sk_bounds){.known = true, .least = value, .greatest = value};
    if (!bounds.known || !sk_ordinal_parse(type, filter->literal, &value))
        return true;
    return (test->below && bounds.least < value) || (test->above && bounds.greatest > value) ||
           (test->equal && bounds.least <= value && value <= bounds.greatest);
}

/* A condition in the form that a split can be tested against: all of `filters`, or any of `choices`. */
typedef struct condition {
    sk_scan_filters filters;
    SK_LIST(struct condition) choices;
} condition;

static condition read_condition(sk_arena *arena, const sk_node *scan, const sk_expression *predicate) {
    condition read = {0};
    if (sk_is_call(predicate, "or")) {
        SK_EACH (operand, predicate->arguments)
            SK_PUSH(arena, read.choices, read_condition(arena, scan, *operand));
    } else if (sk_is_call(predicate, "in")) {
        for (size_t i = 1; i < predicate->arguments.count; i++) {
            condition choice = {0};
            add_filter(arena, scan, predicate->arguments.items[0], "=", predicate->arguments.items[i],
                       &choice.filters);
            SK_PUSH(arena, read.choices, choice);
        }
    } else {
        collect_filters(arena, scan, predicate, &read.filters);
    }
    return read;
}

static bool may_pass(const sk_table *table, const sk_split *split, const condition *test) {
    SK_EACH (filter, test->filters)
        if (!filter_may_pass(table, split, filter))
            return false;
    SK_EACH (choice, test->choices)
        if (may_pass(table, split, choice))
            return true;
    return test->choices.count == 0;
}

typedef struct {
    const sk_table *table;
    SK_LIST(condition) tests;
} scan_conditions;

static bool may_match(const void *context, const sk_split *split) {
    const scan_conditions *conditions = context;
    SK_EACH (test, conditions->tests)
        if (!may_pass(conditions->table, split, test))
            return false;
    return true;
}

static void select_splits(sk_planner *planner, sk_node *node, sk_expressions predicates) {
    sk_arena *arena = planner->arena;
    sk_scan *scan = node->scan = SK_NEW(arena, sk_scan);
    scan->bounds = SK_NEW_ARRAY(arena, const sk_bounds *, node->table->columns.count);
    scan_conditions conditions = {node->table};
    SK_EACH (predicate, predicates) {
        collect_filters(arena, node, *predicate, &scan->filters);
        SK_PUSH(arena, conditions.tests, read_condition(arena, node, *predicate));
    }
    sk_split_filter filter = {may_match, &conditions};
    scan->listed =
        sk_table_splits(planner->cluster, node->table, predicates.count > 0 ? &filter : NULL, arena);
    bool *pruned = SK_NEW_ARRAY(arena, bool, scan->listed.count);
    scan->pruned = pruned;
    SK_EACH (split, scan->listed) {
        bool needed = may_match(&conditions, split);
        *pruned++ = !needed;
        if (needed) {
            SK_PUSH(arena, scan->splits, split);
            scan->rows += (double)split->rows;
        }
    }
}

bool sk_same_holders(const sk_split *left, const sk_split *right) {
    return left->workers.count == right->workers.count &&
           (left->workers.items == right->workers.items ||
            memcmp(left->workers.items, right->workers.items, left->workers.count * sizeof(uint32_t)) == 0);
}

static bool fail_unreadable(const sk_planner *planner, const sk_table *table, const sk_split *split,
                            sk_error *error) {
    sk_buffer names = {0};
    SK_EACH (worker, split->workers)
        sk_buffer_format(&names, "%s%s", names.size == 0 ? "" : ", ",
                         planner->cluster->workers.items[*worker].name);
    sk_fail(error, SK_STATE_RESOURCES,
            "table \"%s\" cannot be read: %s is only on %s, which %s down or draining", table->name,
            split->name, sk_buffer_text(&names), split->workers.count == 1 ? "is" : "are");
    sk_buffer_free(&names);
    return sk_hint(error, "Bring the worker back, or give up its data with FORGET WORKER.");
}

static bool find_holders(sk_planner *planner, const sk_table *table, sk_scan *scan, sk_error *error) {
    sk_workers own = sk_workers_none(planner->arena, planner->cluster->workers.count);
    scan->holders = sk_workers_both(planner->arena, planner->usable, planner->usable);
    for (size_t i = 0; i < scan->splits.count; i++) {
        const sk_split *split = scan->splits.items[i];
        if (i > 0 && sk_same_holders(split, scan->splits.items[i - 1]))
            continue;
        memset(own.words, 0, own.word_count * sizeof *own.words);
        SK_EACH (worker, split->workers)
            sk_workers_add(own, *worker);
        if (!sk_workers_meet(own, planner->usable))
            return fail_unreadable(planner, table, split, error);
        for (size_t word = 0; word < own.word_count; word++)
            scan->holders.words[word] &= own.words[word];
    }
    return true;
}

static void select_filtered(sk_planner *planner, sk_node *node, void *context) {
    (void)context;
    if (node->kind == SK_NODE_FILTER && SK_CHILD(node, 0)->kind == SK_NODE_SCAN &&
        SK_CHILD(node, 0)->scan == NULL)
        select_splits(planner, SK_CHILD(node, 0), node->expressions);
}

static void select_rest(sk_planner *planner, sk_node *node, void *context) {
    sk_error *error = context;
    if (node->kind != SK_NODE_SCAN || error->kind != SK_ERROR_NONE)
        return;
    if (node->scan == NULL)
        select_splits(planner, node, (sk_expressions){0});
    if (node->scan->holders.words == NULL)
        find_holders(planner, node->table, node->scan, error);
}

bool sk_select_splits(sk_planner *planner, sk_error *error) {
    error->kind = SK_ERROR_NONE;
    sk_planner_walk(planner, select_filtered, NULL);
    sk_planner_walk(planner, select_rest, error);
    return error->kind == SK_ERROR_NONE;
}

static sk_bounds merge_bounds(const sk_scan *scan, uint32_t column) {
    sk_bounds all = {.known = scan->splits.count > 0, .least = INT64_MAX, .greatest = INT64_MIN};
    SK_EACH (split, scan->splits) {
        if ((*split)->bounds == NULL || !(*split)->bounds[column].known)
            return (sk_bounds){0};
        all.has_nulls |= (*split)->bounds[column].has_nulls;
        all.least = SK_MIN(all.least, (*split)->bounds[column].least);
        all.greatest = SK_MAX(all.greatest, (*split)->bounds[column].greatest);
    }
    return all;
}

sk_bounds sk_scan_bounds(sk_arena *arena, const sk_scan *scan, uint32_t column) {
    if (scan->bounds[column] == NULL) {
        sk_bounds merged = merge_bounds(scan, column);
        scan->bounds[column] = sk_arena_copy(arena, &merged, sizeof merged);
    }
    return *scan->bounds[column];
}

/*
 * Whether a split that is beside one that a task reads may be read with it, because the SQL's own filter
 * rejects all of its rows. DuckDB skips such a split anyway, and a filter on row numbers costs for each row
 * that it keeps.
 */
static bool is_harmless(const sk_scan *scan, bool ranged, const sk_split *split, ptrdiff_t step) {
    ptrdiff_t index = split - scan->listed.items + step;
    return index >= 0 && (size_t)index < scan->listed.count && split[step].locator == split->locator &&
           (ranged || scan->pruned[index]);
}

void sk_scan_add_range(sk_arena *arena, const sk_scan *scan, const sk_split *split, bool ranged,
                       sk_relation *relation) {
    sk_scan_range *range =
        relation->ranges.count == 0 ? NULL : &relation->ranges.items[relation->ranges.count - 1];
    if (range == NULL || range->locator != split->locator || range->first + range->length < split->first) {
        const sk_split *first = split;
        while (is_harmless(scan, ranged, first, -1))
            first--;
        SK_PUSH(arena, relation->ranges, (sk_scan_range){.locator = split->locator, .first = first->first});
        range = &relation->ranges.items[relation->ranges.count - 1];
    }
    range->rows += split->rows;
    if (split->first - range->first < range->length)
        return;
    while (is_harmless(scan, ranged, split, 1))
        split++;
    range->length = split->first + split->length - range->first;
}
