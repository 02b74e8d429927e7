/* Runs queries on the cluster: admission, planning, dispatch, recovery, and the stream of result rows. */
#ifndef SKEIN_COORDINATOR_QUERY_H
#define SKEIN_COORDINATOR_QUERY_H

#include "coordinator/scheduler/groups.h"
#include "coordinator/scheduler/parts.h"
#include "coordinator/scheduler/request.h"
#include "skein/rpc.h"

sk_scheduler *sk_scheduler_create(const sk_scheduler_parts *parts);
/* Cancels every query, and any that starts later. */
void sk_scheduler_stop(sk_scheduler *scheduler);
/* After it has stopped, and the loop and the pool have run dry. */
void sk_scheduler_destroy(sk_scheduler *scheduler);

/* Takes over `bound`, which is not local, and copies the request. A retry binds the statement's text again.
 */
sk_query *sk_query_start(sk_scheduler *scheduler, sk_bound bound, const sk_query_request *request,
                         const sk_query_handlers *handlers, void *context);
void sk_query_resume(sk_query *query);
/* Stops the work everywhere. `finished` follows with this error, even while the rows are paused. */
void sk_query_cancel(sk_query *query, const sk_error *reason);
/* Returns false if no such query is queued or running. */
bool sk_scheduler_cancel(sk_scheduler *scheduler, uint64_t id, const sk_error *reason);

/*
 * New references. Queued, running and recent queries, newest first, each with: id, state (queued, running,
 * finished, failed or cancelled), user, sql, started (epoch milliseconds), elapsed_ms, rows, tasks,
 * tasks_done, progress, retries, cpu_ms, error. The second gives one of them, or NULL, with `plan`
 * (sk_plan_explain) and `retry_reasons` added.
 */
json_t *sk_scheduler_queries(const sk_scheduler *scheduler);
json_t *sk_scheduler_query(const sk_scheduler *scheduler, uint64_t id);

sk_scheduler_totals sk_scheduler_count(const sk_scheduler *scheduler);
/* Copies, of the groups that have had a query. */
sk_group_load_list sk_scheduler_groups(const sk_scheduler *scheduler, sk_arena *arena);
/* Counts a statement that failed or was cancelled, though none of its queries here did. */
void sk_scheduler_count_failure(sk_scheduler *scheduler, const sk_error *error);
/* For a statement. Its first query takes the same id. */
uint64_t sk_scheduler_next_id(sk_scheduler *scheduler);

#endif
