/* Keeps a worker's resident memory under one and a half times --memory, by failing the task that would pass
 * it. */
#ifndef SKEIN_WORKER_EXECUTION_CEILING_H
#define SKEIN_WORKER_EXECUTION_CEILING_H

#include "skein/allocation_guard.h"
#include "worker/exchange/budget.h"

typedef struct {
    sk_allocation_guard guard;
    uint64_t bytes;
    sk_budget *budget;
} sk_ceiling;

void sk_ceiling_set(sk_ceiling *ceiling, uint64_t memory, sk_budget *budget);

#endif
