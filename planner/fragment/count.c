/*
 * Counts each CTE's sinks and sources on each worker, from the tasks as they were placed.
 *
 * A CTE manager sees only its own worker, so a count over the cluster would have it wait for a sink that runs
 * elsewhere; and the branches of a UNION ALL may overlap, so no one number for the plan node is right either.
 */
#include "planner/fragment/passes.h"

static void count_task(sk_plan *plan, const sk_placed_task *task) {
    if (task->stage->kind == SK_OUTPUT_CTE)
        plan->counts[task->stage->cte][task->worker].sink_num++;
    SK_EACH (leaf, task->fragment->leaves)
        if (sk_is_cte_source(*leaf))
            plan->counts[(*leaf)->stage->cte->id][task->worker].source_num++;
}

void sk_count_ctes(sk_plan *plan) {
    size_t workers = plan->planner.cluster->workers.count;
    plan->counts = SK_NEW_ARRAY(plan->arena, sk_cte_counts *, plan->planner.logical.ctes.count);
    for (uint32_t cte = 0; cte < plan->planner.logical.ctes.count; cte++) {
        plan->counts[cte] = SK_NEW_ARRAY(plan->arena, sk_cte_counts, workers);
        for (size_t worker = 0; worker < workers; worker++)
            plan->counts[cte][worker].id = cte;
    }
    sk_stages stages = sk_plan_all_stages(plan, plan->arena);
    SK_EACH (stage, stages)
        SK_EACH (task, (*stage)->tasks)
            count_task(plan, *task);
}

static sk_manifest_entry *entry_for(const sk_plan *plan, sk_manifest *manifest, uint32_t cte,
                                    sk_arena *arena) {
    SK_EACH (entry, manifest->entries)
        if (entry->id == cte)
            return entry;
    SK_PUSH(arena, manifest->entries,
            (sk_manifest_entry){.id = cte, .name = plan->planner.logical.ctes.items[cte]->name});
    return &manifest->entries.items[manifest->entries.count - 1];
}

static void list_task(const sk_plan *plan, sk_manifest *manifest, const sk_placed_task *task,
                      sk_arena *arena) {
    if (task->stage->kind == SK_OUTPUT_CTE)
        SK_PUSH(arena, entry_for(plan, manifest, task->stage->cte, arena)->sinks, task->id);
    SK_EACH (leaf, task->fragment->leaves)
        if (sk_is_cte_source((*leaf)))
            SK_PUSH(arena, entry_for(plan, manifest, (*leaf)->stage->cte->id, arena)->sources, task->id);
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
