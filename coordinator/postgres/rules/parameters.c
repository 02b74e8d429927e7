/*
 * Gives each open parameter the type that PostgreSQL would, from the first place that settles it:
 *
 *     id > $1 - 7    ->    id > CAST($1 AS INTEGER) - 7
 *
 * It applies only while a statement's types are being inferred. What it leaves open, such as the argument of
 * a function, is left to the binder; see inference.c.
 */
#include "coordinator/postgres/rules/rules.h"

#include <stdlib.h>
#include <string.h>

/* NULL unless the node is a parameter that has no type yet. */
static uint32_t *open_slot(const sk_rewriter *rewriter, const sk_ast *node) {
    sk_numbers types = rewriter->context.parameter_types;
    size_t index = sk_ast_is(node, "class", "PARAMETER")
                       ? strtoul(sk_ast_text(node, "identifier"), NULL, 10) - 1
                       : SIZE_MAX;
    return index < types.count && types.items[index] == 0 ? &types.items[index] : NULL;
}

static bool cast_to(sk_rewriter *rewriter, sk_ast *parameter, uint32_t oid) {
    const sk_wire_type *type = sk_wire_type_find(oid);
    /* A string is sent as a bare constant, which stays untyped. */
    if (type == NULL || (type->category == 'S' && oid == type->oid))
        return false;
    const char *target = sk_sql(rewriter, "%s%s", type->engine, oid == type->oid ? "" : "[]");
    return sk_replace(rewriter, parameter, sk_ast_cast(rewriter, sk_ast_copy(rewriter, parameter), target));
}

static void settle(sk_rewriter *rewriter, sk_ast *node, uint32_t oid) {
    uint32_t *slot = open_slot(rewriter, node);
    if (slot != NULL && oid != 0)
        cast_to(rewriter, node, *slot = oid);
}

/* 0 for NULL, a string constant, an open parameter and what does not bind. */
static uint32_t oid_of(sk_rewriter *rewriter, sk_ast *node) {
    const char *type = node == NULL || sk_is_untyped(node) ? NULL : sk_type_text_of(rewriter, node);
    const sk_type *known = type != NULL ? sk_type_of(rewriter, node) : NULL; /* for its one spelling */
    return type != NULL ? sk_field_of_sql(known != NULL ? known->sql : type).type_oid : 0;
}

static uint32_t array_of(uint32_t oid) {
    return oid != 0 ? sk_wire_type_find(oid)->array_oid : 0;
}

static bool has_open(const sk_rewriter *rewriter, sk_asts nodes) {
    SK_EACH (node, nodes)
        if (open_slot(rewriter, *node) != NULL)
            return true;
    return false;
}

/* From 1 for the narrowest number; 0 for any other type. */
static size_t width_of(uint32_t oid) {
    static const uint32_t NUMBERS[] = {SK_OID_INT2,    SK_OID_INT4,   SK_OID_INT8,
                                       SK_OID_NUMERIC, SK_OID_FLOAT4, SK_OID_FLOAT8};
    size_t width = SK_COUNT(NUMBERS);
    while (width > 0 && NUMBERS[width - 1] != oid)
        width--;
    return width;
}

/* For values that are compared or that stand for one another. Of several numbers, the widest type counts. */
static void settle_alike(sk_rewriter *rewriter, sk_asts nodes) {
    if (!has_open(rewriter, nodes))
        return;
    uint32_t common = 0;
    SK_EACH (node, nodes) {
        uint32_t oid = oid_of(rewriter, *node);
        common = common == 0 || width_of(oid) > width_of(common) ? oid : common;
    }
    SK_EACH (node, nodes)
        settle(rewriter, *node, common);
}

/* PostgreSQL first tries the other operand's type, and failing that the only operator that there is. */
static uint32_t operand_type(const sk_ast *call, uint32_t other) {
    const sk_wire_type *type = sk_wire_type_find(other);
    if (type == NULL || other != type->oid)
        return other;
    if (sk_ast_calls(call, "||"))
        return other == SK_OID_BYTEA || other == SK_OID_VARBIT ? other : SK_OID_TEXT;
    if (type->category == 'T' && sk_ast_calls(call, "* /"))
        return SK_OID_FLOAT8;
    if (type->category == 'D' && sk_ast_calls(call, "+"))
        return other == SK_OID_DATE ? SK_OID_INT4 : SK_OID_INTERVAL;
    return type->category == 'N' && sk_ast_calls(call, "^") && other != SK_OID_NUMERIC ? SK_OID_FLOAT8
                                                                                       : other;
}

static void settle_operands(sk_rewriter *rewriter, sk_ast *call) {
    for (size_t i = 0; i < 2; i++)
        if (open_slot(rewriter, sk_ast_child(call, i)) != NULL)
            settle(rewriter, sk_ast_child(call, i),
                   operand_type(call, oid_of(rewriter, sk_ast_child(call, 1 - i))));
}

/* Some of PostgreSQL's types share one of the engine's, so the name that was written tells them apart. */
static void settle_cast(sk_rewriter *rewriter, sk_ast *cast) {
    uint32_t *slot = open_slot(rewriter, sk_ast_get(cast, "child"));
    if (slot == NULL)
        return;
    const sk_wire_type *type;
    for (size_t i = 0; *slot == 0 && (type = sk_wire_type_at(i)) != NULL; i++)
        if (type->category != 'D' && sk_ast_is(cast, "written", type->name) && type->oid != SK_OID_CHAR)
            *slot = strchr(sk_ast_text(cast, "target"), '[') != NULL ? type->array_oid : type->oid;
    *slot = *slot != 0 ? *slot : oid_of(rewriter, cast);
}

