#include "planner/cost/estimate.h"

#include "planner/cost/selectivity.h"
#include "planner/logical/algebra.h"
#include "planner/logical/compose.h"
#include "planner/logical/splits.h"
#include "planner/logical/types.h"

#include <math.h>
#include <string.h>

#define COST_SCAN_BYTE 0.8
#define COST_STEP 2.0
#define LIST_LENGTH 4.0
#define FEW_GROUPS_A_WORKER 8.0
#define STRING_OVERHEAD 4.0
#define MOST_ROWS 1e18

sk_column_estimate sk_estimate_expression(const sk_estimate *input, const sk_expression *expression) {
    if (expression->kind == SK_EXPRESSION_COLUMN)
        SK_EACH (column, input->columns)
            if (column->id == expression->column)
                return *column;
    sk_column_estimate facts = {.distinct = expression->is_volatile ? input->rows : 1};
    if (sk_is_call(expression, "cast"))
        facts = sk_estimate_expression(input, expression->arguments.items[0]);
    else
        SK_EACH (argument, expression->arguments)
            facts.distinct =
                SK_MIN(facts.distinct * sk_estimate_expression(input, *argument).distinct, MOST_ROWS);
    facts.width = sk_type_width(expression->type);
    return facts;
}

static void set_column(sk_planner *planner, sk_node *node, size_t output, sk_column_estimate facts) {
    facts.id = node->outputs.items[output].id;
    SK_PUSH(planner->arena, node->estimate.columns, facts);
}

/* Each output keeps what a child says of it; of the rest, nothing is known. */
static void inherit_columns(sk_planner *planner, sk_node *node) {
    for (size_t i = node->estimate.columns.count; i < node->outputs.count; i++) {
        sk_attribute output = node->outputs.items[i];
        sk_column_estimate facts = {.distinct = MOST_ROWS, .width = sk_type_width(output.type)};
        SK_EACH (child, node->children)
            SK_EACH (column, (*child)->estimate.columns)
                if (column->id == output.id)
                    facts = *column;
        set_column(planner, node, i, facts);
    }
}

static sk_column_estimate scan_column(sk_arena *arena, const sk_scan *scan, uint32_t column,
                                      const char *type) {
    sk_column_estimate facts = {.distinct = scan->rows, .width = sk_type_width(type)};
    sk_bounds bounds = sk_scan_bounds(arena, scan, column);
    double least = (double)bounds.least;
    double greatest = (double)bounds.greatest;
    if (bounds.known && least <= greatest)
        facts = (sk_column_estimate){.distinct = greatest - least + 1,
                                     .width = facts.width,
                                     .bounded = true,
                                     .least = least,
                                     .greatest = greatest};
    facts.likely = bounds.distinct;
    return facts;
}

/* The table may have changed since, and the scan may read only a part of it. */
static void apply_statistics(sk_column_estimate *facts, const sk_column_statistics *found, double rows) {
    if (found == NULL || found->rows == 0)
        return;
    facts->analyzed = found;
    facts->nulls = found->nulls;
    facts->width = found->width > 0 ? found->width + STRING_OVERHEAD : facts->width;
    if (found->distinct == 0)
        return;
    double distinct = found->distinct * (sk_statistics_grow(found) ? rows / found->rows : 1);
    facts->distinct = facts->likely = SK_MIN(facts->distinct, distinct);
    facts->measured = true;
}

static const sk_column_statistics *column_statistics(sk_arena *arena, const sk_node *node, uint32_t column) {
    const sk_column_statistics **read = node->scan->statistics;
    if (column >= node->table->columns.count)
        return NULL;
    if (read[column] == NULL)
        read[column] = sk_statistics_read(arena, node->table->statistics, node->table->columns.items[column]);
    return read[column];
}

static void estimate_scan(sk_planner *planner, sk_node *node, sk_estimate *estimate) {
    estimate->rows = node->scan->rows;
    estimate->analyzed =
        node->table->statistics != NULL && sk_rule_enabled(planner, SK_RULE_TABLE_STATISTICS);
    for (size_t i = 0; i < node->outputs.count; i++) {
        uint32_t column = node->source_columns.items[i];
        sk_column_estimate facts =
            scan_column(planner->arena, node->scan, column, node->outputs.items[i].type);
        if (estimate->analyzed)
            apply_statistics(&facts, column_statistics(planner->arena, node, column), estimate->rows);
        set_column(planner, node, i, facts);
        estimate->work += estimate->rows * estimate->columns.items[i].width * COST_SCAN_BYTE;
    }
}

