#include "planner/cost/selectivity.h"

#include "planner/logical/types.h"

#include <string.h>

#define UNKNOWN_EQUAL 0.1
#define UNKNOWN_RANGE 0.4
#define UNKNOWN 0.25

static sk_column_estimate *tested_column(sk_estimate *input, const sk_expression *expression) {
    if (expression->kind == SK_EXPRESSION_COLUMN)
        SK_EACH (column, input->columns)
            if (column->id == expression->column)
                return column;
    return NULL;
}

/* A heavy key's share rises where skipped splits have taken other values away. Any other value has an even
 * share of what those keys leave. */
static double share_of_value(const sk_column_estimate *column, const sk_expression *value) {
    const sk_column_statistics *found = column->analyzed;
    if (value->literal == NULL)
        return (1 - found->nulls) / column->distinct;
    double left = 1 - found->nulls;
    SK_EACH (key, found->heavy) {
        if (strcmp(key->text, value->literal) == 0)
            return key->share * SK_MAX(found->distinct / column->distinct, 1);
        left -= key->share;
    }
    return SK_MAX(left / SK_MAX(column->distinct - (double)found->heavy.count, 1), 1 / found->rows);
}

static double equal_to_any(sk_estimate *input, const sk_expression *tested, sk_expressions values,
                           bool narrow) {
    sk_column_estimate *column = tested_column(input, tested);
    double choices = (double)values.count;
    if (column == NULL)
        return SK_MIN(choices * UNKNOWN_EQUAL, 0.5);
    double each = column->bounded || column->measured ? 1 / column->distinct
                                                      : SK_MAX(UNKNOWN_EQUAL, 1 / column->distinct);
    double share = SK_MIN(choices * each, column->bounded ? 1 : 0.5) * (1 - column->nulls);
    if (column->analyzed != NULL && column->measured) {
        share = 0;
        SK_EACH (value, values)
            share = SK_MIN(share + share_of_value(column, *value), 1);
    }
    if (narrow) {
        column->distinct = SK_MIN(column->distinct, choices);
        column->analyzed = NULL;
    }
    return share;
}

/* `tested` is at most, or else at least, `bound`. */
static double within(sk_estimate *input, const sk_expression *tested, const sk_expression *bound,
                     bool at_most, bool narrow) {
    sk_column_estimate *column = tested_column(input, tested);
    int64_t ordinal;
    if (column == NULL || !column->bounded || !sk_ordinal_parse(bound->type, bound->literal, &ordinal))
        return UNKNOWN_RANGE;
    double least = at_most ? column->least : SK_MAX(column->least, (double)ordinal);
    double greatest = at_most ? SK_MIN(column->greatest, (double)ordinal) : column->greatest;
    greatest = SK_MAX(greatest, least);
    double share = (greatest - least + 1) / (column->greatest - column->least + 1);
    if (narrow) {
        column->least = least;
        column->greatest = greatest;
        column->distinct = SK_MAX(column->distinct * share, 1);
    }
    return share;
}

static double compared(sk_estimate *input, const sk_expression *call, bool narrow) {
    bool swapped = call->arguments.items[0]->kind == SK_EXPRESSION_CONSTANT;
    const sk_expression *tested = call->arguments.items[swapped];
    const sk_expression *other = call->arguments.items[!swapped];
    bool constant = other->kind == SK_EXPRESSION_CONSTANT;
    if (strcmp(call->name, "=") == 0)
        return constant ? equal_to_any(input, tested, (sk_expressions){&other, 1}, narrow) : UNKNOWN_EQUAL;
    if (strcmp(call->name, "<>") == 0)
        return 1 - UNKNOWN_EQUAL;
    return constant ? within(input, tested, other, (call->name[0] == '<') != swapped, narrow) : 0.5;
}

/* `a = 1 OR a = 2` leaves as few values as `a IN (1, 2)` does. */
static void narrow_to_alternatives(sk_estimate *input, sk_expressions alternatives) {
    sk_column_estimate *column = NULL;
    SK_EACH (each, alternatives) {
        if (!sk_is_call(*each, "=") || (*each)->arguments.count != 2 ||
            (*each)->arguments.items[1]->kind != SK_EXPRESSION_CONSTANT)
            return;
        sk_column_estimate *tested = tested_column(input, (*each)->arguments.items[0]);
        if (tested == NULL || (column != NULL && tested != column))
            return;
        column = tested;
    }
    if (column != NULL) {
        column->distinct = SK_MIN(column->distinct, (double)alternatives.count);
        column->analyzed = NULL;
    }
}

static double passing(sk_estimate *input, const sk_expression *predicate, bool narrow) {
    if (predicate->kind != SK_EXPRESSION_CALL || predicate->arguments.count == 0)
        return 0.5;
    sk_expressions operands = predicate->arguments;
    if (sk_is_call(predicate, "and") || sk_is_call(predicate, "or")) {
        bool all = sk_is_call(predicate, "and");
        double product = 1;
        SK_EACH (operand, operands)
            product *= all ? passing(input, *operand, narrow) : 1 - passing(input, *operand, false);
        if (!all && narrow)
            narrow_to_alternatives(input, operands);
        return all ? product : 1 - product;
    }
    if (strchr("=<>", predicate->name[0]) != NULL && operands.count == 2)
        return compared(input, predicate, narrow);
    if (sk_is_call(predicate, "between") && operands.count == 3)
        return within(input, operands.items[0], operands.items[1], false, narrow) *
               within(input, operands.items[0], operands.items[2], true, narrow);
    if (sk_is_call(predicate, "in"))
        return equal_to_any(input, operands.items[0],
                            (sk_expressions){operands.items + 1, operands.count - 1}, narrow);
    if (sk_is_call(predicate, "not"))
        return SK_MAX(1 - passing(input, operands.items[0], false), UNKNOWN_EQUAL);
    const sk_column_estimate *column = tested_column(input, operands.items[0]);
    if (column != NULL && column->analyzed != NULL && sk_is_call(predicate, "is not null"))
        return 1 - column->nulls;
    if (sk_is_call(predicate, "is not null") || sk_is_call(predicate, "not in") ||
        sk_is_call(predicate, "!~~"))
        return 1 - UNKNOWN_EQUAL;
    return sk_is_call(predicate, "is null") ? UNKNOWN_EQUAL : UNKNOWN;
}

double sk_selectivity(sk_estimate *input, const sk_expression *predicate) {
    return passing(input, predicate, true);
}
