#include "planner/logical/splits.h"

#include "planner/logical/tree.h"
#include "planner/logical/types.h"

#include <stdlib.h>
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

static uint32_t table_column(const sk_node *scan, const sk_expression *column) {
    return scan->source_columns.items[sk_tree_find_output(scan, column->column)];
}

/* `column operation constant` if that is what the operands are, and otherwise what every row passes. */
static sk_scan_condition read_comparison(const sk_node *scan, const sk_expression *column,
                                         const char *operation, const sk_expression *constant) {
    if (column->kind != SK_EXPRESSION_COLUMN || constant->kind != SK_EXPRESSION_CONSTANT ||
        constant->literal == NULL || strcmp(column->type, constant->type) != 0)
        return (sk_scan_condition){0};
    return (sk_scan_condition){operation, table_column(scan, column), constant->literal};
}

/* The strings that begin with 'abc' are at least that, and below 'abd'. */
static void read_prefix(sk_arena *arena, const sk_node *scan, const sk_expression *const *operands,
                        sk_scan_condition *all) {
    sk_scan_condition from = read_comparison(scan, operands[0], ">=", operands[1]);
    if (from.literal == NULL || from.literal[0] == '\0' || strcmp(operands[0]->type, "VARCHAR") != 0)
        return;
    SK_PUSH(arena, all->parts, from);
    char *past = sk_arena_text(arena, from.literal);
    unsigned char *last = (unsigned char *)strchr(past, '\0') - 1;
    if ((*last)++ < '~')
        SK_PUSH(arena, all->parts, (sk_scan_condition){"<", from.column, past});
}

static sk_scan_condition read_condition(sk_arena *arena, const sk_node *scan,
                                        const sk_expression *predicate) {
    const sk_expression **operands = predicate->arguments.items;
    const comparison *known = predicate->kind == SK_EXPRESSION_CALL ? find_comparison(predicate->name) : NULL;
    sk_scan_condition read = {.any = sk_is_call(predicate, "or") || sk_is_call(predicate, "in")};
    if (known != NULL && predicate->arguments.count == 2) {
        SK_PUSH(arena, read.parts, read_comparison(scan, operands[0], known->name, operands[1]));
        SK_PUSH(arena, read.parts,
                read_comparison(scan, operands[1], sk_comparison_mirror(known->name), operands[0]));
    } else if (sk_is_call(predicate, "between") && predicate->arguments.count == 3) {
        SK_PUSH(arena, read.parts, read_comparison(scan, operands[0], ">=", operands[1]));
        SK_PUSH(arena, read.parts, read_comparison(scan, operands[0], "<=", operands[2]));
    } else if ((sk_is_call(predicate, "prefix") || sk_is_call(predicate, "starts_with")) &&
               predicate->arguments.count == 2) {
        read_prefix(arena, scan, operands, &read);
    } else if (sk_is_call(predicate, "in")) {
        for (size_t i = 1; i < predicate->arguments.count; i++)
            SK_PUSH(arena, read.parts, read_comparison(scan, operands[0], "=", operands[i]));
    } else if (sk_is_call(predicate, "and") || sk_is_call(predicate, "or")) {
        SK_EACH (operand, predicate->arguments)
            SK_PUSH(arena, read.parts, read_condition(arena, scan, *operand));
    } else if ((sk_is_call(predicate, "is null") || sk_is_call(predicate, "is not null")) &&
               operands[0]->kind == SK_EXPRESSION_COLUMN) {
        read = (sk_scan_condition){predicate->name, table_column(scan, operands[0])};
    }
    return read;
}

/* The comparisons that every row must pass. */
static void collect_filters(sk_arena *arena, const sk_scan_condition *condition, sk_scan_filters *filters) {
    if (condition->literal != NULL)
        SK_PUSH(arena, *filters,
                (sk_scan_filter){condition->column, condition->operation, condition->literal});
    if (!condition->any)
        SK_EACH (part, condition->parts)
            collect_filters(arena, part, filters);
}

/* Decimals are compared as doubles, so those that look equal may lie either way. */
static bool span_may_pass(const char *span, const char *type, const comparison *test, const char *literal) {
    const char *greatest = strchr(span, '\0') + 1;
    bool numeric = sk_type_scale(type) >= 0;
    int from_least = !numeric ? strcmp(literal, span) : strtod(literal, NULL) >= strtod(span, NULL) ? 1 : -1;
    bool reached = numeric ? strtod(literal, NULL) <= strtod(greatest, NULL)
                           : strncmp(literal, greatest, strlen(greatest)) <= 0;
    return (test->below && from_least > 0) || (test->above && reached) ||
           (test->equal && from_least >= 0 && reached);
}

static bool filter_may_pass(const sk_table *table, const sk_split *split, const sk_scan_condition *filter) {
    const comparison *test = find_comparison(filter->operation);
    const char *type = table->columns.items[filter->column].type;
    const char *constant = split->constants == NULL ? NULL : split->constants[filter->column];
    if (constant != NULL && strcmp(type, "VARCHAR") == 0) {
        int order = strcmp(constant, filter->literal);
        return order < 0 ? test->below : order > 0 ? test->above : test->equal;
    }
    sk_bounds bounds = split->bounds == NULL ? (sk_bounds){0} : split->bounds[filter->column];
    if (bounds.span != NULL)
        return span_may_pass(bounds.span, type, test, filter->literal);
    int64_t value;
    if (sk_ordinal_parse(type, constant, &value))
        bounds = (sk_bounds){.known = true, .least = value, .greatest = value};
    if (!bounds.known || !sk_ordinal_parse(type, filter->literal, &value))
        return true;
    return (test->below && bounds.least < value) || (test->above && bounds.greatest > value) ||
           (test->equal && bounds.least <= value && value <= bounds.greatest);
}

