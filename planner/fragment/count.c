/*
 * Counts each CTE's sinks and sources on one worker. All of a fragment's batches there are one sink, and one
 * source for each of its readers.
 *
 * A CTE manager sees only its own worker, so a count over the cluster would have it wait for a sink that runs
 * elsewhere; and the branches of a UNION ALL may overlap, so no one number for the plan node is right either.
 */
#include "planner/fragment/fragment.h"

bool sk_fragment_uses_cte(const sk_fragment *fragment) {
    SK_EACH (input, fragment->inputs)
        if (input->stage->kind == SK_OUTPUT_CTE)
            return true;
    return fragment->stage->kind == SK_OUTPUT_CTE;
}

static sk_manifest_entry *entry_for(sk_manifest *manifest, const sk_stage *producer, sk_arena *arena) {
    SK_EACH (entry, manifest->entries)
        if (entry->id == producer->cte)
            return entry;
    SK_PUSH(arena, manifest->entries,
            (sk_manifest_entry){producer->cte, producer->plan->physical->cte->name});
    return &manifest->entries.items[manifest->entries.count - 1];
}

sk_manifest sk_count_ctes(sk_fragments present, sk_arena *arena) {
    sk_manifest manifest = {0};
    SK_EACH (each, present) {
        const sk_fragment *fragment = *each;
        if (fragment->stage->kind == SK_OUTPUT_CTE) {
            sk_manifest_entry *entry = entry_for(&manifest, fragment->stage, arena);
            SK_PUSH(arena, entry->sinks, fragment->id);
        }
        SK_EACH (input, fragment->inputs) {
            if (input->stage->kind != SK_OUTPUT_CTE)
                continue;
            sk_manifest_entry *entry = entry_for(&manifest, input->stage, arena);
            SK_PUSH(arena, entry->sources, fragment->id);
        }
    }
    return manifest;
}

sk_cte_counts sk_manifest_counts(const sk_manifest *manifest, uint32_t cte) {
    SK_EACH (entry, manifest->entries)
        if (entry->id == cte)
            return (sk_cte_counts){cte, (uint32_t)entry->sinks.count, (uint32_t)entry->sources.count};
    return (sk_cte_counts){cte};
}
