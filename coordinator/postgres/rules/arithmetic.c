/*
 * Division and multiplication. Integers divide to an integer, dividing by zero is an error, and a numeric
 * keeps its digits: the engine would divide every type as doubles, and give NULL or infinity for zero.
 */
#include "coordinator/postgres/rules/rules.h"

#include "skein/functions.h"

static const sk_signature signatures[] = {
    {"/", "float number", "postgres_divide_float($1, $2)"},
    {"/", "number float", "postgres_divide_float($1, $2)"},
    {"/", "exact exact", "postgres_divide_numeric($1, $2)"},
    {"% mod", "exact exact",
     "postgres_modulo_numeric(CAST($1 AS " SK_NUMERIC_SQL "), CAST($2 AS " SK_NUMERIC_SQL "))"},
    {"div", "exact exact", "postgres_div($1, $2)", SK_EITHER_DIALECT},
    {0},
};

static bool is_nonzero_constant(const sk_ast *node) {
    const sk_ast *value =
        sk_ast_is(node, "class", "CONSTANT") ? sk_ast_get(sk_ast_get(node, "value"), "value") : NULL;
    return json_is_number(value) && json_number_value(value) != 0;
}

static bool divide_integers(sk_rewriter *rewriter, sk_ast *call) {
    bool modulo = !sk_ast_calls(call, "/");
    sk_asts operands = sk_ast_children(rewriter, call);
    if (is_nonzero_constant(operands.items[1]))
        return modulo || sk_rewrite(rewriter, call, "$1 // $2", operands);
    bool wide = false;
    SK_EACH (operand, operands) {
        const sk_type *type = sk_is_untyped(*operand) ? NULL : sk_type_of(rewriter, *operand);
        wide |= type != NULL && type->kind > SK_KIND_INTEGER;
        *operand = sk_ast_cast(rewriter, *operand, "BIGINT");
    }
    return sk_rewrite(rewriter, call,
                      sk_sql(rewriter, "CAST(postgres_%s_integer($1, $2) AS %s)",
                             modulo ? "modulo" : "divide", wide ? "BIGINT" : "INTEGER"),
                      operands);
}

/* The engine adds the scales of a product, which soon leaves no room for the whole part; and keeps one of
 * narrow decimals narrow. */
static bool multiply_numerics(sk_rewriter *rewriter, sk_ast *call) {
    sk_asts operands = sk_ast_children(rewriter, call);
    const sk_type *left = sk_type_of(rewriter, operands.items[0]);
    const sk_type *right = sk_type_of(rewriter, operands.items[1]);
    if (left->scale + right->scale > SK_NUMERIC_SCALE &&
        SK_MAX(left->precision, right->precision) == SK_DECIMAL_DIGITS)
        return sk_rewrite(rewriter, call, "postgres_multiply_numeric($1, $2)", operands);
    bool constants = sk_ast_is(operands.items[0], "class", "CONSTANT") &&
                     sk_ast_is(operands.items[1], "class", "CONSTANT");
    return constants && left->kind == SK_KIND_DECIMAL && left->precision + right->precision > 18 &&
           sk_rewrite(rewriter, call, sk_sql(rewriter, "CAST($1 AS DECIMAL(38,%d)) * $2", left->scale),
                      operands);
}

static bool rewrite(sk_rewriter *rewriter, sk_ast *call) {
    if (!rewriter->postgres || !sk_ast_calls(call, "/ % mod *") || sk_ast_count(call, "children") != 2)
        return false;
    sk_category left = sk_category_of(rewriter, sk_ast_child(call, 0));
    sk_category right = sk_category_of(rewriter, sk_ast_child(call, 1));
    if (sk_ast_calls(call, "*"))
        return left == SK_IS_NUMERIC && right == SK_IS_NUMERIC && multiply_numerics(rewriter, call);
    if (((left | right) & ~SK_IS_UNTYPED) == SK_IS_INTEGER && left != 0 && right != 0)
        return divide_integers(rewriter, call);
    return is_nonzero_constant(sk_ast_child(call, 1)) &&
           (sk_ast_is(sk_ast_child(call, 0), "result_type", "DOUBLE") || !sk_ast_calls(call, "/"));
}

const sk_dialect_rule sk_arithmetic_dialect_rule = {rewrite, signatures};
