/* Scans, and the readers of CTEs and of finished stages. */
#include "planner/cost/estimate.h"
#include "planner/distribute/distribute.h"
#include "planner/logical/algebra.h"
#include "planner/physical/assignment.h"

/* Divides the scan by its ranges or buckets, if it has some and still outputs their columns. */
static bool read_by_ranges(sk_physical_plan *plan, sk_physical *leaf) {
    const sk_node *logical = leaf->operation;
    const sk_scan *scan = logical->scan;
    if (scan->aligned == NULL)
        return false;
    sk_numbers columns = scan->aligned->kind == SK_SCHEME_BUCKET
                             ? logical->table->bucket_columns
                             : (sk_numbers){(uint32_t[]){scan->aligned_column}, 1};
    sk_expressions keys = {0};
    SK_EACH (column, columns) {
        size_t output = 0;
        while (output < logical->outputs.count && logical->source_columns.items[output] != *column)
            output++;
        if (output == logical->outputs.count)
            return false;
        SK_PUSH(plan->arena, keys, sk_output_reference(plan->arena, logical, output));
    }
    leaf->read = SK_READ_PARTITIONS;
    leaf->assignment = sk_assign_to_ranges(plan, scan);
    leaf->locus = sk_locus_partitioned(plan->arena, plan->planner->usable, scan->aligned, keys);
    return true;
}

sk_physical *sk_distribute_scan(sk_physical_plan *plan, sk_node *logical) {
    const sk_scan *scan = logical->scan;
    sk_physical *leaf = sk_apply(plan, logical, NULL);
    leaf->locus = sk_locus_whole(scan->holders);
    bool spread = sk_workers_count(scan->holders) == 0 ||
                  (scan->splits.count > 1 && !logical->undivided && !sk_is_small(plan->planner, logical));
    if (!spread || read_by_ranges(plan, leaf))
        return leaf;
    const sk_split_assignment *assignment = sk_assign_to_workers(plan, scan);
    if (sk_workers_count(assignment->readers) > 1) {
        leaf->read = SK_READ_SPLITS;
        leaf->assignment = assignment;
        leaf->locus = sk_locus_scattered(assignment->readers);
    }
    return leaf;
}

/* What skein.cte_mode=exchange hashes a scattered CTE by: the keys that it has, or else its first column. */
static sk_expressions exchange_keys(sk_physical_plan *plan, const sk_physical *producer) {
    sk_expressions columns = {0};
    for (size_t i = 0; i < producer->operation->outputs.count; i++)
        SK_PUSH(plan->arena, columns, sk_output_reference(plan->arena, producer->operation, i));
    sk_numbers picked;
    if (!sk_locus_match(plan->arena, producer->locus, columns, &picked))
        return (sk_expressions){columns.items, SK_MIN(columns.count, 1), 0};
    sk_expressions keys = {0};
    SK_EACH (index, picked)
        SK_PUSH(plan->arena, keys, columns.items[*index]);
    return keys;
}

static sk_physical_stage *produce(sk_physical_plan *plan, sk_cte *cte) {
    sk_physical *root = sk_distribute_node(plan, cte->producer);
    sk_physical_stage *stage = sk_stage_create(plan, SK_OUTPUT_CTE, root);
    stage->cte = cte;
    sk_locus *locus = &root->locus;
    uint64_t mode = plan->planner->settings->cte_mode;
    if (mode == SK_CTE_EXCHANGE || (mode != SK_CTE_COLOCATED && locus->kind == SK_WHOLE)) {
        stage->kind = SK_OUTPUT_EXCHANGE;
        stage->keys = locus->kind == SK_WHOLE ? (sk_expressions){0} : exchange_keys(plan, root);
        stage->scheme = stage->keys.count == 0 ? NULL : plan->hash;
    } else if (locus->kind == SK_WHOLE) {
        /* Its readers must know which worker that is. */
        sk_numbers candidates = sk_workers_list(plan->arena, locus->workers);
        locus->workers = sk_workers_none(plan->arena, plan->planner->cluster->workers.count);
        sk_workers_add(locus->workers, candidates.items[plan->query % candidates.count]);
    }
    return stage;
}

static sk_physical_stage *stage_read_by(sk_physical_plan *plan, const sk_node *logical) {
    if (logical->kind == SK_NODE_STORED)
        return plan->committed.items[logical->stored->stage];
    if (plan->ctes[logical->cte->id] == NULL)
        plan->ctes[logical->cte->id] = produce(plan, logical->cte);
    return plan->ctes[logical->cte->id];
}

static sk_read natural_read(const sk_physical_plan *plan, const sk_node *logical,
                            const sk_physical_stage *stage) {
    if (stage->kind == SK_OUTPUT_CTE)
        return SK_READ_LOCAL;
    bool small = sk_is_small(plan->planner, logical);
    if (stage->scheme != NULL) {
        bool tiny = stage->output.finished &&
                    sk_rows(logical) * 4 < (double)plan->planner->settings->small_query_rows;
        return tiny && sk_wants_few_stages(plan->planner) ? SK_READ_ALL : SK_READ_PARTITIONS;
    }
    /* What was to be gathered and turned out large is worked on where it lies. */
    bool scattered = stage->root->locus.kind != SK_WHOLE;
    return scattered && !small && stage->output.finished &&
                   sk_rows(logical) > (double)sk_workers_count(stage->writers) * 1000
               ? SK_READ_LOCAL
               : SK_READ_ALL;
}

sk_physical *sk_distribute_reader(sk_physical_plan *plan, sk_node *logical) {
    sk_physical_stage *stage = stage_read_by(plan, logical);
    return sk_read_stage(plan, logical, stage, natural_read(plan, logical, stage));
}

bool sk_available_whole(sk_physical_plan *plan, const sk_node *logical, sk_workers workers, bool finished) {
    SK_EACH (child, logical->children)
        if (!sk_available_whole(plan, *child, workers, finished))
            return false;
    if (logical->kind == SK_NODE_SCAN)
        return sk_workers_cover(logical->scan->holders, workers);
    if (!sk_tree_is_leaf(logical))
        return sk_node_repeatable(logical) && logical->kind != SK_NODE_WORKING;
    const sk_physical_stage *stage = stage_read_by(plan, logical);
    return sk_may_read_whole(plan, stage) && (!finished || stage->output.finished);
}

sk_physical *sk_compute_in_place(sk_physical_plan *plan, sk_node *logical, sk_workers workers) {
    if (logical->kind == SK_NODE_CTE || logical->kind == SK_NODE_STORED)
        return sk_read_stage(plan, logical, stage_read_by(plan, logical), SK_READ_ALL);
    sk_physicals inputs = {0};
    SK_EACH (child, logical->children)
        SK_PUSH(plan->arena, inputs, sk_compute_in_place(plan, *child, workers));
    sk_physical *node = sk_apply(plan, logical, inputs.items);
    node->locus = sk_locus_whole(workers);
    return node;
}
