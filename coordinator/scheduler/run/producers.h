/*
 * Names to a reader the attempts whose output it is to read. Attempts that ran at home have consecutive ids
 * on consecutive workers, so a stage of any size is a few entries, and two more for each batch that moved.
 */
#ifndef SKEIN_COORDINATOR_SCHEDULER_RUN_PRODUCERS_H
#define SKEIN_COORDINATOR_SCHEDULER_RUN_PRODUCERS_H

#include "coordinator/scheduler/run/state.h"

typedef SK_LIST(const sk_attempt *) sk_attempts;

/* Sorts the attempts, and gives an entry with no slices for each stretch of them. */
sk_producer_list sk_producers_of(sk_attempts attempts, sk_arena *arena);
sk_slices sk_whole_partitions(sk_numbers partitions, sk_arena *arena);
/* What a batch reads of one of its fragment's inputs, in the run's scratch arena. */
sk_producer_list sk_producers_for(sk_run *run, const sk_batch *reader, uint32_t input);

#endif
