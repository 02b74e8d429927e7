/* Starts the batches whose inputs exist: at home if that can be, and otherwise where there is least to do. */
#ifndef SKEIN_COORDINATOR_SCHEDULER_RUN_DISPATCH_H
#define SKEIN_COORDINATOR_SCHEDULER_RUN_DISPATCH_H

#include "coordinator/scheduler/run/state.h"

void sk_run_dispatch(sk_run *run);
/* Whether a running batch may be given a second attempt. */
bool sk_batch_may_copy(const sk_run *run, const sk_batch *batch);

#endif
