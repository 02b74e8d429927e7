/* The walk, and the operators that have little to decide. */
#include "planner/distribute/distribute.h"

#include "planner/cost/estimate.h"
#include "planner/logical/compose.h"

static void describe_half(sk_planner *planner, sk_node *node) {
    node->needed = (sk_numbers){0};
    SK_EACH (output, node->outputs)
        SK_PUSH(planner->arena, node->needed, output->id);
    sk_estimate_node(planner, node);
}

static void describe_upper(sk_planner *planner, sk_node *node, const sk_node *partial) {
    if (node == partial)
        return;
    describe_upper(planner, SK_CHILD(node, 0), partial);
    describe_half(planner, node);
}

sk_physical *sk_divide(sk_physical_plan *plan, sk_node *logical, sk_physical *input, sk_node *partial,
                       sk_node *upper) {
    partial->phase = SK_PHASE_PARTIAL;
    describe_half(plan->planner, partial);
    if (partial->kind != SK_NODE_AGGREGATE)
        partial->needed = partial->kind == SK_NODE_SORT ? input->operation->needed : logical->needed;
    double tasks = (double)(sk_workers_count(input->locus.workers) * input->branches);
    partial->estimate.rows = SK_MIN(sk_rows(partial) * tasks, SK_MAX(sk_rows(input->operation), tasks));
    describe_upper(plan->planner, upper, partial);

    sk_physical *lower = plan->lower_half = sk_apply(plan, partial, &input);
    lower->division = sk_arena_copy(plan->arena, &(sk_division){logical, upper}, sizeof(sk_division));
    sk_physical *top = sk_distribute_node(plan, upper);
    for (sk_physical *node = top; node != lower;) {
        node = node->stage != NULL ? node->stage->root : SK_INPUT(node, 0);
        node->origin.provisional = true;
    }
    top->origin = (sk_origin){logical};
    top->operation->needed = logical->needed;
    return top;
}

static sk_physicals distribute_children(sk_physical_plan *plan, sk_node *logical) {
    sk_physicals inputs = {0};
    SK_EACH (child, logical->children)
        SK_PUSH(plan->arena, inputs, sk_distribute_node(plan, *child));
    return inputs;
}

/* The workers on which every input is whole. */
static sk_workers whole_on(sk_physical_plan *plan, sk_physicals inputs) {
    sk_workers common = plan->planner->usable;
    SK_EACH (input, inputs) {
        if ((*input)->locus.kind != SK_WHOLE)
            return sk_workers_none(plan->arena, plan->planner->cluster->workers.count);
        common = sk_workers_both(plan->arena, common, (*input)->locus.workers);
    }
    return common;
}

static sk_physical *apply_on_one_worker(sk_physical_plan *plan, sk_node *logical, sk_physicals inputs) {
    if (sk_workers_count(whole_on(plan, inputs)) == 0)
        SK_EACH (input, inputs)
            *input = sk_collect(plan, *input);
    sk_physical *node = sk_apply(plan, logical, inputs.items);
    node->locus = sk_locus_whole(whole_on(plan, inputs));
    return node;
}

/*
 * Unless one task can run all of its branches, a union is scattered and claims no partitioning, whatever its
 * branches have. So each operator above it either runs on any share of the rows, or puts an exchange first.
 */
static sk_physical *distribute_union(sk_physical_plan *plan, sk_node *logical) {
    sk_physicals inputs = distribute_children(plan, logical);
    sk_physical *node = sk_apply(plan, logical, inputs.items);
    bool all_whole = true;
    size_t branches = 0;
    sk_workers workers = sk_workers_none(plan->arena, plan->planner->cluster->workers.count);
    SK_EACH (input, inputs) {
        all_whole &= (*input)->locus.kind == SK_WHOLE;
        branches += (*input)->branches;
        workers = sk_workers_either(plan->arena, workers, (*input)->locus.workers);
    }
    /* Sorted branches follow one another in DuckDB's answer. */
    if (sk_workers_count(whole_on(plan, inputs)) > 0 || (all_whole && node->ordered))
        return apply_on_one_worker(plan, logical, inputs);
    node->locus = sk_locus_scattered(workers);
    node->branches = branches;
    node->ordered = false;
    return node;
}

