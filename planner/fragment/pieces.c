#include "planner/fragment/pieces.h"

#include "planner/physical/assignment.h"

#include <stdlib.h>

#define BYTES_PER_SCANNED_ROW 16.0

sk_pieces sk_all_pieces(const sk_planned_task *task) {
    return (sk_pieces){task, 0, task->pieces};
}

static sk_numbers part_of(sk_numbers all, sk_pieces pieces) {
    return (sk_numbers){all.items + pieces.first, pieces.end - pieces.first};
}

sk_numbers sk_pieces_partitions(sk_pieces pieces) {
    const sk_physical *driver = pieces.task->fragment->plan->driver;
    bool divided = driver != NULL && driver->read == SK_READ_PARTITIONS;
    return divided ? part_of(pieces.task->partitions, pieces) : pieces.task->partitions;
}

static int ascending(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* A split that straddles several of the ranges is listed once. */
static sk_numbers splits_of_ranges(const sk_split_assignment *assignment, sk_numbers ranges,
                                   sk_arena *arena) {
    if (ranges.count == 1)
        return assignment->splits[ranges.items[0]];
    sk_numbers splits = {0};
    SK_EACH (range, ranges)
        SK_EACH (split, assignment->splits[*range])
            SK_PUSH(arena, splits, *split);
    if (splits.count == 0)
        return splits;
    qsort(splits.items, splits.count, sizeof *splits.items, ascending);
    size_t kept = 1;
    for (size_t i = 1; i < splits.count; i++)
        if (splits.items[i] != splits.items[kept - 1])
            splits.items[kept++] = splits.items[i];
    splits.count = kept;
    return splits;
}

sk_numbers sk_pieces_splits(sk_pieces pieces, const sk_physical *leaf, sk_arena *arena) {
    if (leaf->read == SK_READ_SPLITS)
        return leaf == pieces.task->fragment->plan->driver ? part_of(pieces.task->splits, pieces)
                                                           : pieces.task->splits;
    if (leaf->read == SK_READ_PARTITIONS)
        return splits_of_ranges(leaf->assignment, sk_pieces_partitions(pieces), arena);
    sk_numbers all = {0};
    for (uint32_t i = 0; i < leaf->operation->scan->splits.count; i++)
        SK_PUSH(arena, all, i);
    return all;
}

size_t sk_pieces_count_splits(sk_pieces pieces, sk_arena *scratch) {
    size_t count = 0;
    SK_EACH (leaf, pieces.task->fragment->plan->leaves)
        if ((*leaf)->stage == NULL)
            count += (*leaf)->read == SK_READ_ALL ? (*leaf)->operation->scan->splits.count
                                                  : sk_pieces_splits(pieces, *leaf, scratch).count;
    return count;
}

static double partition_weight(const sk_planned_task *task, const sk_physical *leaf, uint32_t partition) {
    double weight = 0;
    if (leaf->stage == NULL) {
        SK_EACH (split, leaf->assignment->splits[partition])
            weight += (double)leaf->operation->scan->splits.items[*split]->rows * BYTES_PER_SCANNED_ROW;
        return weight;
    }
    weight = (double)leaf->stage->partition_bytes[partition];
    SK_EACH (portion, task->portions)
        if (portion->partition == partition && portion->input == sk_input_of(task->fragment, leaf))
            weight *= portion->to - portion->from;
    return weight;
}

double sk_piece_weight(const sk_planned_task *task, uint32_t piece) {
    const sk_fragment_plan *fragment = task->fragment->plan;
    double weight = 1;
    if (fragment->driver != NULL && fragment->driver->read == SK_READ_SPLITS)
        return weight +
               (double)fragment->driver->operation->scan->splits.items[task->splits.items[piece]]->rows;
    SK_EACH (leaf, fragment->leaves)
        if (fragment->driver != NULL && (*leaf)->read == SK_READ_PARTITIONS)
            weight += partition_weight(task, *leaf, task->partitions.items[piece]);
    return weight;
}

static bool holds(const sk_scan *scan, sk_numbers splits, uint32_t worker) {
    const sk_split *last = NULL;
    SK_EACH (index, splits) {
        const sk_split *split = scan->splits.items[*index];
        if ((last == NULL || !sk_same_holders(split, last)) && !sk_numbers_contain(split->workers, worker))
            return false;
        last = split;
    }
    return true;
}

bool sk_pieces_readable_by(sk_pieces pieces, uint32_t worker, sk_arena *scratch) {
    SK_EACH (leaf, pieces.task->fragment->plan->leaves) {
        const sk_scan *scan = (*leaf)->operation->scan;
        if ((*leaf)->stage == NULL && !sk_workers_has(scan->holders, worker) &&
            !holds(scan, sk_pieces_splits(pieces, *leaf, scratch), worker))
            return false;
    }
    return true;
}

const sk_numbers *sk_pieces_holders(sk_pieces pieces) {
    const sk_physical *driver = pieces.task->fragment->plan->driver;
    if (driver == NULL || driver->read != SK_READ_SPLITS)
        return NULL;
    return &driver->operation->scan->splits.items[pieces.task->splits.items[pieces.first]]->workers;
}

bool sk_plan_readable_by(const sk_plan *plan, const sk_cluster *newer, uint32_t worker) {
    sk_arena *scratch = sk_arena_create();
    sk_stages stages = sk_plan_all_stages(plan, scratch);
    bool readable = true;
    SK_EACH (stage, stages)
        SK_EACH (fragment, (*stage)->fragments)
            SK_EACH (leaf, (*fragment)->plan->leaves)
                readable = readable &&
                           ((*leaf)->stage != NULL || sk_scan_readable_by((*leaf)->operation, newer, worker));
    sk_arena_destroy(scratch);
    return readable;
}
