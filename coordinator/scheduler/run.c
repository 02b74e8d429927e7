#include "coordinator/scheduler/run.h"

#include "coordinator/cluster/membership.h"
#include "skein/fault.h"
#include "skein/log.h"
#include "skein/units.h"

#include <inttypes.h>

static bool has_failed(const sk_run *run) {
    return run->failure.kind != SK_ERROR_NONE;
}

void sk_run_fail(sk_run *run, const sk_error *error) {
    if (!has_failed(run))
        run->failure = *error;
}

void sk_run_send(sk_run *run, uint32_t worker, sk_message message) {
    sk_run_worker *receiver = &run->workers.items[worker];
    if (!receiver->link)
        return;
    message.query = run->id;
    receiver->involved = true;
    sk_link_send(receiver->link, &message, NULL);
}

static uint64_t elapsed(const sk_run *run) {
    return sk_monotonic_microseconds() - run->record->began;
}

void sk_run_adopt(sk_run *run) {
    sk_stages stages = sk_plan_stages(run->plan);
    while (run->stages.count < stages.count)
        SK_PUSH(run->arena, run->stages, (sk_stage_progress){0});
    run->record->tasks = run->record->tasks_done = 0;
    SK_EACH (stage, stages) {
        SK_EACH (task, (*stage)->tasks) {
            while (run->attempts.count <= (*task)->id)
                SK_PUSH(run->arena, run->attempts, (sk_attempt){0});
            sk_attempt *attempt = &run->attempts.items[(*task)->id];
            if (!attempt->task) {
                *attempt = (sk_attempt){.task = *task, .worker = (*task)->worker};
                run->stages.items[(*stage)->id] = (sk_stage_progress){0};
            }
            run->record->tasks++;
            run->record->tasks_done += attempt->state == SK_ATTEMPT_DONE;
        }
    }
}

/* ---- Sending ---- */

static void send_manifest(sk_run *run, uint32_t worker, sk_arena *scratch) {
    sk_run_worker *receiver = &run->workers.items[worker];
    uint32_t version = sk_plan_version(run->plan);
    if (receiver->has_manifest && receiver->manifest_version == version)
        return;
    receiver->has_manifest = true;
    receiver->manifest_version = version;
    const sk_manifest *manifest = sk_plan_manifest(run->plan, worker, scratch);
    sk_run_send(run, worker, (sk_message){.kind = SK_MESSAGE_MANIFEST, .manifest = *manifest});
}

/* A new version may have taken readers away from a worker that will get no more tasks. */
static void renew_manifests(sk_run *run, sk_arena *scratch) {
    for (uint32_t worker = 0; worker < run->workers.count; worker++)
        if (run->workers.items[worker].has_manifest)
            send_manifest(run, worker, scratch);
}

static bool uses_cte(const sk_task *task) {
    SK_EACH (relation, task->relations)
        if (relation->kind == SK_RELATION_CTE)
            return true;
    return task->output.kind == SK_OUTPUT_CTE;
}

static bool send_task(sk_run *run, sk_attempt *attempt, sk_arena *scratch) {
    const sk_run_worker *worker = &run->workers.items[attempt->worker];
    if (!worker->link)
        return sk_fail_as(&run->failure, SK_ERROR_LOST, SK_STATE_CONNECTION, "worker %s is down",
                          worker->name);
    sk_error error;
    const sk_task *task = sk_plan_task(run->plan, attempt->task, scratch, &error);
    if (!task) {
        sk_run_fail(run, &error);
        return false;
    }
    attempt->state = SK_ATTEMPT_RUNNING;
    attempt->recoveries = run->recoveries;
    attempt->task->started = elapsed(run);
    run->record->tasks_sent++;
    /* A task that is mislaid here must end in the last guard, and not in a hang. */
    if (sk_fault("scheduler.send"))
        return true;
    if (uses_cte(task))
        send_manifest(run, attempt->worker, scratch);
    sk_run_send(run, attempt->worker, (sk_message){.kind = SK_MESSAGE_TASK, .id = task->id, .task = *task});
    run->running++;
    return true;
}

