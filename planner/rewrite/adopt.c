/*
 * Copies the statement's tree, which other plans may share, into the plan. Wherever columns are matched by
 * position it puts a projection, so that later passes may drop and reorder the outputs of every other node.
 */
#include "planner/rewrite/rewrite.h"
#include "planner/tree.h"

static sk_node *fix_positions(sk_plan *plan, sk_node *node) {
    return node->kind == SK_NODE_PROJECT ? node : sk_tree_pick(plan, node, node->outputs);
}

static sk_node *adopt(sk_plan *plan, const sk_node *original) {
    sk_node *node = sk_tree_copy(plan, original);
    bool positional =
        node->kind == SK_NODE_UNION_ALL || node->kind == SK_NODE_SET || node->kind == SK_NODE_RECURSIVE;
    SK_EACH (child, node->children) {
        *child = adopt(plan, *child);
        *child = positional ? fix_positions(plan, *child) : *child;
    }
    if (node->kind == SK_NODE_CTE)
        node->cte = plan->logical.ctes.items[node->cte->id];
    return node;
}

/* The fallback's root stands for the client's text, and has a scan of each table as a child. */
static sk_node *fallback_root(sk_plan *plan) {
    sk_node *root = sk_tree_node(plan, SK_NODE_VALUES, NULL, NULL);
    SK_EACH (table, plan->statement->tables) {
        sk_node *scan = sk_tree_node(plan, SK_NODE_SCAN, NULL, NULL);
        scan->table = *table;
        for (uint32_t i = 0; i < scan->table->columns.count; i++) {
            sk_tree_add_output(plan, scan, scan->table->columns.items[i].type);
            SK_PUSH(plan->arena, scan->source_columns, i);
        }
        SK_PUSH(plan->arena, root->children, scan);
    }
    return root;
}

static sk_node *cast_to_destination(sk_plan *plan, sk_node *root) {
    sk_attributes outputs = {0};
    SK_EACH (column, plan->options.destination_columns)
        SK_PUSH(plan->arena, outputs, (sk_attribute){plan->logical.next_column++, column->type});
    return outputs.count == root->outputs.count ? sk_tree_rename(plan, root, outputs) : root;
}

void sk_adopt_statement(sk_plan *plan) {
    const sk_logical *imported = plan->statement->plan;
    if (imported == NULL) {
        plan->logical.root = fallback_root(plan);
        return;
    }
    plan->logical.next_column = imported->next_column;
    SK_EACH (cte, imported->ctes) {
        sk_node *producer = fix_positions(plan, adopt(plan, (*cte)->producer));
        sk_plan_add_cte(plan, (*cte)->name, producer)->materialized = (*cte)->materialized;
    }
    plan->logical.root = fix_positions(plan, adopt(plan, imported->root));
    if (plan->options.destination != NULL)
        plan->logical.root = cast_to_destination(plan, plan->logical.root);
}

sk_node *sk_share_subtree(sk_plan *plan, sk_node *node, const char *name) {
    sk_node *producer = sk_tree_clone(plan, node);
    sk_cte *cte = sk_plan_add_cte(plan, name, fix_positions(plan, producer));
    *node = *sk_tree_reader(plan, SK_NODE_CTE, node->outputs);
    node->cte = cte;
    return sk_tree_clone(plan, node);
}
