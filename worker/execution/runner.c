#include "worker/execution/runner.h"

#include "skein/units.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    /* How far behind the others a query may start or resume: this much of its work then goes before theirs.
     */
    HEAD_START_MICROSECONDS = 50000,
    /* How far ahead a query may get before its thread, and the thread's cache, passes to another. */
    SLICE_MICROSECONDS = 4000,
    /* A job that has run for this long may not end soon, so new ones are not held back to wait it out. */
    LONG_MICROSECONDS = 2000000,
};

typedef struct attachment {
    TAILQ_ENTRY(attachment) siblings;
    duckdb_database database;
    duckdb_task_state tasks;
    uint64_t empty_at; /* the runner's progress when its queue was last found empty */
    unsigned helpers;
} attachment;

struct sk_runner {
    sk_loop *loop;
    sk_pool *pool;
    unsigned threads;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    TAILQ_HEAD(, sk_job) jobs;
    TAILQ_HEAD(, attachment) attachments;
    uint64_t clock;    /* the greatest share that has been given a step */
    uint64_t progress; /* counts steps and helpings: only they can queue work in DuckDB */
    uint64_t helpings;
    unsigned helpers;
    bool stopping;
};

static void make_ready(const sk_runner *runner, sk_job *job) {
    job->waits_for = SK_STEP_AGAIN;
    if (job->share->microseconds + HEAD_START_MICROSECONDS < runner->clock)
        job->share->microseconds = runner->clock - HEAD_START_MICROSECONDS;
}

static void note_progress(sk_runner *runner) {
    runner->progress++;
    if (runner->threads > 1)
        pthread_cond_broadcast(&runner->changed);
}

/* ---- Starting ---- */

/* Which jobs may take their first step. */
typedef struct {
    bool ordinary;
    bool alone;
} admission;

/* A stalled job does not count as company: its client may never read again. */
static admission admit(const sk_runner *runner) {
    bool company = false;
    bool long_company = false;
    bool awaited = false;
    const sk_job *job;
    TAILQ_FOREACH (job, &runner->jobs, siblings) {
        bool active = job->started && job->waits_for != SK_STEP_STALLED;
        if (active && job->alone)
            return (admission){false, false};
        company |= active;
        long_company |= active && job->microseconds > LONG_MICROSECONDS;
        awaited |= job->alone && !job->started;
    }
    return (admission){.ordinary = !awaited || long_company, .alone = !company};
}

static void start(const sk_runner *runner, sk_job *job) {
    sk_job *other;
    TAILQ_FOREACH (other, &runner->jobs, siblings) {
        if (other->started)
            other->crowded = job->crowded = true;
    }
    job->started = true;
}

/* ---- Stepping ---- */

static sk_job *choose_job(const sk_runner *runner, const sk_share *previous) {
    sk_job *best = NULL;
    uint64_t least = UINT64_MAX;
    admission admitted = admit(runner);
    sk_job *job;
    TAILQ_FOREACH (job, &runner->jobs, siblings) {
        uint64_t rank = job->share->microseconds + (job->share == previous ? 0 : SLICE_MICROSECONDS);
        bool allowed = job->started || job->woken || (job->alone ? admitted.alone : admitted.ordinary);
        if (allowed && !job->running && job->waits_for == SK_STEP_AGAIN && rank < least) {
            best = job;
            least = rank;
        }
    }
    return best;
}

static void step(sk_runner *runner, sk_job *job) {
    if (!job->started)
        start(runner, job);
    job->running = true;
    job->woken = false;
    runner->clock = SK_MAX(runner->clock, job->share->microseconds);
    uint64_t helpings = runner->helpings;
    pthread_mutex_unlock(&runner->lock);
    uint64_t began = sk_monotonic_microseconds();
    sk_step outcome = job->step(job->context);
    uint64_t elapsed = sk_monotonic_microseconds() - began;
    pthread_mutex_lock(&runner->lock);

    job->running = false;
    job->microseconds += elapsed;
    job->share->microseconds += elapsed;
    if (outcome == SK_STEP_ALONE) {
        job->started = false;
        job->alone = true;
        outcome = SK_STEP_AGAIN;
    }
    if (outcome != SK_STEP_HELPED)
        note_progress(runner);
    bool overtaken = outcome == SK_STEP_HELPED && (runner->helpers == 0 || runner->helpings != helpings);
    job->waits_for = job->woken || overtaken ? SK_STEP_AGAIN : outcome;
    if (outcome == SK_STEP_DONE) {
        TAILQ_REMOVE(&runner->jobs, job, siblings);
        sk_loop_post(runner->loop, job->done, job->context);
    }
}

/* ---- Helping ---- */

