#include "planner/physical/exchange.h"

#include "planner/cost/estimate.h"

/* Reading a stage whole beats filtering it first and sending the rest, unless it is this much larger. */
#define MOST_WASTED_BYTES 2e6

typedef struct {
    sk_arena *arena;
    const sk_node *producer;
    const sk_node *reader;
} reading;

static const sk_expression *as_read(void *context, const sk_expression *column) {
    const reading *state = context;
    int source = sk_tree_find_output(state->producer, column->column);
    for (size_t i = 0; i < state->reader->outputs.count; i++)
        if ((int)state->reader->source_columns.items[i] == source)
            return sk_output_reference(state->arena, state->reader, i);
    return NULL;
}

bool sk_may_read_whole(const sk_physical_plan *plan, const sk_physical_stage *stage) {
    if (stage->kind != SK_OUTPUT_CTE)
        return true;
    return !stage->committed && plan->planner->settings->cte_mode != SK_CTE_COLOCATED &&
           sk_may_broadcast(plan->planner, stage->root->operation);
}

sk_physical *sk_read_stage(sk_physical_plan *plan, sk_node *logical, sk_physical_stage *stage, sk_read read) {
    if ((read == SK_READ_ALL && !sk_may_read_whole(plan, stage)) ||
        (read == SK_READ_PARTITIONS && stage->scheme == NULL))
        return NULL;
    sk_physical *leaf = sk_apply(plan, logical, NULL);
    if (read == SK_READ_PARTITIONS)
        leaf->locus = sk_locus_partitioned(plan->arena, plan->planner->usable, stage->scheme, stage->keys);
    else if (read == SK_READ_LOCAL)
        leaf->locus = stage->cte != NULL ? stage->root->locus : sk_locus_scattered(stage->writers);
    leaf->locus = sk_locus_rename(plan->arena, leaf->locus, as_read,
                                  &(reading){plan->arena, stage->root->operation, logical});
    leaf->operation->kind = SK_NODE_STORED;
    leaf->operation->stored = &stage->output;
    leaf->read = read;
    leaf->stage = stage;
    leaf->ordered = sk_stage_keeps_order(stage);
    return leaf;
}

/* A projection to the columns that are read above, so that no others move. */
static sk_physical *narrow(sk_physical_plan *plan, sk_physical *node) {
    sk_node *operation = node->operation;
    sk_attributes needed = {0};
    SK_EACH (output, operation->outputs)
        if (sk_numbers_contain(operation->needed, output->id))
            SK_PUSH(plan->arena, needed, *output);
    if (operation->kind == SK_NODE_PROJECT && needed.count == operation->outputs.count)
        return node;
    sk_node *project = sk_tree_pick(plan->planner, operation, needed);
    project->needed = operation->needed;
    sk_estimate_node(plan->planner, project);
    sk_physical *narrowed = sk_apply(plan, project, &node);
    narrowed->origin = (sk_origin){0};
    return narrowed;
}

static sk_physical *exchange(sk_physical_plan *plan, sk_physical *node, const sk_scheme *scheme,
                             sk_expressions keys) {
    sk_physical_stage *stage = sk_stage_create(plan, SK_OUTPUT_EXCHANGE, narrow(plan, node));
    stage->scheme = scheme;
    stage->keys = keys;
    stage->origin = node->origin.node;
    sk_node *reader = sk_tree_reader(plan->planner, SK_NODE_STORED, stage->root->operation->outputs);
    reader->estimate = stage->root->operation->estimate;
    reader->needed = node->operation->needed;
    sk_physical *leaf = sk_read_stage(plan, reader, stage, scheme == NULL ? SK_READ_ALL : SK_READ_PARTITIONS);
    leaf->origin = node->origin;
    return leaf;
}

static sk_physical *reread(sk_physical_plan *plan, sk_physical *node, sk_read read, double wanted_bytes) {
    sk_node *operation = node->operation;
    sk_physical *again = NULL;
    if (node->stage != NULL) {
        bool wasteful = read == SK_READ_ALL && sk_bytes_of(operation) - wanted_bytes > MOST_WASTED_BYTES;
        again = wasteful ? NULL : sk_read_stage(plan, operation, node->stage, read);
    } else if ((operation->kind == SK_NODE_PROJECT || operation->kind == SK_NODE_FILTER) &&
               node->repeatable) {
        sk_physical *input = reread(plan, SK_INPUT(node, 0), read, wanted_bytes);
        again = input == NULL ? NULL : sk_apply(plan, operation, &input);
    }
    if (again != NULL)
        again->origin = node->origin;
    return again;
}

sk_physical *sk_reread(sk_physical_plan *plan, sk_physical *node, sk_read read) {
    return reread(plan, node, read, sk_bytes_of(node->operation));
}

sk_physical *sk_exchange_whole(sk_physical_plan *plan, sk_physical *node) {
    return exchange(plan, node, NULL, (sk_expressions){0});
}

sk_physical *sk_collect(sk_physical_plan *plan, sk_physical *node) {
    if (node->locus.kind == SK_WHOLE && node->repeatable &&
        sk_workers_cover(node->locus.workers, plan->planner->usable))
        return node;
    sk_physical *whole = sk_reread(plan, node, SK_READ_ALL);
    return whole != NULL ? whole : sk_exchange_whole(plan, node);
}

sk_physical *sk_gather(sk_physical_plan *plan, sk_physical *node) {
    return node->locus.kind == SK_WHOLE ? node : sk_collect(plan, node);
}

sk_physical *sk_partition(sk_physical_plan *plan, sk_physical *node, const sk_scheme *scheme,
                          sk_expressions keys) {
    if (sk_locus_is(node->locus, scheme, keys))
        return node;
    sk_physical *again = sk_reread(plan, node, SK_READ_PARTITIONS);
    return again != NULL && sk_locus_is(again->locus, scheme, keys) ? again
                                                                    : exchange(plan, node, scheme, keys);
}

bool sk_is_together(sk_physical_plan *plan, const sk_physical *node, sk_expressions keys) {
    sk_numbers picked;
    return node->locus.kind == SK_WHOLE || sk_locus_match(plan->arena, node->locus, keys, &picked);
}

sk_physical *sk_bring_together(sk_physical_plan *plan, sk_physical *node, sk_expressions keys) {
    if (sk_is_together(plan, node, keys))
        return node;
    sk_expressions stable = {0};
    SK_EACH (key, keys)
        if (!(*key)->is_volatile && (*key)->kind != SK_EXPRESSION_CONSTANT)
            SK_PUSH(plan->arena, stable, *key);
    /* One task is enough for a few rows, and what follows then needs no further stage. */
    if (stable.count == 0 ||
        (sk_is_small(plan->planner, node->operation) && sk_wants_few_stages(plan->planner)))
        return sk_collect(plan, node);
    return sk_partition(plan, node, plan->hash, stable);
}
