/*
 * Names to a reader the attempts whose output it is to read. Attempts that ran at home have consecutive ids
 * on consecutive workers, so a stage of any size takes a few bytes, and a few more for each batch that moved.
 */
#ifndef SKEIN_COORDINATOR_SCHEDULER_RUN_PRODUCERS_H
#define SKEIN_COORDINATOR_SCHEDULER_RUN_PRODUCERS_H

#include "coordinator/scheduler/run/state.h"
#include "skein/compact.h"

typedef SK_LIST(const sk_attempt *) sk_attempts;

/* Sorts the attempts. */
sk_stretches sk_stretches_of(sk_attempts attempts, sk_arena *arena);
/* Those partitions of the outputs that are packed, or all if `partitions` is NULL. */
sk_producers sk_producers_of(sk_run *run, const sk_stage_run *stage, sk_bytes packed,
                             const sk_numbers *partitions);
/* What a batch reads of one of its fragment's inputs. Like the above, it is in the run's scratch arena. */
sk_producer_list sk_producers_for(sk_run *run, const sk_batch *reader, uint32_t input);

#endif
