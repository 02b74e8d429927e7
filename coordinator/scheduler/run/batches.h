/* Cuts the tasks of newly committed stages into batches. */
#ifndef SKEIN_COORDINATOR_SCHEDULER_RUN_BATCHES_H
#define SKEIN_COORDINATOR_SCHEDULER_RUN_BATCHES_H

#include "coordinator/scheduler/run/state.h"

/* Catches up with the stages that the plan has gained. */
void sk_run_adopt_stages(sk_run *run);
/* Whether some worker besides its home may be able to read the batch. */
bool sk_batch_may_move(const sk_batch *batch);

#endif