static attachment *choose_attachment(const sk_runner *runner) {
    /* Help cannot be cut into steps, so one thread is always kept from it: a short query never waits long. */
    if (runner->helpers + 1 >= runner->threads || TAILQ_EMPTY(&runner->jobs))
        return NULL;
    attachment *attached = TAILQ_FIRST(&runner->attachments);
    while (attached != NULL && attached->empty_at == runner->progress)
        attached = TAILQ_NEXT(attached, siblings);
    return attached;
}

static void help(sk_runner *runner, attachment *attached) {
    uint64_t progress = runner->progress;
    runner->helpers++;
    attached->helpers++;
    pthread_mutex_unlock(&runner->lock);
    bool helped = duckdb_execute_n_tasks_state(attached->tasks, 1) > 0;
    pthread_mutex_lock(&runner->lock);
    runner->helpers--;
    attached->helpers--;
    runner->helpings++;

    /* A task that ran until it blocked is not counted, so even seemingly fruitless help may end a wait. */
    bool awaited = attached->database == NULL;
    sk_job *job;
    TAILQ_FOREACH (job, &runner->jobs, siblings) {
        if (job->waits_for == SK_STEP_HELPED) {
            make_ready(runner, job);
            awaited = true;
        }
    }
    if (helped)
        note_progress(runner);
    else
        attached->empty_at = progress;
    if (awaited)
        pthread_cond_broadcast(&runner->changed);
}

static void work(void *context) {
    sk_runner *runner = context;
    const sk_share *previous = NULL; /* only ever compared */
    pthread_mutex_lock(&runner->lock);
    while (!runner->stopping || !TAILQ_EMPTY(&runner->jobs)) {
        sk_job *job = choose_job(runner, previous);
        attachment *attached = job == NULL ? choose_attachment(runner) : NULL;
        if (job != NULL) {
            previous = job->share;
            step(runner, job);
        } else if (attached != NULL) {
            help(runner, attached);
        } else {
            pthread_cond_wait(&runner->changed, &runner->lock);
        }
    }
    pthread_mutex_unlock(&runner->lock);
}

sk_runner *sk_runner_create(sk_loop *loop, unsigned threads) {
    sk_runner *runner = sk_allocate(sizeof *runner);
    runner->loop = loop;
    runner->threads = threads;
    pthread_mutex_init(&runner->lock, NULL);
    pthread_cond_init(&runner->changed, NULL);
    TAILQ_INIT(&runner->jobs);
    TAILQ_INIT(&runner->attachments);
    runner->pool = sk_pool_create(loop, threads);
    for (unsigned i = 0; i < threads; i++)
        sk_pool_submit(runner->pool, work, NULL, runner);
    return runner;
}

static void unlock_and_tell(sk_runner *runner) {
    pthread_mutex_unlock(&runner->lock);
    pthread_cond_broadcast(&runner->changed);
}

static void free_attachment(sk_runner *runner, attachment *attached) {
    TAILQ_REMOVE(&runner->attachments, attached, siblings);
    attached->database = NULL;
    while (attached->helpers > 0)
        pthread_cond_wait(&runner->changed, &runner->lock);
    duckdb_destroy_task_state(attached->tasks);
    free(attached);
}

void sk_runner_destroy(sk_runner *runner) {
    if (runner == NULL)
        return;
    pthread_mutex_lock(&runner->lock);
    runner->stopping = true;
    unlock_and_tell(runner);
    sk_pool_destroy(runner->pool);
    while (!TAILQ_EMPTY(&runner->attachments))
        free_attachment(runner, TAILQ_FIRST(&runner->attachments));
    pthread_cond_destroy(&runner->changed);
    pthread_mutex_destroy(&runner->lock);
    free(runner);
}

void sk_runner_submit(sk_runner *runner, sk_job *job) {
    pthread_mutex_lock(&runner->lock);
    make_ready(runner, job);
    TAILQ_INSERT_TAIL(&runner->jobs, job, siblings);
    unlock_and_tell(runner);
}

void sk_runner_wake(sk_runner *runner, sk_job *job) {
    pthread_mutex_lock(&runner->lock);
    job->woken = true;
    make_ready(runner, job);
    unlock_and_tell(runner);
}

void sk_runner_attach(sk_runner *runner, duckdb_database database) {
    attachment *attached = sk_allocate(sizeof *attached);
    attached->database = database;
    attached->tasks = duckdb_create_task_state(database);
    pthread_mutex_lock(&runner->lock);
    TAILQ_INSERT_TAIL(&runner->attachments, attached, siblings);
    pthread_mutex_unlock(&runner->lock);
}

void sk_runner_detach(sk_runner *runner, duckdb_database database) {
    pthread_mutex_lock(&runner->lock);
    attachment *attached = TAILQ_FIRST(&runner->attachments);
    while (attached != NULL && attached->database != database)
        attached = TAILQ_NEXT(attached, siblings);
    if (attached != NULL)
        free_attachment(runner, attached);
    pthread_mutex_unlock(&runner->lock);
}
