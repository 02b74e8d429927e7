#include "coordinator/scheduler/run/attempts.h"

#include "coordinator/scheduler/run/manifests.h"
#include "coordinator/scheduler/run/producers.h"
#include "coordinator/scheduler/run/results.h"
#include "skein/fault.h"

#include <inttypes.h>

static void set_state(sk_run *run, sk_batch *batch, sk_batch_state state) {
    sk_stage_run *stage = sk_batch_stage(batch);
    if (state == batch->state)
        return;
    batch->task->fragment->done += (size_t)((state == SK_BATCH_DONE) - (batch->state == SK_BATCH_DONE));
    stage->counts[batch->state]--;
    stage->counts[state]++;
    stage->outputs = (sk_bytes){0};
    batch->state = state;
    bool complete = sk_stage_is_complete(stage);
    run->changed |= complete;
    /* A CTE's readers need not wait for more than the last of its sinks to start. */
    bool all_started = state == SK_BATCH_RUNNING && stage->counts[SK_BATCH_QUEUED] == 0;
    if (complete || (all_started && stage->planned->kind == SK_OUTPUT_CTE))
        SK_EACH (reader, stage->readers)
            (*reader)->dirty = true;
}

/* ---- Starting ---- */

static uint32_t take_id(sk_run *run, sk_batch *batch, uint32_t worker) {
    if (worker == batch->task->home && !batch->home_id_spent) {
        batch->home_id_spent = true;
        return batch->home_id;
    }
    SK_PUSH(run->arena, run->attempts, NULL);
    return (uint32_t)run->attempts.count - 1;
}

static sk_task *make_message(sk_run *run, const sk_attempt *attempt) {
    const sk_batch *batch = attempt->batch;
    const sk_fragment *fragment = batch->task->fragment->planned;
    sk_numbers inputs;
    sk_task *task = sk_plan_task(run->plan, batch->pieces, &inputs, run->scratch);
    const sk_manifest *manifest =
        batch->task->fragment->presence ? sk_manifest_for(run, attempt->worker) : NULL;
    task->id = attempt->id;
    if (manifest && fragment->stage->kind == SK_OUTPUT_CTE)
        task->output.cte = sk_manifest_counts(manifest, fragment->stage->cte);
    for (size_t i = 0; i < inputs.count; i++) {
        sk_relation *relation = &task->relations.items[i];
        if (relation->kind == SK_RELATION_SCAN)
            continue;
        relation->producers = sk_producers_for(run, batch, inputs.items[i]);
        if (manifest && relation->kind == SK_RELATION_CTE)
            relation->cte = sk_manifest_counts(manifest, fragment->inputs.items[inputs.items[i]].stage->cte);
    }
    return task;
}

void sk_attempt_start(sk_run *run, sk_batch *batch, uint32_t worker) {
    sk_attempt *attempt = SK_NEW(run->arena, sk_attempt);
    *attempt = (sk_attempt){.id = take_id(run, batch, worker),
                            .worker = worker,
                            .batch = batch,
                            .running = true,
                            .is_copy = batch->attempt != NULL,
                            .upsets = run->upsets,
                            .started = run->now};
    run->attempts.items[attempt->id] = attempt;
    sk_manifests_leave(run, batch);
    *(attempt->is_copy ? &batch->copy : &batch->attempt) = attempt;
    sk_manifests_enter(run, batch);
    batch->may_not_copy |= attempt->is_copy;
    set_state(run, batch, SK_BATCH_RUNNING);
    LIST_INSERT_HEAD(&batch->task->fragment->running, attempt, siblings);
    run->workers.items[worker].running++;
    run->status.attempts++;
    /* A task that is mislaid here must end in the last guard, and not in a hang. */
    if (sk_fault("scheduler.send")) {
        batch->may_not_copy = true;
        return;
    }
    run->running++;
    sk_run_send(
        run, worker,
        (sk_message){.kind = SK_MESSAGE_TASK, .id = attempt->id, .task = *make_message(run, attempt)});
}

/* ---- Ending ---- */

static void stop(sk_run *run, sk_attempt *attempt) {
    attempt->running = false;
    attempt->ended = run->now;
    LIST_REMOVE(attempt, siblings);
    run->running--;
    run->workers.items[attempt->worker].running--;
    sk_run_offer_worker(run, attempt->worker);
    SK_PUSH(run->arena, run->freed, attempt->batch->task);
}