/* Starts from what was expected of the producer, and corrects that with whatever has been measured. */
static void estimate_reader(sk_planner *planner, sk_node *node, sk_estimate *estimate) {
    const sk_stored *stored = node->kind == SK_NODE_STORED ? node->stored : node->cte->stored;
    const sk_node *producer = stored != NULL ? stored->producer : node->cte->producer;
    const sk_stored *measured = sk_finished_input(node);
    estimate->measured = measured != NULL;
    estimate->rows = measured == NULL ? sk_rows(producer) : (double)measured->rows;
    double expected_width = 0;
    SK_EACH (column, producer->estimate.columns)
        expected_width += column->width;
    for (size_t i = 0; i < node->outputs.count; i++) {
        uint32_t source = node->source_columns.items[i];
        sk_column_estimate facts = producer->estimate.columns.items[source];
        if (measured != NULL && measured->rows > 0) {
            double distinct = measured->distinct[source];
            facts.width *= (double)measured->bytes / estimate->rows / SK_MAX(expected_width, 1);
            facts.nulls = (double)measured->nulls[source] / estimate->rows;
            /* A count that was only capped by too low a guess of the rows grows with them. */
            if (facts.distinct >= sk_rows(producer))
                facts.distinct = facts.bounded ? facts.greatest - facts.least + 1 : estimate->rows;
            facts.distinct = distinct >= 0 ? distinct : facts.distinct;
            facts.measured |= distinct >= 0;
        }
        set_column(planner, node, i, facts);
        estimate->work += estimate->rows * facts.width * SK_COST_MOVE_BYTE / 2;
    }
}

/* Keys are rarely independent, so each after the most varied one counts for less. */
static double count_groups(const sk_estimate *input, sk_expressions keys) {
    double most = 1;
    double product = 1;
    SK_EACH (key, keys) {
        double distinct = SK_MIN(sk_estimate_expression(input, *key).distinct, input->rows);
        most = SK_MAX(most, distinct);
        product = SK_MIN(product * SK_MAX(distinct, 1), MOST_ROWS);
    }
    return SK_MAX(SK_MIN(most * sqrt(product / most), input->rows), 1);
}

double sk_likely_values(const sk_estimate *input, const sk_expression *expression) {
    sk_column_estimate facts = sk_estimate_expression(input, expression);
    double values = expression->kind == SK_EXPRESSION_CALL && !expression->is_volatile ? 1 : facts.likely;
    SK_EACH (argument, expression->arguments)
        values = SK_MIN(values * sk_likely_values(input, *argument), MOST_ROWS);
    if (strcmp(expression->type, "BOOLEAN") == 0)
        values = 2;
    return values > 0 ? SK_MIN(values, facts.distinct) : facts.distinct;
}

double sk_likely_groups(const sk_node *node) {
    const sk_estimate *input = &SK_CHILD(node, 0)->estimate;
    double groups = 1;
    SK_EACH (key, node->groups)
        groups = SK_MIN(groups * sk_likely_values(input, *key), MOST_ROWS);
    return node->few_groups ? 1 : SK_MIN(groups, count_groups(input, node->groups));
}

bool sk_has_few_groups(const sk_planner *planner, const sk_node *node) {
    return sk_likely_groups(node) <= FEW_GROUPS_A_WORKER * (double)sk_workers_count(planner->usable);
}

bool sk_is_worth_spreading(const sk_planner *planner, const sk_node *node) {
    return !node->derived && sk_workers_count(planner->usable) > 1 &&
           sk_is_large(planner, SK_CHILD(node, 0)) && !sk_has_volatile(node) &&
           !sk_tree_has(node, SK_NODE_WORKING);
}

static void estimate_aggregate(sk_planner *planner, sk_node *node, const sk_estimate *input,
                               sk_estimate *estimate) {
    estimate->rows = count_groups(input, node->groups) * sqrt((double)SK_MAX(node->grouping_sets.count, 1));
    estimate->work += input->rows * (node->groups.count == 0 ? COST_STEP : SK_COST_PROBE * 2) +
                      estimate->rows * SK_COST_BUILD;
    for (size_t i = 0; i < node->groups.count; i++)
        set_column(planner, node, i, sk_estimate_expression(input, node->groups.items[i]));
}

typedef struct {
    double pairs;      /* that satisfy the conditions */
    double matched[2]; /* the share of each side's rows that is in some pair */
    double distinct[2];
    bool measured;
} matches;

