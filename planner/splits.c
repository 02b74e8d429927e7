#include "planner/splits.h"

#include "planner/tree.h"
#include "planner/types.h"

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

static void select_splits(sk_plan *plan, sk_node *node, sk_expressions predicates) {
    sk_arena *arena = plan->arena;
    sk_scan *scan = node->facts->scan = SK_NEW(arena, sk_scan);
    SK_LIST(condition) tests = {0};
    SK_EACH (predicate, predicates) {
        collect_filters(arena, node, *predicate, &scan->filters);
        SK_PUSH(arena, tests, read_condition(arena, node, *predicate));
    }
    bool *pruned = SK_NEW_ARRAY(arena, bool, node->table->splits.count);
    scan->pruned = pruned;
    SK_EACH (split, node->table->splits) {
        bool needed = true;
        SK_EACH (test, tests)
            needed = needed && may_pass(node->table, split, test);
        *pruned++ = !needed;
        if (needed) {
            SK_PUSH(arena, scan->splits, split);
            scan->rows += (double)split->rows;
        }
    }
}

static bool same_holders(const sk_split *left, const sk_split *right) {
    return left->workers.count == right->workers.count &&
           (left->workers.items == right->workers.items ||
            memcmp(left->workers.items, right->workers.items, left->workers.count * sizeof(uint32_t)) == 0);
}

static bool fail_unreadable(const sk_plan *plan, const sk_table *table, const sk_split *split,
                            sk_error *error) {
    sk_buffer names = {0};
    SK_EACH (worker, split->workers)
        sk_buffer_format(&names, "%s%s", names.size == 0 ? "" : ", ",
                         plan->cluster->workers.items[*worker].name);
    sk_fail(error, SK_STATE_RESOURCES,
            "table \"%s\" cannot be read: %s is only on %s, which %s down or draining", table->name,
            split->name, sk_buffer_text(&names), split->workers.count == 1 ? "is" : "are");
    sk_buffer_free(&names);
    return sk_hint(error, "Bring the worker back, or give up its data with FORGET WORKER.");
}

static bool find_holders(sk_plan *plan, const sk_table *table, sk_scan *scan, sk_error *error) {
    sk_workers own = sk_workers_none(plan->arena, plan->cluster->workers.count);
    scan->holders = sk_workers_both(plan->arena, plan->usable, plan->usable);
    for (size_t i = 0; i < scan->splits.count; i++) {
        const sk_split *split = scan->splits.items[i];
        if (i > 0 && same_holders(split, scan->splits.items[i - 1]))
            continue;
        memset(own.words, 0, own.word_count * sizeof *own.words);
        SK_EACH (worker, split->workers)
            sk_workers_add(own, *worker);
        if (!sk_workers_meet(own, plan->usable))
            return fail_unreadable(plan, table, split, error);
        for (size_t word = 0; word < own.word_count; word++)
            scan->holders.words[word] &= own.words[word];
    }
    return true;
}

static void select_filtered(sk_plan *plan, sk_node *node, void *context) {
    (void)context;
    if (node->kind == SK_NODE_FILTER && SK_CHILD(node, 0)->kind == SK_NODE_SCAN &&
        SK_CHILD(node, 0)->facts->scan == NULL)
        select_splits(plan, SK_CHILD(node, 0), node->expressions);
}

static void select_rest(sk_plan *plan, sk_node *node, void *context) {
    sk_error *error = context;
    if (node->kind != SK_NODE_SCAN || error->kind != SK_ERROR_NONE)
        return;
    if (node->facts->scan == NULL)
        select_splits(plan, node, (sk_expressions){0});
    if (node->facts->scan->holders.words == NULL)
        find_holders(plan, node->table, node->facts->scan, error);
}

bool sk_select_splits(sk_plan *plan, sk_error *error) {
    error->kind = SK_ERROR_NONE;
    sk_plan_walk(plan, select_filtered, NULL);
    sk_plan_walk(plan, select_rest, error);
    return error->kind == SK_ERROR_NONE;
}