static bool may_pass(const sk_table *table, const sk_split *split, const sk_scan_condition *condition) {
    if (condition->literal != NULL)
        return filter_may_pass(table, split, condition);
    SK_EACH (part, condition->parts)
        if (may_pass(table, split, part) == condition->any)
            return condition->any;
    return !condition->any;
}

typedef struct {
    const sk_table *table;
    sk_scan_condition all;
} scan_conditions;

static bool may_match(const void *context, const sk_split *split) {
    const scan_conditions *conditions = context;
    return may_pass(conditions->table, split, &conditions->all);
}

static void select_splits(sk_planner *planner, sk_node *node, sk_expressions predicates, sk_error *error) {
    sk_arena *arena = planner->arena;
    sk_scan *scan = node->scan = SK_NEW(arena, sk_scan);
    scan->statistics = SK_NEW_ARRAY(arena, const sk_column_statistics *, node->table->columns.count);
    scan->bounds = SK_NEW_ARRAY(arena, const sk_bounds *, node->table->columns.count);
    scan_conditions conditions = {node->table};
    SK_EACH (predicate, predicates)
        SK_PUSH(arena, conditions.all.parts, read_condition(arena, node, *predicate));
    collect_filters(arena, &conditions.all, &scan->filters);
    sk_split_filter filter = {may_match, &conditions, conditions.all, error};
    scan->listed = sk_table_splits(planner->cluster, node->table, &filter, arena);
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

/* A text file has bounds only from its folder, and is measured in bytes. A table format may have deleted
 * rows. */
bool sk_split_has_statistics(const sk_split *split) {
    return split->bounds != NULL && split->length == split->rows && split->detail == NULL;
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
    sk_error *error = context;
    if (error->kind == SK_ERROR_NONE && node->kind == SK_NODE_FILTER &&
        SK_CHILD(node, 0)->kind == SK_NODE_SCAN && SK_CHILD(node, 0)->scan == NULL)
        select_splits(planner, SK_CHILD(node, 0), node->expressions, error);
}

static void select_rest(sk_planner *planner, sk_node *node, void *context) {
    sk_error *error = context;
    if (node->kind != SK_NODE_SCAN || error->kind != SK_ERROR_NONE)
        return;
    if (node->scan == NULL)
        select_splits(planner, node, (sk_expressions){0}, error);
    if (node->scan->holders.words == NULL)
        find_holders(planner, node->table, node->scan, error);
}

bool sk_select_splits(sk_planner *planner, sk_error *error) {
    error->kind = SK_ERROR_NONE;
    sk_planner_walk(planner, select_filtered, error);
    sk_planner_walk(planner, select_rest, error);
    return error->kind == SK_ERROR_NONE;
}

static bool is_same_split(const sk_split *left, const sk_split *right) {
    return left->first == right->first && left->length == right->length &&
           strcmp(left->locator, right->locator) == 0;
}

static bool holds_all(sk_split_list listed, sk_splits wanted, uint32_t worker) {
    size_t at = 0;
    const sk_split *checked = NULL;
    SK_EACH (split, wanted) {
        while (at < listed.count && !is_same_split(&listed.items[at], *split))
            at++;
        if (at == listed.count || ((checked == NULL || !sk_same_holders(checked, &listed.items[at])) &&
                                   !sk_numbers_contain(listed.items[at].workers, worker)))
            return false;
        checked = &listed.items[at];
    }
    return true;
}

bool sk_scan_readable_by(const sk_node *node, const sk_cluster *newer, uint32_t worker) {
    sk_splits wanted = node->scan->splits;
    if (wanted.count == 0 || wanted.items[0]->anywhere)
        return true;
    SK_EACH (table, newer->tables) {
        if (table->id != node->table->id || strcmp(table->name, node->table->name) != 0)
            continue;
        sk_arena *scratch = sk_arena_create();
        bool readable = holds_all(sk_table_splits(newer, table, NULL, scratch), wanted, worker);
        sk_arena_destroy(scratch);
        return readable;
    }
    return false;
}

/* Splits that have few values each mostly have the same ones. */
static uint32_t likely_distinct(const sk_scan *scan, uint32_t column) {
    uint32_t most = 0;
    SK_EACH (split, scan->splits) {
        if ((*split)->bounds == NULL || (*split)->bounds[column].distinct == 0)
            return 0;
        most = SK_MAX(most, (*split)->bounds[column].distinct);
    }
    return most;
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
        merged.distinct = likely_distinct(scan, column);
        scan->bounds[column] = sk_arena_copy(arena, &merged, sizeof merged);
    }
    return *scan->bounds[column];
}

/*
 * Whether a split that is beside one that a task reads may be read with it, because the SQL's own filter
 * rejects all of its rows. DuckDB skips such a split anyway, and a filter on row numbers costs for each row
 * that it keeps. Not so in a store, where a worker fetches ahead all that its ranges name.
 */
static bool is_harmless(const sk_scan *scan, bool ranged, const sk_split *split, ptrdiff_t step) {
    ptrdiff_t index = split - scan->listed.items + step;
    return !split->anywhere && index >= 0 && (size_t)index < scan->listed.count &&
           split[step].locator == split->locator && (ranged || scan->pruned[index]);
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
    relation->detail = split->detail;
    range->rows += split->rows;
    if (split->first - range->first < range->length)
        return;
    while (is_harmless(scan, ranged, split, 1))
        split++;
    range->length = split->first + split->length - range->first;
}
