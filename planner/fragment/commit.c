/*
 * Decides which stages may start. A static plan is committed whole. An adaptive one commits a stage once all
 * that it reads has been measured, so each decision is made with the best numbers that it will ever have.
 */
#include "planner/fragment/passes.h"

static void number(sk_stage *stage, uint32_t *next_fragment) {
    SK_EACH (fragment, stage->fragments)
        (*fragment)->id = (*next_fragment)++;
}

static void adopt_divisions(const sk_physical *node) {
    SK_EACH (input, node->inputs)
        adopt_divisions(*input);
    if (node->division != NULL)
        *node->division->divided = *node->division->upper;
}

/* From now on the logical plan reads the stage's output instead of describing how to compute it. */
static void close_logical_subtree(sk_planner *planner, sk_physical_stage *stage) {
    if (stage->cte != NULL) {
        stage->cte->producer = NULL;
        stage->cte->stored = &stage->output;
    }
    if (stage->origin == NULL)
        return;
    adopt_divisions(stage->root);
    *stage->origin = *sk_tree_reader(planner, SK_NODE_STORED, stage->root->operation->outputs);
    stage->origin->stored = &stage->output;
}

static void commit(sk_plan *plan, sk_stage *stage) {
    sk_physical_stage *physical = stage->plan->physical;
    size_t columns = physical->root->operation->outputs.count;
    physical->committed = true;
    physical->output.stage = stage->id = (uint32_t)plan->stages.count;
    physical->output.nulls = SK_NEW_ARRAY(plan->arena, uint64_t, columns);
    physical->output.distinct = SK_NEW_ARRAY(plan->arena, double, columns);
    for (size_t i = 0; i < columns; i++)
        physical->output.distinct[i] = -1;
    physical->partition_bytes = SK_NEW_ARRAY(plan->arena, uint64_t, sk_stage_partitions(physical));
    number(stage, &plan->next_fragment);
    SK_PUSH(plan->arena, plan->stages, stage);
    SK_PUSH(plan->arena, plan->physical.committed, physical);
    SK_EACH (adaptation, stage->plan->adaptations)
        sk_planner_note(&plan->planner, adaptation->rule, "fragment %u: %s", stage->fragments.items[0]->id,
                        adaptation->detail);
    if (stage->plan->is_result)
        plan->result = stage;
    if (plan->planner.adaptive)
        close_logical_subtree(&plan->planner, physical);
}

static void commit_ready(sk_plan *plan, sk_physical_stage *stage);

static void commit_below(sk_plan *plan, const sk_physical *node) {
    if (node->stage != NULL)
        commit_ready(plan, node->stage);
    int first = node->operation->kind == SK_NODE_JOIN ? sk_side_to_run_first(&plan->planner, node) : -1;
    for (size_t i = 0; i < node->inputs.count; i++)
        if (first < 0 || (size_t)first == i)
            commit_below(plan, SK_INPUT(node, i));
}

static void commit_ready(sk_plan *plan, sk_physical_stage *stage) {
    if (stage->committed || stage->cut->plan->visited)
        return;
    stage->cut->plan->visited = true;
    if (sk_inputs_finished(stage->root))
        commit(plan, stage->cut);
    else
        commit_below(plan, stage->root);
}

/* Gives what is held back the ids that follow the committed ones, for this version only. */
static void number_held(sk_plan *plan) {
    uint32_t id = (uint32_t)plan->stages.count;
    uint32_t next_fragment = plan->next_fragment;
    SK_EACH (stage, plan->held) {
        (*stage)->id = id++;
        number(*stage, &next_fragment);
    }
}

void sk_commit(sk_plan *plan) {
    if (plan->planner.adaptive)
        commit_ready(plan, plan->physical.last);
    else
        SK_EACH (stage, plan->held)
            commit(plan, *stage);

    sk_stages held = {0};
    SK_EACH (stage, plan->held)
        if (!(*stage)->plan->physical->committed)
            SK_PUSH(plan->arena, held, *stage);
    plan->held = held;
    number_held(plan);
}
