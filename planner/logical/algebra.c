#include "planner/logical/algebra.h"

#include "planner/logical/compose.h"
#include "planner/logical/types.h"

#include <string.h>

/* Aggregates whose value depends neither on the order of their input nor on how it was divided. */
static const char *const exact_aggregates[] = {"count_star", "count",   "min",    "max",    "bool_and",
                                               "bool_or",    "bit_and", "bit_or", "bit_xor"};

static bool aggregate_repeatable(const sk_aggregate *aggregate) {
    for (size_t i = 0; i < SK_COUNT(exact_aggregates); i++)
        if (strcmp(aggregate->name, exact_aggregates[i]) == 0)
            return true;
    if (strcmp(aggregate->name, "sum") != 0 && strcmp(aggregate->name, "avg") != 0)
        return false;
    const char *type = aggregate->arguments.items[0]->type;
    return sk_type_is_integer(type) || sk_type_scale(type) >= 0;
}

bool sk_node_repeatable(const sk_node *node) {
    if (sk_has_volatile(node))
        return false;
    switch (node->kind) {
    case SK_NODE_DISTINCT:
    case SK_NODE_LIMIT:
    case SK_NODE_SAMPLE:
    case SK_NODE_RECURSIVE:
        return false;
    case SK_NODE_SORT:
        return node->limit == SK_NO_LIMIT && node->offset == 0;
    case SK_NODE_JOIN:
        return !node->asof;
    case SK_NODE_WINDOW:
        /* Most window functions tell tied rows apart, and by chance. */
        SK_EACH (call, node->expressions)
            if (!sk_is_call(*call, "rank") && !sk_is_call(*call, "dense_rank"))
                return false;
        return true;
    default:
        SK_EACH (aggregate, node->aggregates)
            if (!aggregate_repeatable(aggregate))
                return false;
        return true;
    }
}

bool sk_tree_repeatable(const sk_node *root) {
    SK_EACH (child, root->children)
        if (!sk_tree_repeatable(*child))
            return false;
    return sk_node_repeatable(root);
}

/* A side whose rows the join preserves, or outputs once, would be output by every task. */
bool sk_join_may_copy(const sk_node *join, size_t side) {
    static const bool may_copy[][2] = {
        [SK_JOIN_INNER] = {true, true},       [SK_JOIN_LEFT] = {false, true},
        [SK_JOIN_RIGHT] = {true, false},      [SK_JOIN_FULL] = {false, false},
        [SK_JOIN_SEMI] = {false, true},       [SK_JOIN_ANTI] = {false, true},
        [SK_JOIN_RIGHT_SEMI] = {true, false}, [SK_JOIN_RIGHT_ANTI] = {true, false},
        [SK_JOIN_MARK] = {false, true},       [SK_JOIN_SINGLE] = {false, true},
    };
    /* The nearest match can only be told from the whole of the right side. */
    return may_copy[join->join][side] && !(join->asof && side == 0);
}

bool sk_condition_is_key(const sk_node *join, const sk_condition *condition) {
    if (condition->left->is_volatile || condition->right->is_volatile ||
        strcmp(condition->left->type, condition->right->type) != 0)
        return false;
    /* Under `=`, a mark also depends on rows with other keys: is there any at all, and is one of them NULL?
     */
    return strcmp(condition->operation, "is not distinct from") == 0 ||
           (strcmp(condition->operation, "=") == 0 && join->join != SK_JOIN_MARK);
}

sk_expressions sk_join_keys(sk_arena *arena, const sk_node *join, size_t side) {
    sk_expressions keys = {0};
    SK_EACH (condition, join->conditions)
        if (sk_condition_is_key(join, condition))
            SK_PUSH(arena, keys, side == 0 ? condition->left : condition->right);
    return keys;
}

const sk_expression *sk_column_below(const sk_node *node, const sk_expression *column) {
    if (node->kind == SK_NODE_FILTER)
        return column;
    if (node->kind != SK_NODE_PROJECT && (node->kind != SK_NODE_AGGREGATE || node->grouping_sets.count > 0))
        return NULL;
    sk_expressions definitions = node->kind == SK_NODE_PROJECT ? node->expressions : node->groups;
    size_t index = (size_t)sk_tree_find_output(node, column->column);
    return index < definitions.count && definitions.items[index]->kind == SK_EXPRESSION_COLUMN
               ? definitions.items[index]
               : NULL;
}

static bool is_decimal(const sk_expression *expression) {
    return sk_type_scale(expression->type) >= 0;
}

static int whole_digits(const char *decimal) {
    return sk_type_digits(decimal) - sk_type_scale(decimal);
}

/* Of a DECIMAL that cannot fail, which a cast only widens. */
static int used_digits(const sk_expression *value) {
    return sk_is_call(value, "cast") ? used_digits(value->arguments.items[0]) : whole_digits(value->type);
}

/* A cast that loses no digit, or a sum or difference whose type has one to spare. */
static bool decimal_fits(const sk_expression *call) {
    int carry = sk_is_call(call, "cast") ? 0 : 1;
    SK_EACH (argument, call->arguments)
        if (!is_decimal(*argument) || sk_type_scale((*argument)->type) > sk_type_scale(call->type) ||
            used_digits(*argument) + carry > whole_digits(call->type))
            return false;
    return call->arguments.count == 1 + (size_t)carry;
}

bool sk_cannot_fail(const sk_expression *expression) {
    SK_EACH (argument, expression->arguments)
        if (!sk_cannot_fail(*argument))
            return false;
    if (expression->kind != SK_EXPRESSION_CALL)
        return true;
    if (is_decimal(expression) && sk_word_among(expression->name, "cast + -"))
        return decimal_fits(expression);
    if (sk_is_call(expression, "cast"))
        return strcmp(expression->type, "DOUBLE") == 0 &&
               (sk_type_is_integer(expression->arguments.items[0]->type) ||
                is_decimal(expression->arguments.items[0]));
    return sk_word_among(expression->name,
                         "= <> < <= > >= and or not in between case coalesce ~~ !~~ prefix suffix") ||
           sk_is_call(expression, "is null") || sk_is_call(expression, "is not null") ||
           (strcmp(expression->type, "DOUBLE") == 0 && sk_word_among(expression->name, "+ - * /"));
}
