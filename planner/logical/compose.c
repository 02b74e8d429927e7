#include "planner/logical/compose.h"

#include "planner/logical/splits.h"
#include "planner/logical/types.h"

#include <inttypes.h>
#include <string.h>

enum {
    MOST_FOLDED_PROJECTIONS = 3
};

/* ---- Expressions ---- */

const sk_expression *sk_bigint(sk_arena *arena, int64_t value) {
    const char *literal = sk_arena_format(arena, "%" PRId64, value);
    return sk_constant(arena, "BIGINT", sk_arena_format(arena, "CAST('%s' AS BIGINT)", literal), literal);
}

bool sk_constant_integer(const sk_expression *expression, int64_t *value) {
    return expression->kind == SK_EXPRESSION_CONSTANT && sk_type_is_integer(expression->type) &&
           sk_ordinal_parse(expression->type, expression->literal, value);
}

const sk_expression *sk_both(sk_arena *arena, const sk_expression *left, const sk_expression *right) {
    if (left == NULL || right == NULL)
        return left == NULL ? right : left;
    return sk_call(arena, "and", "BOOLEAN", "(? AND ?)", left, right, NULL);
}

/* Without the string at the end, short keys would give a BIGINT. */
const sk_expression *sk_order_as_blob(sk_arena *arena, sk_sort_keys order) {
    sk_expression *call = SK_NEW(arena, sk_expression);
    *call = (sk_expression){.kind = SK_EXPRESSION_CALL, .type = "BLOB", .name = "create_sort_key"};
    SK_PUSH(arena, call->parts, "create_sort_key(");
    SK_EACH (key, order) {
        SK_PUSH(arena, call->arguments, key->expression);
        SK_PUSH(arena, call->parts,
                sk_arena_format(arena, ", '%s NULLS %s', %s", key->descending ? "DESC" : "ASC",
                                key->nulls_first ? "FIRST" : "LAST",
                                call->arguments.count == order.count ? "'', 'ASC NULLS LAST')" : ""));
    }
    return call;
}

const char *sk_sum_type(sk_arena *arena, const char *argument) {
    if (sk_type_scale(argument) >= 0)
        return sk_arena_format(arena, "DECIMAL(38,%d)", sk_type_scale(argument));
    return sk_type_is_integer(argument) ? "HUGEINT" : strcmp(argument, "DOUBLE") == 0 ? argument : NULL;
}

/* DuckDB divides in long double, but for values of 16 bits. */
const sk_expression *sk_mean(sk_arena *arena, const char *argument, const sk_expression *sum,
                             const sk_expression *count) {
    if (strcmp(argument, "DOUBLE") == 0)
        return sk_call(arena, "/", "DOUBLE", "(? / ?)", sum, count, NULL);
    bool is_short = strcmp(argument, "SMALLINT") == 0 ||
                    (sk_type_scale(argument) >= 0 && argument[9] == ',' && argument[8] <= '4');
    return sk_call(arena, "skein_mean", "DOUBLE",
                   is_short ? "skein_mean(?, ?, false)" : "skein_mean(?, ?, true)", sum, count, NULL);
}

/* ---- Nodes ---- */

sk_expressions sk_first_outputs(sk_planner *planner, const sk_node *node, size_t count) {
    sk_expressions references = {0};
    for (size_t i = 0; i < count; i++)
        SK_PUSH(planner->arena, references, sk_output_reference(planner->arena, node, i));
    return references;
}

sk_node *sk_extend(sk_planner *planner, sk_node *child) {
    return sk_tree_pick(planner, child, child->outputs);
}

const sk_expression *sk_add_column(sk_planner *planner, sk_node *project, const sk_expression *expression) {
    SK_PUSH(planner->arena, project->expressions, expression);
    return sk_tree_add_output(planner, project, expression->type);
}

sk_node *sk_filter(sk_planner *planner, sk_node *child, const sk_expression *condition) {
    sk_node *filter = sk_tree_node(planner, SK_NODE_FILTER, child, NULL);
    SK_PUSH(planner->arena, filter->expressions, condition);
    return filter;
}

sk_node *sk_draw_rows(sk_planner *planner, sk_node *child, double share) {
    sk_arena *arena = planner->arena;
    const char *draw = sk_arena_format(arena, "(random() < %e)", share);
    sk_expression *drawn =
        sk_arena_copy(arena, sk_call(arena, "sampled", "BOOLEAN", draw, NULL), sizeof *drawn);
    drawn->is_volatile = true;
    return sk_filter(planner, child, drawn);
}

sk_node *sk_group(sk_planner *planner, sk_node *child, sk_expressions keys) {
    sk_node *aggregate = sk_tree_node(planner, SK_NODE_AGGREGATE, child, NULL);
    aggregate->derived = true;
    aggregate->outputs.count = 0;
    aggregate->groups = SK_CLONE(planner->arena, keys);
    SK_EACH (key, keys)
        sk_tree_add_output(planner, aggregate, (*key)->type);
    return aggregate;
}

