/*
 * Keeps each worker's CTE counts exact as work moves. A fragment is present on a worker while one of its
 * batches runs there, has run there or is still queued for it; one that is held back, where it is planned.
 * The planner's own function counts those, and any change is sent before the next sink or source that goes
 * there.
 */
#ifndef SKEIN_COORDINATOR_SCHEDULER_RUN_MANIFESTS_H
#define SKEIN_COORDINATOR_SCHEDULER_RUN_MANIFESTS_H

#include "coordinator/scheduler/run/state.h"

/* Call the first before a batch's attempts change, and the second afterwards. */
void sk_manifests_leave(sk_run *run, const sk_batch *batch);
void sk_manifests_enter(sk_run *run, const sk_batch *batch);
/* After the plan has advanced, since the fragments that are held back are then others. */
void sk_manifests_outdate(sk_run *run);

/* Sends the worker its manifest, unless it has that one. */
const sk_manifest *sk_manifest_for(sk_run *run, uint32_t worker);
/* Likewise for each worker whose manifest may be out of date, since it may get no more tasks. */
void sk_manifests_renew(sk_run *run);

#endif
