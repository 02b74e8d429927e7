/* Which queued query starts next, within --max-queries and the limits of its resource group. */
#ifndef SKEIN_COORDINATOR_SCHEDULER_ADMISSION_H
#define SKEIN_COORDINATOR_SCHEDULER_ADMISSION_H

#include "coordinator/scheduler/state.h"

void sk_admission_join_queue(sk_query *query);
/* Does nothing for a query that is not queued. */
void sk_admission_leave_queue(sk_query *query);
/* Gives a place to the query that is next, and returns it; NULL if none may start now. */
sk_query *sk_admission_next(sk_scheduler *scheduler);
/* For a new query that got no place: fails, and takes it out of the queue, if it may not wait. */
bool sk_admission_may_wait(sk_query *query, sk_error *error) SK_CHECKED;
/* Returns whether the query had one. */
bool sk_admission_free_place(sk_query *query);

#endif
