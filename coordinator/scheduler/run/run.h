/*
 * One run of a query: one plan, under one id, from its first task to its last row. It decides where each
 * batch of pieces runs, and sees to it that exactly one attempt of each counts. It has no sockets, threads or
 * clocks: its owner gives it messages, losses and the time, in microseconds, and sends what it says.
 *
 * Events only change its state. The owner then calls sk_run_step, once for all that has happened. One thread
 * uses a run at a time, and that need not always be the same one.
 */
#ifndef SKEIN_COORDINATOR_SCHEDULER_RUN_RUN_H
#define SKEIN_COORDINATOR_SCHEDULER_RUN_RUN_H

#include "coordinator/scheduler/run/pace.h"
#include "skein/planner.h"
#include "skein/rpc.h"

typedef struct sk_run sk_run;

typedef struct {
    const char *name;
    bool up; /* false if the plan was made without it */
    uint32_t threads;
    sk_pace pace;
} sk_run_member;

typedef struct {
    uint64_t id;
    uint64_t began; /* when its query did */
    sk_settings settings;
    /* A message names workers by their indexes in this run. It lives until this returns. */
    void (*send)(void *context, uint32_t worker, const sk_message *message);
    void *context;
} sk_run_options;

/* What the owner may read between calls. */
typedef struct {
    bool complete; /* all of the result has arrived and the workers have been dismissed; rows may remain */
    /* Why the run cannot go on. If the kind is lost or stale, another run may succeed. */
    sk_error failure;
    uint64_t deadline;    /* 0, or when it wants another step even if nothing happens */
    sk_texts retries;     /* why work was done again; the list only grows */
    sk_texts unreachable; /* workers that others could not read, though the coordinator can reach them */

    uint64_t tasks; /* as far as it is planned */
    uint64_t tasks_done;
    uint64_t attempts;
    uint64_t bytes_exchanged;
    uint64_t rows;  /* that the client has been given */
    bool delivered; /* the client has something of this run, so there can be no other */
    bool paused;    /* the client wants no more rows for now */
} sk_run_status;

/* `members` are those of the plan's cluster, in its order. The plan must outlive the run. */
sk_run *sk_run_create(sk_plan *plan, const sk_run_member *members, size_t count,
                      const sk_run_options *options);
/* Ends whatever still runs. The run then sends nothing more, but can still be explained. */
void sk_run_end(sk_run *run);
void sk_run_destroy(sk_run *run);
const sk_run_status *sk_run_status_of(const sk_run *run);

/* The worker that an attempt was sent to, or UINT32_MAX. */
uint32_t sk_run_worker_of(const sk_run *run, uint32_t attempt);
/* A message from that worker. Result rows are moved out of `payload`. */
void sk_run_receive(sk_run *run, const sk_message *message, struct evbuffer *payload, uint64_t now);
void sk_run_lose_worker(sk_run *run, uint32_t worker, const char *cause);
/* Keeps the first failure. It may be called from `send`. */
void sk_run_fail(sk_run *run, const sk_error *error);
/* A worker that has joined since gets the next index, unless the run has room for no more. */
bool sk_run_add_worker(sk_run *run, sk_run_member member, bool holds_files);
const sk_pace *sk_run_pace_of(const sk_run *run, uint32_t worker);

/*
 * Does all that can be done now. Afterwards the run is complete, has a failure, or waits for a worker. If the
 * cluster is `crowded` with other queries, a worker that has nothing of this one is not idle, so nothing is
 * copied.
 */
void sk_run_step(sk_run *run, uint64_t now, bool crowded);
/* Whether the next step may plan again or start a whole stage, rather than a batch or two. */
bool sk_run_step_is_long(const sk_run *run);

/* ---- The result ---- */

typedef struct {
    void (*fields)(void *context, sk_fields fields);
    /* Takes all of `rows`. Returns false to get no more until sk_run_resume. */
    bool (*rows)(void *context, struct evbuffer *rows, uint64_t count);
    void *context;
} sk_result_reader;

/* After a step: gives the client what it may have now. Returns whether it has the whole result. */
bool sk_run_deliver(sk_run *run, const sk_result_reader *reader);
void sk_run_resume(sk_run *run);

/* For a complete run that sends no rows: how many there were, and pairs of a worker and what it wrote. */
uint64_t sk_run_sum_up(const sk_run *run, sk_texts *written, sk_arena *arena);
/* The share of the expected work that is done, from 0 to 1. It falls if work is lost or more is planned. */
double sk_run_progress(const sk_run *run);
/* sk_plan_analyze, with where the work really ran. */
json_t *sk_run_explain(const sk_run *run);

#endif
