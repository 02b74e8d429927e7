/*
 * Counts each CTE's sinks and sources on each worker, from the tasks as they were placed.
 *
 * A CTE manager sees only its own worker, so a count over the cluster would have it wait for a sink that runs
 * elsewhere; and the branches of a UNION ALL may overlap, so no one number for the plan node is right either.
 */
#include "planner/plan.h"

#include <string.h>

static void count_task(sk_plan *plan, const sk_placed_task *task) {
    if (task->stage->kind == SK_OUTPUT_CTE)
        plan->ctes.items[task->stage->cte].sinks[task->worker]++;
    SK_EACH (leaf, task->fragment->leaves)
        if ((*leaf)->kind == SK_NODE_CTE)
            plan->ctes.items[(*leaf)->stage->cte].sources[task->worker]++;
}

void sk_count_ctes(sk_plan *plan) {
    SK_EACH (cte, plan->ctes) {
        memset(cte->sinks, 0, plan->cluster->workers.count * sizeof *cte->sinks);
        memset(cte->sources, 0, plan->cluster->workers.count * sizeof *cte->sources);
    }
    sk_stages stages = sk_plan_all_stages(plan, plan->arena);
    SK_EACH (stage, stages)
        SK_EACH (task, (*stage)->tasks)
            count_task(plan, *task);
}

sk_cte_counts sk_cte_counts_on(const sk_plan *plan, uint32_t cte, uint32_t worker) {
    return (sk_cte_counts){cte, plan->ctes.items[cte].sinks[worker], plan->ctes.items[cte].sources[worker]};
}

static sk_manifest_entry *entry_for(const sk_plan *plan, sk_manifest *manifest, uint32_t cte,
                                    sk_arena *arena) {
    SK_EACH (entry, manifest->entries)
        if (entry->id == cte)
            return entry;
    SK_PUSH(arena, manifest->entries,
            (sk_manifest_entry){.id = cte, .name = plan->logical.ctes.items[cte]->name});
    return &manifest->entries.items[manifest->entries.count - 1];
}

static void list_task(const sk_plan *plan, sk_manifest *manifest, const sk_placed_task *task,
                      sk_arena *arena) {
    if (task->stage->kind == SK_OUTPUT_CTE)
        SK_PUSH(arena, entry_for(plan, manifest, task->stage->cte, arena)->sinks, task->id);
    SK_EACH (leaf, task->fragment->leaves)
        if ((*leaf)->kind == SK_NODE_CTE)
            SK_PUSH(arena, entry_for(plan, manifest, (*leaf)->stage->cte, arena)->sources, task->id);
}

sk_manifest *sk_plan_manifest(const sk_plan *plan, uint32_t worker, sk_arena *arena) {
    sk_manifest *manifest = SK_NEW(arena, sk_manifest);
    *manifest = (sk_manifest){.query = plan->options.query, .plan_version = plan->version};
    sk_stages stages = sk_plan_all_stages(plan, arena);
    SK_EACH (stage, stages)
        SK_EACH (task, (*stage)->tasks)
            if ((*task)->worker == worker)
                list_task(plan, manifest, *task, arena);
    return manifest;
}
