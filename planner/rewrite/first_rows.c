/* Each column has a heap of its own. All of them see the same keys in the same order, so they keep the same
 * rows. */
#include "planner/rewrite/first_rows.h"

sk_node *sk_first_rows(sk_planner *planner, sk_node *input, sk_expressions groups, sk_sort_keys order,
                       int64_t count, sk_phase phase) {
    sk_arena *arena = planner->arena;
    sk_node *keyed = sk_extend(planner, input);
    const sk_expression *key = sk_add_column(planner, keyed, sk_order_as_blob(arena, order));
    sk_node *heaps = sk_group(planner, keyed, groups);
    heaps->phase = phase;
    sk_expressions lists = {0};
    for (size_t i = 0; i < SK_MAX(input->outputs.count, 1); i++) {
        const sk_expression *column = sk_output_reference(arena, keyed, i);
        sk_aggregate heap = {"arg_min_nulls_last",
                             SK_EXPRESSIONS(arena, column, key, sk_bigint(arena, count))};
        SK_PUSH(arena, lists,
                sk_add_aggregate(planner, heaps, heap, sk_arena_format(arena, "%s[]", column->type)));
    }
    sk_node *rows = sk_tree_node(planner, SK_NODE_UNNEST, heaps, NULL);
    rows->expressions = lists;
    sk_node *result = sk_tree_project(planner, rows);
    for (size_t i = 0; i < lists.count; i++) {
        const sk_expression *element = sk_tree_add_output(planner, rows, keyed->outputs.items[i].type);
        sk_add_column(planner, result, element);
    }
    /* No id may be defined twice, so the input's are given up. */
    return sk_tree_rename(planner, sk_tree_clone(planner, result), input->outputs);
}
