#include "planner/fragment/fragment.h"

#include "planner/physical/assignment.h"

sk_stages sk_plan_all_stages(const sk_plan *plan, sk_arena *arena) {
    sk_stages stages = SK_CLONE(arena, plan->stages);
    SK_EACH (stage, plan->held)
        SK_PUSH(arena, stages, *stage);
    return stages;
}

sk_numbers sk_pieces_splits(sk_arena *arena, const sk_physical *leaf, const sk_pieces *pieces) {
    if (leaf->read != SK_READ_ALL)
        return leaf->assignment
            ->splits[leaf->read == SK_READ_SPLITS ? pieces->home : pieces->partitions.items[0]];
    sk_numbers all = {0};
    for (uint32_t i = 0; i < leaf->operation->scan->splits.count; i++)
        SK_PUSH(arena, all, i);
    return all;
}

uint32_t sk_stage_precision(const sk_plan *plan, const sk_physical_stage *stage) {
    const sk_settings *settings = plan->planner.settings;
    bool hashed = stage->scheme != NULL && stage->scheme->kind == SK_SCHEME_HASH;
    return hashed && settings->collect_distinct_counts ? (uint32_t)settings->distinct_counts_precision : 0;
}

bool sk_stage_finished(const sk_stage *stage) {
    return stage->plan->physical->output.finished;
}

sk_stages sk_plan_stages(const sk_plan *plan) {
    return plan->stages;
}

sk_stage *sk_plan_result(const sk_plan *plan) {
    return plan->result;
}

uint32_t sk_plan_version(const sk_plan *plan) {
    return plan->version;
}

static bool reads(sk_stages readers, const sk_stage *stage) {
    SK_EACH (reader, readers)
        if (!sk_stage_finished(*reader))
            SK_EACH (input, (*reader)->inputs)
                if (*input == stage)
                    return true;
    return false;
}

bool sk_plan_needs(const sk_plan *plan, const sk_stage *stage) {
    return reads(plan->stages, stage) || reads(plan->held, stage);
}
