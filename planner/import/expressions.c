#include "planner/import/importer.h"

#include "skein/workarounds.h"

#include <string.h>

/* ---- Writing calls ---- */

sk_expression *sk_call_begin(sk_importer *importer, const char *name, const char *type, const char *text) {
    sk_expression *call = SK_NEW(importer->arena, sk_expression);
    *call = (sk_expression){
        .kind = SK_EXPRESSION_CALL, .name = sk_arena_text(importer->arena, name), .type = type};
    SK_PUSH(importer->arena, call->parts, text);
    return call;
}

void sk_call_text(sk_importer *importer, sk_expression *call, const char *text) {
    const char **last = &call->parts.items[call->parts.count - 1];
    if (text[0] != '\0')
        *last = (*last)[0] == '\0' ? text : sk_arena_format(importer->arena, "%s%s", *last, text);
}

void sk_call_argument(sk_importer *importer, sk_expression *call, const char *before,
                      const sk_expression *argument) {
    sk_call_text(importer, call, before);
    SK_PUSH(importer->arena, call->arguments, argument);
    SK_PUSH(importer->arena, call->parts, "");
    call->is_volatile |= argument->is_volatile;
}

void sk_call_list(sk_importer *importer, sk_expression *call, sk_expressions arguments,
                  const char *separator) {
    for (size_t i = 0; i < arguments.count; i++)
        sk_call_argument(importer, call, i > 0 ? separator : "", arguments.items[i]);
}

const sk_expression *sk_call_pin_type(sk_importer *importer, sk_expression *call) {
    call->parts.items[0] = sk_arena_format(importer->arena, "CAST(%s", call->parts.items[0]);
    sk_call_text(importer, call, sk_arena_format(importer->arena, " AS %s)", call->type));
    return call;
}

const char *sk_quoted_name(sk_importer *importer, const char *name) {
    sk_buffer quoted = {0};
    sk_buffer_add_identifier(&quoted, name);
    return sk_buffer_finish(&quoted, importer->arena);
}

const char *sk_return_type(sk_importer *importer, const json_t *json) {
    return sk_import_type(importer, json_object_get(json, "return_type"));
}

/* ---- Columns and constants ---- */

static const sk_expression *import_position(sk_importer *importer, sk_expressions input, const json_t *json) {
    uint64_t index = sk_json_number(json, "index");
    const char *type = sk_return_type(importer, json);
    if (index >= input.count)
        return sk_refuse(importer, "a column's position is out of range");
    const sk_expression *column = input.items[index];
    /* Only its uses tell a lambda parameter's type. */
    if (sk_is_call(column, SK_LAMBDA_PARAMETER))
        return sk_call_begin(importer, column->name, type, column->parts.items[0]);
    return strcmp(column->type, type) == 0 ? column
                                           : sk_refuse(importer, "a column has two types in the plan");
}

/* Below a table function that takes rows, DuckDB leaves columns as a table index and a place in it. */
static const sk_expression *import_indexed(sk_importer *importer, sk_expressions input, const json_t *json) {
    const json_t *binding = json_object_get(json, "binding");
    uint64_t place = sk_json_number(binding, "column_index");
    SK_EACH (indexed, importer->indexed)
        if (indexed->index == sk_json_number(binding, "table_index") && place < indexed->columns.count)
            SK_EACH (column, input)
                if (sk_expression_equal(*column, indexed->columns.items[place]))
                    return *column;
    return sk_refuse(importer, "a column of a table function's argument cannot be traced");
}

static const sk_expression *import_constant(sk_importer *importer, sk_expressions input, const json_t *json) {
    (void)input;
    return sk_import_value(importer, json_object_get(json, "value"));
}

/* ---- Logic ---- */

const char *sk_import_comparison(sk_importer *importer, const char *type) {
    static const char *const comparisons[][2] = {
        {"COMPARE_EQUAL", "="},
        {"COMPARE_NOTEQUAL", "<>"},
        {"COMPARE_LESSTHAN", "<"},
        {"COMPARE_LESSTHANOREQUALTO", "<="},
        {"COMPARE_GREATERTHAN", ">"},
        {"COMPARE_GREATERTHANOREQUALTO", ">="},
        {"COMPARE_DISTINCT_FROM", "is distinct from"},
        {"COMPARE_NOT_DISTINCT_FROM", "is not distinct from"},
    };
    for (size_t i = 0; i < SK_COUNT(comparisons); i++)
        if (strcmp(type, comparisons[i][0]) == 0)
            return comparisons[i][1];
    sk_refuse(importer, "the comparison %s is unknown", type);
    return "=";
}

