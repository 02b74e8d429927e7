/*
 * Short forms of the two lists that would otherwise make a shuffle's messages grow with the square of the
 * workers: each reader's list of producers, and each producer's list of partition sizes.
 */
#ifndef SKEIN_COMPACT_H
#define SKEIN_COMPACT_H

#include "skein/task.h"

/* The tasks `task` + i, each of which ran on worker `worker` + i of the roster, for i below `count`. */
typedef struct {
    uint32_t task;
    uint32_t worker;
    uint32_t count;
} sk_stretch;
typedef SK_LIST(sk_stretch) sk_stretches;

/* About three bytes for each, if it begins near where the last one ended. */
sk_bytes sk_stretches_pack(sk_stretches stretches, sk_arena *arena);
/* Safe on any bytes. Returns false if they are malformed. */
bool sk_stretches_unpack(sk_bytes packed, sk_arena *arena, sk_stretches *stretches) SK_CHECKED;

/* If a report has many partitions, keeps only its largest few. The others are then taken to be equal. */
void sk_report_condense(sk_task_report *report, sk_arena *arena);
/* Whether its lists and totals fit an output of so many partitions. What follows counts on that. */
bool sk_report_fits(const sk_task_report *report, uint32_t partitions);
/* Perhaps an estimate, but 0 only for a partition that is certainly empty. */
uint64_t sk_report_partition_rows(const sk_task_report *report, uint32_t partition, uint32_t partitions);
/* Adds each partition's bytes to `totals`, less an amount for all of them alike, which it returns. */
uint64_t sk_report_add_bytes(const sk_task_report *report, uint32_t partitions, uint64_t *totals);

#endif