/* |L|·|R| / max(distinct L, distinct R), over the rows whose keys are not NULL. */
static matches count_matches(const sk_node *join) {
    const sk_estimate *sides[] = {&SK_CHILD(join, 0)->estimate, &SK_CHILD(join, 1)->estimate};
    matches found = {.pairs = sides[0]->rows * sides[1]->rows, .matched = {1, 1}, .distinct = {1, 1}};
    double widest = 1;
    double product = 1;
    SK_EACH (condition, join->conditions) {
        bool null_safe = condition->operation[0] == 'i' && condition->operation[3] == 'n';
        if (condition->operation[0] != '=' && !null_safe) {
            found.pairs /= 2;
            continue;
        }
        sk_column_estimate keys[] = {sk_estimate_expression(sides[0], condition->left),
                                     sk_estimate_expression(sides[1], condition->right)};
        for (size_t side = 0; side < 2; side++) {
            keys[side].distinct = SK_MAX(SK_MIN(keys[side].distinct, sides[side]->rows), 1);
            found.pairs *= null_safe ? 1 : 1 - keys[side].nulls;
        }
        /* A count that is only an upper bound must not win over the other side's: assume a foreign key. */
        for (size_t side = 0; side < 2; side++)
            if (!keys[side].measured && !keys[side].bounded)
                keys[side].distinct = SK_MIN(keys[side].distinct, keys[!side].distinct);
        double larger = SK_MAX(keys[0].distinct, keys[1].distinct);
        for (size_t side = 0; side < 2; side++) {
            found.matched[side] = SK_MIN(found.matched[side], keys[!side].distinct / larger);
            found.distinct[side] = larger > widest ? keys[side].distinct : found.distinct[side];
        }
        widest = SK_MAX(widest, larger);
        product = SK_MIN(product * larger, MOST_ROWS);
        found.measured |= keys[0].measured && keys[1].measured;
    }
    found.pairs /= SK_MAX(widest, SK_MIN(product, SK_MIN(sides[0]->rows, sides[1]->rows)));
    found.pairs /= join->predicate == NULL ? 1 : 2;
    return found;
}

static double join_rows(const sk_node *join, matches found) {
    double left = sk_rows(SK_CHILD(join, 0));
    double right = sk_rows(SK_CHILD(join, 1));
    if (join->asof)
        return left;
    switch (join->join) {
    case SK_JOIN_INNER:
        return found.pairs;
    case SK_JOIN_LEFT:
        return SK_MAX(found.pairs, left);
    case SK_JOIN_RIGHT:
        return SK_MAX(found.pairs, right);
    case SK_JOIN_FULL:
        return SK_MAX(found.pairs, left + right);
    case SK_JOIN_SEMI:
        return left * found.matched[0];
    case SK_JOIN_RIGHT_SEMI:
        return right * found.matched[1];
    case SK_JOIN_RIGHT_ANTI:
        return right;
    default:
        return left;
    }
}

/* Only keys that both sides have survive an inner or semi join. */
static void narrow_keys(const sk_node *join, sk_estimate *estimate) {
    if (join->join != SK_JOIN_INNER && join->join != SK_JOIN_SEMI && join->join != SK_JOIN_RIGHT_SEMI)
        return;
    SK_EACH (condition, join->conditions) {
        if (!sk_condition_is_key(join, condition))
            continue;
        double common =
            SK_MIN(sk_estimate_expression(&SK_CHILD(join, 0)->estimate, condition->left).distinct,
                   sk_estimate_expression(&SK_CHILD(join, 1)->estimate, condition->right).distinct);
        SK_EACH (column, estimate->columns)
            if ((condition->left->kind == SK_EXPRESSION_COLUMN && condition->left->column == column->id) ||
                (condition->right->kind == SK_EXPRESSION_COLUMN && condition->right->column == column->id))
                column->distinct = common;
    }
}

static void estimate_join(sk_planner *planner, sk_node *join, sk_estimate *estimate) {
    double left = sk_rows(SK_CHILD(join, 0));
    double right = sk_rows(SK_CHILD(join, 1));
    matches found = count_matches(join);
    estimate->rows = join_rows(join, found);
    estimate->work += SK_MIN(left, right) * SK_COST_BUILD + SK_MAX(left, right) * SK_COST_PROBE;
    inherit_columns(planner, join);
    narrow_keys(join, estimate);
    if (found.measured && !join->noted.estimate) {
        join->noted.estimate = true;
        sk_planner_note(planner, "join_estimate",
                        "%.0f rows from distinct counts: %.0f rows with %.0f keys, %.0f with %.0f",
                        estimate->rows, left, found.distinct[0], right, found.distinct[1]);
    }
}

