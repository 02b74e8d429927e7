/* Whose turn it is: the runner's policy, with no threads or clocks. The runner's lock guards all of it. */
#ifndef SKEIN_WORKER_EXECUTION_TURNS_H
#define SKEIN_WORKER_EXECUTION_TURNS_H

#include "skein/loop.h"

#include <stdatomic.h>
#include <sys/queue.h>

enum {
    /* How far ahead a query may get before its core, and the core's cache, passes to another. */
    SK_SLICE_MICROSECONDS = 4000
};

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
} sk_time_share;

typedef struct sk_job {
    sk_step (*step)(void *context); /* on one thread at a time */
    sk_callback done;               /* on the loop, after the last step */
    void *context;
    sk_time_share *share;
    atomic_bool crowded; /* set once another job has been under way at the same time */

    /* The runner's own. */
    TAILQ_ENTRY(sk_job) siblings;
    sk_step waits_for;
    uint64_t microseconds;
    bool started;
    bool alone;
    bool running; /* a thread is in its step, though that thread may be paused */
    bool woken;
} sk_job;

typedef struct {
    TAILQ_HEAD(, sk_job) jobs;
    uint64_t clock; /* the greatest share that has been given time */
} sk_turns;

/* The least rank goes first. `previous` is the share that had the core last, or NULL. */
uint64_t sk_turns_rank(const sk_time_share *share, const sk_time_share *previous);
void sk_turns_make_ready(const sk_turns *turns, sk_job *job);
/* The job whose step is next, or NULL. */
sk_job *sk_turns_choose(const sk_turns *turns, const sk_time_share *previous);
void sk_turns_begin_step(sk_turns *turns, sk_job *job);
void sk_turns_charge(sk_turns *turns, sk_time_share *share, uint64_t microseconds);

#endif
