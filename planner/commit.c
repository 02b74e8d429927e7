/*
 * Decides which stages may start. A static plan is committed whole. An adaptive one commits a stage once all
 * that it reads has been measured, so each decision is made with the best numbers that it will ever have.
 */
#include "planner/adapt/adapt.h"
#include "planner/distribute/distribute.h"
#include "planner/tree.h"

static void number(sk_stage *stage, uint32_t *next_fragment, uint32_t *next_task) {
    SK_EACH (fragment, stage->plan->fragments)
        (*fragment)->id = (*next_fragment)++;
    SK_EACH (task, stage->tasks)
        (*task)->id = (*next_task)++;
}

static void adopt_halves(sk_plan *plan, sk_node *node, void *context) {
    (void)plan;
    (void)context;
    sk_facts *half = node->facts->origin == NULL ? NULL : node->facts->origin->facts;
    if (node->facts->phase != SK_PHASE_PARTIAL || half == NULL || half->divided == NULL)
        return;
    for (sk_node *upper = half->upper; upper->facts->provisional && upper->facts != half;
         upper = SK_CHILD(upper, 0))
        upper->facts->provisional = false;
    *half->divided = *half->upper;
    half->divided = NULL;
}

/* From now on the logical plan reads the stage's output instead of describing how to compute it. */
static void close_logical_subtree(sk_plan *plan, sk_stage *stage) {
    if (stage->plan->cte != NULL)
        plan->logical.ctes.items[stage->cte]->producer = NULL;
    if (stage->plan->origin == NULL)
        return;
    sk_tree_walk(plan, stage->plan->root, adopt_halves, NULL);
    *stage->plan->origin = *sk_tree_reader(plan, SK_NODE_STORED, stage->plan->root->outputs);
    stage->plan->origin->stage = stage;
}

static void commit(sk_plan *plan, sk_stage *stage) {
    stage->plan->committed = true;
    stage->id = (uint32_t)plan->stages.count;
    number(stage, &plan->next_fragment, &plan->next_task);
    SK_PUSH(plan->arena, plan->stages, stage);
    SK_EACH (adaptation, stage->plan->adaptations)
        sk_plan_note(plan, adaptation->rule, "fragment %u: %s", stage->plan->fragments.items[0]->id,
                     adaptation->detail);
    if (stage->plan->is_result)
        plan->result = stage;
    if (plan->adaptive)
        close_logical_subtree(plan, stage);
}

static void commit_ready(sk_plan *plan, sk_stage *stage);

static void commit_below(sk_plan *plan, const sk_node *node) {
    if (node->stage != NULL)
        commit_ready(plan, node->stage);
    int first = node->kind == SK_NODE_JOIN ? sk_side_to_run_first(plan, node) : -1;
    for (size_t i = 0; i < node->children.count; i++)
        if (first < 0 || (size_t)first == i)
            commit_below(plan, SK_CHILD(node, i));
}

static void commit_ready(sk_plan *plan, sk_stage *stage) {
    if (stage->plan->visited || stage->plan->committed)
        return;
    stage->plan->visited = true;
    if (sk_inputs_finished(stage->plan->root))
        commit(plan, stage);
    else
        commit_below(plan, stage->plan->root);
}

void sk_commit(sk_plan *plan, sk_stage *last) {
    if (plan->adaptive)
        commit_ready(plan, last);
    else
        SK_EACH (stage, plan->held)
            commit(plan, *stage);

    sk_stages held = {0};
    SK_EACH (stage, plan->held)
        if (!(*stage)->plan->committed)
            SK_PUSH(plan->arena, held, *stage);
    plan->held = held;
    sk_number_held(plan);
}

void sk_number_held(sk_plan *plan) {
    uint32_t id = (uint32_t)plan->stages.count;
    uint32_t next_fragment = plan->next_fragment;
    uint32_t next_task = plan->next_task;
    SK_EACH (stage, plan->held) {
        (*stage)->id = id++;
        number(*stage, &next_fragment, &next_task);
    }
}
