/*
 * Runs tasks on at most --threads cores, since DuckDB is given no threads of its own. A job advances in
 * steps, and a free core goes to the query whose turn it is (see turns.h). A step that outlasts its turn is
 * paused where it is, and goes on at its query's next turn. A core with no job to step helps with the
 * parallel work that steps have queued in DuckDB. A step that waits for a server (see skein/waiting.h) lends
 * its core meanwhile.
 */
#ifndef SKEIN_WORKER_EXECUTION_RUNNER_H
#define SKEIN_WORKER_EXECUTION_RUNNER_H

#include "skein/allocation_guard.h"
#include "skein/duckdb.h"
#include "worker/execution/turns.h"

typedef struct sk_runner sk_runner;

/* `guard` is NULL, or watches DuckDB's allocations in steps and in help. It must outlive the runner. */
sk_runner *sk_runner_create(sk_loop *loop, unsigned cores, const sk_allocation_guard *guard);
/* Waits for every job to be done. Their callbacks are left posted on the loop. */
void sk_runner_destroy(sk_runner *runner);

/* These are for any thread. Of one query's jobs, the earliest submitted goes first. */
void sk_runner_submit(sk_runner *runner, sk_job *job);
void sk_runner_wake(sk_runner *runner, sk_job *job);
/* The CPU time that a query has used since the last call, with that of the work now under way. */
uint64_t sk_runner_take_cpu(sk_runner *runner, sk_time_share *share);
/* Idle cores help an attached database. Detach it once it runs no query, before it closes. */
void sk_runner_attach(sk_runner *runner, duckdb_database database);
void sk_runner_detach(sk_runner *runner, duckdb_database database);

#endif
