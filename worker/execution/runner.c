#include "worker/execution/runner.h"

#include "skein/waiting.h"
#include "worker/execution/cores.h"
#include "worker/execution/task_watch.h"

#include <stdlib.h>
#include <time.h>

static void enter(sk_runner *runner) {
    sk_gate_shield();
    pthread_mutex_lock(&runner->lock);
    sk_cores_charge(runner);
}

static void leave(sk_runner *runner) {
    sk_cores_dispatch(runner, NULL);
    pthread_mutex_unlock(&runner->lock);
    sk_gate_pass();
}

/* ---- CPU time ---- */

static void count_cpu(sk_carrier *self) {
    struct timespec now;
    if (self->served == NULL || clock_gettime(self->cpu_clock, &now) != 0)
        return;
    uint64_t microseconds = (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
    self->served->share->cpu_microseconds += microseconds - self->cpu_counted;
    self->cpu_counted = microseconds;
}

/* Counts what the carriers of a query have used so far. Those that serve `ended`, if any, then serve nobody.
 */
static void count_cpu_of(sk_runner *runner, const sk_time_share *share, const sk_job *ended) {
    struct sk_carriers *const lists[] = {&runner->running, &runner->paused, &runner->waiting};
    for (size_t i = 0; i < SK_COUNT(lists); i++) {
        sk_carrier *each;
        TAILQ_FOREACH (each, lists[i], siblings) {
            if (each->served != NULL && each->served->share == share)
                count_cpu(each);
            if (each->served == ended)
                each->served = NULL;
        }
    }
}

uint64_t sk_runner_take_cpu(sk_runner *runner, sk_time_share *share) {
    enter(runner);
    count_cpu_of(runner, share, NULL);
    uint64_t microseconds = share->cpu_microseconds;
    share->cpu_microseconds = 0;
    leave(runner);
    return microseconds;
}

/* ---- Carriers ---- */

static void rest(sk_carrier *self) {
    const sk_time_share *previous = self->job != NULL ? self->share : NULL;
    count_cpu(self);
    self->job = self->served = NULL;
    self->helped = NULL;
    sk_carrier_move(self, &self->runner->idle);
    sk_cores_dispatch(self->runner, previous);
    pthread_mutex_unlock(&self->runner->lock);
}

static void step(sk_carrier *self, sk_job *job) {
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
        count_cpu_of(runner, job->share, job);
        TAILQ_REMOVE(&runner->turns.jobs, job, siblings);
        pthread_cond_broadcast(&runner->finished);
    }
    rest(self);
    if (outcome == SK_STEP_DONE)
        sk_loop_post(runner->loop, job->done, job->context);
}

/* A helper whose task is not of the group that it was started for must wait for that other group's turn. */
static void on_task_taken(void *context, const void *owner) {
    sk_carrier *self = context;
    sk_runner *runner = self->runner;
    enter(runner);
    sk_job *job = TAILQ_FIRST(&runner->turns.jobs);
    while (job != NULL && (owner == NULL || job->owner != owner))
        job = TAILQ_NEXT(job, siblings);
    self->served = job;
    if (job != NULL && job->share->group != self->own_time.group) {
        self->own_time = (sk_time_share){job->share->group, job->share->group->clock};
        sk_carrier_move(self, &runner->paused);
    }
    leave(runner);
}

static void help(sk_carrier *self, sk_attachment *attached) {
    sk_runner *runner = self->runner;
    sk_guard_allocations(runner->guard);
    sk_watch_next_task(on_task_taken, self);
    bool helped = duckdb_execute_n_tasks_state(attached->tasks, 1) > 0;
    sk_watch_next_task(NULL, NULL);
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
    sk_carrier *self = context;
    enter(self->runner);
    sk_carrier_move(self, is_waiting ? &self->runner->waiting : &self->runner->paused);
    sk_cores_dispatch(self->runner, NULL);
    pthread_mutex_unlock(&self->runner->lock);
    if (!is_waiting)
        sk_gate_pass();
}

static void recruit(sk_runner *runner);

static void carry(void *context) {
    sk_carrier *self = context;
    sk_gate_install(&self->gate);
    sk_watch_waiting(on_waiting, self);
    pthread_getcpuclockid(pthread_self(), &self->cpu_clock);
    enter(self->runner);
    if (self->runner->stopping)
        sk_gate_open(&self->gate);
    else
        sk_carrier_move(self, &self->runner->idle);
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
    sk_carrier *added = sk_allocate(sizeof *added);
    *added = (sk_carrier){.runner = runner, .thread = sk_pool_create(runner->loop, 1)};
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
    sk_turns_init(&runner->turns, cores);
    TAILQ_INIT(&runner->attachments);
    TAILQ_INIT(&runner->idle);
    TAILQ_INIT(&runner->running);
    TAILQ_INIT(&runner->paused);
    TAILQ_INIT(&runner->waiting);
    for (unsigned i = 0; i <= cores; i++)
        recruit(runner);
    runner->referee = sk_pool_create(loop, 1);
    sk_pool_submit(runner->referee, sk_cores_referee, NULL, runner);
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
    sk_carrier *each;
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
    sk_attachment *attached = sk_allocate(sizeof *attached);
    attached->database = database;
    attached->tasks = duckdb_create_task_state(database);
    enter(runner);
    TAILQ_INSERT_TAIL(&runner->attachments, attached, siblings);
    leave(runner);
}

void sk_runner_detach(sk_runner *runner, duckdb_database database) {
    enter(runner);
    sk_attachment *attached = TAILQ_FIRST(&runner->attachments);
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
