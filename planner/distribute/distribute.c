/* The driver, and the operators that have little to decide. */
#include "planner/distribute/distribute.h"

#include "planner/estimate.h"
#include "planner/tree.h"

static bool keeps_order(const sk_node *node) {
    return node->kind == SK_NODE_FILTER || node->kind == SK_NODE_PROJECT || node->kind == SK_NODE_LIMIT ||
           node->kind == SK_NODE_UNNEST || node->kind == SK_NODE_WINDOW || node->kind == SK_NODE_UNION_ALL;
}

static sk_locus carry_keys(sk_plan *plan, sk_locus locus, const sk_node *node, sk_expressions definitions) {
    for (size_t i = 0; locus.kind == SK_PARTITIONED && i < definitions.count; i++)
        locus = sk_locus_alias(plan->arena, locus, definitions.items[i],
                               sk_output_reference(plan->arena, node, i));
    return locus;
}

sk_node *sk_apply(sk_plan *plan, sk_node *logical, sk_node *const *inputs) {
    sk_node *node = sk_tree_copy(plan, logical);
    sk_facts *facts = node->facts;
    facts->origin = logical;
    facts->read = SK_READ_ALL;
    facts->locus = sk_locus_whole(plan->usable);
    facts->repeatable = sk_node_repeatable(node);
    facts->ordered = node->kind == SK_NODE_SORT;
    facts->branches = 1;
    for (size_t i = 0; i < node->children.count; i++) {
        SK_CHILD(node, i) = inputs[i];
        facts->repeatable &= inputs[i]->facts->repeatable;
        facts->ordered |= keeps_order(node) && inputs[i]->facts->ordered;
        facts->branches = SK_MAX(facts->branches, inputs[i]->facts->branches);
    }
    if (node->children.count > 0)
        facts->locus = inputs[0]->facts->locus;
    if (node->kind == SK_NODE_PROJECT)
        facts->locus = carry_keys(plan, facts->locus, node, node->expressions);
    else if (facts->phase == SK_PHASE_PARTIAL)
        facts->locus = sk_locus_forget_keys(facts->locus);
    else if (node->kind == SK_NODE_AGGREGATE)
        facts->locus = carry_keys(plan, facts->locus, node, node->groups);
    sk_tree_refresh_outputs(plan, node);
    return node;
}

static void describe_half(sk_plan *plan, sk_node *node) {
    node->facts->provisional = true;
    node->facts->needed = (sk_numbers){0};
    SK_EACH (output, node->outputs)
        SK_PUSH(plan->arena, node->facts->needed, output->id);
    sk_estimate_node(plan, node);
}

static void describe_upper(sk_plan *plan, sk_node *node, const sk_node *partial) {
    if (node == partial)
        return;
    describe_upper(plan, SK_CHILD(node, 0), partial);
    describe_half(plan, node);
}

sk_node *sk_divide(sk_plan *plan, sk_node *logical, sk_node *input, sk_node *partial, sk_node *upper) {
    partial->facts->phase = SK_PHASE_PARTIAL;
    describe_half(plan, partial);
    if (partial->kind != SK_NODE_AGGREGATE)
        partial->facts->needed =
            partial->kind == SK_NODE_SORT ? input->facts->needed : logical->facts->needed;
    double tasks = (double)(sk_workers_count(input->facts->locus.workers) * input->facts->branches);
    partial->facts->estimate.rows = SK_MIN(sk_rows(partial) * tasks, SK_MAX(sk_rows(input), tasks));
    describe_upper(plan, upper, partial);
    partial->facts->divided = logical;
    partial->facts->upper = upper;
    partial->facts->physical = sk_apply(plan, partial, &input);

    sk_node *top = sk_distribute_node(plan, upper);
    top->facts->origin = logical;
    top->facts->needed = logical->facts->needed;
    return top;
}

static sk_nodes distribute_children(sk_plan *plan, sk_node *logical) {
    sk_nodes inputs = {0};
    SK_EACH (child, logical->children)
        SK_PUSH(plan->arena, inputs, sk_distribute_node(plan, *child));
    return inputs;
}

/* The workers on which every input is whole. */
static sk_workers whole_on(sk_plan *plan, sk_nodes inputs) {
    sk_workers common = plan->usable;
    SK_EACH (input, inputs) {
        if ((*input)->facts->locus.kind != SK_WHOLE)
            return sk_workers_none(plan->arena, plan->cluster->workers.count);
        common = sk_workers_both(plan->arena, common, (*input)->facts->locus.workers);
    }
    return common;
}

static sk_node *apply_on_one_worker(sk_plan *plan, sk_node *logical, sk_nodes inputs) {
    if (sk_workers_count(whole_on(plan, inputs)) == 0)
        SK_EACH (input, inputs)
            *input = sk_collect(plan, *input);
    sk_node *node = sk_apply(plan, logical, inputs.items);
    node->facts->locus = sk_locus_whole(whole_on(plan, inputs));
    return node;
}

/*
 * Unless one task can run all of its branches, a union is scattered and claims no partitioning, whatever its
 * branches have. So each operator above it either runs on any share of the rows, or puts an exchange first.
 */
