/*
 * One run of a query: one plan, under one id, from its first task to its last row. run.c sends tasks and
 * takes their reports, recovery.c deals with what is lost, and results.c passes rows to the client.
 *
 * Messages and losses only change the run's state. Its query then calls sk_run_step, once for all that
 * happened in a turn of the loop.
 */
#ifndef SKEIN_COORDINATOR_RUN_H
#define SKEIN_COORDINATOR_RUN_H

#include "coordinator/scheduler/history.h"

typedef enum {
    SK_ATTEMPT_WAITING,
    SK_ATTEMPT_RUNNING,
    SK_ATTEMPT_DONE,
} sk_attempt_state;

/* What has become of one task id. */
typedef struct {
    sk_placed_task *task; /* NULL if the id is not, or is no longer, in the plan */
    uint32_t worker;
    sk_attempt_state state;
    unsigned recoveries; /* the run's count when it was sent */
    bool retried;

    /* For a task of the result */
    struct evbuffer *rows; /* received, and not yet given to the client */
    uint64_t rows_held;
    uint64_t rows_received;
    uint64_t credit_owed;
    bool delivered; /* the client has some of its rows */
} sk_attempt;

typedef struct {
    const char *name;
    sk_link *link; /* NULL if the plan may not use this worker, or the run has lost it */
    bool involved; /* it has been sent something */
    bool has_manifest;
    uint32_t manifest_version;
} sk_run_worker;

typedef struct {
    bool sent;     /* no task is waiting */
    bool finished; /* and the planner has been told */
    bool released;
} sk_stage_progress;

typedef struct {
    uint64_t id;
    sk_arena *arena;
    sk_record *record;
    sk_plan *plan;                     /* the record's */
    SK_LIST(sk_run_worker) workers;    /* as in the snapshot */
    SK_LIST(sk_stage_progress) stages; /* by stage id */
    SK_LIST(sk_attempt) attempts;      /* by task id */
    size_t running;
    bool changed;  /* there may be something to plan, send or release */
    bool complete; /* all of the result has arrived and the workers have been dismissed; rows may remain */
    /* Why the run cannot go on. If the kind is lost or stale, another run may succeed. */
    sk_error failure;

    sk_error loss; /* why a worker was lost, until the plan has been mended */
    unsigned recoveries;
    sk_texts unreachable; /* workers that others could not read, though the coordinator can reach them */

    const sk_message *fields;
    uint64_t rows_received; /* the sum over the attempts */
    uint64_t bytes_held;
    size_t next_turn; /* index among the result's tasks */
    bool streaming;   /* rows are no longer held back */
    bool delivered;   /* the client has rows of this run, so there can be no other */
    bool paused;
} sk_run;

/* ---- run.c ---- */

/* Runs the record's plan.  */
sk_run *sk_run_create(const sk_coordinator *coordinator, uint64_t id, sk_record *record);
/* Ends whatever still runs. */
void sk_run_destroy(sk_run *run);
void sk_run_receive(sk_run *run, const sk_link *link, const sk_message *message, struct evbuffer *payload);
/* Does all that can be done now. Afterwards the run is complete, has a failure, or waits for a worker. */
void sk_run_step(sk_run *run);

/* Catches up with stages and tasks that the plan has gained. */
void sk_run_adopt(sk_run *run);
/* Does nothing if the run has lost the worker. */
void sk_run_send(sk_run *run, uint32_t worker, sk_message message);
/* Keeps the first failure. */
void sk_run_fail(sk_run *run, const sk_error *error);

/* ---- recovery.c ---- */

void sk_run_lose_link(sk_run *run, const sk_link *link, const sk_error *cause);
void sk_run_take_failure(sk_run *run, sk_attempt *attempt, const sk_error *error, const char *peer);
/* Mends the plan after a loss, or fails the run. */
void sk_run_recover(sk_run *run);

/* ---- results.c ---- */

void sk_results_add(sk_run *run, sk_attempt *attempt, struct evbuffer *rows, uint64_t count);
/* Forgets an attempt's rows. Returns false if the client already has some. */
bool sk_results_discard(sk_run *run, sk_attempt *attempt);
/* Gives the client what it may have now. Returns whether it has the whole result. */
bool sk_results_deliver(sk_run *run, const sk_query_handlers *handlers, void *context);

#endif
