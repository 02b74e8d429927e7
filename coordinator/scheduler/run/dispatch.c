#include "coordinator/scheduler/run/dispatch.h"

#include "coordinator/scheduler/run/attempts.h"
#include "coordinator/scheduler/run/batches.h"

#define NO_WORKER UINT32_MAX

/*
 * Work that is not repeatable may be copied too, since nothing reads an attempt before it counts. The
 * exceptions are rows that go to the client or into a table as they come, and sinks for which a source
 * already waits.
 */
bool sk_batch_may_copy(const sk_run *run, const sk_batch *batch) {
    const sk_stage *stage = sk_batch_stage(batch)->planned;
    return !batch->may_not_copy && sk_batch_may_move(batch) &&
           (stage->kind != SK_OUTPUT_RESULT || (stage->limit == 0 && !run->streaming));
}

/* A lone task has no fellows by which it could be seen to be late, so it is kept from a worker on less
 * evidence. */
static bool is_slow(const sk_run *run, const sk_batch *batch, uint32_t worker) {
    const sk_pace *pace = sk_run_pace_of(run, worker);
    return run->options.settings.scheduling == SK_SCHEDULING_AUTO &&
           (sk_pace_is_slow(pace, run->now) ||
            (batch->task->fragment->batches == 1 && sk_pace_is_suspect(pace)));
}

/* Its home, unless most of what it reads by home was written somewhere else. */
static uint32_t preferred_worker(const sk_run *run, const sk_batch *batch) {
    sk_batches writers = {0};
    SK_EACH (input, batch->task->fragment->planned->inputs) {
        if (input->read != SK_INPUT_HOME)
            continue;
        sk_batches more = sk_batches_of_home(run, sk_run_stage(run, input->stage), batch->task->home);
        SK_EACH (writer, more)
            SK_PUSH(run->scratch, writers, *writer);
    }
    uint32_t best = batch->task->home;
    uint64_t most = 0;
    SK_EACH (candidate, writers) {
        uint32_t worker = (*candidate)->attempt->worker;
        uint64_t bytes = worker == batch->task->home ? 2 : 1;
        SK_EACH (writer, writers)
            bytes += (*writer)->attempt->worker == worker ? 2 * (*writer)->attempt->report.bytes_out : 0;
        if (bytes > most && sk_batch_can_run_on(run, batch, worker)) {
            best = worker;
            most = bytes;
        }
    }
    return best;
}

/* Of those that can run the batch. A slow worker is the last resort. */
static uint32_t least_busy(const sk_run *run, const sk_batch *batch) {
    uint32_t best = NO_WORKER;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < run->workers.count && least > 0; i++) {
        uint32_t worker = (uint32_t)((batch->home_id + i) % run->workers.count);
        size_t load = run->workers.items[worker].running + (is_slow(run, batch, worker) ? SIZE_MAX / 2 : 0);
        if (load < least && sk_batch_can_run_on(run, batch, worker)) {
            best = worker;
            least = load;
        }
    }
    return best;
}

static bool runs_on(const sk_task_run *task, uint32_t worker) {
    SK_EACH (batch, task->batches)
        if ((*batch)->state == SK_BATCH_RUNNING && (*batch)->attempt->worker == worker)
            return true;
    return false;
}

/* ---- skein.scheduling = restless, which makes the rare paths common ---- */

static uint32_t roll(sk_run *run, size_t below) {
    run->dice = run->dice * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((run->dice >> 33U) % below);
}

static bool start_restlessly(sk_run *run, sk_batch *batch) {
    uint32_t worker = roll(run, run->workers.count);
    if (roll(run, 3) == 0 || !sk_batch_may_move(batch) || !sk_batch_can_run_on(run, batch, worker))
        return false;
    sk_attempt_start(run, batch, worker);
    return true;
}

static void copy_restlessly(sk_run *run, sk_batch *batch) {
    uint32_t worker = roll(run, run->workers.count);
    if (worker != batch->attempt->worker && sk_batch_may_copy(run, batch) &&
        sk_batch_can_run_on(run, batch, worker))
        sk_attempt_start(run, batch, worker);
}

