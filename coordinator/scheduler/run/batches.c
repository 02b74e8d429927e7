/*
 * A task's batches shrink, so that little is started late and an idle worker can take what is left. But each
 * batch pays for a statement, and builds the fragment's whole inputs again, so most tasks are one batch.
 */
#include "coordinator/scheduler/run/batches.h"

#include "coordinator/scheduler/run/manifests.h"

#define LEFT_BY_EACH_BATCH 0.4
#define STATEMENT_NANOSECONDS 2e6
/* The last batch's own work must be this many times what it repeats. */
#define LEAST_GAIN 25.0
/* Rows of a CTE that a stolen batch writes have to be fetched by their reader. */
#define CTE_RELUCTANCE 4.0
/* What an early batch's output gains by crossing the network while the later ones run. */
#define PREFETCH_NANOSECONDS_PER_BYTE 6.0

enum {
    MOST_BATCHES = 4,
    RESTLESS_BATCHES = 3,
    MOST_PIECES = 100000, /* in one batch, whatever the settings, so that its splits fit in a message */
    LEAST_SPLITS_PER_THREAD = 2
};

static bool may_move(sk_pieces pieces) {
    const sk_numbers *holders = sk_pieces_holders(pieces);
    return pieces.task->fragment->stage->kind != SK_OUTPUT_FILE &&
           (holders == NULL || holders->count > 1 || !pieces.task->fragment->reads_files);
}

bool sk_batch_may_move(const sk_batch *batch) {
    return may_move(batch->pieces);
}

/* One number for the whole fragment, so that the outputs of each round have consecutive ids. */
static size_t count_rounds(const sk_run *run, const sk_fragment *fragment) {
    const sk_settings *settings = &run->options.settings;
    const sk_stage *stage = fragment->stage;
    const sk_planned_task *sample = &fragment->tasks.items[0];
    if (settings->scheduling == SK_SCHEDULING_FIXED || stage->kind == SK_OUTPUT_FILE)
        return 1;
    if (settings->scheduling == SK_SCHEDULING_RESTLESS)
        return RESTLESS_BATCHES;
    double work = may_move((sk_pieces){sample, 0, 1}) ? fragment->divided_work : 0;
    if (settings->prefetch && stage->kind == SK_OUTPUT_EXCHANGE && stage->partitions > 1 &&
        fragment->tasks.count > 1)
        work += fragment->output_bytes * PREFETCH_NANOSECONDS_PER_BYTE;
    double least = (STATEMENT_NANOSECONDS + fragment->repeated_work) * LEAST_GAIN *
                   (double)fragment->tasks.count * (stage->kind == SK_OUTPUT_CTE ? CTE_RELUCTANCE : 1);
    /* A worker's threads share a scan by splits. */
    double least_splits = sample->most_splits == 0
                              ? 0
                              : run->workers.items[sample->home].member.threads * LEAST_SPLITS_PER_THREAD;
    size_t rounds = 1;
    double left = LEFT_BY_EACH_BATCH;
    while (rounds < MOST_BATCHES && work * left >= least && sample->most_splits * left >= least_splits) {
        rounds++;
        left *= LEFT_BY_EACH_BATCH;
    }
    return rounds;
}

/* A queued batch, whose pieces the caller sets. */
static sk_batch *add_batch(sk_run *run, sk_task_run *task) {
    sk_stage_run *stage = task->fragment->stage;
    sk_batch *batch = SK_NEW(run->arena, sk_batch);
    batch->task = task;
    SK_PUSH(run->arena, task->batches, batch);
    SK_PUSH(run->arena, stage->batches, batch);
    task->fragment->batches++;
    stage->counts[SK_BATCH_QUEUED]++;
    sk_manifests_enter(run, batch);
    return batch;
}

static double weight_of(sk_pieces pieces) {
    double weight = 0;
    for (uint32_t piece = pieces.first; piece < pieces.end; piece++)
        weight += sk_piece_weight(pieces.task, piece);
    return weight;
}