static void settle_case(sk_rewriter *rewriter, sk_ast *node) {
    sk_asts results = {0};
    SK_PUSH(rewriter->arena, results, sk_ast_get(node, "else_expr"));
    SK_AST_EACH(check, node, "case_checks") {
        settle(rewriter, sk_ast_get(check, "when_expr"), SK_OID_BOOL);
        SK_PUSH(rewriter->arena, results, sk_ast_get(check, "then_expr"));
    }
    settle_alike(rewriter, results);
}

/* DuckDB has made x = ANY ($1) into x IN (SELECT unnest($1)). */
static void settle_quantified(sk_rewriter *rewriter, sk_ast *node) {
    sk_ast *left = sk_ast_get(node, "child");
    sk_ast *item = sk_ast_item(sk_ast_query(node), "select_list", 0);
    if (sk_ast_calls(item, "unnest") && open_slot(rewriter, sk_ast_child(item, 0)) != NULL) {
        uint32_t element = oid_of(rewriter, left);
        settle(rewriter, sk_ast_child(item, 0), array_of(element != 0 ? element : SK_OID_TEXT));
    }
    sk_columns columns =
        open_slot(rewriter, left) != NULL ? sk_query_columns(rewriter, sk_ast_query(node)) : (sk_columns){0};
    if (columns.count > 0)
        settle(rewriter, left, sk_field_of_sql(columns.items[0].type).type_oid);
}

static bool settle_expression(sk_rewriter *rewriter, sk_ast *node) {
    sk_numbers types = rewriter->context.parameter_types;
    if (types.count == 0)
        return false;
    if (sk_ast_is(node, "class", "PARAMETER")) {
        size_t index = strtoul(sk_ast_text(node, "identifier"), NULL, 10) - 1;
        return index < types.count && cast_to(rewriter, node, types.items[index]);
    }
    if (sk_ast_is(node, "class", "CAST"))
        settle_cast(rewriter, node);
    else if (sk_ast_is(node, "class", "COMPARISON"))
        settle_alike(rewriter, SK_ASTS(sk_ast_get(node, "left"), sk_ast_get(node, "right")));
    else if (sk_ast_is(node, "class", "BETWEEN")) {
        settle_alike(rewriter, SK_ASTS(sk_ast_get(node, "input"), sk_ast_get(node, "lower")));
        settle_alike(rewriter, SK_ASTS(sk_ast_get(node, "input"), sk_ast_get(node, "upper")));
    } else if (sk_ast_is(node, "class", "CASE"))
        settle_case(rewriter, node);
    else if (sk_ast_is(node, "subquery_type", "ANY"))
        settle_quantified(rewriter, node);
    else if (sk_ast_is(node, "type", "COMPARE_IN COMPARE_NOT_IN OPERATOR_COALESCE ARRAY_CONSTRUCTOR") ||
             sk_ast_calls(node, "list_value greatest least nullif mod generate_series range"))
        settle_alike(rewriter, sk_ast_children(rewriter, node));
    else if (sk_ast_calls(node, "+ - * / // % ^ & | || @> <@ &&") && sk_ast_count(node, "children") == 2)
        settle_operands(rewriter, node);
    else if (sk_ast_calls(node, "quantile_cont quantile_disc percentile_cont percentile_disc") &&
             sk_ast_count(node, "children") > 0)
        settle(rewriter, sk_ast_child(node, sk_ast_count(node, "children") - 1), SK_OID_FLOAT8);
    else if (sk_ast_is(node, "type", "CONJUNCTION_AND CONJUNCTION_OR OPERATOR_NOT"))
        SK_AST_EACH(operand, node, "children")
    settle(rewriter, operand, SK_OID_BOOL);
    return false;
}

/* Each column of VALUES has one type, which is text if nothing says otherwise. */
static void settle_values(sk_rewriter *rewriter, sk_ast *table) {
    size_t width =
        rewriter->context.parameter_types.count > 0 ? json_array_size(sk_ast_item(table, "values", 0)) : 0;
    for (size_t i = 0; i < width; i++) {
        sk_asts column = {0};
        SK_AST_EACH(row, table, "values")
        SK_PUSH(rewriter->arena, column, json_array_get(row, i));
        settle_alike(rewriter, column);
        SK_EACH (value, column)
            settle(rewriter, *value, SK_OID_TEXT);
    }
}

static void settle_query(sk_rewriter *rewriter, sk_ast *query) {
    if (rewriter->context.parameter_types.count == 0)
        return;
    settle(rewriter, sk_ast_get(query, "where_clause"), SK_OID_BOOL);
    SK_AST_EACH(modifier, query, "modifiers") {
        settle(rewriter, sk_ast_get(modifier, "limit"), SK_OID_INT8);
        settle(rewriter, sk_ast_get(modifier, "offset"), SK_OID_INT8);
    }
    sk_ast *left = sk_ast_get(query, "left");
    SK_AST_EACH(item, left, "select_list")
    settle_alike(rewriter, SK_ASTS(item, sk_ast_item(sk_ast_get(query, "right"), "select_list", item_index)));
}

const sk_dialect_rule sk_parameters_dialect_rule = {
    .expression = settle_expression, .table = settle_values, .query = settle_query};
