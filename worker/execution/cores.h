/*
 * The runner's state, and which of its carriers have a core. Each step runs on a carrier: a thread with a
 * gate, which is open while the carrier has a core. A paused step keeps its carrier, so there may be more
 * carriers than cores. The referee is the thread that pauses them. For its sake nothing allocates, or takes
 * another lock, while it holds the runner's. These functions need that lock.
 */
#ifndef SKEIN_WORKER_EXECUTION_CORES_H
#define SKEIN_WORKER_EXECUTION_CORES_H

#include "skein/allocation_guard.h"
#include "skein/duckdb.h"
#include "worker/execution/gate.h"
#include "worker/execution/turns.h"

typedef struct sk_attachment {
    TAILQ_ENTRY(sk_attachment) siblings;
    duckdb_database database;
    duckdb_task_state tasks;
    uint64_t empty_at; /* the runner's progress when its queue was last found empty */
    unsigned helpers;
} sk_attachment;

typedef struct sk_carrier {
    struct sk_runner *runner;
    sk_pool *thread;
    sk_gate gate;
    struct sk_carrier *older;
    TAILQ_ENTRY(sk_carrier) siblings;
    struct sk_carriers *list;

    sk_job *job; /* its work is a step of this, or help for that, or else to end */
    sk_attachment *helped;
    uint64_t counted;       /* the runner's helpings when the step began, or its progress when the help did */
    bool recruits;          /* it was the last idle one, and starts another first */
    sk_time_share *share;   /* its job's, or the next field */
    sk_time_share own_time; /* within its group, each helping competes as a query of its own */
    uint64_t began;         /* when it got its core */
    uint64_t charged_until;

    sk_job *served; /* NULL, or the job that it steps or has turned out to help */
    clockid_t cpu_clock;
    uint64_t cpu_counted;
} sk_carrier;
TAILQ_HEAD(sk_carriers, sk_carrier);

struct sk_runner {
    sk_loop *loop;
    unsigned cores;
    const sk_allocation_guard *guard;
    sk_pool *referee;

    pthread_mutex_t lock;
    pthread_cond_t contended; /* wakes the referee */
    pthread_cond_t finished;  /* a job or a helping has */
    sk_turns turns;
    TAILQ_HEAD(, sk_attachment) attachments;
    struct sk_carriers idle, running, paused, waiting;
    sk_carrier *newest;
    unsigned carriers, busy_cores, helpers;
    uint64_t progress; /* counts steps and helpings: only they can queue work in DuckDB */
    uint64_t helpings;
    bool ticking;
    bool stopping;
};

void sk_carrier_move(sk_carrier *self, struct sk_carriers *list);
/* Gives out the cores that are free. `previous` is the share that has just left one, or NULL. */
void sk_cores_dispatch(struct sk_runner *runner, const sk_time_share *previous);
/* Charges the running carriers' shares for their time until now. */
void sk_cores_charge(struct sk_runner *runner);
/* The referee's thread, until the runner stops. It takes the lock itself. */
void sk_cores_referee(void *context);

#endif
