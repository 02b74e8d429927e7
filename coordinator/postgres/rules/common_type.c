/*
 * Where several values must have one type. If their digits do not fit in 38, the engine drops decimals:
 * coalesce(a / b, sum(price)) would have the two of the sum. So each gets the greatest scale first, and one
 * that is too large for that is an error. An array literal also takes the type of the arrays beside it.
 */
#include "coordinator/postgres/rules/rules.h"

/* The type that keeps the decimals of both, or NULL if the engine's choice does. */
static const char *wider_decimal(sk_rewriter *rewriter, const sk_type *a, const sk_type *b) {
    if (a == NULL || b == NULL || a->kind != SK_KIND_DECIMAL || b->kind != SK_KIND_DECIMAL)
        return NULL;
    int scale = SK_MAX(a->scale, b->scale);
    int whole = SK_MAX(a->precision - a->scale, b->precision - b->scale);
    return whole + scale > SK_DECIMAL_DIGITS ? sk_sql(rewriter, "DECIMAL(%d,%d)", SK_DECIMAL_DIGITS, scale)
                                             : NULL;
}

static void unify(sk_rewriter *rewriter, sk_asts values) {
    const sk_type *finest = NULL;
    const sk_type *array = NULL;
    bool jsonb = false;
    SK_EACH (value, values) {
        const sk_type *type = sk_is_untyped(*value) ? NULL : sk_type_of(rewriter, *value);
        if (type != NULL && type->kind == SK_KIND_DECIMAL && (finest == NULL || type->scale > finest->scale))
            finest = type;
        array = sk_category_of_type(type) == SK_IS_ARRAY ? type : array;
        jsonb |= sk_is_jsonb(*value);
    }
    SK_EACH (value, values) {
        const char *type =
            finest != NULL ? wider_decimal(rewriter, finest, sk_type_of(rewriter, *value)) : NULL;
        if (type != NULL)
            sk_replace(rewriter, *value, sk_ast_cast(rewriter, *value, type));
        else if (array != NULL && sk_is_array_literal(*value))
            sk_replace(rewriter, *value, sk_to_array(rewriter, *value, array->sql));
        else if (jsonb && sk_ast_string(*value) != NULL)
            sk_rewrite(rewriter, *value, "postgres_jsonb(CAST($1 AS JSON))", SK_ASTS(*value));
    }
}

static bool in_expression(sk_rewriter *rewriter, sk_ast *node) {
    if (!rewriter->postgres)
        return false;
    sk_asts values = {0};
    if (sk_ast_is(node, "type", "OPERATOR_COALESCE ARRAY_CONSTRUCTOR") ||
        sk_ast_calls(node, "greatest least nullif"))
        values = sk_ast_children(rewriter, node);
    SK_AST_EACH(check, node, "case_checks")
    SK_PUSH(rewriter->arena, values, sk_ast_get(check, "then_expr"));
    if (sk_ast_get(node, "else_expr") != NULL)
        SK_PUSH(rewriter->arena, values, sk_ast_get(node, "else_expr"));
    unify(rewriter, values);
    return false;
}

static void in_rows(sk_rewriter *rewriter, sk_ast *table) {
    size_t width = rewriter->postgres ? json_array_size(sk_ast_item(table, "values", 0)) : 0;
    for (size_t column = 0; column < width; column++) {
        sk_asts values = {0};
        SK_AST_EACH(row, table, "values") {
            sk_ast *value = json_array_get(row, column);
            if (value != NULL && !sk_ast_is(value, "class", "CONSTANT"))
                SK_PUSH(rewriter->arena, values, value);
        }
        if (values.count > 1)
            unify(rewriter, values);
    }
}

static void cast_side(sk_rewriter *rewriter, sk_ast *operation, const char *side, sk_columns columns,
                      const char **types) {
    sk_asts items = {0};
    for (size_t i = 0; i < columns.count; i++) {
        sk_ast *item = sk_template(rewriter, sk_sql(rewriter, "#%zu", i + 1), SK_ASTS());
        item = types[i] != NULL ? sk_ast_cast(rewriter, item, types[i]) : item;
        sk_ast_set_text(item, "alias", columns.items[i].name);
        SK_PUSH(rewriter->arena, items, item);
    }
    sk_ast *select =
        json_pack("{s:s,s:{},s:[],s:{s:s,s:{s:O}}}", "type", "SELECT_NODE", "cte_map", "select_list",
                  "from_table", "type", "SUBQUERY", "subquery", "node", sk_ast_get(operation, side));
    SK_EACH (item, items)
        json_array_append(sk_ast_get(select, "select_list"), *item);
    json_object_set_new(operation, side, select);
    rewriter->changed = true;
}

/* A string constant in one select takes the type of what the other has in its place. The engine would make
 * both text. */
static void type_constants(sk_rewriter *rewriter, const sk_ast *side, const sk_ast *other) {
    if (sk_ast_count(side, "select_list") != sk_ast_count(other, "select_list"))
        return;
    SK_AST_EACH(item, side, "select_list") {
        sk_ast *model = sk_ast_item(other, "select_list", item_index);
        const sk_type *type =
            sk_ast_string(item) == NULL || sk_is_untyped(model) || sk_ast_is(model, "class", "STAR")
                ? NULL
                : sk_type_of(rewriter, model);
        sk_category category = sk_category_of_type(type);
        if (category &
            (SK_IS_INTEGER | SK_IS_FLOAT | SK_IS_BOOLEAN | SK_IS_DATE | SK_IS_TIMESTAMP | SK_IS_TIMESTAMPTZ))
            sk_replace(rewriter, item, sk_ast_cast(rewriter, item, type->sql));
    }
}

static void in_set_operation(sk_rewriter *rewriter, sk_ast *query) {
    if (!rewriter->postgres || !sk_ast_is(query, "setop_type", "UNION INTERSECT EXCEPT"))
        return;
    sk_columns left = sk_query_columns(rewriter, sk_ast_get(query, "left"));
    sk_columns right = sk_query_columns(rewriter, sk_ast_get(query, "right"));
    type_constants(rewriter, sk_ast_get(query, "left"), sk_ast_get(query, "right"));
    type_constants(rewriter, sk_ast_get(query, "right"), sk_ast_get(query, "left"));
    const char **types = SK_NEW_ARRAY(rewriter->arena, const char *, left.count);
    bool needed = false;
    sk_error ignored;
    for (size_t i = 0; left.count == right.count && i < left.count; i++) {
        types[i] = wider_decimal(rewriter, sk_type_parse(left.items[i].type, &ignored),
                                 sk_type_parse(right.items[i].type, &ignored));
        needed |= types[i] != NULL;
    }
    if (needed) {
        cast_side(rewriter, query, "left", left, types);
        cast_side(rewriter, query, "right", right, types);
    }
}

const sk_dialect_rule sk_common_type_dialect_rule = {
    .expression = in_expression, .table = in_rows, .query = in_set_operation};
