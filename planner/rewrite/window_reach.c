#include "planner/rewrite/window_reach.h"

#include "planner/logical/types.h"
#include "planner/rewrite/ranges.h"

#include <string.h>

static bool is_near(sk_frame_bound bound) {
    return bound.kind == SK_BOUND_CURRENT ||
           (bound.offset != NULL && bound.offset->kind == SK_EXPRESSION_CONSTANT);
}

bool sk_reaches_by_value(const sk_window *window) {
    if (window->unit != SK_FRAME_RANGE || window->order.count != 1 || !sk_window_reads_frame(window) ||
        !is_near(window->start) || !is_near(window->end))
        return false;
    const char *type = window->order.items[0].expression->type;
    return sk_type_is_integer(type) || sk_type_scale(type) >= 0 ||
           sk_word_among(type, "DATE TIMESTAMP FLOAT DOUBLE");
}

/* The key moved by the offset or a little more, or NULL past the end of its type. Neither floating-point
 * numbers nor months can be added and taken away again exactly. */
static const sk_expression *moved(sk_arena *arena, const sk_expression *key, const sk_expression *offset,
                                  char sign) {
    const sk_expression *margin = NULL;
    if (strcmp(offset->type, "INTERVAL") == 0)
        margin = sk_call(arena, "case", "INTERVAL", "to_days(if(year(?) = 0 AND month(?) = 0, 0, 8))", offset,
                         offset, NULL);
    else if (sk_word_among(key->type, "FLOAT DOUBLE"))
        margin = sk_call(arena, "*", "DOUBLE", "((abs(?) + abs(?)) * 1e-6)", key, offset, NULL);
    const char *pattern = margin != NULL
                              ? sk_arena_format(arena, "TRY(CAST(? %c ? %c ? AS %s))", sign, sign, key->type)
                              : sk_arena_format(arena, "TRY(CAST(? %c ? AS %s))", sign, key->type);
    return sk_call(arena, "try", key->type, pattern, key, offset, margin, NULL);
}

/* The farthest range, later or earlier, whose frames may hold a row. */
static const sk_expression *farthest(sk_planner *planner, const sk_node *routed, sk_sort_keys order,
                                     sk_windows windows, size_t ranges, bool later) {
    sk_arena *arena = planner->arena;
    const sk_expression *own = sk_cast(arena, routed->expressions.items[routed->outputs.count - 1], "BIGINT");
    const sk_expression *reach = own;
    sk_sort_key key = order.items[order.count - 1];
    order = SK_CLONE(arena, order);
    SK_EACH (window, windows) {
        sk_frame_bound bound = later ? (*window)->start : (*window)->end;
        if (bound.kind != (later ? SK_BOUND_PRECEDING : SK_BOUND_FOLLOWING))
            continue;
        const sk_expression *edge =
            moved(arena, key.expression, bound.offset, later != key.descending ? '+' : '-');
        order.items[order.count - 1].expression = edge;
        const char *pattern =
            sk_arena_format(arena, "%s(?, CASE WHEN ? IS NOT NULL THEN ? WHEN ? IS NOT NULL THEN %zu END)",
                            later ? "greatest" : "least", later ? ranges - 1 : 0);
        reach = sk_call(arena, "case", "BIGINT", pattern, reach, edge,
                        sk_cast(arena, sk_range_for(arena, routed, order), "BIGINT"), key.expression, NULL);
    }
    return reach;
}

sk_node *sk_with_neighbours(sk_planner *planner, sk_node *routed, sk_sort_keys order, sk_windows windows,
                            size_t ranges) {
    sk_arena *arena = planner->arena;
    sk_attributes outputs = SK_CLONE(arena, routed->outputs);
    const sk_expression *own = sk_output_reference(arena, routed, outputs.count - 1);
    const sk_expression *first = farthest(planner, routed, order, windows, ranges, false);
    const sk_expression *last = farthest(planner, routed, order, windows, ranges, true);
    const sk_expression *targets = sk_add_column(
        planner, routed, sk_call(arena, "range", "BIGINT[]", "range(?, ? + 1)", first, last, NULL));
    sk_node *copies = sk_tree_node(planner, SK_NODE_UNNEST, routed, NULL);
    SK_PUSH(arena, copies->expressions, targets);
    const sk_expression *target = sk_cast(arena, sk_tree_add_output(planner, copies, "BIGINT"), own->type);
    sk_node *sent = sk_tree_pick(planner, copies, (sk_attributes){outputs.items, outputs.count - 1});
    sk_add_column(planner, sent, target);
    sk_add_column(planner, sent, sk_compare(arena, target, "=", own));
    SK_PUSH(arena, outputs, sent->outputs.items[sent->outputs.count - 1]);
    return sk_tree_rename(planner, sk_tree_clone(planner, sent), outputs);
}