static const sk_expression *compare(sk_arena *arena, const sk_expression *left, const char *operation,
                                    const sk_expression *right) {
    const char *pattern = NULL;
    const sk_expression *operands[] = {left, right};
    for (size_t i = 0; i < SK_COUNT(operands) && pattern == NULL; i++)
        if (strcmp(operation, "=") == 0 && operands[i]->kind == SK_EXPRESSION_CONSTANT &&
            !operands[!i]->is_volatile)
            pattern = sk_workaround_equality(operands[i]->type, operands[i]->literal);
    return pattern == NULL ? sk_compare(arena, left, operation, right)
                           : sk_call(arena, "case", "BOOLEAN", pattern, left, right, left, right, NULL);
}

static const sk_expression *import_comparison(sk_importer *importer, sk_expressions input,
                                              const json_t *json) {
    const sk_expression *left = sk_import_field(importer, input, json, "left");
    const sk_expression *right = sk_import_field(importer, input, json, "right");
    /* SQL would cast one side, where the plan compares them as they are stored. */
    if (strcmp(left->type, right->type) != 0)
        return sk_refuse(importer, "the plan compares %s with %s", left->type, right->type);
    return compare(importer->arena, left, sk_import_comparison(importer, sk_json_text(json, "type")), right);
}

static const sk_expression *import_between(sk_importer *importer, sk_expressions input, const json_t *json) {
    sk_arena *arena = importer->arena;
    const sk_expression *value = sk_import_field(importer, input, json, "input");
    const sk_expression *lower = sk_import_field(importer, input, json, "lower");
    const sk_expression *upper = sk_import_field(importer, input, json, "upper");
    bool with_lower = sk_json_flag(json, "lower_inclusive");
    bool with_upper = sk_json_flag(json, "upper_inclusive");
    if (with_lower && with_upper)
        return sk_call(arena, "between", "BOOLEAN", "(? BETWEEN ? AND ?)", value, lower, upper, NULL);
    if (value->is_volatile)
        return sk_refuse(importer, "a volatile value is compared with an open range");
    return sk_call(arena, "and", "BOOLEAN", "(? AND ?)",
                   sk_compare(arena, value, with_lower ? ">=" : ">", lower),
                   sk_compare(arena, value, with_upper ? "<=" : "<", upper), NULL);
}

/* What is written before the first argument, before the second, before each later one, and at the end. */
typedef struct {
    const char *type;
    const char *name;
    const char *texts[4];
} operator_syntax;

static const operator_syntax operators[] = {
    {"CONJUNCTION_AND", "and", {"(", " AND ", " AND ", ")"}},
    {"CONJUNCTION_OR", "or", {"(", " OR ", " OR ", ")"}},
    {"OPERATOR_NOT", "not", {"(NOT ", "", "", ")"}},
    {"OPERATOR_IS_NULL", "is null", {"(", "", "", " IS NULL)"}},
    {"OPERATOR_IS_NOT_NULL", "is not null", {"(", "", "", " IS NOT NULL)"}},
    {"COMPARE_IN", "in", {"(", " IN (", ", ", "))"}},
    {"COMPARE_NOT_IN", "not in", {"(", " NOT IN (", ", ", "))"}},
    {"OPERATOR_COALESCE", "coalesce", {"coalesce(", ", ", ", ", ")"}},
    {"OPERATOR_TRY", "try", {"TRY(", "", "", ")"}},
};

static const sk_expression *apply(sk_importer *importer, const operator_syntax *syntax, const char *type,
                                  sk_expressions arguments) {
    if (arguments.count == 0)
        return sk_refuse(importer, "%s has no operands", syntax->type);
    const sk_expression *lifted = strstr(syntax->type, "_IN") != NULL
                                      ? sk_import_lifted_list(importer, arguments, syntax->name[0] == 'n')
                                      : NULL;
    if (lifted != NULL)
        return lifted;
    if (strcmp(syntax->name, "in") == 0 && arguments.count == 2)
        return compare(importer->arena, arguments.items[0], "=", arguments.items[1]);
    sk_expression *call = sk_call_begin(importer, syntax->name, type, "");
    for (size_t i = 0; i < arguments.count; i++)
        sk_call_argument(importer, call, syntax->texts[SK_MIN(i, 2)], arguments.items[i]);
    sk_call_text(importer, call, syntax->texts[3]);
    return call;
}

static const sk_expression *import_operation(sk_importer *importer, sk_expressions input,
                                             const json_t *json) {
    const char *type =
        json_object_get(json, "return_type") != NULL ? sk_return_type(importer, json) : "BOOLEAN";
    for (size_t i = 0; i < SK_COUNT(operators); i++)
        if (sk_json_is(json, "type", operators[i].type))
            return apply(importer, &operators[i], type, sk_import_list(importer, input, json, "children"));
    return sk_refuse(importer, "the operator %s is unknown", sk_json_text(json, "type"));
}

const sk_expression *sk_conjunction(sk_importer *importer, sk_expressions conjuncts) {
    return conjuncts.count == 1 ? conjuncts.items[0] : apply(importer, &operators[0], "BOOLEAN", conjuncts);
}