static bool inputs_exist(const sk_run *run, const sk_stage *stage) {
    SK_EACH (input, stage->inputs) {
        const sk_stage_progress *progress = &run->stages.items[(*input)->id];
        if (!((*input)->kind == SK_OUTPUT_CTE ? progress->sent : progress->finished))
            return false;
    }
    return true;
}

static bool send_stage(sk_run *run, const sk_stage *stage, sk_arena *scratch) {
    sk_stage_progress *progress = &run->stages.items[stage->id];
    if (progress->sent || (stage->tasks.count > 0 && !inputs_exist(run, stage)))
        return true;
    progress->sent = true;
    SK_EACH (task, stage->tasks) {
        sk_attempt *attempt = &run->attempts.items[(*task)->id];
        if (attempt->state == SK_ATTEMPT_WAITING && !send_task(run, attempt, scratch))
            return false;
    }
    return true;
}

/* ---- Releasing ---- */

/* Adds the stage's output to the message for each worker that holds some of it. */
static void list_output(const sk_run *run, const sk_stage *stage, sk_numbers *tasks, sk_numbers *ctes,
                        sk_arena *scratch) {
    if (stage->kind == SK_OUTPUT_EXCHANGE)
        SK_EACH (task, stage->tasks)
            SK_PUSH(scratch, tasks[(*task)->worker], (*task)->id);
    /* A worker with readers and no sink has an entry too. */
    for (size_t worker = 0; stage->kind == SK_OUTPUT_CTE && worker < run->workers.count; worker++)
        if (run->workers.items[worker].has_manifest)
            SK_PUSH(scratch, ctes[worker], stage->cte);
}

static void release_outputs(sk_run *run, sk_arena *scratch) {
    sk_numbers *tasks = SK_NEW_ARRAY(scratch, sk_numbers, run->workers.count);
    sk_numbers *ctes = SK_NEW_ARRAY(scratch, sk_numbers, run->workers.count);
    sk_stages stages = sk_plan_stages(run->plan);
    SK_EACH (stage, stages) {
        sk_stage_progress *progress = &run->stages.items[(*stage)->id];
        if (progress->finished && !progress->released && !sk_plan_needs(run->plan, *stage)) {
            progress->released = true;
            list_output(run, *stage, tasks, ctes, scratch);
        }
    }
    for (uint32_t worker = 0; worker < run->workers.count; worker++)
        if (tasks[worker].count + ctes[worker].count > 0)
            sk_run_send(run, worker,
                        (sk_message){.kind = SK_MESSAGE_RELEASE, .release = {tasks[worker], ctes[worker]}});
}

static void dismiss_workers(sk_run *run) {
    for (uint32_t worker = 0; worker < run->workers.count; worker++) {
        if (run->workers.items[worker].involved)
            sk_run_send(run, worker, (sk_message){.kind = SK_MESSAGE_END_QUERY});
        run->workers.items[worker].link = NULL;
    }
}

/* ---- Moving on ---- */

/* Returns whether any stage has finished since the last call. */
static bool mark_finished(sk_run *run) {
    sk_stages stages = sk_plan_stages(run->plan);
    bool any = false;
    SK_EACH (stage, stages) {
        sk_stage_progress *progress = &run->stages.items[(*stage)->id];
        if (!progress->finished && sk_stage_finished(*stage))
            any = progress->sent = progress->finished = true;
    }
    return any;
}

static bool result_finished(const sk_run *run) {
    const sk_stage *result = sk_plan_result(run->plan);
    return result &&
           (sk_stage_finished(result) || (result->limit > 0 && run->rows_received >= result->limit));
}

/* A stage with no tasks finishes as it is committed, and the planner wants to hear of that too. */
static bool advance_plan(sk_run *run) {
    while (mark_finished(run) && !result_finished(run)) {
        sk_error error;
        if (!sk_plan_advance(run->plan, &error)) {
            sk_run_fail(run, &error);
            return false;
        }
        sk_run_adopt(run);
    }
    return true;
}

static void dispatch(sk_run *run) {
    sk_arena *scratch = sk_arena_create();
    sk_stages stages = sk_plan_stages(run->plan);
    renew_manifests(run, scratch);
    release_outputs(run, scratch);
    SK_EACH (stage, stages)
        if (!send_stage(run, *stage, scratch))
            break;
    sk_arena_destroy(scratch);
}

