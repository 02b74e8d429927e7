/* The driver of a run: its life, the messages that it takes, and what one step does. */
#include "coordinator/scheduler/run/attempts.h"
#include "coordinator/scheduler/run/batches.h"
#include "coordinator/scheduler/run/dispatch.h"
#include "coordinator/scheduler/run/manifests.h"
#include "coordinator/scheduler/run/prefetch.h"
#include "coordinator/scheduler/run/recovery.h"
#include "coordinator/scheduler/run/results.h"
#include "coordinator/scheduler/run/stealing.h"

enum {
    MOST_JOINERS = 64
};

/* ---- Workers ---- */

static void add_worker(sk_run *run, sk_run_worker worker) {
    run->workers.items[run->workers.count++] = worker;
    sk_run_offer_worker(run, (uint32_t)run->workers.count - 1);
}

bool sk_run_add_worker(sk_run *run, sk_run_member member, bool holds_files) {
    if (run->workers.count == run->workers.capacity || run->status.complete)
        return false;
    member.name = sk_arena_text(run->arena, member.name);
    add_worker(run, (sk_run_worker){.member = member, .joined = true, .holds_files = holds_files});
    return true;
}

static void dismiss_workers(sk_run *run) {
    for (uint32_t worker = 0; worker < run->workers.count; worker++) {
        if (run->workers.items[worker].involved)
            sk_run_send(run, worker, (sk_message){.kind = SK_MESSAGE_END_QUERY});
        run->workers.items[worker].member.up = false;
    }
}

/* ---- Messages ---- */

void sk_run_receive(sk_run *run, const sk_message *message, struct evbuffer *payload, uint64_t now) {
    /* An attempt that the run has given up on may still speak. */
    sk_attempt *attempt = message->id < run->attempts.count ? run->attempts.items[message->id] : NULL;
    if (!attempt || !attempt->running || run->status.complete || sk_run_has_failed(run))
        return;
    run->now = SK_MAX(run->now, now);
    bool is_result = sk_batch_stage(attempt->batch)->planned->kind == SK_OUTPUT_RESULT;
    if (message->kind == SK_MESSAGE_TASK_DONE)
        sk_attempt_count(run, attempt, &message->report);
    else if (message->kind == SK_MESSAGE_TASK_FAILED)
        sk_run_take_failure(run, attempt, &message->failure.error, message->failure.worker);
    else if (message->kind == SK_MESSAGE_TASK_PROGRESS)
        attempt->so_far = message->progress;
    else if (message->kind == SK_MESSAGE_FIELDS && is_result && !run->fields)
        run->fields = sk_message_copy(run->arena, message);
    else if (message->kind == SK_MESSAGE_ROWS && is_result)
        sk_results_add(run, attempt, payload, message->row_count);
    attempt->so_far.rows_out = SK_MAX(attempt->so_far.rows_out, attempt->rows_received);
}

/* ---- A step ---- */

static bool result_finished(const sk_run *run) {
    const sk_stage_run *result = sk_run_result(run);
    return result && (sk_stage_is_complete(result) ||
                      (result->planned->limit > 0 && run->rows_received >= result->planned->limit));
}

/* Tells the planner of the stages that have finished for the first time. Returns whether there were any. */
static bool report_measurements(sk_run *run) {
    bool any = false;
    SK_EACH (each, run->stages) {
        sk_stage_run *stage = *each;
        if (stage->measured || !sk_stage_is_complete(stage))
            continue;
        sk_measurements measurements = {0};
        SK_EACH (batch, stage->batches)
            SK_PUSH(run->scratch, measurements,
                    (sk_measurement){(*batch)->task->home, &(*batch)->attempt->report});
        sk_plan_finish(run->plan, stage->planned, measurements);
        any = stage->measured = true;
    }
    return any;
}

static void advance_plan(sk_run *run) {
    sk_error error;
    if (report_measurements(run) && !sk_plan_result(run->plan)) {
        if (!sk_plan_advance(run->plan, &error)) {
            sk_run_fail(run, &error);
            return;
        }
        sk_manifests_outdate(run);
    }
    sk_run_adopt_stages(run);
}

/* Once rows flow to the client, there can be only one attempt at each batch of them. */
static void withdraw_copies_of_result(sk_run *run) {
    SK_EACH (fragment, sk_run_result(run)->fragments)
        for (sk_attempt *attempt = LIST_FIRST(&fragment->running), *next; attempt; attempt = next) {
            next = LIST_NEXT(attempt, siblings);
            if (attempt == attempt->batch->copy)
                sk_attempt_withdraw(run, attempt);
        }
}

static void move_work(sk_run *run, bool crowded) {
    const sk_settings *settings = &run->options.settings;
    if (run->streaming)
        withdraw_copies_of_result(run);
    sk_run_dispatch(run);
    if (sk_run_has_failed(run))
        return;
    if (settings->scheduling != SK_SCHEDULING_FIXED)
        sk_run_steal(run);
    if (settings->scheduling != SK_SCHEDULING_FIXED && !crowded)
        sk_run_copy_stragglers(run);
    if (settings->prefetch)
        sk_run_prefetch(run);
    sk_manifests_renew(run);
}

static void step(sk_run *run, bool crowded) {
    if (run->changed)
        advance_plan(run);
    if (result_finished(run)) {
        run->status.complete = true;
        dismiss_workers(run);
        return;
    }
    if (run->changed && !sk_run_has_failed(run))
        sk_run_review(run);
    run->changed = false;
    if (!sk_run_has_failed(run))
        move_work(run, crowded);
    if (sk_run_has_failed(run))
        return;
    if (run->loss_is_news)
        sk_run_note_retry(run, "moving tasks to other workers: %s", run->loss.message);
    run->loss_is_news = false;
    if (run->running == 0)
        sk_fail(&run->status.failure, SK_STATE_INTERNAL,
                "the query is unfinished, but none of its tasks is running or can run");
}

void sk_run_step(sk_run *run, uint64_t now, bool crowded) {
    run->status.deadline = 0;
    if (run->status.complete || sk_run_has_failed(run))
        return;
    run->now = SK_MAX(run->now, now);
    run->scratch = sk_arena_create();
    step(run, crowded);
    sk_arena_destroy(run->scratch);
    run->scratch = NULL;
}

bool sk_run_step_is_long(const sk_run *run) {
    return run->changed && !result_finished(run);
}

/* ---- Lifetime ---- */

sk_run *sk_run_create(sk_plan *plan, const sk_run_member *members, size_t count,
                      const sk_run_options *options) {
    sk_arena *arena = sk_arena_create();
    sk_run *run = SK_NEW(arena, sk_run);
    *run = (sk_run){.options = *options, .arena = arena, .plan = plan, .dice = options->id, .changed = true};
    run->workers.capacity = count + MOST_JOINERS;
    run->workers.items = SK_NEW_ARRAY(arena, sk_run_worker, run->workers.capacity);
    for (size_t i = 0; i < count; i++)
        add_worker(run, (sk_run_worker){.member = members[i]});
    return run;
}

void sk_run_end(sk_run *run) {
    dismiss_workers(run);
    SK_EACH (attempt, run->attempts)
        if (*attempt)
            sk_results_discard(run, *attempt);
    SK_EACH (stage, run->stages) {
        sk_arena_destroy((*stage)->arena);
        (*stage)->arena = NULL;
    }
}

void sk_run_destroy(sk_run *run) {
    if (!run)
        return;
    sk_run_end(run);
    sk_arena_destroy(run->arena);
}