static sk_node *distribute_union(sk_plan *plan, sk_node *logical) {
    sk_nodes inputs = distribute_children(plan, logical);
    sk_node *node = sk_apply(plan, logical, inputs.items);
    bool all_whole = true;
    size_t branches = 0;
    sk_workers workers = sk_workers_none(plan->arena, plan->cluster->workers.count);
    SK_EACH (input, inputs) {
        all_whole &= (*input)->facts->locus.kind == SK_WHOLE;
        branches += (*input)->facts->branches;
        workers = sk_workers_either(plan->arena, workers, (*input)->facts->locus.workers);
    }
    /* Sorted branches follow one another in DuckDB's answer. */
    if (sk_workers_count(whole_on(plan, inputs)) > 0 || (all_whole && node->facts->ordered))
        return apply_on_one_worker(plan, logical, inputs);
    node->facts->locus = sk_locus_scattered(workers);
    node->facts->branches = branches;
    node->facts->ordered = false;
    return node;
}

static sk_node *distribute_set(sk_plan *plan, sk_node *logical) {
    sk_nodes inputs = distribute_children(plan, logical);
    bool small = sk_is_small(plan, inputs.items[0]) && sk_is_small(plan, inputs.items[1]);
    if (sk_workers_count(whole_on(plan, inputs)) > 0 || logical->outputs.count == 0 || small)
        return apply_on_one_worker(plan, logical, inputs);
    SK_EACH (input, inputs) {
        sk_expressions keys = {0};
        for (size_t i = 0; i < logical->outputs.count; i++)
            SK_PUSH(plan->arena, keys,
                    sk_cast(plan->arena, sk_output_reference(plan->arena, *input, i),
                            logical->outputs.items[i].type));
        *input = sk_partition(plan, *input, plan->hash, keys);
    }
    sk_node *node = sk_apply(plan, logical, inputs.items);
    sk_expressions keys = {0};
    for (size_t i = 0; i < node->outputs.count; i++)
        SK_PUSH(plan->arena, keys, sk_output_reference(plan->arena, node, i));
    node->facts->locus = sk_locus_partitioned(plan->arena, plan->usable, plan->hash, keys);
    return node;
}

/* The working table is local to one task, so all that reads it runs there; the rest is distributed as usual.
 */
static sk_node *distribute_recursion(sk_plan *plan, sk_node *logical) {
    sk_nodes inputs = {0};
    SK_EACH (child, logical->children)
        SK_PUSH(plan->arena, inputs,
                sk_tree_has(*child, SK_NODE_WORKING) ? distribute_recursion(plan, *child)
                                                     : sk_collect(plan, sk_distribute_node(plan, *child)));
    sk_node *node = sk_apply(plan, logical, inputs.items);
    node->facts->locus = sk_locus_whole(plan->usable);
    return node;
}

/* With no children, a list of values; with some, the root of the one-worker fallback. */
static sk_node *distribute_values(sk_plan *plan, sk_node *logical) {
    sk_nodes inputs = distribute_children(plan, logical);
    SK_EACH (input, inputs)
        *input = sk_exchange_whole(plan, *input);
    return sk_apply(plan, logical, inputs.items);
}

static sk_node *distribute_unary(sk_plan *plan, sk_node *logical) {
    sk_node *input = sk_distribute_node(plan, SK_CHILD(logical, 0));
    if (logical->kind == SK_NODE_WINDOW)
        input = sk_bring_together(plan, input, logical->groups);
    else if (logical->kind == SK_NODE_DISTINCT)
        input = sk_bring_together(plan, input, logical->expressions);
    else if (logical->kind == SK_NODE_SAMPLE && !logical->per_row)
        input = sk_gather(plan, input);
    return sk_apply(plan, logical, &input);
}

sk_node *sk_distribute_node(sk_plan *plan, sk_node *logical) {
    static sk_node *(*const rules[])(sk_plan *, sk_node *) = {
        [SK_NODE_SCAN] = sk_distribute_scan,           [SK_NODE_VALUES] = distribute_values,
        [SK_NODE_CTE] = sk_distribute_reader,          [SK_NODE_STORED] = sk_distribute_reader,
        [SK_NODE_FILTER] = distribute_unary,           [SK_NODE_PROJECT] = distribute_unary,
        [SK_NODE_AGGREGATE] = sk_distribute_aggregate, [SK_NODE_DISTINCT] = distribute_unary,
        [SK_NODE_WINDOW] = distribute_unary,           [SK_NODE_UNNEST] = distribute_unary,
        [SK_NODE_SORT] = sk_distribute_sort,           [SK_NODE_LIMIT] = sk_distribute_limit,
        [SK_NODE_SAMPLE] = distribute_unary,           [SK_NODE_JOIN] = sk_distribute_join,
        [SK_NODE_UNION_ALL] = distribute_union,        [SK_NODE_SET] = distribute_set,
        [SK_NODE_RECURSIVE] = distribute_recursion,    [SK_NODE_WORKING] = distribute_recursion,
    };
    return logical->facts->physical != NULL ? logical->facts->physical : rules[logical->kind](plan, logical);
}

sk_stage *sk_distribute(sk_plan *plan) {
    SK_EACH (cte, plan->ctes)
        if (cte->stage != NULL && !cte->stage->plan->committed)
            cte->stage = NULL;
    plan->result_limit = 0;
    sk_node *root = sk_distribute_node(plan, plan->logical.root);
    sk_output_kind kind = plan->options.destination != NULL ? SK_OUTPUT_FILE
                          : plan->options.discard           ? SK_OUTPUT_EXCHANGE
                                                            : SK_OUTPUT_RESULT;
    sk_stage *last = sk_stage_create(plan, kind, root);
    last->ordered = root->facts->ordered;
    last->limit = plan->result_limit;
    last->plan->is_result = true;
    return last;
}
