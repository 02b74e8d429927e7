#include "planner/logical/tree.h"

sk_node *sk_tree_node(sk_planner *planner, sk_node_kind kind, sk_node *first, sk_node *second) {
    return sk_node_create(planner->arena, kind, first, second);
}

sk_node *sk_tree_copy(sk_planner *planner, const sk_node *node) {
    sk_arena *arena = planner->arena;
    sk_node *copy = sk_arena_copy(arena, node, sizeof *node);
    copy->children = SK_CLONE(arena, node->children);
    copy->outputs = SK_CLONE(arena, node->outputs);
    copy->source_columns = SK_CLONE(arena, node->source_columns);
    copy->expressions = SK_CLONE(arena, node->expressions);
    copy->order = SK_CLONE(arena, node->order);
    copy->groups = SK_CLONE(arena, node->groups);
    copy->conditions = SK_CLONE(arena, node->conditions);
    copy->aggregates = SK_CLONE(arena, node->aggregates);
    SK_EACH (aggregate, copy->aggregates) {
        aggregate->arguments = SK_CLONE(arena, aggregate->arguments);
        aggregate->order = SK_CLONE(arena, aggregate->order);
    }
    return copy;
}

typedef struct {
    sk_planner *planner;
    sk_numbers old_ids;
    sk_column_id first_id; /* old_ids[i] becomes first_id + i */
} renumbering;

static sk_column_id renumber(renumbering *state, sk_column_id id) {
    uint32_t index = 0;
    while (index < state->old_ids.count && state->old_ids.items[index] != id)
        index++;
    if (index == state->old_ids.count)
        SK_PUSH(state->planner->arena, state->old_ids, id);
    return state->first_id + index;
}

static const sk_expression *renumber_column(void *context, const sk_expression *column) {
    renumbering *state = context;
    return sk_column_reference(state->planner->arena, renumber(state, column->column), column->type);
}

static void renumber_expression(void *context, const sk_expression **expression) {
    renumbering *state = context;
    *expression = sk_expression_replace(state->planner->arena, *expression, renumber_column, state);
}

static sk_node *clone(renumbering *state, const sk_node *node) {
    sk_node *copy = sk_tree_copy(state->planner, node);
    SK_EACH (child, copy->children)
        *child = clone(state, *child);
    SK_EACH (output, copy->outputs)
        output->id = renumber(state, output->id);
    sk_tree_each_expression(copy, renumber_expression, state);
    return copy;
}

sk_node *sk_tree_clone(sk_planner *planner, const sk_node *root) {
    renumbering state = {.planner = planner, .first_id = planner->logical.next_column};
    sk_node *copy = clone(&state, root);
    planner->logical.next_column += (sk_column_id)state.old_ids.count;
    return copy;
}

sk_node *sk_tree_lift(sk_planner *planner, sk_node *node) {
    return sk_arena_copy(planner->arena, node, sizeof *node);
}

const sk_expression *sk_tree_add_output(sk_planner *planner, sk_node *node, const char *type) {
    SK_PUSH(planner->arena, node->outputs, (sk_attribute){planner->logical.next_column++, type});
    return sk_output_reference(planner->arena, node, node->outputs.count - 1);
}

sk_node *sk_tree_project(sk_planner *planner, sk_node *child) {
    sk_node *project = sk_tree_node(planner, SK_NODE_PROJECT, child, NULL);
    project->outputs.count = 0;
    return project;
}

void sk_tree_define(sk_planner *planner, sk_node *project, sk_attribute output,
                    const sk_expression *expression) {
    SK_PUSH(planner->arena, project->outputs, output);
    SK_PUSH(planner->arena, project->expressions, sk_cast(planner->arena, expression, output.type));
}

sk_node *sk_tree_pick(sk_planner *planner, sk_node *child, sk_attributes outputs) {
    sk_node *project = sk_tree_project(planner, child);
    SK_EACH (output, outputs)
        sk_tree_define(planner, project, *output,
                       sk_column_reference(planner->arena, output->id, output->type));
    return project;
}

sk_node *sk_tree_fix_positions(sk_planner *planner, sk_node *node) {
    return node->kind == SK_NODE_PROJECT ? node : sk_tree_pick(planner, node, node->outputs);
}

sk_node *sk_tree_rename(sk_planner *planner, sk_node *child, sk_attributes outputs) {
    sk_node *project = sk_tree_project(planner, child);
    for (size_t i = 0; i < outputs.count; i++)
        sk_tree_define(planner, project, outputs.items[i], sk_output_reference(planner->arena, child, i));
    return project;
}

sk_node *sk_tree_join(sk_planner *planner, sk_join_kind kind, sk_node *probe, sk_node *build) {
    sk_node *join = sk_tree_node(planner, SK_NODE_JOIN, probe, build);
    join->join = kind;
    sk_join_set_outputs(planner->arena, join, planner->logical.next_column++);
    return join;
}