bool sk_attempt_drop(sk_run *run, sk_attempt *attempt) {
    sk_batch *batch = attempt->batch;
    sk_stage_run *stage = sk_batch_stage(batch);
    stop(run, attempt);
    sk_manifests_leave(run, batch);
    batch->attempt = attempt == batch->copy ? batch->attempt : batch->copy;
    batch->copy = NULL;
    sk_manifests_enter(run, batch);
    if (!batch->attempt)
        set_state(run, batch, SK_BATCH_QUEUED);
    /* A source may be waiting for this very sink. */
    run->upsets += stage->planned->kind == SK_OUTPUT_CTE && stage->read;
    return sk_results_discard(run, attempt);
}

void sk_attempt_withdraw(sk_run *run, sk_attempt *attempt) {
    sk_run_send(run, attempt->worker,
                (sk_message){.kind = SK_MESSAGE_RELEASE, .release.tasks = {&attempt->id, 1}});
    sk_attempt_drop(run, attempt);
}

static bool check_report(sk_run *run, const sk_attempt *attempt, const sk_task_report *report) {
    const sk_stage *stage = sk_batch_stage(attempt->batch)->planned;
    const char *worker = run->workers.items[attempt->worker].member.name;
    sk_error error;
    if (stage->kind == SK_OUTPUT_RESULT && report->rows_out != attempt->rows_received)
        sk_fail(&error, SK_STATE_INTERNAL, "worker %s produced %" PRIu64 " rows, but %" PRIu64 " arrived",
                worker, report->rows_out, attempt->rows_received);
    else if (!sk_plan_accept(run->plan, stage, report))
        sk_fail(&error, SK_STATE_PROTOCOL, "worker %s sent a report that does not fit task %u", worker,
                attempt->id);
    else
        return true;
    sk_run_fail(run, &error);
    return false;
}

static void keep_report(sk_run *run, sk_attempt *attempt, const sk_task_report *report) {
    sk_stage_run *stage = sk_batch_stage(attempt->batch);
    if (!stage->arena)
        stage->arena = sk_arena_create();
    sk_task_report *kept = &attempt->report;
    *kept = *report;
    kept->listed_partitions = SK_CLONE(stage->arena, report->listed_partitions);
    kept->partition_rows = SK_CLONE(stage->arena, report->partition_rows);
    kept->partition_bytes = SK_CLONE(stage->arena, report->partition_bytes);
    kept->nulls = SK_CLONE(stage->arena, report->nulls);
    kept->written = sk_arena_text(run->arena, report->written);
    kept->profile = sk_arena_text(run->arena, report->profile);
    kept->sketches.count = 0;
    run->status.bytes_exchanged += stage->planned->kind == SK_OUTPUT_EXCHANGE ? report->bytes_out : 0;
}

/* A copy that wins narrowly says nothing against a worker: both may have waited for the same input. */
static void judge_pace(sk_run *run, const sk_attempt *winner, const sk_attempt *loser) {
    if (run->options.settings.scheduling != SK_SCHEDULING_AUTO)
        return;
    if (!loser)
        sk_pace_kept_up(&run->workers.items[winner->worker].member.pace);
    else if (run->now - loser->started > 2 * (run->now - winner->started))
        sk_pace_overtaken(&run->workers.items[loser->worker].member.pace, run->now);
}

void sk_attempt_count(sk_run *run, sk_attempt *attempt, const sk_task_report *report) {
    sk_batch *batch = attempt->batch;
    sk_task_run *task = batch->task;
    if (!check_report(run, attempt, report))
        return;
    sk_attempt *loser = attempt == batch->copy ? batch->attempt : batch->copy;
    judge_pace(run, attempt, loser);
    if (loser)
        sk_attempt_withdraw(run, loser);
    stop(run, attempt);
    keep_report(run, attempt, report);
    set_state(run, batch, SK_BATCH_DONE);
    task->fragment->done_weight += batch->weight;
    task->fragment->done_microseconds += (double)(attempt->ended - attempt->started);
    run->status.tasks_done += ++task->done == task->batches.count;
}

void sk_batch_forget_output(sk_run *run, sk_batch *batch) {
    set_state(run, batch, SK_BATCH_GONE);
}

void sk_batch_requeue(sk_run *run, sk_batch *batch) {
    if (batch->attempt)
        run->status.tasks_done -= batch->task->done-- == batch->task->batches.count;
    sk_manifests_leave(run, batch);
    batch->attempt = NULL;
    sk_manifests_enter(run, batch);
    batch->may_not_copy = false;
    set_state(run, batch, SK_BATCH_QUEUED);
    sk_batch_stage(batch)->dirty = true;
}
