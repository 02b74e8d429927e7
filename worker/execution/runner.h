/*
 * The threads that run tasks: exactly --threads of them, since DuckDB is given none of its own. A job
 * advances in short steps, and the next step always goes to the query that has had the least time. A thread
 * with no job to step helps with the parallel work that steps have queued in DuckDB.
 */
#ifndef SKEIN_WORKER_EXECUTION_RUNNER_H
#define SKEIN_WORKER_EXECUTION_RUNNER_H

#include "skein/duckdb.h"
#include "skein/loop.h"

#include <stdatomic.h>
#include <sys/queue.h>

typedef enum {
    SK_STEP_AGAIN,
    SK_STEP_HELPED,  /* all that is left to do is on other threads: step again once one of them finishes */
    SK_STEP_STALLED, /* step again after sk_runner_wake */
    SK_STEP_ALONE,   /* it has let go of everything: start it again when it can run with no other job */
    SK_STEP_DONE,
} sk_step;

/* The time that one query has had. All zeroes to start with; it must outlive its jobs. */
typedef struct {
    uint64_t microseconds;
} sk_share;

typedef struct sk_job {
    sk_step (*step)(void *context); /* on one thread at a time */
    sk_callback done;               /* on the loop, after the last step */
    void *context;
    sk_share *share;
    atomic_bool crowded; /* set once another job has been under way at the same time */

    /* The runner's own. */
    TAILQ_ENTRY(sk_job) siblings;
    sk_step waits_for;
    uint64_t microseconds;
    bool started;
    bool alone;
    bool running;
    bool woken;
} sk_job;

typedef struct sk_runner sk_runner;

sk_runner *sk_runner_create(sk_loop *loop, unsigned threads);
/* Waits for every job to be done. Their callbacks are left posted on the loop. */
void sk_runner_destroy(sk_runner *runner);

/* These are for any thread. Of one query's jobs, the earliest submitted goes first. */
void sk_runner_submit(sk_runner *runner, sk_job *job);
void sk_runner_wake(sk_runner *runner, sk_job *job);
/* Idle threads help an attached database. Detach it once it runs no query, before it closes. */
void sk_runner_attach(sk_runner *runner, duckdb_database database);
void sk_runner_detach(sk_runner *runner, duckdb_database database);

#endif
