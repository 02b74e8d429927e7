/*
 * What a run does about a loss, cheapest remedy first: send the task again; have the planner move a lost
 * worker's tasks to replicas; or fail as "lost", which makes the query start again if the client has no rows
 * yet.
 */
#include "coordinator/scheduler/run.h"

#include <string.h>

static void lose_worker(sk_run *run, sk_run_worker *worker, const char *cause) {
    worker->link = NULL;
    sk_fail_as(&run->loss, SK_ERROR_LOST, SK_STATE_CONNECTION, "worker %s was lost (%s)", worker->name,
               cause);
}

void sk_run_lose_link(sk_run *run, const sk_link *link, const sk_error *cause) {
    SK_EACH (worker, run->workers)
        if (worker->link == link)
            lose_worker(run, worker, cause->message);
}

static sk_run_worker *find_worker(const sk_run *run, const char *name) {
    SK_EACH (worker, run->workers)
        if (name && strcmp(worker->name, name) == 0)
            return worker;
    return NULL;
}

/* The worker still talks to the coordinator, but not to its peers: it is lost to this query alone. */
static void shun(sk_run *run, sk_run_worker *worker, const sk_error *cause) {
    sk_run_send(run, worker - run->workers.items, (sk_message){.kind = SK_MESSAGE_END_QUERY});
    SK_PUSH(run->arena, run->unreachable, worker->name);
    lose_worker(run, worker, cause->message);
}

void sk_run_take_failure(sk_run *run, sk_attempt *attempt, const sk_error *error, const char *peer) {
    if (error->kind == SK_ERROR_NONE) {
        sk_error vague;
        sk_fail(&vague, SK_STATE_INTERNAL, "a task failed on worker %s, which gave no reason",
                run->workers.items[attempt->worker].name);
        sk_run_fail(run, &vague);
        return;
    }
    if (error->kind != SK_ERROR_LOST || !sk_results_discard(run, attempt)) {
        sk_run_fail(run, error);
        return;
    }
    attempt->state = SK_ATTEMPT_WAITING;
    run->running--;
    run->stages.items[attempt->task->stage->id].sent = false;
    run->changed = true;

    /* A loss that is already known explains the failure, and the task need only wait for its inputs. */
    if (run->loss.kind != SK_ERROR_NONE || attempt->recoveries != run->recoveries)
        return;
    sk_run_worker *blamed = find_worker(run, peer);
    if (!attempt->retried) {
        attempt->retried = true;
        sk_record_retry(run->record, "sending task %u again: %s", attempt->task->id, error->message);
    } else if (blamed && blamed->link) {
        shun(run, blamed, error);
    } else {
        sk_run_fail(run, error);
    }
}

/* Whether the plan has any use left for a worker that is gone. */
static bool depends_on_lost_worker(const sk_run *run) {
    if (!sk_plan_result(run->plan))
        return true;
    SK_EACH (attempt, run->attempts) {
        if (!attempt->task || run->workers.items[attempt->worker].link)
            continue;
        const sk_stage *stage = attempt->task->stage;
        bool stored = stage->kind == SK_OUTPUT_EXCHANGE || stage->kind == SK_OUTPUT_CTE;
        if (attempt->state != SK_ATTEMPT_DONE || (stored && sk_plan_needs(run->plan, stage)))
            return true;
    }
    return false;
}

static bool *usable_workers(const sk_run *run) {
    bool *usable = SK_NEW_ARRAY(run->arena, bool, run->workers.count);
    for (size_t worker = 0; worker < run->workers.count; worker++)
        usable[worker] = run->workers.items[worker].link != NULL;
    return usable;
}

static bool *released_stages(const sk_run *run) {
    bool *released = SK_NEW_ARRAY(run->arena, bool, sk_plan_stages(run->plan).count);
    for (size_t stage = 0; stage < run->stages.count; stage++)
        released[stage] = run->stages.items[stage].released;
    return released;
}

/* Forgets the attempts that the planner has replaced. Returns false if the client has rows of one. */
static bool abandon_replaced(sk_run *run) {
    bool *kept = SK_NEW_ARRAY(run->arena, bool, run->attempts.count);
    sk_stages stages = sk_plan_stages(run->plan);
    SK_EACH (stage, stages)
        SK_EACH (task, (*stage)->tasks)
            if ((*task)->id < run->attempts.count)
                kept[(*task)->id] = true;
    for (size_t id = 0; id < run->attempts.count; id++) {
        sk_attempt *attempt = &run->attempts.items[id];
        if (kept[id])
            continue;
        if (!sk_results_discard(run, attempt))
            return false;
        run->running -= attempt->state == SK_ATTEMPT_RUNNING;
        *attempt = (sk_attempt){0};
    }
    return true;
}

/* The planner leaves a task where it is if nothing needs its output; on a lost worker it will never report.
 */
static void stop_waiting_for_lost(sk_run *run) {
    SK_EACH (attempt, run->attempts) {
        if (!attempt->task || attempt->state == SK_ATTEMPT_DONE || run->workers.items[attempt->worker].link)
            continue;
        run->running -= attempt->state == SK_ATTEMPT_RUNNING;
        attempt->state = SK_ATTEMPT_DONE;
    }
}

void sk_run_recover(sk_run *run) {
    sk_error loss = run->loss;
    run->loss.kind = SK_ERROR_NONE;
    run->recoveries++;
    if (!depends_on_lost_worker(run))
        return;
    if (!sk_plan_recover(run->plan, usable_workers(run), released_stages(run)) || !abandon_replaced(run)) {
        sk_run_fail(run, &loss);
        return;
    }
    sk_record_retry(run->record, "moving tasks to other workers: %s", loss.message);
    stop_waiting_for_lost(run);
    sk_run_adopt(run);
    run->changed = true;
}
