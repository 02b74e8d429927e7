/* Has readers fetch the output of an exchange's finished batches while its other batches still run. */
#ifndef SKEIN_COORDINATOR_SCHEDULER_RUN_PREFETCH_H
#define SKEIN_COORDINATOR_SCHEDULER_RUN_PREFETCH_H

#include "coordinator/scheduler/run/state.h"

void sk_run_prefetch(sk_run *run);

#endif