const sk_expression *sk_add_aggregate(sk_planner *planner, sk_node *aggregate, sk_aggregate call,
                                      const char *type) {
    for (size_t i = 0; i < aggregate->aggregates.count; i++)
        if (sk_aggregate_equal(&aggregate->aggregates.items[i], &call))
            return sk_cast(planner->arena,
                           sk_output_reference(planner->arena, aggregate, aggregate->groups.count + i), type);
    call.arguments = SK_CLONE(planner->arena, call.arguments);
    call.order = SK_CLONE(planner->arena, call.order);
    SK_PUSH(planner->arena, aggregate->aggregates, call);
    return sk_tree_add_output(planner, aggregate, type);
}

sk_node *sk_partitioned(sk_planner *planner, sk_node *child, sk_expressions partitions) {
    sk_node *node = sk_tree_node(planner, SK_NODE_WINDOW, child, NULL);
    node->derived = true;
    node->groups = SK_CLONE(planner->arena, partitions);
    return node;
}

const sk_expression *sk_add_window(sk_planner *planner, sk_node *node, sk_window window) {
    window.partitions = node->groups;
    const sk_expression *call = sk_window_expression(planner->arena, &window);
    for (size_t i = 0; i < node->expressions.count; i++)
        if (sk_expression_equal(node->expressions.items[i], call))
            return sk_output_reference(planner->arena, node,
                                       node->outputs.count - node->expressions.count + i);
    SK_PUSH(planner->arena, node->expressions, call);
    return sk_tree_add_output(planner, node, window.type);
}

sk_node *sk_join_on(sk_planner *planner, sk_node *probe, sk_expressions probe_keys, sk_node *build,
                    sk_expressions build_keys) {
    sk_node *join = sk_tree_join(planner, SK_JOIN_INNER, probe, build);
    for (size_t i = 0; i < probe_keys.count; i++)
        SK_PUSH(planner->arena, join->conditions,
                (sk_condition){probe_keys.items[i], "is not distinct from", build_keys.items[i]});
    return join;
}

sk_node *sk_union_all(sk_planner *planner, sk_nodes branches) {
    sk_node *node = sk_tree_node(planner, SK_NODE_UNION_ALL, NULL, NULL);
    SK_EACH (branch, branches)
        SK_PUSH(planner->arena, node->children, sk_tree_fix_positions(planner, *branch));
    SK_EACH (output, branches.items[0]->outputs)
        sk_tree_add_output(planner, node, output->type);
    return node;
}

typedef struct {
    sk_arena *arena;
    const sk_node *project;
} folding;

static const sk_expression *definition_of(void *context, const sk_expression *column) {
    const sk_node *project = ((const folding *)context)->project;
    return project->expressions.items[sk_tree_find_output(project, column->column)];
}

static void fold(void *context, const sk_expression **expression) {
    *expression =
        sk_expression_replace(((const folding *)context)->arena, *expression, definition_of, context);
}

/* Each level can multiply an expression's size, so only a few are folded. */
sk_node *sk_absorb_projections(sk_planner *planner, const sk_node *node) {
    sk_node *copy = sk_tree_copy(planner, node);
    for (int level = 0; level < MOST_FOLDED_PROJECTIONS; level++) {
        const sk_node *project = SK_CHILD(copy, 0);
        if (project->kind != SK_NODE_PROJECT || sk_has_volatile(project))
            break;
        sk_tree_each_expression(copy, fold, &(folding){planner->arena, project});
        SK_CHILD(copy, 0) = SK_CHILD(project, 0);
    }
    return copy;
}

/* Splits with bounds are in a columnar format, where each clone reads only its own columns. */
bool sk_is_cheap_to_repeat(const sk_node *node) {
    if (node->kind == SK_NODE_PROJECT)
        return !sk_has_volatile(node) && sk_is_cheap_to_repeat(SK_CHILD(node, 0));
    if (node->kind == SK_NODE_SCAN)
        return node->scan->splits.count == 0 || node->scan->splits.items[0]->bounds != NULL;
    return sk_tree_is_leaf(node);
}

void sk_allow_clones(sk_planner *planner, sk_node *node, const char *name) {
    if (!sk_is_cheap_to_repeat(node))
        sk_tree_share(planner, node, name);
}

sk_node *sk_clone_below(sk_planner *planner, const sk_node *root) {
    return sk_tree_rename(planner, sk_tree_clone(planner, root), root->outputs);
}

void sk_tree_replace(sk_node *node, const sk_node *replacement) {
    sk_node original = *node;
    *node = *replacement;
    node->estimate = original.estimate;
    node->needed = original.needed;
}

static void note_volatile(void *found, const sk_expression **expression) {
    *(bool *)found |= (*expression)->is_volatile;
}

bool sk_has_volatile(const sk_node *node) {
    bool found = node->is_volatile;
    sk_tree_each_expression((sk_node *)node, note_volatile, &found);
    return found;
}

bool sk_is_sorted(const sk_node *node) {
    bool sorted = node->kind == SK_NODE_SORT;
    if (node->kind == SK_NODE_CTE && node->cte->producer != NULL)
        return sk_is_sorted(node->cte->producer);
    SK_EACH (child, node->children)
        sorted |= sk_keeps_order(node) && sk_is_sorted(*child);
    return sorted;
}
