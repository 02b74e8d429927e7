/* Cuts the tasks of newly committed stages into batches. */
#ifndef SKEIN_COORDINATOR_SCHEDULER_RUN_BATCHES_H
#define SKEIN_COORDINATOR_SCHEDULER_RUN_BATCHES_H

#include "coordinator/scheduler/run/state.h"

/* Catches up with the stages that the plan has gained. */
void sk_run_adopt_stages(sk_run *run);
/* Whether some worker besides its home may be able to read the batch. */
bool sk_batch_may_move(const sk_batch *batch);
/*
 * For a queued batch whose splits no one worker holds: keeps as many of its first as one does, and queues the
 * rest as another batch of its task. Returns false if that cannot be done.
 */
bool sk_batch_divide(sk_run *run, sk_batch *batch);

#endif
