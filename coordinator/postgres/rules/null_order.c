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

/* PostgreSQL finds distinct values by sorting them, and queries rely on the order that this gives a list. */
static void sort_distinct_values(sk_rewriter *rewriter, sk_ast *call) {
    sk_ast *order = sk_ast_get(call, "order_bys");
    if (rewriter->postgres && order != NULL && sk_ast_flag(call, "distinct") &&
        sk_ast_count(order, "orders") == 0 && sk_ast_calls(call, "array_agg string_agg json_agg jsonb_agg") &&
        !sk_is_untyped(sk_ast_child(call, 0)) && !sk_ast_calls(sk_ast_child(call, 0), "row")) {
        json_object_set_new(order, "orders", json_pack("[{s:O}]", "expression", sk_ast_child(call, 0)));
        rewriter->changed = true;
    }
}

static bool in_call(sk_rewriter *rewriter, sk_ast *call) {
    sort_distinct_values(rewriter, call);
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
