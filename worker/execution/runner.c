/*
 * Each step runs on a carrier: a thread with a gate, which is open while the carrier has a core. A paused
 * step keeps its carrier, so there may be more carriers than cores. The referee is the thread that pauses
 * them. For its sake nothing here allocates, or takes another lock, while it holds the runner's.
 */
#include "worker/execution/runner.h"

#include "skein/units.h"
#include "skein/waiting.h"
#include "worker/execution/gate.h"

#include <stdlib.h>
#include <time.h>

enum {
    TICK_NANOSECONDS = 2000000,
    MOST_PAUSED = 1000
};

typedef struct attachment {
    TAILQ_ENTRY(attachment) siblings;
    duckdb_database database;
    duckdb_task_state tasks;
    uint64_t empty_at; /* the runner's progress when its queue was last found empty */
    unsigned helpers;
} attachment;

typedef struct carrier {
    sk_runner *runner;
    sk_pool *thread;
    sk_gate gate;
    struct carrier *older;
    TAILQ_ENTRY(carrier) siblings;
    struct carriers *list;

    sk_job *job; /* its work is a step of this, or help for that, or else to end */
    attachment *helped;
    uint64_t counted;       /* the runner's helpings when the step began, or its progress when the help did */
    bool recruits;          /* it was the last idle one, and starts another first */
    sk_time_share *share;   /* its job's, or the next field */
    sk_time_share own_time; /* help serves any query, so each helping competes as a query of its own */
    uint64_t began;         /* when it got its core */
    uint64_t charged_until;
} carrier;
TAILQ_HEAD(carriers, carrier);

struct sk_runner {
    sk_loop *loop;
    unsigned cores;
    const sk_allocation_guard *guard;
    sk_pool *referee;

    pthread_mutex_t lock;
    pthread_cond_t contended; /* wakes the referee */
    pthread_cond_t finished;  /* a job or a helping has */
    sk_turns turns;
    TAILQ_HEAD(, attachment) attachments;
    struct carriers idle, running, paused, waiting;
    carrier *newest;
    unsigned carriers, busy_cores, helpers;
    uint64_t progress; /* counts steps and helpings: only they can queue work in DuckDB */
    uint64_t helpings;
    bool ticking;
    bool stopping;
};

/* ---- Giving out cores ---- */

/* The idle are a stack, so that a few threads and their caches do most of the work. The paused are a queue.
 */
