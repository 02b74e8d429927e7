#include "coordinator/scheduler/run/state.h"

#include <stdio.h>

const sk_run_status *sk_run_status_of(const sk_run *run) {
    return &run->status;
}

const sk_pace *sk_run_pace_of(const sk_run *run, uint32_t worker) {
    return &run->workers.items[worker].member.pace;
}

uint32_t sk_run_worker_of(const sk_run *run, uint32_t attempt) {
    const sk_attempt *known = attempt < run->attempts.count ? run->attempts.items[attempt] : NULL;
    return known ? known->worker : UINT32_MAX;
}

void sk_run_send(sk_run *run, uint32_t worker, sk_message message) {
    sk_run_worker *receiver = &run->workers.items[worker];
    if (!receiver->member.up)
        return;
    message.query = run->options.id;
    receiver->involved = true;
    run->options.send(run->options.context, worker, &message);
}

bool sk_run_has_failed(const sk_run *run) {
    return run->status.failure.kind != SK_ERROR_NONE;
}

void sk_run_fail(sk_run *run, const sk_error *error) {
    if (!sk_run_has_failed(run))
        run->status.failure = *error;
}

void sk_run_note_retry(sk_run *run, const char *format, ...) {
    char reason[1500];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    SK_PUSH(run->arena, run->status.retries, sk_arena_text(run->arena, reason));
}

void sk_run_offer_worker(sk_run *run, uint32_t worker) {
    sk_run_worker *offered = &run->workers.items[worker];
    if (!offered->member.up || offered->running > 0 || offered->listed_idle)
        return;
    offered->listed_idle = true;
    SK_PUSH(run->arena, run->idle, worker);
}

sk_stage_run *sk_run_stage(const sk_run *run, const sk_stage *stage) {
    return run->stages.items[stage->id];
}

sk_stage_run *sk_run_result(const sk_run *run) {
    const sk_stage *result = sk_plan_result(run->plan);
    return result && result->id < run->stages.count ? sk_run_stage(run, result) : NULL;
}

sk_stage_run *sk_batch_stage(const sk_batch *batch) {
    return batch->task->fragment->stage;
}

bool sk_stage_is_complete(const sk_stage_run *stage) {
    return stage->counts[SK_BATCH_DONE] == stage->batches.count;
}

bool sk_stage_inputs_complete(const sk_run *run, const sk_stage_run *stage) {
    SK_EACH (input, stage->planned->inputs)
        if (!sk_stage_is_complete(sk_run_stage(run, *input)))
            return false;
    return true;
}

ptrdiff_t sk_find_task(const sk_fragment *fragment, uint32_t home) {
    size_t low = 0;
    for (size_t high = fragment->tasks.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (fragment->tasks.items[middle].home < home)
            low = middle + 1;
        else
            high = middle;
    }
    return low < fragment->tasks.count && fragment->tasks.items[low].home == home ? (ptrdiff_t)low : -1;
}

sk_batches sk_batches_of_home(const sk_run *run, const sk_stage_run *stage, uint32_t home) {
    sk_batches found = {0};
    SK_EACH (fragment, stage->fragments) {
        ptrdiff_t task = sk_find_task(fragment->planned, home);
        for (size_t i = 0; task >= 0 && i < fragment->tasks[task].batches.count; i++)
            SK_PUSH(run->scratch, found, fragment->tasks[task].batches.items[i]);
    }
    return found;
}

bool sk_batch_can_run_on(const sk_run *run, const sk_batch *batch, uint32_t worker) {
    const sk_run_worker *candidate = &run->workers.items[worker];
    if (!candidate->member.up)
        return false;
    if (worker == batch->task->home || !batch->task->fragment->planned->reads_files)
        return true;
    return candidate->joined ? candidate->holds_files
                             : sk_pieces_readable_by(batch->pieces, worker, run->scratch);
}
