#include "coordinator/scheduler/run/prefetch.h"

#include "coordinator/scheduler/run/producers.h"

#include <stdlib.h>

/* A reader gets only a few messages for each exchange, of a bounded size, however large the cluster is. */
enum {
    MOST_ROUNDS = 8,
    MOST_STRETCHES = 16,
    LEAST_BYTES = 1 << 20,
};

static int longest_first(const void *left, const void *right) {
    uint32_t a = ((const sk_stretch *)left)->count;
    uint32_t b = ((const sk_stretch *)right)->count;
    return (a < b) - (a > b);
}

/* None if they are too small to be worth a message. */
static sk_stretches take_fresh_outputs(sk_run *run, const sk_stage_run *stage) {
    sk_attempts fresh = {0};
    uint64_t bytes = 0;
    SK_EACH (batch, stage->batches)
        if ((*batch)->state == SK_BATCH_DONE && !(*batch)->attempt->prefetched) {
            SK_PUSH(run->scratch, fresh, (*batch)->attempt);
            bytes += (*batch)->attempt->report.bytes_out;
        }
    if (bytes < LEAST_BYTES && run->options.settings.scheduling != SK_SCHEDULING_RESTLESS)
        return (sk_stretches){0};
    sk_stretches list = sk_stretches_of(fresh, run->scratch);
    if (list.count > MOST_STRETCHES) {
        qsort(list.items, list.count, sizeof *list.items, longest_first);
        list.count = MOST_STRETCHES;
    }
    SK_EACH (stretch, list)
        for (uint32_t i = 0; i < stretch->count; i++)
            run->attempts.items[stretch->task + i]->prefetched = true;
    return list;
}

static void tell_task(sk_run *run, sk_stage_run *stage, const sk_planned_task *reader, bool whole,
                      sk_stretches fresh) {
    if (fresh.count == 1 && fresh.items[0].count == 1 && fresh.items[0].worker == reader->home)
        return;
    sk_producers producers = sk_producers_of(run, stage, sk_stretches_pack(fresh, run->scratch),
                                             whole ? NULL : &reader->partitions);
    if (!stage->prefetchers)
        stage->prefetchers = SK_NEW_ARRAY(stage->arena, bool, run->workers.capacity);
    stage->prefetchers[reader->home] = true;
    sk_run_send(
        run, reader->home,
        (sk_message){.kind = SK_MESSAGE_PREFETCH, .id = stage->planned->id, .producers = {&producers, 1}});
}

/* A reader that is held back may yet be planned otherwise, and a broadcast is too costly to guess at. */
static void tell_readers(sk_run *run, sk_stage_run *stage, const sk_stage *reader, bool held,
                         sk_stretches fresh) {
    SK_EACH (fragment, reader->fragments)
        SK_EACH (input, (*fragment)->inputs)
            if (input->stage == stage->planned &&
                (input->read == SK_INPUT_PARTITIONS || (input->read == SK_INPUT_ALL && !held)))
                SK_EACH (task, (*fragment)->tasks)
                    tell_task(run, stage, task, input->read == SK_INPUT_ALL, fresh);
}

static void prefetch_stage(sk_run *run, sk_stage_run *stage) {
    size_t done = stage->counts[SK_BATCH_DONE];
    if (stage->measured || done <= stage->done_at_prefetch + stage->batches.count / MOST_ROUNDS)
        return;
    stage->done_at_prefetch = done;
    sk_stretches fresh = take_fresh_outputs(run, stage);
    if (fresh.count == 0)
        return;
    SK_EACH (reader, stage->readers)
        tell_readers(run, stage, (*reader)->planned, false, fresh);
    sk_stages held = sk_plan_held(run->plan);
    SK_EACH (reader, held)
        tell_readers(run, stage, *reader, true, fresh);
}

void sk_run_prefetch(sk_run *run) {
    SK_EACH (stage, run->stages)
        if ((*stage)->needed && (*stage)->planned->kind == SK_OUTPUT_EXCHANGE)
            prefetch_stage(run, *stage);
}