static void move(carrier *self, struct carriers *list) {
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

static carrier *employ(sk_runner *runner) {
    carrier *self = TAILQ_FIRST(&runner->idle);
    self->recruits = TAILQ_NEXT(self, siblings) == NULL && runner->carriers < runner->cores + MOST_PAUSED;
    runner->carriers += self->recruits;
    return self;
}

static carrier *assign_step(sk_runner *runner, sk_job *job) {
    carrier *self = employ(runner);
    sk_turns_begin_step(&runner->turns, job);
    self->job = job;
    self->share = job->share;
    self->counted = runner->helpings;
    return self;
}

/* One core is kept from help, since the jobs that are helped need one for their own steps. */
static carrier *assign_help(sk_runner *runner) {
    attachment *attached = TAILQ_FIRST(&runner->attachments);
    while (attached != NULL && attached->empty_at == runner->progress)
        attached = TAILQ_NEXT(attached, siblings);
    if (attached == NULL || runner->helpers + 1 >= runner->cores || TAILQ_EMPTY(&runner->turns.jobs) ||
        TAILQ_EMPTY(&runner->idle))
        return NULL;
    carrier *self = employ(runner);
    runner->helpers++;
    attached->helpers++;
    self->helped = attached;
    self->own_time.microseconds = runner->turns.clock;
    self->share = &self->own_time;
    self->counted = runner->progress;
    return self;
}

/* Who is first in line for a core: a paused carrier, a job, or with no share nobody. */
typedef struct {
    const sk_time_share *share;
    carrier *paused;
    sk_job *job;
} claim;

static claim first_claim(const sk_runner *runner, const sk_time_share *previous) {
    claim best = {0};
    carrier *each;
    TAILQ_FOREACH (each, &runner->paused, siblings) {
        if (best.share == NULL || sk_turns_rank(each->share, previous) < sk_turns_rank(best.share, previous))
            best = (claim){each->share, .paused = each};
    }
    sk_job *job = TAILQ_EMPTY(&runner->idle) ? NULL : sk_turns_choose(&runner->turns, previous);
    if (job && (!best.share || sk_turns_rank(job->share, previous) < sk_turns_rank(best.share, previous)))
        best = (claim){job->share, .job = job};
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

static void dispatch(sk_runner *runner, const sk_time_share *previous) {
    while (runner->busy_cores < runner->cores) {
        claim next = first_claim(runner, previous);
        carrier *chosen = next.job != NULL ? assign_step(runner, next.job) : next.paused;
        if (chosen == NULL && (chosen = assign_help(runner)) == NULL)
            break;
        move(chosen, &runner->running);
    }
    if (!runner->ticking && is_contended(runner))
        pthread_cond_signal(&runner->contended);
}

static void charge_running(sk_runner *runner) {
    uint64_t now = sk_monotonic_microseconds();
    carrier *each;
    TAILQ_FOREACH (each, &runner->running, siblings) {
        sk_turns_charge(&runner->turns, each->share, now - each->charged_until);
        if (each->job != NULL)
            each->job->microseconds += now - each->charged_until;
        each->charged_until = now;
    }
}

static void enter(sk_runner *runner) {
    sk_gate_shield();
    pthread_mutex_lock(&runner->lock);
    charge_running(runner);
}

static void leave(sk_runner *runner) {
    dispatch(runner, NULL);
    pthread_mutex_unlock(&runner->lock);
    sk_gate_pass();
}

/* ---- The referee ---- */

/* A paused carrier may hold a lock that another of its query waits for, so those two take turns as well. */
static carrier *find_overdue(const sk_runner *runner) {
    claim next = first_claim(runner, NULL);
    carrier *overdue = NULL;
    carrier *each;
    TAILQ_FOREACH (each, &runner->running, siblings) {
        bool outranked = next.share != NULL && (sk_turns_rank(next.share, NULL) < each->share->microseconds ||
                                                (next.paused != NULL && next.share == each->share));
        if (outranked && each->charged_until - each->began >= SK_SLICE_MICROSECONDS &&
            (overdue == NULL || each->share->microseconds > overdue->share->microseconds))
            overdue = each;
    }
    return overdue;
}

static void referee(void *context) {
    sk_runner *runner = context;
    pthread_mutex_lock(&runner->lock);
    while (!runner->stopping) {
        runner->ticking = is_contended(runner);
        if (!runner->ticking) {
            pthread_cond_wait(&runner->contended, &runner->lock);
            continue;
        }
        charge_running(runner);
        for (carrier *overdue; (overdue = find_overdue(runner)) != NULL; dispatch(runner, NULL))
            move(overdue, &runner->paused);
        pthread_mutex_unlock(&runner->lock);
        nanosleep(&(struct timespec){.tv_nsec = TICK_NANOSECONDS}, NULL);
        pthread_mutex_lock(&runner->lock);
    }
    pthread_mutex_unlock(&runner->lock);
}

/* ---- Carriers ---- */

static void rest(carrier *self) {
    const sk_time_share *previous = self->job != NULL ? self->share : NULL;
    self->job = NULL;
    self->helped = NULL;
    move(self, &self->runner->idle);
    dispatch(self->runner, previous);
    pthread_mutex_unlock(&self->runner->lock);
}

static void step(carrier *self, sk_job *job) {
    sk_runner *runner = self->runner;
    sk_guard_allocations(runner->guard);
    sk_step outcome = job->step(job->context);
    sk_guard_allocations(NULL);
    enter(runner);
    job->running = false;
    if (outcome == SK_STEP_ALONE) {
        job->started = false;
        job->alone = true;
        outcome = SK_STEP_AGAIN;
    }
    runner->progress += outcome != SK_STEP_HELPED;
    bool overtaken = outcome == SK_STEP_HELPED && (runner->helpers == 0 || runner->helpings != self->counted);
    job->waits_for = job->woken || overtaken ? SK_STEP_AGAIN : outcome;
    if (outcome == SK_STEP_DONE) {
        TAILQ_REMOVE(&runner->turns.jobs, job, siblings);
        pthread_cond_broadcast(&runner->finished);
    }
    rest(self);
    if (outcome == SK_STEP_DONE)
        sk_loop_post(runner->loop, job->done, job->context);
}

static void help(carrier *self, attachment *attached) {
    sk_runner *runner = self->runner;
    sk_guard_allocations(runner->guard);
    bool helped = duckdb_execute_n_tasks_state(attached->tasks, 1) > 0;
    sk_guard_allocations(NULL);
    enter(runner);
    runner->helpers--;
    attached->helpers--;
    runner->helpings++;
    /* A task that ran until it blocked is not counted, so even seemingly fruitless help may end a wait. */
    sk_job *job;
    TAILQ_FOREACH (job, &runner->turns.jobs, siblings) {
        if (job->waits_for == SK_STEP_HELPED)
            sk_turns_make_ready(&runner->turns, job);
    }
    if (helped)
        runner->progress++;
    else
        attached->empty_at = self->counted;
    pthread_cond_broadcast(&runner->finished);
    rest(self);
}

/* A carrier that waits for a server goes on under its shield without a core, and then queues for one. */
static void on_waiting(void *context, bool is_waiting) {
    carrier *self = context;
    enter(self->runner);
    move(self, is_waiting ? &self->runner->waiting : &self->runner->paused);
    dispatch(self->runner, NULL);
    pthread_mutex_unlock(&self->runner->lock);
    if (!is_waiting)
        sk_gate_pass();
}

static void recruit(sk_runner *runner);

static void carry(void *context) {
    carrier *self = context;
    sk_gate_install(&self->gate);
    sk_watch_waiting(on_waiting, self);
    enter(self->runner);
    if (self->runner->stopping)
        sk_gate_open(&self->gate);
    else
        move(self, &self->runner->idle);
    for (leave(self->runner); self->job != NULL || self->helped != NULL; sk_gate_pass()) {
        if (self->recruits)
            recruit(self->runner);
        if (self->job != NULL)
            step(self, self->job);
        else
            help(self, self->helped);
    }
    enter(self->runner); /* whoever opened the gate may still be using it */
    sk_gate_uninstall(&self->gate);
    pthread_mutex_unlock(&self->runner->lock);
}

static void recruit(sk_runner *runner) {
    carrier *added = sk_allocate(sizeof *added);
    *added = (carrier){.runner = runner, .thread = sk_pool_create(runner->loop, 1)};
    sk_pool_submit(added->thread, carry, NULL, added);
    enter(runner);
    added->older = runner->newest;
    runner->newest = added;
    leave(runner);
}

/* ---- The runner ---- */

sk_runner *sk_runner_create(sk_loop *loop, unsigned cores, const sk_allocation_guard *guard) {
    sk_runner *runner = sk_allocate(sizeof *runner);
    *runner = (sk_runner){.loop = loop, .cores = cores, .guard = guard, .carriers = cores + 1};
    pthread_mutex_init(&runner->lock, NULL);
    pthread_cond_init(&runner->contended, NULL);
    pthread_cond_init(&runner->finished, NULL);
    TAILQ_INIT(&runner->turns.jobs);
    TAILQ_INIT(&runner->attachments);
    TAILQ_INIT(&runner->idle);
    TAILQ_INIT(&runner->running);
    TAILQ_INIT(&runner->paused);
    TAILQ_INIT(&runner->waiting);
    for (unsigned i = 0; i <= cores; i++)
        recruit(runner);
    runner->referee = sk_pool_create(loop, 1);
    sk_pool_submit(runner->referee, referee, NULL, runner);
    return runner;
}

void sk_runner_destroy(sk_runner *runner) {
    if (runner == NULL)
        return;
    enter(runner);
    while (!TAILQ_EMPTY(&runner->turns.jobs) || runner->helpers > 0)
        pthread_cond_wait(&runner->finished, &runner->lock);
    runner->stopping = true;
    pthread_cond_signal(&runner->contended);
    carrier *each;
    TAILQ_FOREACH (each, &runner->idle, siblings)
        sk_gate_open(&each->gate);
    TAILQ_INIT(&runner->idle);
    leave(runner);
    sk_pool_destroy(runner->referee);
    while ((each = runner->newest) != NULL) {
        runner->newest = each->older;
        sk_pool_destroy(each->thread);
        free(each);
    }
    while (!TAILQ_EMPTY(&runner->attachments))
        sk_runner_detach(runner, TAILQ_FIRST(&runner->attachments)->database);
    pthread_cond_destroy(&runner->contended);
    pthread_cond_destroy(&runner->finished);
    pthread_mutex_destroy(&runner->lock);
    free(runner);
}

void sk_runner_submit(sk_runner *runner, sk_job *job) {
    enter(runner);
    sk_turns_make_ready(&runner->turns, job);
    TAILQ_INSERT_TAIL(&runner->turns.jobs, job, siblings);
    leave(runner);
}

void sk_runner_wake(sk_runner *runner, sk_job *job) {
    enter(runner);
    job->woken = true;
    sk_turns_make_ready(&runner->turns, job);
    leave(runner);
}

void sk_runner_attach(sk_runner *runner, duckdb_database database) {
    attachment *attached = sk_allocate(sizeof *attached);
    attached->database = database;
    attached->tasks = duckdb_create_task_state(database);
    enter(runner);
    TAILQ_INSERT_TAIL(&runner->attachments, attached, siblings);
    leave(runner);
}

void sk_runner_detach(sk_runner *runner, duckdb_database database) {
    enter(runner);
    attachment *attached = TAILQ_FIRST(&runner->attachments);
    while (attached != NULL && attached->database != database)
        attached = TAILQ_NEXT(attached, siblings);
    if (attached != NULL)
        TAILQ_REMOVE(&runner->attachments, attached, siblings);
    while (attached != NULL && attached->helpers > 0)
        pthread_cond_wait(&runner->finished, &runner->lock);
    leave(runner);
    if (attached != NULL)
        duckdb_destroy_task_state(attached->tasks);
    free(attached);
}
