/* In PostgreSQL a NULL sorts as the greatest value, so ORDER BY x DESC means NULLS FIRST. The engine puts it
 * last. */
#include "coordinator/postgres/rules/rules.h"

static void place_nulls(sk_rewriter *rewriter, const sk_ast *node, const char *field) {
    SK_AST_EACH(key, node, field) {
        if (rewriter->postgres && sk_ast_is(key, "type", "DESCENDING") &&
            sk_ast_is(key, "null_order", "ORDER_DEFAULT")) {
            sk_ast_set_text(key, "null_order", "NULLS FIRST");
            rewriter->changed = true;
        }
    }
}

static bool in_call(sk_rewriter *rewriter, sk_ast *call) {
    place_nulls(rewriter, call, "orders");
    place_nulls(rewriter, call, "arg_orders");
    place_nulls(rewriter, sk_ast_get(call, "order_bys"), "orders");
    return false;
}

static void in_query(sk_rewriter *rewriter, sk_ast *query) {
    SK_AST_EACH(modifier, query, "modifiers")
    place_nulls(rewriter, modifier, "orders");
}

const sk_dialect_rule sk_null_order_dialect_rule = {.expression = in_call, .query = in_query};
