/* Scans, and the readers of CTEs and of finished stages. */
#include "planner/distribute/distribute.h"
#include "planner/estimate.h"
#include "planner/splits.h"
#include "planner/tree.h"

static sk_node *make_leaf(sk_plan *plan, sk_node *logical, sk_read read, sk_locus locus) {
    sk_node *leaf = sk_apply(plan, logical, NULL);
    leaf->facts->read = read;
    leaf->facts->locus = locus;
    return leaf;
}

static sk_node *scan_by_ranges(sk_plan *plan, sk_node *logical) {
    const sk_scan *scan = logical->facts->scan;
    for (size_t i = 0; scan->aligned != NULL && i < logical->outputs.count; i++) {
        if (logical->source_columns.items[i] != scan->aligned_column)
            continue;
        sk_expressions keys = {0};
        SK_PUSH(plan->arena, keys, sk_output_reference(plan->arena, logical, i));
        return make_leaf(plan, logical, SK_READ_PARTITIONS,
                         sk_locus_partitioned(plan->arena, plan->usable, scan->aligned, keys));
    }
    return NULL;
}

sk_node *sk_distribute_scan(sk_plan *plan, sk_node *logical) {
    sk_scan *scan = logical->facts->scan;
    size_t holders = sk_workers_count(scan->holders);
    bool spread = holders == 0 || (scan->splits.count > 1 && !sk_is_small(plan, logical));
    if (spread) {
        sk_node *ranged = scan_by_ranges(plan, logical);
        if (ranged != NULL)
            return ranged;
        sk_scan_assign(plan, scan);
        spread = sk_workers_count(scan->readers) > 1;
    }
    return spread ? make_leaf(plan, logical, SK_READ_SPLITS, sk_locus_scattered(scan->readers))
                  : make_leaf(plan, logical, SK_READ_ALL, sk_locus_whole(scan->holders));
}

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

/* A CTE manager serves its own worker alone, so a CTE can be read whole only if an exchange keeps it. */
static bool may_read_whole(const sk_plan *plan, const sk_stage *stage) {
    if (stage->kind != SK_OUTPUT_CTE)
        return true;
    return !stage->plan->committed && plan->settings->cte_mode != SK_CTE_COLOCATED &&
           sk_may_broadcast(plan, stage->plan->root);
}

static sk_locus where_written(sk_plan *plan, const sk_stage *stage) {
    if (stage->plan->cte != NULL)
        return stage->plan->root->facts->locus;
    sk_workers writers = sk_workers_none(plan->arena, plan->cluster->workers.count);
    SK_EACH (task, stage->tasks)
        sk_workers_add(writers, (*task)->worker);
    return sk_locus_scattered(writers);
}

sk_node *sk_read_stage(sk_plan *plan, sk_node *logical, sk_stage *stage, sk_read read) {
    const sk_stage_plan *input = stage->plan;
    if ((read == SK_READ_ALL && !may_read_whole(plan, stage)) ||
        (read == SK_READ_PARTITIONS && input->scheme == NULL))
        return NULL;
    sk_locus locus = read == SK_READ_ALL ? sk_locus_whole(plan->usable)
                     : read == SK_READ_LOCAL
                         ? where_written(plan, stage)
                         : sk_locus_partitioned(plan->arena, plan->usable, input->scheme, input->keys);
    locus = sk_locus_rename(plan->arena, locus, as_read, &(reading){plan->arena, input->root, logical});
    sk_node *leaf = make_leaf(plan, logical, read, locus);
    leaf->kind = SK_NODE_STORED;
    leaf->stage = stage;
    leaf->facts->ordered = sk_stage_keeps_order(stage);
    return leaf;
}

/* What skein.cte_mode=exchange hashes a scattered CTE by: the keys that it has, or else its first column. */
static sk_expressions exchange_keys(sk_plan *plan, const sk_node *producer) {
    sk_expressions columns = {0};
    for (size_t i = 0; i < producer->outputs.count; i++)
        SK_PUSH(plan->arena, columns, sk_output_reference(plan->arena, producer, i));
    sk_numbers picked;
    if (!sk_locus_match(plan->arena, producer->facts->locus, columns, &picked))
        return (sk_expressions){columns.items, SK_MIN(columns.count, 1), 0};
    sk_expressions keys = {0};
    SK_EACH (index, picked)
        SK_PUSH(plan->arena, keys, columns.items[*index]);
    return keys;
}