void sk_run_step(sk_run *run) {
    if (run->complete || has_failed(run))
        return;
    if (run->loss.kind != SK_ERROR_NONE && !result_finished(run))
        sk_run_recover(run);
    if (has_failed(run) || (run->changed && !advance_plan(run)))
        return;
    if (result_finished(run)) {
        run->complete = true;
        dismiss_workers(run);
        return;
    }
    if (run->changed)
        dispatch(run);
    run->changed = false;
    if (run->running == 0 && !has_failed(run))
        sk_fail(&run->failure, SK_STATE_INTERNAL,
                "the query is unfinished, but none of its tasks is running or can run");
}

/* ---- Reports ---- */

static void take_report(sk_run *run, sk_attempt *attempt, const sk_task_report *report) {
    sk_placed_task *task = attempt->task;
    sk_output_kind kind = task->stage->kind;
    sk_error error;
    task->ended = elapsed(run);
    if (kind == SK_OUTPUT_RESULT && report->rows_out != attempt->rows_received) {
        sk_fail(&error, SK_STATE_INTERNAL, "worker %s produced %" PRIu64 " rows, but %" PRIu64 " arrived",
                run->workers.items[attempt->worker].name, report->rows_out, attempt->rows_received);
        sk_run_fail(run, &error);
        return;
    }
    if (!sk_plan_record(run->plan, task, report, &error)) {
        sk_run_fail(run, &error);
        return;
    }
    attempt->state = SK_ATTEMPT_DONE;
    run->running--;
    run->record->tasks_done++;
    run->record->bytes_exchanged += kind == SK_OUTPUT_EXCHANGE ? report->bytes_out : 0;
    run->changed |= sk_stage_finished(task->stage);
    sk_log(SK_LOG_DEBUG, run->record->id, "task %u of stage %u gave %" PRIu64 " rows on %s in %.1f ms",
           task->id, task->stage->id, report->rows_out, run->workers.items[attempt->worker].name,
           (double)(task->ended - task->started) / 1000);
}

void sk_run_receive(sk_run *run, const sk_link *link, const sk_message *message, struct evbuffer *payload) {
    /* An attempt that the run has given up on may still speak. */
    sk_attempt *attempt = message->id < run->attempts.count ? &run->attempts.items[message->id] : NULL;
    if (!attempt || attempt->state != SK_ATTEMPT_RUNNING || run->workers.items[attempt->worker].link != link)
        return;
    bool is_result = attempt->task->stage->kind == SK_OUTPUT_RESULT;
    if (message->kind == SK_MESSAGE_TASK_DONE)
        take_report(run, attempt, &message->report);
    else if (message->kind == SK_MESSAGE_TASK_FAILED)
        sk_run_take_failure(run, attempt, &message->failure.error, message->failure.worker);
    else if (message->kind == SK_MESSAGE_FIELDS && is_result && !run->fields)
        run->fields = sk_message_copy(run->arena, message);
    else if (message->kind == SK_MESSAGE_ROWS && is_result)
        sk_results_add(run, attempt, payload, message->row_count);
}

/* ---- Lifetime ---- */

sk_run *sk_run_create(const sk_coordinator *coordinator, uint64_t id, sk_record *record) {
    sk_arena *arena = sk_arena_create();
    sk_run *run = SK_NEW(arena, sk_run);
    *run =
        (sk_run){.id = id, .arena = arena, .record = record, .plan = record->planned.plan, .changed = true};
    SK_EACH (member, record->planned.cluster->workers) {
        sk_link *link = member->usable ? sk_membership_link(coordinator->membership, member->name) : NULL;
        SK_PUSH(arena, run->workers, (sk_run_worker){.name = member->name, .link = link});
        if (member->usable && !link)
            sk_fail_as(&run->loss, SK_ERROR_LOST, SK_STATE_CONNECTION,
                       "worker %s was lost while the query was being planned", member->name);
    }
    sk_run_adopt(run);
    return run;
}

void sk_run_destroy(sk_run *run) {
    dismiss_workers(run);
    SK_EACH (attempt, run->attempts)
        sk_results_discard(run, attempt);
    sk_arena_destroy(run->arena);
}
