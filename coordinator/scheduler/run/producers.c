#include "coordinator/scheduler/run/producers.h"

#include "skein/fault.h"

#include <stdlib.h>

/* Up to so many outputs, each reader gets a list of its own, without those that have nothing for it. */
enum {
    FEW_OUTPUTS = 64
};

static int by_id(const void *left, const void *right) {
    uint32_t a = (*(const sk_attempt *const *)left)->id;
    uint32_t b = (*(const sk_attempt *const *)right)->id;
    return (a > b) - (a < b);
}

sk_stretches sk_stretches_of(sk_attempts attempts, sk_arena *arena) {
    if (attempts.count > 1)
        qsort(attempts.items, attempts.count, sizeof(sk_attempt *), by_id);
    sk_stretches list = {0};
    SK_EACH (attempt, attempts) {
        sk_stretch *last = list.count == 0 ? NULL : &list.items[list.count - 1];
        if (last && last->task + last->count == (*attempt)->id &&
            last->worker + last->count == (*attempt)->worker)
            last->count++;
        else
            SK_PUSH(arena, list, (sk_stretch){(*attempt)->id, (*attempt)->worker, 1});
    }
    return list;
}

sk_producers sk_producers_of(sk_run *run, const sk_stage_run *stage, sk_bytes packed,
                             const sk_numbers *partitions) {
    sk_producers producers = {packed, .all_partitions = partitions ? 0 : stage->planned->partitions};
    for (size_t i = 0; partitions && i < partitions->count; i++)
        SK_PUSH(run->scratch, producers.slices, (sk_slice){partitions->items[i], 0, SK_ALL_ROWS});
    return producers;
}

static uint64_t rows_in(const sk_batch *batch, uint32_t partition) {
    return sk_report_partition_rows(&batch->attempt->report, partition,
                                    sk_batch_stage(batch)->planned->partitions);
}

static bool has_rows_in(const sk_batch *batch, const sk_numbers *partitions) {
    for (size_t i = 0; partitions && i < partitions->count; i++)
        if (rows_in(batch, partitions->items[i]) > 0)
            return true;
    return !partitions && (batch->attempt->running || batch->attempt->report.rows_out > 0);
}

static sk_stretches outputs_with_rows(sk_batches batches, const sk_numbers *partitions, sk_arena *arena) {
    sk_attempts attempts = {0};
    SK_EACH (batch, batches)
        if (has_rows_in(*batch, partitions))
            SK_PUSH(arena, attempts, (*batch)->attempt);
    return sk_stretches_of(attempts, arena);
}

/* One list for all readers. Empty outputs stay in it if leaving them out would make it much longer. */
static sk_bytes all_outputs(sk_run *run, sk_stage_run *stage) {
    if (stage->outputs.data)
        return stage->outputs;
    sk_attempts attempts = {0};
    SK_EACH (batch, stage->batches)
        SK_PUSH(run->scratch, attempts, (*batch)->attempt);
    sk_stretches all = sk_stretches_of(attempts, run->scratch);
    sk_stretches some = outputs_with_rows(stage->batches, NULL, run->scratch);
    stage->outputs = sk_stretches_pack(some.count <= all.count + FEW_OUTPUTS ? some : all, stage->arena);
    return stage->outputs;
}

static sk_producer_list read_batches(sk_run *run, sk_stage_run *stage, sk_batches batches,
                                     const sk_numbers *partitions) {
    sk_bytes packed =
        batches.count > FEW_OUTPUTS && batches.items == stage->batches.items
            ? all_outputs(run, stage)
            : sk_stretches_pack(outputs_with_rows(batches, partitions, run->scratch), run->scratch);
    sk_producer_list list = {0};
    SK_PUSH(run->scratch, list, sk_producers_of(run, stage, packed, partitions));
    return list;
}

/*
 * A portion is a stretch of all the writers' rows laid end to end, so only its two ends are rounded to
 * blocks. A writer's rows may be an estimate, so the portion that has its last row takes any that follow too.
 */
static void add_portion(sk_run *run, const sk_stage_run *stage, const sk_portion *portion,
                        sk_producer_list *list) {
    uint64_t total = 0;
    SK_EACH (batch, stage->batches)
        total += rows_in(*batch, portion->partition);
    uint64_t first = (uint64_t)(portion->from * (double)total);
    uint64_t end = portion->to >= 1 ? total : (uint64_t)(portion->to * (double)total);
    uint64_t before = 0;
    SK_EACH (batch, stage->batches) {
        uint64_t rows = rows_in(*batch, portion->partition);
        sk_slice slice = {portion->partition, SK_MAX(first, before) - before, SK_MAX(end, before) - before};
        before += rows;
        if (slice.first_row >= SK_MIN(slice.end_row, rows))
            continue;
        slice.end_row = slice.end_row >= rows ? SK_ALL_ROWS : slice.end_row;
        sk_stretch writer = {(*batch)->attempt->id, (*batch)->attempt->worker, 1};
        sk_producers producers = {sk_stretches_pack((sk_stretches){&writer, 1}, run->scratch)};
        SK_PUSH(run->scratch, producers.slices, slice);
        SK_PUSH(run->scratch, *list, producers);
    }
}

static const sk_portion *find_portion(const sk_planned_task *task, uint32_t input, uint32_t partition) {
    SK_EACH (portion, task->portions)
        if (portion->input == input && portion->partition == partition)
            return portion;
    return NULL;
}

static sk_producer_list read_partitions(sk_run *run, sk_stage_run *stage, sk_pieces pieces, uint32_t input) {
    sk_numbers partitions = sk_pieces_partitions(pieces);
    sk_numbers whole = {0};
    SK_EACH (partition, partitions)
        if (!find_portion(pieces.task, input, *partition))
            SK_PUSH(run->scratch, whole, *partition);
    sk_producer_list list = {0};
    if (whole.count > 0)
        list = read_batches(run, stage, stage->batches, &whole);
    SK_EACH (partition, partitions) {
        const sk_portion *portion = find_portion(pieces.task, input, *partition);
        if (portion) {
            stage->sliced = true;
            add_portion(run, stage, portion, &list);
        }
    }
    return list;
}

sk_producer_list sk_producers_for(sk_run *run, const sk_batch *reader, uint32_t input) {
    const sk_stage_input *how = &reader->task->fragment->planned->inputs.items[input];
    sk_stage_run *stage = sk_run_stage(run, how->stage);
    stage->read = true;
    sk_producer_list list =
        how->read == SK_INPUT_PARTITIONS ? read_partitions(run, stage, reader->pieces, input)
        : how->read == SK_INPUT_ALL
            ? read_batches(run, stage, stage->batches, NULL)
            : read_batches(run, stage, sk_batches_of_home(run, stage, reader->task->home), NULL);
    /* The planted fault, which the gates must catch. */
    if (list.count > 0 && sk_fault("scheduler.doubled_batch"))
        SK_PUSH(run->scratch, list, list.items[0]);
    return list;
}
