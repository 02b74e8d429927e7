#include "coordinator/scheduler/run/stealing.h"

#include "coordinator/scheduler/run/attempts.h"
#include "coordinator/scheduler/run/dispatch.h"

#define NO_WORKER UINT32_MAX
#define LATE_FACTOR 2.0

enum {
    /* A step looks at only so many workers and batches, so its cost does not grow with the cluster. */
    MOST_TRIED = 16,
    /* On top of the factor, so that the jitter of short tasks is not taken for a straggler. */
    PATIENCE_MICROSECONDS = 30000,
    SUSPECT_PATIENCE_MICROSECONDS = 8000,
    /* A copy of a sink or a source makes the rows of a CTE cross the network, often from the straggler
     * itself. */
    CTE_PATIENCE_MICROSECONDS = 250000,
};

static bool is_idle(const sk_run *run, uint32_t worker) {
    const sk_run_worker *candidate = &run->workers.items[worker];
    return candidate->member.up && candidate->running == 0 &&
           !sk_pace_is_slow(&candidate->member.pace, run->now);
}

/* Takes the workers that have got work off the end of the list. */
static bool anyone_idle(sk_run *run) {
    while (run->idle.count > 0) {
        sk_run_worker *last = &run->workers.items[run->idle.items[run->idle.count - 1]];
        if (last->member.up && last->running == 0)
            return true;
        last->listed_idle = false;
        run->idle.count--;
    }
    return false;
}

static uint32_t find_idle(const sk_run *run, const sk_batch *batch) {
    for (size_t i = run->idle.count; i-- > 0 && run->idle.count - i <= MOST_TRIED;)
        if (is_idle(run, run->idle.items[i]) && sk_batch_can_run_on(run, batch, run->idle.items[i]))
            return run->idle.items[i];
    const sk_numbers *holders = sk_pieces_holders(batch->pieces);
    for (size_t i = 0; holders && i < SK_MIN(holders->count, (size_t)MOST_TRIED); i++)
        if (is_idle(run, holders->items[i]) && sk_batch_can_run_on(run, batch, holders->items[i]))
            return holders->items[i];
    return NO_WORKER;
}

static void steal_from(sk_run *run, sk_stage_run *stage) {
    for (size_t missed = 0;
         missed < SK_MIN(stage->stealable.count, (size_t)MOST_TRIED) && anyone_idle(run);) {
        sk_batch **batch = &stage->stealable.items[stage->next_stealable++ % stage->stealable.count];
        uint32_t thief = (*batch)->state == SK_BATCH_QUEUED ? find_idle(run, *batch) : NO_WORKER;
        if (thief != NO_WORKER)
            sk_attempt_start(run, *batch, thief);
        if ((*batch)->state == SK_BATCH_QUEUED) {
            missed++;
        } else {
            *batch = stage->stealable.items[--stage->stealable.count];
            missed = 0;
        }
    }
}

void sk_run_steal(sk_run *run) {
    SK_EACH (stage, run->stages)
        if ((*stage)->needed && (*stage)->counts[SK_BATCH_QUEUED] > 0 &&
            sk_stage_inputs_complete(run, *stage))
            steal_from(run, *stage);
}

static uint64_t late_at(const sk_run *run, const sk_attempt *attempt) {
    const sk_fragment_run *fragment = attempt->batch->task->fragment;
    double expected = fragment->done_microseconds / fragment->done_weight * attempt->batch->weight;
    uint64_t patience = sk_pace_is_suspect(sk_run_pace_of(run, attempt->worker))
                            ? SUSPECT_PATIENCE_MICROSECONDS
                        : fragment->presence ? CTE_PATIENCE_MICROSECONDS
                                             : PATIENCE_MICROSECONDS;
    return attempt->started + (uint64_t)SK_MIN(expected * LATE_FACTOR, 1e15) + patience;
}

/* Until most have finished, there is no telling a straggler from the rest. */
static bool is_nearly_done(const sk_fragment_run *fragment) {
    return fragment->done > 0 &&
           fragment->batches - fragment->done <= (fragment->planned->tasks.count + 3) / 4;
}

static void copy_stragglers_of(sk_run *run, sk_fragment_run *fragment) {
    sk_attempt *attempt;
    /* A copy goes in at the head of the list, behind this loop. */
    LIST_FOREACH (attempt, &fragment->running, siblings) {
        uint64_t late = late_at(run, attempt);
        if (late > run->now && run->status.deadline != 0 && late >= run->status.deadline)
            continue;
        if (!sk_batch_may_copy(run, attempt->batch) || !anyone_idle(run))
            continue;
        uint32_t helper = late <= run->now ? find_idle(run, attempt->batch) : NO_WORKER;
        if (helper != NO_WORKER)
            sk_attempt_start(run, attempt->batch, helper);
        else if (late > run->now)
            run->status.deadline = late;
    }
}

void sk_run_copy_stragglers(sk_run *run) {
    SK_EACH (stage, run->stages)
        if ((*stage)->counts[SK_BATCH_RUNNING] > 0 && sk_stage_inputs_complete(run, *stage))
            SK_EACH (fragment, (*stage)->fragments)
                if (is_nearly_done(fragment))
                    copy_stragglers_of(run, fragment);
}
