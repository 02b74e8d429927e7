#include "planner/fragment/fragment.h"

#include <string.h>

sk_stages sk_plan_all_stages(const sk_plan *plan, sk_arena *arena) {
    sk_stages stages = SK_CLONE(arena, plan->stages);
    SK_EACH (stage, plan->held)
        SK_PUSH(arena, stages, *stage);
    return stages;
}

uint32_t sk_input_of(const sk_fragment *fragment, const sk_physical *leaf) {
    uint32_t input = 0;
    for (sk_physical *const *each = fragment->plan->leaves.items; *each != leaf; each++)
        input += (*each)->stage != NULL;
    return input;
}

uint32_t sk_stage_precision(const sk_plan *plan, const sk_physical_stage *stage) {
    const sk_settings *settings = plan->planner.settings;
    bool hashed = stage->scheme != NULL && stage->scheme->kind == SK_SCHEME_HASH;
    return hashed && settings->collect_distinct_counts ? (uint32_t)settings->distinct_counts_precision : 0;
}

sk_stages sk_plan_stages(const sk_plan *plan) {
    return plan->stages;
}

sk_stages sk_plan_held(const sk_plan *plan) {
    return plan->held;
}

const sk_stage *sk_plan_result(const sk_plan *plan) {
    return plan->result;
}

sk_texts sk_plan_notices(const sk_plan *plan) {
    return plan->notices;
}

size_t sk_plan_size(const sk_plan *plan) {
    size_t size =
        plan->planner.logical.next_column + plan->planner.cluster->workers.count * (plan->held.count + 1);
    SK_EACH (table, plan->statement->tables)
        size += (*table)->split_count / 4;
    return size + strlen(plan->statement->sql) / 16;
}