sk_bounds sk_scan_bounds(const sk_scan *scan, uint32_t column) {
    sk_bounds all = {
        .known = scan->splits.count > 0, .has_nulls = true, .least = INT64_MAX, .greatest = INT64_MIN};
    SK_EACH (split, scan->splits) {
        if ((*split)->bounds == NULL || !(*split)->bounds[column].known)
            return (sk_bounds){0};
        all.least = SK_MIN(all.least, (*split)->bounds[column].least);
        all.greatest = SK_MAX(all.greatest, (*split)->bounds[column].greatest);
    }
    return all;
}

double sk_water_level(const double *loads, sk_numbers workers, double amount) {
    /* Each round leaves out the workers that are already above the last round's level. */
    double level = __builtin_inf();
    for (size_t before = SIZE_MAX;;) {
        double total = amount;
        size_t below = 0;
        SK_EACH (worker, workers) {
            total += loads[*worker] <= level ? loads[*worker] : 0;
            below += loads[*worker] <= level;
        }
        if (below == before || below == 0)
            return level;
        level = total / (double)below;
        before = below;
    }
}

static double weight(const sk_split *split) {
    return (double)split->rows + 1;
}

/* Deals a run of splits that have the same holders, a stretch to each, up to a common level. */
static void assign_run(sk_plan *plan, sk_scan *scan, sk_splits run, double *loads, uint32_t *room) {
    sk_numbers holders = {.items = room};
    SK_EACH (worker, run.items[0]->workers)
        if (sk_workers_has(plan->usable, *worker))
            holders.items[holders.count++] = *worker;
    double total = 0;
    SK_EACH (split, run)
        total += weight(*split);
    double level = sk_water_level(loads, holders, total);
    size_t at = 0;
    double open = SK_MAX(level - loads[holders.items[0]], 0);
    SK_EACH (split, run) {
        /* What one worker has too much or too little is carried to the next, so that errors do not add up. */
        while (open < weight(*split) / 2 && at + 1 < holders.count) {
            at++;
            open += SK_MAX(level - loads[holders.items[at]], 0);
        }
        uint32_t worker = holders.items[at];
        SK_PUSH(plan->arena, scan->assigned[worker], *split);
        sk_workers_add(scan->readers, worker);
        loads[worker] += weight(*split);
        open -= weight(*split);
    }
}

void sk_scan_assign(sk_plan *plan, sk_scan *scan) {
    if (scan->assigned != NULL)
        return;
    size_t workers = plan->cluster->workers.count;
    scan->assigned = SK_NEW_ARRAY(plan->arena, sk_splits, workers);
    scan->readers = sk_workers_none(plan->arena, workers);
    double *loads = SK_NEW_ARRAY(plan->arena, double, workers);
    uint32_t *room = SK_NEW_ARRAY(plan->arena, uint32_t, workers);
    /* Splits with one holder have no choice, so they go first and the others fill in around them. */
    for (int pinned = 1; pinned >= 0; pinned--) {
        for (size_t first = 0, end = 0; first < scan->splits.count; first = end) {
            while (end < scan->splits.count &&
                   same_holders(scan->splits.items[first], scan->splits.items[end]))
                end++;
            if ((scan->splits.items[first]->workers.count == 1) == pinned)
                assign_run(plan, scan, (sk_splits){scan->splits.items + first, end - first, 0}, loads, room);
        }
    }
}

static bool overlaps(const sk_scheme *scheme, uint32_t partition, sk_bounds bounds) {
    return (partition == 0 || bounds.greatest >= scheme->bounds.items[partition - 1]) &&
           (partition == scheme->bounds.count || bounds.least < scheme->bounds.items[partition]);
}

sk_splits sk_scan_splits(sk_arena *arena, const sk_node *leaf, const sk_share *share) {
    const sk_scan *scan = leaf->facts->scan;
    if (leaf->facts->read == SK_READ_ALL)
        return scan->splits;
    if (leaf->facts->read == SK_READ_SPLITS)
        return scan->assigned[share->home];
    sk_splits splits = {0};
    SK_EACH (split, scan->splits)
        if (overlaps(scan->aligned, share->partitions.items[0], (*split)->bounds[scan->aligned_column]))
            SK_PUSH(arena, splits, *split);
    return splits;
}
