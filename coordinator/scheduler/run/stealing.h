/*
 * Gives idle workers the work of others: first batches that are still queued, and then a second copy of one
 * that is taking much longer than its fellows did.
 */
#ifndef SKEIN_COORDINATOR_SCHEDULER_RUN_STEALING_H
#define SKEIN_COORDINATOR_SCHEDULER_RUN_STEALING_H

#include "coordinator/scheduler/run/state.h"

void sk_run_steal(sk_run *run);
/* Sets the run's deadline to when the next attempt will be late. */
void sk_run_copy_stragglers(sk_run *run);

#endif
