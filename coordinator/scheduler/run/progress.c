/* Where a run's work really went, for EXPLAIN ANALYZE: all of a fragment's batches on one worker are one
 * task. */
#include "coordinator/scheduler/run/state.h"

static sk_task_progress *task_on(const sk_run *run, sk_task_progress *tasks, const sk_batch *batch,
                                 uint32_t worker) {
    if (!tasks[worker].fragment)
        tasks[worker] = (sk_task_progress){.fragment = batch->task->fragment->planned,
                                           .worker = worker,
                                           .name = run->workers.items[worker].member.name,
                                           .finished = true,
                                           .started = UINT64_MAX};
    return &tasks[worker];
}

static void add_batch(const sk_run *run, sk_task_progress *tasks, const sk_batch *batch, sk_arena *arena) {
    const sk_attempt *attempt = batch->attempt;
    if (batch->copy)
        task_on(run, tasks, batch, batch->copy->worker)->finished = false;
    sk_task_progress *task = task_on(run, tasks, batch, attempt ? attempt->worker : batch->task->home);
    task->splits += sk_pieces_count_splits(batch->pieces, arena);
    task->batches++;
    if (attempt)
        task->started = SK_MIN(task->started, attempt->started - run->options.began);
    task->begun |= attempt != NULL;
    if (!attempt || attempt->running) {
        task->finished = false;
        task->total.rows_in += attempt ? attempt->so_far.rows_in : 0;
        task->total.rows_out += attempt ? attempt->so_far.rows_out : 0;
        return;
    }
    task->batches_done++;
    task->moved += attempt->worker != batch->task->home;
    task->copies += attempt->is_copy;
    task->ended = SK_MAX(task->ended, attempt->ended - run->options.began);
    task->total.rows_in += attempt->report.rows_in;
    task->total.rows_out += attempt->report.rows_out;
    task->total.bytes_out += attempt->report.bytes_out;
    task->total.bytes_fetched += attempt->report.bytes_fetched;
    task->total.bytes_spilled += attempt->report.bytes_spilled;
    task->total.run_microseconds += attempt->report.run_microseconds;
    if (attempt->report.profile)
        SK_PUSH(arena, task->profiles, attempt->report.profile);
}

json_t *sk_run_explain(const sk_run *run) {
    sk_arena *arena = sk_arena_create();
    sk_task_progress *tasks = SK_NEW_ARRAY(arena, sk_task_progress, run->workers.count);
    sk_progress_list progress = {0};
    SK_EACH (stage, run->stages)
        SK_EACH (fragment, (*stage)->fragments) {
            for (size_t i = 0; i < fragment->planned->tasks.count; i++)
                SK_EACH (batch, fragment->tasks[i].batches)
                    add_batch(run, tasks, *batch, arena);
            for (size_t worker = 0; worker < run->workers.count; worker++) {
                if (tasks[worker].fragment)
                    SK_PUSH(arena, progress, tasks[worker]);
                tasks[worker].fragment = NULL;
            }
        }
    json_t *explained = sk_plan_analyze(run->plan, progress);
    sk_arena_destroy(arena);
    return explained;
}

static double expected_work(const sk_stage *stage) {
    double work = 1;
    SK_EACH (fragment, stage->fragments)
        work += (*fragment)->divided_work + (*fragment)->repeated_work;
    return work;
}

double sk_run_progress(const sk_run *run) {
    double done = 0, all = 0;
    SK_EACH (each, run->stages) {
        const sk_stage_run *stage = *each;
        double work = expected_work(stage->planned);
        done += stage->measured ? work
                                : work * (double)stage->counts[SK_BATCH_DONE] / (double)stage->batches.count;
        all += work;
    }
    sk_stages held = sk_plan_held(run->plan);
    SK_EACH (stage, held)
        all += expected_work(*stage);
    return done > 0 ? done / all : 0;
}
