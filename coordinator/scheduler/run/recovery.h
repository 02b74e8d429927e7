/*
 * Which outputs are still needed, and what is done when one goes. The cheapest remedy comes first: send the
 * batch again; run a lost worker's batches, and whatever they read that is gone too, on other workers; or
 * fail as "lost", which makes the query start again if the client has no rows yet.
 */
#ifndef SKEIN_COORDINATOR_SCHEDULER_RUN_RECOVERY_H
#define SKEIN_COORDINATOR_SCHEDULER_RUN_RECOVERY_H

#include "coordinator/scheduler/run/state.h"

/* `peer` is NULL, or the worker that the attempt could not read from. */
void sk_run_take_failure(sk_run *run, sk_attempt *attempt, const sk_error *error, const char *peer);
/* Releases the stages that nothing will read, and queues the batches that are gone of those that something
 * will. */
void sk_run_review(sk_run *run);

#endif