sk_node *sk_tree_reader(sk_planner *planner, sk_node_kind kind, sk_attributes outputs) {
    sk_node *reader = sk_tree_node(planner, kind, NULL, NULL);
    reader->outputs = SK_CLONE(planner->arena, outputs);
    for (uint32_t i = 0; i < outputs.count; i++)
        SK_PUSH(planner->arena, reader->source_columns, i);
    return reader;
}

sk_node *sk_tree_share(sk_planner *planner, sk_node *node, const char *name) {
    sk_node *producer = sk_tree_clone(planner, node);
    sk_cte *cte = sk_planner_add_cte(planner, name, sk_tree_fix_positions(planner, producer));
    *node = *sk_tree_reader(planner, SK_NODE_CTE, node->outputs);
    node->cte = cte;
    return sk_tree_clone(planner, node);
}

void sk_tree_refresh_outputs(sk_planner *planner, sk_node *node) {
    sk_attributes old = node->outputs;
    size_t added = 0;
    switch (node->kind) {
    case SK_NODE_JOIN:
        sk_join_set_outputs(planner->arena, node,
                            node->join == SK_JOIN_MARK ? old.items[old.count - 1].id : 0);
        return;
    case SK_NODE_WINDOW:
    case SK_NODE_UNNEST:
        added = node->expressions.count;
        break;
    case SK_NODE_FILTER:
    case SK_NODE_DISTINCT:
    case SK_NODE_SORT:
    case SK_NODE_LIMIT:
    case SK_NODE_SAMPLE:
        break;
    default:
        return;
    }
    node->outputs = SK_CLONE(planner->arena, SK_CHILD(node, 0)->outputs);
    for (size_t i = old.count - added; i < old.count; i++)
        SK_PUSH(planner->arena, node->outputs, old.items[i]);
}

void sk_tree_each_expression(sk_node *node, sk_expression_visitor visit, void *context) {
    SK_EACH (expression, node->expressions)
        visit(context, expression);
    SK_EACH (key, node->order)
        visit(context, &key->expression);
    SK_EACH (group, node->groups)
        visit(context, group);
    SK_EACH (aggregate, node->aggregates) {
        SK_EACH (argument, aggregate->arguments)
            visit(context, argument);
        SK_EACH (key, aggregate->order)
            visit(context, &key->expression);
        if (aggregate->filter != NULL)
            visit(context, &aggregate->filter);
    }
    SK_EACH (condition, node->conditions) {
        visit(context, &condition->left);
        visit(context, &condition->right);
    }
    if (node->predicate != NULL)
        visit(context, &node->predicate);
    if (node->route != NULL)
        visit(context, &node->route);
}

void sk_tree_walk(sk_planner *planner, sk_node *root, sk_node_visitor visit, void *context) {
    SK_EACH (child, root->children)
        sk_tree_walk(planner, *child, visit, context);
    visit(planner, root, context);
}

void sk_planner_walk(sk_planner *planner, sk_node_visitor visit, void *context) {
    /* A visitor may add CTEs. */
    for (size_t i = 0; i < planner->logical.ctes.count; i++)
        if (planner->logical.ctes.items[i]->producer != NULL)
            sk_tree_walk(planner, planner->logical.ctes.items[i]->producer, visit, context);
    sk_tree_walk(planner, planner->logical.root, visit, context);
}

bool sk_tree_is_leaf(const sk_node *node) {
    return node->kind == SK_NODE_SCAN || node->kind == SK_NODE_CTE || node->kind == SK_NODE_STORED;
}

const sk_stored *sk_finished_input(const sk_node *leaf) {
    const sk_stored *stored = leaf->kind == SK_NODE_CTE ? leaf->cte->stored : leaf->stored;
    return stored != NULL && stored->finished ? stored : NULL;
}

bool sk_tree_has(const sk_node *root, sk_node_kind kind) {
    SK_EACH (child, root->children)
        if (sk_tree_has(*child, kind))
            return true;
    return root->kind == kind;
}

size_t sk_tree_size(const sk_node *root) {
    size_t size = 1;
    SK_EACH (child, root->children)
        size += sk_tree_size(*child);
    return size;
}

int sk_tree_find_output(const sk_node *node, sk_column_id column) {
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i].id == column)
            return (int)i;
    return -1;
}

bool sk_tree_provides(const sk_node *node, const sk_expression *expression) {
    SK_EACH (argument, expression->arguments)
        if (!sk_tree_provides(node, *argument))
            return false;
    return expression->kind != SK_EXPRESSION_COLUMN || sk_tree_find_output(node, expression->column) >= 0;
}
