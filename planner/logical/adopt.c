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

/* The fallback's root stands for the client's text, and has a scan of each table as a child. */
static sk_node *fallback_root(sk_planner *planner, const sk_statement *statement) {
    sk_node *root = sk_tree_node(planner, SK_NODE_VALUES, NULL, NULL);
    SK_EACH (table, statement->tables) {
        sk_node *scan = sk_tree_node(planner, SK_NODE_SCAN, NULL, NULL);
        scan->table = *table;
        for (uint32_t i = 0; i < scan->table->columns.count; i++) {
            sk_tree_add_output(planner, scan, scan->table->columns.items[i].type);
            SK_PUSH(planner->arena, scan->source_columns, i);
        }
        SK_PUSH(planner->arena, root->children, scan);
    }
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