static void cut_task(sk_run *run, sk_task_run *task, const sk_planned_task *planned, size_t rounds) {
    double left = weight_of((sk_pieces){planned, 0, planned->pieces});
    for (uint32_t end = 0; end < planned->pieces;) {
        sk_batch *batch = add_batch(run, task);
        uint32_t first = end;
        double wanted = left * (1 - LEFT_BY_EACH_BATCH);
        do
            batch->weight += sk_piece_weight(planned, end++);
        while (end < planned->pieces && end - first < MOST_PIECES &&
               (task->batches.count >= rounds || batch->weight + sk_piece_weight(planned, end) / 2 < wanted));
        batch->pieces = (sk_pieces){planned, first, end};
        left -= batch->weight;
    }
}

bool sk_batch_divide(sk_run *run, sk_batch *batch) {
    const sk_numbers *holders = sk_batch_may_move(batch) ? sk_pieces_holders(batch->pieces) : NULL;
    sk_pieces all = batch->pieces;
    uint32_t end = all.first;
    for (size_t i = 0; holders && i < holders->count; i++) {
        sk_batch piece = {{all.task, all.first, all.first + 1}, batch->task};
        while (piece.pieces.first < all.end && sk_batch_can_run_on(run, &piece, holders->items[i]))
            piece.pieces.first = piece.pieces.end++;
        end = SK_MAX(end, piece.pieces.first);
    }
    if (end == all.first || end == all.end)
        return false;
    sk_batch *rest = add_batch(run, batch->task);
    rest->pieces = (sk_pieces){all.task, end, all.end};
    rest->weight = weight_of(rest->pieces);
    rest->home_id = UINT32_MAX;
    rest->home_id_spent = true;
    batch->pieces.end = end;
    batch->weight -= rest->weight;
    return true;
}

static void adopt_fragment(sk_run *run, sk_fragment_run *fragment) {
    const sk_fragment *planned = fragment->planned;
    sk_stage_run *stage = fragment->stage;
    size_t tasks = planned->tasks.count;
    size_t rounds = count_rounds(run, planned);
    size_t first_id = run->attempts.count;
    for (size_t i = 0; i < rounds * tasks; i++)
        SK_PUSH(run->arena, run->attempts, NULL);
    if (sk_fragment_uses_cte(planned)) {
        fragment->presence = SK_NEW_ARRAY(run->arena, uint32_t, run->workers.capacity);
        SK_PUSH(run->arena, run->cte_fragments, fragment);
    }
    fragment->tasks = SK_NEW_ARRAY(run->arena, sk_task_run, tasks);
    for (size_t i = 0; i < tasks; i++) {
        sk_task_run *task = &fragment->tasks[i];
        *task = (sk_task_run){fragment, planned->tasks.items[i].home};
        cut_task(run, task, &planned->tasks.items[i], rounds);
        for (size_t round = 0; round < task->batches.count; round++) {
            sk_batch *batch = task->batches.items[round];
            batch->home_id = round < rounds ? (uint32_t)(first_id + round * tasks + i) : UINT32_MAX;
            batch->home_id_spent = round >= rounds;
            if (round > 0 && sk_batch_may_move(batch))
                SK_PUSH(run->arena, stage->stealable, batch);
        }
    }
    run->status.tasks += tasks;
}

void sk_run_adopt_stages(sk_run *run) {
    sk_stages committed = sk_plan_stages(run->plan);
    while (run->stages.count < committed.count) {
        sk_stage_run *stage = SK_NEW(run->arena, sk_stage_run);
        *stage = (sk_stage_run){.planned = committed.items[run->stages.count], .dirty = true};
        SK_PUSH(run->arena, run->stages, stage);
        SK_EACH (input, stage->planned->inputs)
            SK_PUSH(run->arena, sk_run_stage(run, *input)->readers, stage);
        SK_EACH (fragment, stage->planned->fragments)
            SK_PUSH(run->arena, stage->fragments, (sk_fragment_run){*fragment, stage});
        SK_EACH (fragment, stage->fragments)
            adopt_fragment(run, fragment);
    }
}