/* ---- Starting ---- */

static void start_batch(sk_run *run, sk_batch *batch) {
    uint32_t worker = preferred_worker(run, batch);
    const sk_run_worker *wanted = &run->workers.items[worker];
    if (!wanted->member.up || (is_slow(run, batch, worker) && sk_batch_may_move(batch))) {
        uint32_t other = least_busy(run, batch);
        if (other == NO_WORKER && sk_batch_divide(run, batch))
            other = least_busy(run, batch);
        if (other == NO_WORKER) {
            sk_error error;
            sk_fail_as(&error, SK_ERROR_LOST, SK_STATE_CONNECTION, "%s", wanted->loss);
            sk_run_fail(run, &error);
            return;
        }
        if (other != worker) {
            sk_attempt_start(run, batch, other);
            return;
        }
    }
    if (!runs_on(batch->task, worker))
        sk_attempt_start(run, batch, worker);
}

/*
 * A source may go to its home while the sinks that it reads still run there: the CTE manager holds it until
 * they are done. Those attempts must then be the ones that count, unless any other would write the same rows.
 */
static void start_beside_sinks(sk_run *run, sk_batch *batch) {
    uint32_t home = batch->task->home;
    sk_batches awaited = {0};
    SK_EACH (input, batch->task->fragment->planned->inputs) {
        sk_batches sinks = input->stage->kind != SK_OUTPUT_CTE
                               ? (sk_batches){0}
                               : sk_batches_of_home(run, sk_run_stage(run, input->stage), home);
        SK_EACH (sink, sinks) {
            if (!(*sink)->attempt || (*sink)->state == SK_BATCH_GONE || (*sink)->attempt->worker != home ||
                (*sink)->copy)
                return;
            if (!input->stage->repeatable)
                SK_PUSH(run->scratch, awaited, *sink);
        }
    }
    if (!run->workers.items[home].member.up || runs_on(batch->task, home))
        return;
    SK_EACH (sink, awaited)
        (*sink)->may_not_copy = true;
    sk_attempt_start(run, batch, home);
}

static bool exchanges_complete(const sk_run *run, const sk_stage_run *stage) {
    SK_EACH (input, stage->planned->inputs)
        if ((*input)->kind != SK_OUTPUT_CTE && !sk_stage_is_complete(sk_run_stage(run, *input)))
            return false;
    return true;
}

static void continue_task(sk_run *run, sk_task_run *task) {
    const sk_stage_run *stage = task->fragment->stage;
    if (!stage->needed || !exchanges_complete(run, stage))
        return;
    bool early = !sk_stage_inputs_complete(run, stage);
    bool restless = run->options.settings.scheduling == SK_SCHEDULING_RESTLESS && !early;
    /* Starting a batch may divide it, which adds to the list. */
    for (size_t i = 0; i < task->batches.count && !sk_run_has_failed(run); i++) {
        sk_batch *batch = task->batches.items[i];
        if (batch->state != SK_BATCH_QUEUED)
            continue;
        if (early)
            start_beside_sinks(run, batch);
        else if (!restless || !start_restlessly(run, batch))
            start_batch(run, batch);
        if (restless && batch->attempt)
            copy_restlessly(run, batch);
    }
}

void sk_run_dispatch(sk_run *run) {
    SK_EACH (task, run->freed)
        continue_task(run, *task);
    run->freed.count = 0;
    /* Starting a stage may make a later one dirty, but never an earlier one. */
    SK_EACH (each, run->stages) {
        sk_stage_run *stage = *each;
        if (stage->dirty && stage->counts[SK_BATCH_QUEUED] > 0)
            SK_EACH (fragment, stage->fragments)
                for (size_t i = 0; i < fragment->planned->tasks.count; i++)
                    continue_task(run, &fragment->tasks[i]);
        stage->dirty = false;
    }
}
