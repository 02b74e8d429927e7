/* Every change to a batch's state: an attempt starts, counts or is dropped, or its output goes. */
#ifndef SKEIN_COORDINATOR_SCHEDULER_RUN_ATTEMPTS_H
#define SKEIN_COORDINATOR_SCHEDULER_RUN_ATTEMPTS_H

#include "coordinator/scheduler/run/state.h"

/* Sends a queued batch, or a second copy of a running one. Its inputs must be there for that worker. */
void sk_attempt_start(sk_run *run, sk_batch *batch, uint32_t worker);
/* The report of a running attempt. It counts, and the batch's other attempt is withdrawn. */
void sk_attempt_count(sk_run *run, sk_attempt *attempt, const sk_task_report *report);
/*
 * Forgets a running attempt that has failed, or whose worker is lost. The batch is queued again unless it has
 * another. Returns false if the client has some of its rows.
 */
bool sk_attempt_drop(sk_run *run, sk_attempt *attempt);
/* The same for one that still runs, whose worker is told to stop it and free what it wrote. */
void sk_attempt_withdraw(sk_run *run, sk_attempt *attempt);

/* For a batch that is not running. */
void sk_batch_forget_output(sk_run *run, sk_batch *batch);
/* For a batch that is gone. */
void sk_batch_requeue(sk_run *run, sk_batch *batch);

#endif
