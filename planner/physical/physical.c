#include "planner/physical/physical.h"

#include "planner/logical/algebra.h"

static sk_locus carry_keys(sk_arena *arena, sk_locus locus, const sk_node *node, sk_expressions definitions) {
    for (size_t i = 0; locus.kind == SK_PARTITIONED && i < definitions.count; i++)
        locus = sk_locus_alias(arena, locus, definitions.items[i], sk_output_reference(arena, node, i));
    return locus;
}

sk_physical *sk_apply(sk_physical_plan *plan, sk_node *logical, sk_physical *const *inputs) {
    sk_node *operation = sk_tree_copy(plan->planner, logical);
    sk_physical *node = SK_NEW(plan->arena, sk_physical);
    *node = (sk_physical){.operation = operation,
                          .origin = {logical},
                          .locus = sk_locus_whole(plan->planner->usable),
                          .ordered = operation->kind == SK_NODE_SORT,
                          .repeatable = sk_node_repeatable(operation),
                          .branches = 1};
    for (size_t i = 0; i < operation->children.count; i++) {
        SK_PUSH(plan->arena, node->inputs, inputs[i]);
        SK_CHILD(operation, i) = inputs[i]->operation;
        node->repeatable &= inputs[i]->repeatable;
        node->ordered |= sk_keeps_order(operation) && inputs[i]->ordered;
        node->branches = SK_MAX(node->branches, inputs[i]->branches);
    }
    if (node->inputs.count > 0)
        node->locus = inputs[0]->locus;
    if (operation->kind == SK_NODE_PROJECT)
        node->locus = carry_keys(plan->arena, node->locus, operation, operation->expressions);
    else if (operation->phase == SK_PHASE_PARTIAL)
        node->locus = sk_locus_forget_keys(node->locus);
    else if (operation->kind == SK_NODE_AGGREGATE)
        node->locus = carry_keys(plan->arena, node->locus, operation, operation->groups);
    sk_tree_refresh_outputs(plan->planner, operation);
    return node;
}

sk_physical *sk_with_input(sk_physical_plan *plan, const sk_physical *node, size_t index,
                           sk_physical *input) {
    sk_physical *copy = sk_arena_copy(plan->arena, node, sizeof *node);
    copy->operation = sk_tree_copy(plan->planner, node->operation);
    copy->inputs = SK_CLONE(plan->arena, node->inputs);
    SK_INPUT(copy, index) = input;
    SK_CHILD(copy->operation, index) = input->operation;
    return copy;
}

sk_physical_stage *sk_stage_create(sk_physical_plan *plan, sk_output_kind kind, sk_physical *root) {
    sk_physical_stage *stage = SK_NEW(plan->arena, sk_physical_stage);
    *stage = (sk_physical_stage){.kind = kind, .root = root, .output = {.producer = root->operation}};
    return stage;
}

static void add_leaves(sk_arena *arena, sk_physical *node, sk_physicals *leaves) {
    SK_EACH (input, node->inputs)
        add_leaves(arena, *input, leaves);
    if (sk_is_leaf(node))
        SK_PUSH(arena, *leaves, node);
}

sk_physicals sk_leaves(sk_arena *arena, sk_physical *root) {
    sk_physicals leaves = {0};
    add_leaves(arena, root, &leaves);
    return leaves;
}

bool sk_is_leaf(const sk_physical *node) {
    return sk_tree_is_leaf(node->operation);
}

bool sk_is_cte_source(const sk_physical *node) {
    return node->stage != NULL && node->stage->kind == SK_OUTPUT_CTE;
}

bool sk_is_new_exchange(const sk_physical *node) {
    return node->stage != NULL && !node->stage->committed && node->stage->cte == NULL;
}

const sk_scheme *sk_leaf_scheme(const sk_physical *leaf) {
    if (leaf->read == SK_READ_PARTITIONS)
        return leaf->stage == NULL ? leaf->operation->scan->aligned : leaf->stage->scheme;
    return leaf->read == SK_READ_LOCAL ? leaf->locus.scheme : NULL;
}

bool sk_inputs_finished(const sk_physical *root) {
    SK_EACH (input, root->inputs)
        if (!sk_inputs_finished(*input))
            return false;
    return root->stage == NULL || root->stage->output.finished;
}

uint32_t sk_stage_partitions(const sk_physical_stage *stage) {
    return stage->scheme == NULL ? 1 : (uint32_t)stage->scheme->owners.count;
}

bool sk_stage_keeps_order(const sk_physical_stage *stage) {
    return stage->root->ordered && stage->root->locus.kind == SK_WHOLE && stage->scheme == NULL;
}