static sk_stage *produce(sk_plan *plan, const sk_cte *cte) {
    sk_node *root = sk_distribute_node(plan, cte->producer);
    sk_stage *stage = sk_stage_create(plan, SK_OUTPUT_CTE, root);
    stage->cte = cte->id;
    stage->plan->cte = cte;
    sk_locus *locus = &root->facts->locus;
    uint64_t mode = plan->settings->cte_mode;
    if (mode == SK_CTE_EXCHANGE || (mode != SK_CTE_COLOCATED && locus->kind == SK_WHOLE)) {
        stage->kind = SK_OUTPUT_EXCHANGE;
        stage->plan->keys = locus->kind == SK_WHOLE ? (sk_expressions){0} : exchange_keys(plan, root);
        stage->plan->scheme = stage->plan->keys.count == 0 ? NULL : plan->hash;
    } else if (locus->kind == SK_WHOLE) {
        /* Its readers must know which worker that is. */
        sk_numbers candidates = sk_workers_list(plan->arena, locus->workers);
        locus->workers = sk_workers_none(plan->arena, plan->cluster->workers.count);
        sk_workers_add(locus->workers, candidates.items[plan->options.query % candidates.count]);
    }
    return stage;
}

static sk_stage *stage_read_by(sk_plan *plan, const sk_node *logical) {
    if (logical->kind == SK_NODE_STORED)
        return logical->stage;
    if (plan->ctes.items[logical->cte->id].stage == NULL) {
        sk_stage *stage = produce(plan, logical->cte);
        plan->ctes.items[logical->cte->id].stage = stage;
    }
    return plan->ctes.items[logical->cte->id].stage;
}

static sk_read natural_read(const sk_plan *plan, const sk_node *logical, const sk_stage *stage) {
    if (stage->kind == SK_OUTPUT_CTE)
        return SK_READ_LOCAL;
    bool small = sk_is_small(plan, logical);
    if (stage->plan->scheme != NULL) {
        bool tiny =
            sk_stage_finished(stage) && sk_rows(logical) * 4 < (double)plan->settings->small_query_rows;
        return tiny && sk_wants_few_stages(plan) ? SK_READ_ALL : SK_READ_PARTITIONS;
    }
    /* What was to be gathered and turned out large is worked on where it lies. */
    bool scattered = stage->plan->root->facts->locus.kind != SK_WHOLE;
    return scattered && !small && sk_stage_finished(stage) &&
                   sk_rows(logical) > (double)stage->tasks.count * 1000
               ? SK_READ_LOCAL
               : SK_READ_ALL;
}

sk_node *sk_distribute_reader(sk_plan *plan, sk_node *logical) {
    sk_stage *stage = stage_read_by(plan, logical);
    return sk_read_stage(plan, logical, stage, natural_read(plan, logical, stage));
}

bool sk_available_whole(sk_plan *plan, const sk_node *logical, sk_workers workers, bool finished) {
    SK_EACH (child, logical->children)
        if (!sk_available_whole(plan, *child, workers, finished))
            return false;
    if (logical->kind == SK_NODE_SCAN)
        return sk_workers_cover(logical->facts->scan->holders, workers);
    if (!sk_tree_is_leaf(logical))
        return sk_node_repeatable(logical) && logical->kind != SK_NODE_WORKING;
    const sk_stage *stage = stage_read_by(plan, logical);
    return may_read_whole(plan, stage) && (!finished || sk_stage_finished(stage));
}

sk_node *sk_compute_in_place(sk_plan *plan, sk_node *logical, sk_workers workers) {
    if (logical->kind == SK_NODE_CTE || logical->kind == SK_NODE_STORED)
        return sk_read_stage(plan, logical, stage_read_by(plan, logical), SK_READ_ALL);
    sk_nodes inputs = {0};
    SK_EACH (child, logical->children)
        SK_PUSH(plan->arena, inputs, sk_compute_in_place(plan, *child, workers));
    sk_node *node = sk_apply(plan, logical, inputs.items);
    node->facts->locus = sk_locus_whole(workers);
    return node;
}
