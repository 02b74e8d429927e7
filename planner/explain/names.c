#include "planner/explain/names.h"

#include "planner/logical/tree.h"

static const char *name_output(sk_arena *arena, const sk_node *node, size_t index) {
    const sk_expression *column = sk_output_reference(arena, node, index);
    if (node->kind == SK_NODE_SCAN)
        return node->table->columns.items[node->source_columns.items[index]].name;
    if (node->stored != NULL)
        return name_output(arena, node->stored->producer, node->source_columns.items[index]);
    if (node->kind == SK_NODE_PROJECT)
        return sk_name_expression(arena, SK_CHILD(node, 0), node->expressions.items[index]);
    if (node->kind == SK_NODE_AGGREGATE && index < node->groups.count)
        return sk_name_expression(arena, SK_CHILD(node, 0), node->groups.items[index]);
    if (node->kind == SK_NODE_AGGREGATE)
        return index - node->groups.count < node->aggregates.count
                   ? node->aggregates.items[index - node->groups.count].name
                   : "grouping";
    if (node->kind == SK_NODE_UNION_ALL || node->kind == SK_NODE_SET)
        return name_output(arena, SK_CHILD(node, 0), index);
    SK_EACH (child, node->children)
        if (sk_tree_provides(*child, column))
            return sk_name_expression(arena, *child, column);
    return "value";
}

const char *sk_name_expression(sk_arena *arena, const sk_node *node, const sk_expression *expression) {
    if (sk_is_call(expression, "cast"))
        return sk_name_expression(arena, node, expression->arguments.items[0]);
    if (expression->kind == SK_EXPRESSION_CALL)
        return expression->name;
    int index = expression->kind == SK_EXPRESSION_COLUMN ? sk_tree_find_output(node, expression->column) : -1;
    return index < 0 ? "constant" : name_output(arena, node, (size_t)index);
}
