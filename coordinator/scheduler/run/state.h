/*
 * The inside of a run. Each task of the plan is cut into a few batches. A batch is sent to a worker as an
 * attempt, perhaps to two at once, and the first of them to report is the one that counts: only its output is
 * ever named to a reader.
 */
#ifndef SKEIN_COORDINATOR_SCHEDULER_RUN_STATE_H
#define SKEIN_COORDINATOR_SCHEDULER_RUN_STATE_H

#include "coordinator/scheduler/run/run.h"

#include <sys/queue.h>

typedef struct sk_batch sk_batch;
typedef struct sk_stage_run sk_stage_run;
typedef SK_LIST(sk_batch *) sk_batches;

typedef struct sk_attempt {
    uint32_t id;
    uint32_t worker;
    sk_batch *batch;
    bool running;
    bool is_copy;
    LIST_ENTRY(sk_attempt) siblings; /* among its fragment's running ones */
    unsigned upsets;                 /* the run's count when it was sent */
    uint64_t started;
    uint64_t ended;
    sk_task_report report; /* once it counts; its lists go when the stage is released */
    sk_rows_so_far so_far;
    bool prefetched;

    /* For an attempt at the result */
    struct evbuffer *rows; /* received, and not yet given to the client */
    uint64_t rows_held;
    uint64_t rows_received;
    uint64_t credit_owed;
    bool delivered; /* the client has some of its rows */
} sk_attempt;

typedef enum {
    SK_BATCH_QUEUED,
    SK_BATCH_RUNNING,
    SK_BATCH_DONE,
    SK_BATCH_GONE, /* its output was lost or released; it is queued again if a reader turns out to need it */
    SK_BATCH_STATES
} sk_batch_state;

/* A planned task's batches, largest first. Its home runs them one after another, unless others take them. */
typedef struct {
    struct sk_fragment_run *fragment;
    uint32_t home;
    sk_batches batches;
    size_t done;
} sk_task_run;

struct sk_batch {
    sk_pieces pieces;
    sk_task_run *task;
    double weight;
    sk_batch_state state;
    sk_attempt *attempt; /* the first that runs, or the one that counted; NULL while it is queued */
    sk_attempt *copy;    /* NULL, or a second that runs */
    /* For an attempt at home. Those of neighbouring homes are consecutive, so a reader is told of all at
     * once. */
    uint32_t home_id;
    bool home_id_spent;
    bool may_not_copy;
    bool retried;
    unsigned failures;
};

typedef struct sk_fragment_run {
    const sk_fragment *planned;
    sk_stage_run *stage;
    sk_task_run *tasks; /* beside the planned ones */
    size_t batches;
    size_t done;
    LIST_HEAD(, sk_attempt) running;
    double done_weight; /* of the batches that have counted, and how long they took */
    double done_microseconds;
    uint32_t *presence; /* if it uses a CTE: for each worker, how many batches are there or are to go there */
} sk_fragment_run;

struct sk_stage_run {
    const sk_stage *planned;
    SK_LIST(sk_fragment_run) fragments;
    sk_batches batches; /* in the order of fragments, tasks and pieces; then any that were split off */
    size_t counts[SK_BATCH_STATES];
    SK_LIST(sk_stage_run *) readers;

    bool needed;          /* some stage that has yet to finish reads it, or it is the result */
    bool dirty;           /* there may be batches that can start now */
    bool measured;        /* the planner has been told that it finished */
    bool read;            /* an attempt has been given some of its output */
    bool sliced;          /* readers divide a partition by row numbers, which a second run would not keep */
    sk_batches stealable; /* includes all that are queued and that another worker may be able to read */
    size_t next_stealable;

    sk_arena *arena;  /* for the reports' lists and what follows; NULL once it is released */
    sk_bytes outputs; /* all of them, packed, once a reader has asked */
    size_t done_at_prefetch;
    bool *prefetchers; /* NULL, or for each worker whether it was told to fetch some early */
};

typedef struct {
    sk_run_member member;
    const char *loss; /* NULL, or why it is no longer up */
    bool joined;      /* it is not of the plan's cluster */
    bool holds_files; /* if it has joined: all that the plan scans */
    bool involved;    /* it has been sent something */
    size_t running;
    bool listed_idle;

    uint32_t manifest_version; /* 0 until it has one */
    bool manifest_stale;
    sk_fragments present; /* what its manifest was counted from */
    sk_manifest manifest;
} sk_run_worker;

struct sk_run {
    sk_run_options options;
    sk_run_status status;
    sk_arena *arena;
    sk_arena *scratch; /* lasts for one step */
    sk_plan *plan;
    uint64_t now;

    SK_LIST(sk_run_worker) workers; /* with all the room that it will ever have */
    sk_numbers idle;                /* includes every worker that is up and runs nothing */
    sk_numbers stale_manifests;
    SK_LIST(sk_stage_run *) stages; /* by id */
    SK_LIST(sk_fragment_run *) cte_fragments;
    SK_LIST(sk_attempt *) attempts; /* by id; NULL where none has been sent */
    SK_LIST(sk_task_run *) freed;   /* tasks of which an attempt has ended since the last step */
    size_t running;
    uint64_t dice; /* for skein.scheduling = restless */

    bool changed;      /* a stage has finished, or an output is gone */
    unsigned upsets;   /* how often something went away that a running attempt may have been reading */
    sk_error loss;     /* of the last worker to be lost */
    bool loss_is_news; /* it cost some work, and has not been listed among the retries */

    const sk_message *fields;
    uint64_t rows_received; /* the sum over the attempts */
    uint64_t bytes_held;
    size_t next_turn; /* index among the result's batches */
    bool streaming;   /* rows are no longer held back */
};

/* Does nothing if the worker is not up. */
void sk_run_send(sk_run *run, uint32_t worker, sk_message message);
bool sk_run_has_failed(const sk_run *run);
void sk_run_note_retry(sk_run *run, const char *format, ...) SK_PRINTF(2, 3);
/* Lists a worker among the idle, if it is. */
void sk_run_offer_worker(sk_run *run, uint32_t worker);

sk_stage_run *sk_run_stage(const sk_run *run, const sk_stage *stage);
/* NULL until it is committed. */
sk_stage_run *sk_run_result(const sk_run *run);
sk_stage_run *sk_batch_stage(const sk_batch *batch);
/* Whether each of its batches has an output. */
bool sk_stage_is_complete(const sk_stage_run *stage);
bool sk_stage_inputs_complete(const sk_run *run, const sk_stage_run *stage);
/* The index of a fragment's task with this home, or -1. */
ptrdiff_t sk_find_task(const sk_fragment *fragment, uint32_t home);
/* The batches of the stage's tasks with this home, in the run's scratch arena. */
sk_batches sk_batches_of_home(const sk_run *run, const sk_stage_run *stage, uint32_t home);
/* Whether the worker is up and holds what the batch scans. */
bool sk_batch_can_run_on(const sk_run *run, const sk_batch *batch, uint32_t worker);

#endif
