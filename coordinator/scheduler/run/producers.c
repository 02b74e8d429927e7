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

sk_producer_list sk_producers_of(sk_attempts attempts, sk_arena *arena) {
    if (attempts.count > 1)
        qsort(attempts.items, attempts.count, sizeof *attempts.items, by_id);
    sk_producer_list list = {0};
    SK_EACH (attempt, attempts) {
        sk_producers *last = list.count == 0 ? NULL : &list.items[list.count - 1];
        if (last && last->task + last->count == (*attempt)->id &&
            last->worker + last->count == (*attempt)->worker)
            last->count++;
        else
            SK_PUSH(arena, list, (sk_producers){(*attempt)->id, (*attempt)->worker, 1});
    }
    return list;
}

sk_slices sk_whole_partitions(sk_numbers partitions, sk_arena *arena) {
    sk_slices slices = {0};
    SK_EACH (partition, partitions)
        SK_PUSH(arena, slices, (sk_slice){*partition, 0, SK_ALL_ROWS});
    return slices;
}

/* With no slices, the reader takes all of the output. */
static bool has_rows_for(const sk_attempt *attempt, sk_slices slices) {
    SK_EACH (slice, slices)
        if (attempt->report.partition_rows.items[slice->partition] > 0)
            return true;
    return slices.count == 0 && (attempt->running || attempt->report.rows_out > 0);
}

static sk_attempts outputs_with_rows(sk_batches batches, sk_slices slices, sk_arena *arena) {
    sk_attempts attempts = {0};
    SK_EACH (batch, batches)
        if (has_rows_for((*batch)->attempt, slices))
            SK_PUSH(arena, attempts, (*batch)->attempt);
    return attempts;
}

/* One list for all readers. Empty outputs stay in it if leaving them out would break it into many entries. */
static sk_producer_list all_producers(sk_run *run, sk_stage_run *stage) {
    if (stage->has_producers)
        return stage->producers;
    stage->has_producers = true;
    stage->producers =
        sk_producers_of(outputs_with_rows(stage->batches, (sk_slices){0}, run->scratch), stage->arena);
    if (stage->producers.count <= FEW_OUTPUTS / 4)
        return stage->producers;
    sk_attempts all = {0};
    SK_EACH (batch, stage->batches)
        SK_PUSH(run->scratch, all, (*batch)->attempt);
    return stage->producers = sk_producers_of(all, stage->arena);
}

static sk_producer_list read_slices(sk_run *run, sk_stage_run *stage, sk_batches batches, sk_slices slices) {
    sk_producer_list list;
    if (batches.count > FEW_OUTPUTS && batches.count == stage->batches.count) {
        list = all_producers(run, stage);
        list = SK_CLONE(run->scratch, list);
    } else {
        list = sk_producers_of(outputs_with_rows(batches, slices, run->scratch), run->scratch);
    }
    SK_EACH (producers, list) {
        producers->slices = slices;
        producers->all_partitions = slices.count == 0 ? stage->planned->partitions : 0;
    }
    return list;
}

/* A portion is a stretch of all the writers' rows laid end to end, so only its two ends are rounded to
 * blocks. */
static void add_portion(sk_run *run, const sk_stage_run *stage, const sk_portion *portion,
                        sk_producer_list *list) {
    uint64_t total = 0;
    SK_EACH (batch, stage->batches)
        total += (*batch)->attempt->report.partition_rows.items[portion->partition];
    uint64_t first = (uint64_t)(portion->from * (double)total);
    uint64_t end = portion->to >= 1 ? total : (uint64_t)(portion->to * (double)total);
    uint64_t before = 0;
    SK_EACH (batch, stage->batches) {
        const sk_attempt *writer = (*batch)->attempt;
        uint64_t rows = writer->report.partition_rows.items[portion->partition];
        sk_slice slice = {portion->partition, SK_MAX(first, before) - before, SK_MAX(end, before) - before};
        if (slice.first_row < SK_MIN(slice.end_row, rows))
            SK_PUSH(
                run->scratch, *list,
                (sk_producers){
                    writer->id, writer->worker, 1, {sk_arena_copy(run->scratch, &slice, sizeof slice), 1}});
        before += rows;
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
        list = read_slices(run, stage, stage->batches, sk_whole_partitions(whole, run->scratch));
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
            ? read_slices(run, stage, stage->batches, (sk_slices){0})
            : read_slices(run, stage, sk_batches_of_home(run, stage, reader->task->home), (sk_slices){0});
    /* The planted fault, which the gates must catch. */
    if (list.count > 0 && sk_fault("scheduler.doubled_batch"))
        SK_PUSH(run->scratch, list, list.items[0]);
    return list;
}
