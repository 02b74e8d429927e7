#include "planner/logical/node.h"

#include <string.h>

sk_node *sk_node_create(sk_arena *arena, sk_node_kind kind, sk_node *first, sk_node *second) {
    sk_node *node = SK_NEW(arena, sk_node);
    node->kind = kind;
    node->limit = SK_NO_LIMIT;
    if (first != NULL) {
        SK_PUSH(arena, node->children, first);
        node->outputs = SK_CLONE(arena, first->outputs);
    }
    if (second != NULL)
        SK_PUSH(arena, node->children, second);
    return node;
}

void sk_join_set_outputs(sk_arena *arena, sk_node *join, sk_column_id mark) {
    sk_join_kind kind = join->join;
    join->outputs = (sk_attributes){0};
    if (kind != SK_JOIN_RIGHT_SEMI && kind != SK_JOIN_RIGHT_ANTI)
        join->outputs = SK_CLONE(arena, join->children.items[0]->outputs);
    if (kind == SK_JOIN_MARK)
        SK_PUSH(arena, join->outputs, (sk_attribute){mark, "BOOLEAN"});
    else if (kind != SK_JOIN_SEMI && kind != SK_JOIN_ANTI)
        SK_EACH (output, join->children.items[1]->outputs)
            SK_PUSH(arena, join->outputs, *output);
}

const sk_expression *sk_output_reference(sk_arena *arena, const sk_node *node, size_t index) {
    return sk_column_reference(arena, node->outputs.items[index].id, node->outputs.items[index].type);
}

bool sk_keeps_order(const sk_node *node) {
    return node->kind == SK_NODE_FILTER || node->kind == SK_NODE_PROJECT || node->kind == SK_NODE_LIMIT ||
           node->kind == SK_NODE_UNNEST || node->kind == SK_NODE_WINDOW || node->kind == SK_NODE_UNION_ALL;
}

/* Calls that have an ORDER BY are not compared. */
bool sk_aggregate_equal(const sk_aggregate *left, const sk_aggregate *right) {
    bool equal = strcmp(left->name, right->name) == 0 && left->distinct == right->distinct &&
                 left->arguments.count == right->arguments.count &&
                 left->order.count + right->order.count == 0 &&
                 sk_expression_equal(left->filter, right->filter);
    for (size_t i = 0; equal && i < left->arguments.count; i++)
        equal = sk_expression_equal(left->arguments.items[i], right->arguments.items[i]);
    return equal;
}
