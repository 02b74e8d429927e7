/* Exchanges, and the ways to do without one. */
#include "planner/distribute/distribute.h"
#include "planner/estimate.h"
#include "planner/tree.h"

/* Reading a stage whole beats filtering it first and sending the rest, unless it is this much larger. */
#define MOST_WASTED_BYTES 2e6

sk_stage *sk_stage_create(sk_plan *plan, sk_output_kind kind, sk_node *root) {
    sk_stage *stage = SK_NEW(plan->arena, sk_stage);
    stage->kind = kind;
    stage->repeatable = root->facts->repeatable;
    stage->plan = SK_NEW(plan->arena, sk_stage_plan);
    stage->plan->root = root;
    return stage;
}

/* A projection to the columns that are read above, so that no others move. */
static sk_node *narrow(sk_plan *plan, sk_node *node) {
    sk_attributes needed = {0};
    SK_EACH (output, node->outputs)
        if (sk_numbers_contain(node->facts->needed, output->id))
            SK_PUSH(plan->arena, needed, *output);
    if (node->kind == SK_NODE_PROJECT && needed.count == node->outputs.count)
        return node;
    sk_node *project = sk_tree_pick(plan, node, needed);
    project->facts->needed = node->facts->needed;
    sk_estimate_node(plan, project);
    project = sk_apply(plan, project, &node);
    project->facts->origin = NULL;
    return project;
}

static sk_node *exchange(sk_plan *plan, sk_node *node, const sk_scheme *scheme, sk_expressions keys) {
    sk_stage *stage = sk_stage_create(plan, SK_OUTPUT_EXCHANGE, narrow(plan, node));
    stage->plan->scheme = scheme;
    stage->plan->keys = keys;
    stage->plan->origin = node->facts->origin;
    sk_node *reader = sk_tree_reader(plan, SK_NODE_STORED, stage->plan->root->outputs);
    reader->facts->estimate = stage->plan->root->facts->estimate;
    reader->facts->needed = node->facts->needed;
    sk_node *leaf = sk_read_stage(plan, reader, stage, scheme == NULL ? SK_READ_ALL : SK_READ_PARTITIONS);
    leaf->facts->origin = node->facts->origin;
    return leaf;
}

static sk_node *reread(sk_plan *plan, sk_node *node, sk_read read, double wanted_bytes) {
    if (node->kind == SK_NODE_STORED) {
        bool wasteful = read == SK_READ_ALL && sk_bytes_of(node) - wanted_bytes > MOST_WASTED_BYTES;
        sk_node *leaf = wasteful ? NULL : sk_read_stage(plan, node, node->stage, read);
        if (leaf != NULL)
            leaf->facts->origin = node->facts->origin;
        return leaf;
    }
    if ((node->kind != SK_NODE_PROJECT && node->kind != SK_NODE_FILTER) || !node->facts->repeatable)
        return NULL;
    sk_node *input = reread(plan, SK_CHILD(node, 0), read, wanted_bytes);
    if (input == NULL)
        return NULL;
    sk_node *again = sk_apply(plan, node, &input);
    again->facts->origin = node->facts->origin;
    return again;
}

sk_node *sk_reread(sk_plan *plan, sk_node *node, sk_read read) {
    return reread(plan, node, read, sk_bytes_of(node));
}

sk_node *sk_exchange_whole(sk_plan *plan, sk_node *node) {
    return exchange(plan, node, NULL, (sk_expressions){0});
}

sk_node *sk_collect(sk_plan *plan, sk_node *node) {
    const sk_facts *facts = node->facts;
    if (facts->locus.kind == SK_WHOLE && facts->repeatable &&
        sk_workers_cover(facts->locus.workers, plan->usable))
        return node;
    sk_node *whole = sk_reread(plan, node, SK_READ_ALL);
    return whole != NULL ? whole : sk_exchange_whole(plan, node);
}

sk_node *sk_gather(sk_plan *plan, sk_node *node) {
    return node->facts->locus.kind == SK_WHOLE ? node : sk_collect(plan, node);
}

sk_node *sk_partition(sk_plan *plan, sk_node *node, const sk_scheme *scheme, sk_expressions keys) {
    if (sk_locus_is(node->facts->locus, scheme, keys))
        return node;
    sk_node *again = sk_reread(plan, node, SK_READ_PARTITIONS);
    return again != NULL && sk_locus_is(again->facts->locus, scheme, keys)
               ? again
               : exchange(plan, node, scheme, keys);
}

bool sk_is_together(sk_plan *plan, const sk_node *node, sk_expressions keys) {
    sk_numbers picked;
    return node->facts->locus.kind == SK_WHOLE ||
           sk_locus_match(plan->arena, node->facts->locus, keys, &picked);
}

sk_node *sk_bring_together(sk_plan *plan, sk_node *node, sk_expressions keys) {
    if (sk_is_together(plan, node, keys))
        return node;
    sk_expressions stable = {0};
    SK_EACH (key, keys)
        if (!(*key)->is_volatile && (*key)->kind != SK_EXPRESSION_CONSTANT)
            SK_PUSH(plan->arena, stable, *key);
    /* One task is enough for a few rows, and what follows then needs no further stage. */
    if (stable.count == 0 || (sk_is_small(plan, node) && sk_wants_few_stages(plan)))
        return sk_collect(plan, node);
    return sk_partition(plan, node, plan->hash, stable);
}

bool sk_inputs_finished(const sk_node *root) {
    SK_EACH (child, root->children)
        if (!sk_inputs_finished(*child))
            return false;
    return root->stage == NULL || sk_stage_finished(root->stage);
}