void sk_add_conjuncts(sk_importer *importer, sk_expressions *conjuncts, const sk_expression *condition) {
    if (!sk_is_call(condition, "and")) {
        SK_PUSH(importer->arena, *conjuncts, condition);
        return;
    }
    SK_EACH (argument, condition->arguments)
        sk_add_conjuncts(importer, conjuncts, *argument);
}

static const sk_expression *import_case(sk_importer *importer, sk_expressions input, const json_t *json) {
    sk_expression *call = sk_call_begin(importer, "case", sk_return_type(importer, json), "(CASE");
    for (size_t i = 0; i < sk_json_count(json, "case_checks"); i++) {
        const json_t *check = sk_json_item(json, "case_checks", i);
        sk_call_argument(importer, call, " WHEN ", sk_import_field(importer, input, check, "when_expr"));
        sk_call_argument(importer, call, " THEN ", sk_import_field(importer, input, check, "then_expr"));
    }
    sk_call_argument(importer, call, " ELSE ", sk_import_field(importer, input, json, "else_expr"));
    sk_call_text(importer, call, " END)");
    return call;
}

static const sk_expression *import_cast(sk_importer *importer, sk_expressions input, const json_t *json) {
    const char *type = sk_return_type(importer, json);
    const sk_expression *value = sk_import_field(importer, input, json, "child");
    if (strcmp(value->type, type) == 0)
        return value;
    bool tries = sk_json_flag(json, "try_cast");
    value = sk_drop_field_names(importer, value, value->type);
    const sk_expression *by_position = sk_drop_field_names(importer, value, type);
    if (tries && by_position != value)
        return sk_refuse(importer, "TRY_CAST makes a row without field names");
    sk_expression *call =
        sk_call_begin(importer, tries ? "try_cast" : "cast", type, tries ? "TRY_CAST(" : "CAST(");
    sk_call_argument(importer, call, "", by_position);
    sk_call_text(importer, call, sk_arena_format(importer->arena, " AS %s)", type));
    return call;
}

/* ---- Any expression ---- */

static const struct {
    const char *name;
    const sk_expression *(*import)(sk_importer *importer, sk_expressions input, const json_t *json);
    const char *fields;
} classes[] = {
    {"BOUND_REF", import_position, "index"},
    {"BOUND_CONSTANT", import_constant, "value"},
    {"BOUND_COMPARISON", import_comparison, "left right"},
    {"BOUND_FUNCTION", sk_import_function, SK_FUNCTION_FIELDS " children function_data is_operator"},
    {"BOUND_CAST", import_cast, "child try_cast"},
    {"BOUND_CONJUNCTION", import_operation, "children"},
    {"BOUND_OPERATOR", import_operation, "children"},
    {"BOUND_CASE", import_case, "case_checks else_expr"},
    {"BOUND_BETWEEN", import_between, "input lower upper lower_inclusive upper_inclusive"},
    {"BOUND_COLUMN_REF", import_indexed, "binding"},
    {"BOUND_PARAMETER", sk_import_parameter, "identifier parameter_data"},
};

const sk_expression *sk_import_expression(sk_importer *importer, sk_expressions input, const json_t *json) {
    const char *name = sk_json_text(json, "expression_class");
    for (size_t i = 0; i < SK_COUNT(classes); i++) {
        if (strcmp(name, classes[i].name) == 0) {
            sk_expect_fields(importer, json, SK_EXPRESSION_FIELDS, classes[i].fields);
            return classes[i].import(importer, input, json);
        }
    }
    return sk_refuse(importer, "the expression %s cannot be distributed", name);
}

const sk_expression *sk_import_field(sk_importer *importer, sk_expressions input, const json_t *object,
                                     const char *field) {
    return sk_import_expression(importer, input, json_object_get(object, field));
}

sk_expressions sk_import_list(sk_importer *importer, sk_expressions input, const json_t *object,
                              const char *field) {
    sk_expressions list = {0};
    for (size_t i = 0; i < sk_json_count(object, field); i++)
        SK_PUSH(importer->arena, list, sk_import_expression(importer, input, sk_json_item(object, field, i)));
    return list;
}

sk_sort_keys sk_import_order(sk_importer *importer, sk_expressions input, const json_t *orders) {
    sk_sort_keys keys = {0};
    for (size_t i = 0; i < json_array_size(orders); i++) {
        const json_t *order = json_array_get(orders, i);
        sk_sort_key key = {sk_import_field(importer, input, order, "expression"),
                           sk_json_is(order, "type", "DESCENDING"),
                           sk_json_is(order, "null_order", "NULLS FIRST")};
        sk_expect_fields(importer, order, "expression type null_order", "");
        if (!(key.descending || sk_json_is(order, "type", "ASCENDING")) ||
            !(key.nulls_first || sk_json_is(order, "null_order", "NULLS LAST")))
            sk_refuse(importer, "the direction of a sort key is unknown");
        SK_PUSH(importer->arena, keys, key);
    }
    return keys;
}
