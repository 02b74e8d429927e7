/*
 * Partitions that are fetched before the task that will read them has come. That is only ever a guess: one
 * that fails is forgotten, and one that no task takes is freed when its exchange is released.
 */
#ifndef SKEIN_WORKER_PREFETCH_H
#define SKEIN_WORKER_PREFETCH_H

#include "worker/state.h"

void sk_prefetch_start(sk_worker *worker, sk_worker_query *query, const sk_message *message);
/* The fetch of that slice, which the caller must hand over to itself; or NULL. */
sk_fetch *sk_prefetch_take(sk_worker_query *query, uint32_t task, sk_slice slice);
/* Of those exchanges, or of all if the list is NULL. */
void sk_prefetch_drop(sk_worker_query *query, const sk_numbers *exchanges);

#endif
