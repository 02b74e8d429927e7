/*
 * Moves the tasks of lost workers, and keeps everything else that has run.
 *
 * That is right only if a moved task can write what it would have: its splits have another holder, its inputs
 * are still stored or can be written again in turn, and either it is repeatable or nothing has read it yet.
 * Rows that are read where they lie, as a CTE's are, tie their readers to a worker; a loss among them
 * restarts the query.
 */
#include "planner/fragment/passes.h"

typedef struct {
    sk_placed_task *task;
    uint32_t worker;
} move;

typedef struct {
    sk_plan *plan;
    sk_workers usable;
    bool *needed; /* for each stage: some task that has yet to finish reads it */
    uint32_t *loads;
    SK_LIST(move) moves;
} recovery;

static bool can_run(const recovery *state, const sk_placed_task *task, uint32_t worker) {
    SK_EACH (leaf, task->fragment->leaves) {
        if ((*leaf)->read == SK_READ_LOCAL)
            return false;
        if ((*leaf)->stage != NULL || sk_workers_has((*leaf)->operation->scan->holders, worker))
            continue;
        sk_numbers splits = sk_pieces_splits(state->plan->arena, *leaf, task->pieces);
        SK_EACH (split, splits)
            if (!sk_numbers_contain((*leaf)->operation->scan->splits.items[*split]->workers, worker))
                return false;
    }
    return true;
}

static bool find_worker(recovery *state, sk_placed_task *task) {
    sk_numbers workers = sk_workers_list(state->plan->arena, state->usable);
    const uint32_t *chosen = NULL;
    SK_EACH (worker, workers)
        if ((chosen == NULL || state->loads[*worker] < state->loads[*chosen]) &&
            can_run(state, task, *worker))
            chosen = worker;
    if (chosen == NULL)
        return false;
    state->loads[*chosen]++;
    SK_PUSH(state->plan->arena, state->moves, (move){task, *chosen});
    return true;
}

/* Whether the committed readers of a stage can take one of its tasks' second attempt in place of the first.
 */
static bool readers_allow(const recovery *state, const sk_stage *stage) {
    bool was_finished = stage->plan->once_finished;
    SK_EACH (reader, state->plan->stages)
        SK_EACH (fragment, (*reader)->plan->fragments)
            SK_EACH (leaf, (*fragment)->leaves) {
                if ((*leaf)->stage != stage->plan->physical)
                    continue;
                bool sliced = false;
                SK_EACH (task, (*fragment)->tasks)
                    sliced |= (*task)->pieces->portions.count > 0;
                if ((*leaf)->read == SK_READ_LOCAL || (was_finished && (sliced || !stage->repeatable)))
                    return false;
            }
    return true;
}

/* The last stage's rows go to the client or into a table as they come, and cannot be taken back. */
static bool may_have_delivered(const sk_stage *stage) {
    bool waiting = false;
    SK_EACH (input, stage->inputs)
        waiting |= (*input)->kind == SK_OUTPUT_EXCHANGE && !(*input)->plan->once_finished;
    return stage->plan->is_result && !waiting;
}

static bool recover_stage(recovery *state, sk_stage *stage, bool released) {
    bool unfinished = !sk_stage_finished(stage);
    if (!state->needed[stage->id] && !unfinished)
        return true;
    if (released)
        return false;
    SK_EACH (each, stage->tasks) {
        sk_placed_task *task = *each;
        /* A finished task of the last stage has delivered its rows. */
        if (sk_workers_has(state->usable, task->worker) ||
            (stage->kind == SK_OUTPUT_RESULT && task->report != NULL))
            continue;
        if (stage->plan->physical->cte != NULL || may_have_delivered(stage) || !readers_allow(state, stage) ||
            !find_worker(state, task))
            return false;
        unfinished = true;
    }
    if (unfinished)
        SK_EACH (input, stage->inputs)
            state->needed[(*input)->id] = true;
    return true;
}

/* What is held back will be planned again, for which no stored rows may be tied to particular workers. */
static bool schemes_allow(const sk_plan *plan, const bool *needed) {
    SK_EACH (stage, plan->stages) {
        const sk_physical_stage *own = (*stage)->plan->physical;
        bool ranged = own->scheme != NULL && own->scheme != plan->physical.hash;
        bool tied = own->cte != NULL && own->root->locus.kind != SK_WHOLE;
        if (needed[(*stage)->id] && (ranged || tied))
            return false;
    }
    SK_EACH (stage, plan->held)
        if ((*stage)->plan->physical->scheme != NULL &&
            (*stage)->plan->physical->scheme->kind == SK_SCHEME_DIRECT)
            return false;
    return true;
}

static bool holds_everything(const sk_plan *plan, sk_workers usable) {
    SK_EACH (stage, plan->held)
        SK_EACH (fragment, (*stage)->plan->fragments)
            SK_EACH (leaf, (*fragment)->leaves)
                if ((*leaf)->stage == NULL)
                    SK_EACH (split, (*leaf)->operation->scan->splits) {
                        bool held = false;
                        SK_EACH (worker, (*split)->workers)
                            held |= sk_workers_has(usable, *worker);
                        if (!held)
                            return false;
                    }
    return true;
}

static void forget_placement(sk_planner *planner, sk_node *node, void *context) {
    (void)context;
    if (node->kind != SK_NODE_SCAN)
        return;
    node->scan = sk_arena_copy(planner->arena, node->scan, sizeof(sk_scan));
    node->scan->holders = (sk_workers){0};
    node->scan->aligned = NULL;
}

static bool apply(recovery *state) {
    sk_plan *plan = state->plan;
    plan->planner.usable = state->usable;
    SK_EACH (moved, state->moves) {
        sk_forget_report(plan, moved->task);
        moved->task->worker = moved->worker;
        moved->task->id = plan->next_task++;
    }
    plan->version++;
    if (plan->result != NULL)
        return true;
    ((sk_scheme *)plan->physical.hash)->owners =
        sk_planner_scheme(&plan->planner, SK_SCHEME_HASH, plan->physical.hash->owners.count)->owners;
    sk_planner_walk(&plan->planner, forget_placement, NULL);
    sk_error error;
    return sk_plan_advance(plan, &error);
}

bool sk_plan_recover(sk_plan *plan, const bool *usable, const bool *released) {
    size_t workers = plan->planner.cluster->workers.count;
    recovery state = {.plan = plan,
                      .usable = sk_workers_none(plan->arena, workers),
                      .needed = SK_NEW_ARRAY(plan->arena, bool, plan->stages.count + plan->held.count),
                      .loads = SK_NEW_ARRAY(plan->arena, uint32_t, workers)};
    for (uint32_t worker = 0; worker < workers; worker++)
        if (usable[worker] && sk_workers_has(plan->planner.usable, worker))
            sk_workers_add(state.usable, worker);
    SK_EACH (stage, plan->held)
        SK_EACH (input, (*stage)->inputs)
            state.needed[(*input)->id] = true;
    if (sk_workers_count(state.usable) == 0 || !holds_everything(plan, state.usable) ||
        (plan->result == NULL && !schemes_allow(plan, state.needed)))
        return false;
    for (size_t i = plan->stages.count; i-- > 0;)
        if (!recover_stage(&state, plan->stages.items[i], released[i]))
            return false;
    return apply(&state);
}
