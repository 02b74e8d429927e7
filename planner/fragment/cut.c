/* Cuts a physical plan into stages and fragments. */
#include "planner/fragment/passes.h"

static void add_input(sk_plan *plan, sk_stage *stage, sk_stage *input) {
    SK_EACH (known, stage->inputs)
        if (*known == input)
            return;
    SK_PUSH(plan->arena, stage->inputs, input);
}

/* Lists the uncommitted stages, inputs first. A CTE that some reader takes whole is kept by an exchange. */
static sk_stage *list_stages(sk_plan *plan, sk_physical_stage *physical) {
    if (physical->cut != NULL)
        return physical->cut;
    sk_stage *stage = physical->cut = SK_NEW(plan->arena, sk_stage);
    stage->plan = SK_NEW(plan->arena, sk_stage_plan);
    stage->plan->physical = physical;
    sk_physicals leaves = sk_leaves(plan->arena, physical->root);
    SK_EACH (leaf, leaves) {
        sk_physical_stage *input = (*leaf)->stage;
        if (input == NULL)
            continue;
        if ((*leaf)->read == SK_READ_ALL)
            input->kind = SK_OUTPUT_EXCHANGE;
        add_input(plan, stage, list_stages(plan, input));
    }
    SK_PUSH(plan->arena, plan->held, stage);
    return stage;
}

static sk_fragment *make_fragment(sk_arena *arena, const sk_stage *stage, sk_physical *root) {
    static const int reads[] = {[SK_READ_ALL] = SK_INPUT_ALL,
                                [SK_READ_PARTITIONS] = SK_INPUT_PARTITIONS,
                                [SK_READ_LOCAL] = SK_INPUT_HOME};
    sk_fragment *fragment = SK_NEW(arena, sk_fragment);
    fragment->stage = stage;
    fragment->plan = SK_NEW(arena, sk_fragment_plan);
    *fragment->plan = (sk_fragment_plan){root, sk_leaves(arena, root)};
    SK_EACH (leaf, fragment->plan->leaves) {
        const sk_scan *scan = (*leaf)->operation->scan;
        if ((*leaf)->stage != NULL)
            SK_PUSH(arena, fragment->inputs, (sk_stage_input){(*leaf)->stage->cut, reads[(*leaf)->read]});
        else
            fragment->reads_files |= scan->splits.count > 0 && !scan->splits.items[0]->anywhere;
    }
    sk_estimate_fragment(fragment);
    return fragment;
}

static void add_fragments(sk_plan *plan, sk_stage *stage) {
    sk_physical_stage *physical = stage->plan->physical;
    stage->kind = physical->kind;
    stage->cte = physical->cte == NULL ? 0 : physical->cte->id;
    stage->partitions = sk_stage_partitions(physical);
    stage->repeatable = physical->root->repeatable;
    physical->writers = sk_workers_none(plan->arena, plan->planner.cluster->workers.count);
    sk_physicals branches = sk_untwist(&plan->physical, physical->root);
    SK_EACH (branch, branches) {
        sk_fragment *fragment = make_fragment(plan->arena, stage, *branch);
        SK_PUSH(plan->arena, stage->fragments, fragment);
        sk_place(plan, fragment);
        SK_EACH (task, fragment->tasks)
            sk_workers_add(physical->writers, task->home);
    }
}

void sk_cut(sk_plan *plan) {
    plan->held = (sk_stages){0};
    sk_stage *last = list_stages(plan, plan->physical.last);
    last->ordered = plan->physical.last->root->ordered;
    last->limit = plan->physical.result_limit;
    last->plan->is_result = true;
    SK_EACH (stage, plan->held)
        add_fragments(plan, *stage);
}
