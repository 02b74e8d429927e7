/*
 * Whose turn it is: the runner's policy, with no threads or clocks. The group that has had the least time for
 * its weight goes first, and in it the query that has had the least. The runner's lock guards all of it.
 */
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

/* The time that a resource group has had. It must outlive the runner. */
typedef struct {
    atomic_uint weight; /* at least 1; any thread may change it */
    double time;        /* microseconds, divided by the weight */
    uint64_t clock;     /* the most time that one of its queries has had */
} sk_share_group;

/* The time that one query has had. All zeroes to start with, but for a group; it must outlive its jobs. */
typedef struct {
    sk_share_group *group; /* NULL for the runner's own, of weight 1 */
    uint64_t microseconds;
    uint64_t cpu_microseconds; /* see sk_runner_take_cpu */
} sk_time_share;

typedef struct sk_job {
    sk_step (*step)(void *context); /* on one thread at a time */
    sk_callback done;               /* on the loop, after the last step */
    void *context;
    sk_time_share *share;
    const void *_Atomic owner; /* NULL, or sk_task_owner of the connection that it uses now */
    atomic_bool crowded;       /* set once another job has been under way at the same time */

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
    sk_share_group own_group;
    unsigned cores;
    double least_time; /* a group that is further behind is moved up to this */
} sk_turns;

/* A place in the line for a core. */
typedef struct {
    sk_share_group *group;
    double group_time;
    uint64_t time;
} sk_rank;

void sk_turns_init(sk_turns *turns, unsigned cores);
/* `previous` is the share that had the core last, or NULL. */
sk_rank sk_turns_rank(const sk_time_share *share, const sk_time_share *previous);
bool sk_rank_precedes(sk_rank a, sk_rank b);
/* The last place in the first of the groups with a job under way; with no such job, its group is NULL. */
sk_rank sk_turns_first_group(const sk_turns *turns, const sk_time_share *previous, bool *there_are_others);
void sk_turns_make_ready(sk_turns *turns, sk_job *job);
/* The job whose step is next, or NULL. */
sk_job *sk_turns_choose(const sk_turns *turns, const sk_time_share *previous);
void sk_turns_begin_step(sk_turns *turns, sk_job *job);
void sk_turns_charge(sk_turns *turns, sk_time_share *share, uint64_t microseconds);

#endif