static sk_physical *distribute_set(sk_physical_plan *plan, sk_node *logical) {
    sk_physicals inputs = distribute_children(plan, logical);
    bool small = sk_is_small(plan->planner, inputs.items[0]->operation) &&
                 sk_is_small(plan->planner, inputs.items[1]->operation);
    if (sk_workers_count(whole_on(plan, inputs)) > 0 || logical->outputs.count == 0 || small)
        return apply_on_one_worker(plan, logical, inputs);
    SK_EACH (input, inputs) {
        sk_expressions keys = {0};
        for (size_t i = 0; i < logical->outputs.count; i++)
            SK_PUSH(plan->arena, keys,
                    sk_cast(plan->arena, sk_output_reference(plan->arena, (*input)->operation, i),
                            logical->outputs.items[i].type));
        *input = sk_partition(plan, *input, plan->hash, keys);
    }
    sk_physical *node = sk_apply(plan, logical, inputs.items);
    sk_expressions keys = {0};
    for (size_t i = 0; i < logical->outputs.count; i++)
        SK_PUSH(plan->arena, keys, sk_output_reference(plan->arena, logical, i));
    node->locus = sk_locus_partitioned(plan->arena, plan->planner->usable, plan->hash, keys);
    return node;
}

/* It stands in for a recursion that will be unrolled, and never runs: the seed has yet to be measured. */
static sk_physical *distribute_seed(sk_physical_plan *plan, sk_node *logical) {
    sk_node *renamed = sk_tree_rename(plan->planner, SK_CHILD(logical, 0), logical->outputs);
    describe_half(plan->planner, renamed);
    renamed->round = logical->round;
    return sk_distribute_node(plan, renamed);
}

/* The working table is local to one task, so all that reads it runs there; the rest is distributed as usual.
 */
static sk_physical *distribute_recursion(sk_physical_plan *plan, sk_node *logical) {
    if (logical->round > 0)
        return distribute_seed(plan, logical);
    sk_physicals inputs = {0};
    SK_EACH (child, logical->children)
        SK_PUSH(plan->arena, inputs,
                sk_tree_has(*child, SK_NODE_WORKING) ? distribute_recursion(plan, *child)
                                                     : sk_collect(plan, sk_distribute_node(plan, *child)));
    sk_physical *node = sk_apply(plan, logical, inputs.items);
    node->locus = sk_locus_whole(plan->planner->usable);
    return node;
}

/* With no children, a list of values; with some, the root of the one-worker fallback. */
static sk_physical *distribute_values(sk_physical_plan *plan, sk_node *logical) {
    sk_physicals inputs = distribute_children(plan, logical);
    SK_EACH (input, inputs)
        *input = sk_exchange_whole(plan, *input);
    return sk_apply(plan, logical, inputs.items);
}

static sk_physical *distribute_unary(sk_physical_plan *plan, sk_node *logical) {
    sk_physical *input = sk_distribute_node(plan, SK_CHILD(logical, 0));
    if (logical->kind == SK_NODE_WINDOW && logical->route != NULL)
        input = sk_partition(plan, input, logical->ranges, SK_EXPRESSIONS(plan->arena, logical->route));
    else if (logical->kind == SK_NODE_WINDOW && logical->phase != SK_PHASE_PARTIAL)
        input = sk_bring_together(plan, input, logical->groups);
    else if (logical->kind == SK_NODE_DISTINCT)
        input = sk_bring_together(plan, input, logical->expressions);
    else if (logical->kind == SK_NODE_SAMPLE && !logical->per_row)
        input = sk_gather(plan, input);
    return sk_apply(plan, logical, &input);
}

sk_physical *sk_distribute_node(sk_physical_plan *plan, sk_node *logical) {
    static sk_distributor *const distributors[] = {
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
    bool is_lower_half = plan->lower_half != NULL && plan->lower_half->origin.node == logical;
    return is_lower_half ? plan->lower_half : distributors[logical->kind](plan, logical);
}

void sk_distribute(sk_physical_plan *plan) {
    const sk_logical *logical = &plan->planner->logical;
    plan->ctes = SK_NEW_ARRAY(plan->arena, sk_physical_stage *, logical->ctes.count);
    SK_EACH (cte, logical->ctes)
        if ((*cte)->stored != NULL)
            plan->ctes[(*cte)->id] = plan->committed.items[(*cte)->stored->stage];
    plan->result_limit = 0;
    plan->lower_half = NULL;
    plan->last = sk_stage_create(plan, plan->result_kind, sk_distribute_node(plan, logical->root));
}
