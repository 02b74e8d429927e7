#include "worker/execution/cores.h"

#include "skein/units.h"

#include <time.h>

enum {
    TICK_NANOSECONDS = 2000000,
    MOST_PAUSED = 1000,
    MOST_HELPERS_PER_CORE = 8 /* each holds its task's memory */
};

typedef struct sk_runner sk_runner;

/* ---- Giving out cores ---- */

/* The idle are a stack, so that a few threads and their caches do most of the work. The paused are a queue.
 */
void sk_carrier_move(sk_carrier *self, struct sk_carriers *list) {
    sk_runner *runner = self->runner;
    if (self->list != NULL)
        TAILQ_REMOVE(self->list, self, siblings);
    runner->busy_cores += (list == &runner->running) - (self->list == &runner->running);
    self->list = list;
    if (list == &runner->idle)
        TAILQ_INSERT_HEAD(list, self, siblings);
    else
        TAILQ_INSERT_TAIL(list, self, siblings);
    self->began = self->charged_until = sk_monotonic_microseconds();
    (list == &runner->running ? sk_gate_open : sk_gate_close)(&self->gate);
}

static sk_carrier *employ(sk_runner *runner) {
    sk_carrier *self = TAILQ_FIRST(&runner->idle);
    self->recruits = TAILQ_NEXT(self, siblings) == NULL && runner->carriers < runner->cores + MOST_PAUSED;
    runner->carriers += self->recruits;
    return self;
}

static sk_carrier *assign_step(sk_runner *runner, sk_job *job) {
    sk_carrier *self = employ(runner);
    sk_turns_begin_step(&runner->turns, job);
    self->job = self->served = job;
    self->share = job->share;
    self->counted = runner->helpings;
    return self;
}

/*
 * The database whose queue a new helper should try, or NULL. One core is kept from help, since the jobs that
 * are helped need one for their own steps. But where groups compete, one group's helpers must not shut out
 * another's, whose tasks lie behind theirs in the same queue.
 */
static sk_attachment *find_help(const sk_runner *runner, bool groups_compete) {
    unsigned most = groups_compete && runner->cores > 1
                        ? SK_MIN(runner->cores * MOST_HELPERS_PER_CORE, MOST_PAUSED / 2)
                        : runner->cores - 1;
    sk_attachment *attached = runner->helpers < most ? TAILQ_FIRST(&runner->attachments) : NULL;
    while (attached != NULL && attached->empty_at == runner->progress)
        attached = TAILQ_NEXT(attached, siblings);
    return TAILQ_EMPTY(&runner->idle) ? NULL : attached;
}

/* The helper belongs to `group` until it knows whose task it has taken. */
static sk_carrier *assign_help(sk_runner *runner, sk_attachment *attached, sk_share_group *group) {
    sk_carrier *self = employ(runner);
    runner->helpers++;
    attached->helpers++;
    self->helped = attached;
    self->own_time = (sk_time_share){group, group->clock};
    self->share = &self->own_time;
    self->counted = runner->progress;
    return self;
}

/* Who is first in line for a core: a paused carrier, a job, a new helper, or with no rank nobody. */
typedef struct {
    sk_rank rank;
    sk_carrier *paused;
    sk_job *job;
    sk_attachment *help;
} claim;

static void prefer(claim *best, claim other) {
    if (best->rank.group == NULL || sk_rank_precedes(other.rank, best->rank))
        *best = other;
}

/* Help comes last in the group that is first in line. */
static claim first_claim(const sk_runner *runner, const sk_time_share *previous) {
    claim best = {0};
    sk_carrier *each;
    TAILQ_FOREACH (each, &runner->paused, siblings)
        prefer(&best, (claim){sk_turns_rank(each->share, previous), .paused = each});
    sk_job *job = TAILQ_EMPTY(&runner->idle) ? NULL : sk_turns_choose(&runner->turns, previous);
    if (job != NULL)
        prefer(&best, (claim){sk_turns_rank(job->share, previous), .job = job});
    bool groups_compete;
    sk_rank last = sk_turns_first_group(&runner->turns, previous, &groups_compete);
    sk_attachment *help = last.group != NULL ? find_help(runner, groups_compete) : NULL;
    if (help != NULL)
        prefer(&best, (claim){last, .help = help});
    return best;
}

/* Whether a step may have to be paused. One query's jobs do not pause each other just to start. */
static bool is_contended(const sk_runner *runner) {
    if (!TAILQ_EMPTY(&runner->paused))
        return true;
    if (runner->busy_cores < runner->cores)
        return false;
    const sk_job *job;
    TAILQ_FOREACH (job, &runner->turns.jobs, siblings) {
        if (job->share != TAILQ_FIRST(&runner->running)->share)
            return true;
    }
    return runner->helpers > 0;
}

void sk_cores_dispatch(sk_runner *runner, const sk_time_share *previous) {
    while (runner->busy_cores < runner->cores) {
        claim next = first_claim(runner, previous);
        sk_carrier *chosen = next.job != NULL    ? assign_step(runner, next.job)
                             : next.help != NULL ? assign_help(runner, next.help, next.rank.group)
                                                 : next.paused;
        if (chosen == NULL)
            break;
        sk_carrier_move(chosen, &runner->running);
    }
    if (!runner->ticking && is_contended(runner))
        pthread_cond_signal(&runner->contended);
}

void sk_cores_charge(sk_runner *runner) {
    uint64_t now = sk_monotonic_microseconds();
    sk_carrier *each;
    TAILQ_FOREACH (each, &runner->running, siblings) {
        sk_turns_charge(&runner->turns, each->share, now - each->charged_until);
        if (each->job != NULL)
            each->job->microseconds += now - each->charged_until;
        each->charged_until = now;
    }
}

/* ---- The referee ---- */

/* A paused carrier may hold a lock that another of its query waits for, so those two take turns as well. */
static sk_carrier *find_overdue(const sk_runner *runner) {
    claim next = first_claim(runner, NULL);
    sk_carrier *overdue = NULL;
    sk_carrier *each;
    TAILQ_FOREACH (each, &runner->running, siblings) {
        sk_rank rank = sk_turns_rank(each->share, each->share);
        bool outranked =
            next.rank.group != NULL &&
            (sk_rank_precedes(next.rank, rank) || (next.paused != NULL && next.paused->share == each->share));
        if (outranked && each->charged_until - each->began >= SK_SLICE_MICROSECONDS &&
            (overdue == NULL || sk_rank_precedes(sk_turns_rank(overdue->share, overdue->share), rank)))
            overdue = each;
    }
    return overdue;
}

void sk_cores_referee(void *context) {
    sk_runner *runner = context;
    pthread_mutex_lock(&runner->lock);
    while (!runner->stopping) {
        runner->ticking = is_contended(runner);
        if (!runner->ticking) {
            pthread_cond_wait(&runner->contended, &runner->lock);
            continue;
        }
        sk_cores_charge(runner);
        for (sk_carrier *overdue; (overdue = find_overdue(runner)) != NULL; sk_cores_dispatch(runner, NULL))
            sk_carrier_move(overdue, &runner->paused);
        pthread_mutex_unlock(&runner->lock);
        nanosleep(&(struct timespec){.tv_nsec = TICK_NANOSECONDS}, NULL);
        pthread_mutex_lock(&runner->lock);
    }
    pthread_mutex_unlock(&runner->lock);
}