/* The outputs of a set operation match its children's by position. */
static void estimate_set(sk_planner *planner, sk_node *node, sk_estimate *estimate) {
    if (node->kind != SK_NODE_SET)
        for (size_t i = 1; i < node->children.count; i++)
            estimate->rows += sk_rows(SK_CHILD(node, i));
    for (size_t i = 0; i < node->outputs.count; i++) {
        sk_column_estimate facts = SK_CHILD(node, 0)->estimate.columns.items[i];
        SK_EACH (child, node->children) {
            sk_column_estimate other = (*child)->estimate.columns.items[i];
            facts.distinct = SK_MAX(facts.distinct, other.distinct);
            facts.least = SK_MIN(facts.least, other.least);
            facts.greatest = SK_MAX(facts.greatest, other.greatest);
            facts.bounded &= other.bounded;
        }
        facts.measured = false;
        facts.analyzed = NULL;
        set_column(planner, node, i, facts);
    }
}

static void estimate_operator(sk_planner *planner, sk_node *node, const sk_estimate *input,
                              sk_estimate *estimate) {
    estimate->rows = input->rows;
    estimate->work += input->rows * COST_STEP;
    switch (node->kind) {
    case SK_NODE_FILTER:
        inherit_columns(planner, node);
        SK_EACH (predicate, node->expressions)
            estimate->rows *= sk_selectivity(estimate, *predicate);
        break;
    case SK_NODE_PROJECT:
        for (size_t i = 0; i < node->outputs.count; i++)
            set_column(planner, node, i, sk_estimate_expression(input, node->expressions.items[i]));
        break;
    case SK_NODE_AGGREGATE:
        estimate_aggregate(planner, node, input, estimate);
        break;
    case SK_NODE_DISTINCT:
        estimate->rows = count_groups(input, node->expressions);
        break;
    case SK_NODE_UNNEST:
        estimate->rows *= LIST_LENGTH;
        break;
    case SK_NODE_WINDOW:
    case SK_NODE_SORT:
        estimate->work += input->rows * SK_COST_SORT;
        break;
    case SK_NODE_JOIN:
        estimate_join(planner, node, estimate);
        break;
    case SK_NODE_UNION_ALL:
    case SK_NODE_SET:
    case SK_NODE_RECURSIVE:
        estimate_set(planner, node, estimate);
        break;
    default:
        break;
    }
    estimate->rows = SK_MIN(estimate->rows, (double)node->limit);
}

void sk_estimate_node(sk_planner *planner, sk_node *node) {
    sk_estimate *estimate = &node->estimate;
    *estimate = (sk_estimate){.rows = node->rows, .analyzed = node->children.count > 0};
    SK_EACH (child, node->children) {
        estimate->analyzed &= (*child)->estimate.analyzed;
        estimate->work += (*child)->estimate.work;
        estimate->measured |= (*child)->estimate.measured;
    }
    if (node->kind == SK_NODE_SCAN)
        estimate_scan(planner, node, estimate);
    else if (sk_tree_is_leaf(node))
        estimate_reader(planner, node, estimate);
    else if (node->children.count > 0)
        estimate_operator(planner, node, &SK_CHILD(node, 0)->estimate, estimate);
    else
        estimate->work = node->rows * COST_STEP;
    inherit_columns(planner, node);
    estimate->rows = SK_MIN(estimate->rows, node->most_rows > 0 ? node->most_rows : MOST_ROWS);
    SK_EACH (column, estimate->columns)
        column->distinct = SK_MAX(SK_MIN(column->distinct, estimate->rows), 1);
}

/* A CTE's producer is estimated when its first reader is met, so the order of the CTEs does not matter. */
static void estimate_visited(sk_planner *planner, sk_node *node, void *context) {
    bool *estimated = context;
    if (node->kind == SK_NODE_CTE && node->cte->producer != NULL && !estimated[node->cte->id]) {
        estimated[node->cte->id] = true;
        sk_tree_walk(planner, node->cte->producer, estimate_visited, estimated);
    }
    sk_estimate_node(planner, node);
}

void sk_estimate_plan(sk_planner *planner) {
    sk_tree_walk(planner, planner->logical.root, estimate_visited,
                 SK_NEW_ARRAY(planner->arena, bool, planner->logical.ctes.count));
}
