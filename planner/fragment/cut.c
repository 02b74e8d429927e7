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

static void add_fragments(sk_plan *plan, sk_stage *stage) {
    sk_physical_stage *physical = stage->plan->physical;
    stage->kind = physical->kind;
    stage->cte = physical->cte == NULL ? 0 : physical->cte->id;
    stage->repeatable = physical->root->repeatable;
    physical->writers = sk_workers_none(plan->arena, plan->planner.cluster->workers.count);
    sk_physicals branches = sk_untwist(&plan->physical, physical->root);
    SK_EACH (branch, branches) {
        sk_fragment *fragment = SK_NEW(plan->arena, sk_fragment);
        fragment->root = *branch;
        fragment->leaves = sk_leaves(plan->arena, *branch);
        SK_PUSH(plan->arena, stage->plan->fragments, fragment);
        sk_place(plan, stage, fragment);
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
