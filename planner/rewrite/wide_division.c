/*
 * Divides a HUGEINT by a constant with the processor's own instructions. Every sum of integers has that type,
 * and DuckDB's `//` and `%` go through it bit by bit, which takes longer than a window that computes the sum.
 *
 * The divisor must be positive, so that the division can neither overflow nor give NULL.
 */
#include "planner/cost/estimate.h"
#include "planner/logical/compose.h"
#include "planner/rewrite/rewrite.h"

#include <string.h>

typedef struct {
    sk_arena *arena;
    bool changed;
} search;

static void replace(void *context, const sk_expression **place) {
    search *state = context;
    if ((*place)->kind != SK_EXPRESSION_CALL)
        return;
    sk_expression call = **place;
    call.arguments = SK_CLONE(state->arena, call.arguments);
    SK_EACH (argument, call.arguments)
        replace(state, argument);
    int64_t divisor;
    if (strcmp(call.type, "HUGEINT") == 0 && sk_word_among(call.name, "% //") && call.arguments.count == 2 &&
        sk_constant_integer(call.arguments.items[1], &divisor) && divisor > 0) {
        const char *pattern = call.name[0] == '%' ? "skein_remainder(?, ?)" : "skein_quotient(?, ?)";
        *place = sk_call(state->arena, "wide division", call.type, pattern, call.arguments.items[0],
                         sk_bigint(state->arena, divisor), NULL);
        state->changed = true;
    } else if (state->changed) {
        *place = sk_arena_copy(state->arena, &call, sizeof call);
    }
}

static void visit(sk_planner *planner, sk_node *node, void *context) {
    bool computes =
        node->kind == SK_NODE_PROJECT || node->kind == SK_NODE_FILTER || node->kind == SK_NODE_AGGREGATE;
    if (computes && !sk_is_small(planner, SK_CHILD(node, 0)))
        sk_tree_each_expression(node, replace, context);
}

bool sk_divide_natively(sk_planner *planner) {
    search state = {planner->arena};
    sk_planner_walk(planner, visit, &state);
    return state.changed;
}
