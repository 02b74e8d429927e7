#include "planner/logical/adopt.h"

#include "planner/logical/tree.h"

static sk_node *adopt(sk_planner *planner, const sk_node *original) {
    sk_node *node = sk_tree_copy(planner, original);
    bool positional =
        node->kind == SK_NODE_UNION_ALL || node->kind == SK_NODE_SET || node->kind == SK_NODE_RECURSIVE;
    SK_EACH (child, node->children) {
        *child = adopt(planner, *child);
        *child = positional ? sk_tree_fix_positions(planner, *child) : *child;
    }
    if (node->kind == SK_NODE_CTE)
        node->cte = planner->logical.ctes.items[node->cte->id];
    return node;
}

const sk_node *sk_fallback_input(const sk_planner *planner, const sk_statement *statement, size_t table) {
    const sk_node *input = SK_CHILD(statement->gathered->root, table);
    while (!sk_rule_enabled(planner, SK_RULE_NARROW_FALLBACK) && input->kind != SK_NODE_SCAN)
        input = SK_CHILD(input, 0);
    return input;
}

/* The fallback's root stands for the client's text, and has a child for each table. */
static sk_node *fallback_root(sk_planner *planner, const sk_statement *statement) {
    sk_node *root = sk_tree_node(planner, SK_NODE_VALUES, NULL, NULL);
    planner->logical.next_column = statement->gathered->next_column;
    for (size_t i = 0; i < statement->tables.count; i++)
        SK_PUSH(planner->arena, root->children, adopt(planner, sk_fallback_input(planner, statement, i)));
    return root;
}

static sk_node *cast_to_destination(sk_planner *planner, sk_node *root, sk_columns destination) {
    sk_attributes outputs = {0};
    SK_EACH (column, destination)
        SK_PUSH(planner->arena, outputs, (sk_attribute){planner->logical.next_column++, column->type});
    return outputs.count == root->outputs.count ? sk_tree_rename(planner, root, outputs) : root;
}

void sk_adopt_statement(sk_planner *planner, const sk_statement *statement, sk_columns destination) {
    const sk_logical *imported = statement->plan;
    if (imported == NULL) {
        planner->logical.root = fallback_root(planner, statement);
        return;
    }
    planner->logical.next_column = imported->next_column;
    SK_EACH (cte, imported->ctes) {
        sk_node *producer = sk_tree_fix_positions(planner, adopt(planner, (*cte)->producer));
        sk_planner_add_cte(planner, (*cte)->name, producer)->materialized = (*cte)->materialized;
    }
    planner->logical.root = sk_tree_fix_positions(planner, adopt(planner, imported->root));
    if (destination.count > 0)
        planner->logical.root = cast_to_destination(planner, planner->logical.root, destination);
}
