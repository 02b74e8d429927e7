#include "skein/loop.h"

#include "skein/log.h"

#include <event2/event.h>
#include <event2/thread.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    THREAD_STACK = 64 << 20
};

typedef struct job {
    sk_callback work;
    sk_callback done;
    void *context;
    STAILQ_ENTRY(job) link;
} job;
STAILQ_HEAD(job_queue, job);

struct sk_loop {
    struct event_base *base;
    struct event *wake;
    pthread_mutex_t lock;
    struct job_queue posted;
};

struct sk_pool {
    sk_loop *loop;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct job_queue waiting;
    pthread_cond_t idle;
    size_t unfinished;
    bool submitted;
    bool stopping;
    unsigned thread_count;
    pthread_t threads[];
};

static void require(bool started, const char *what) {
    if (!started) {
        sk_log(SK_LOG_ERROR, 0, "cannot start %s", what);
        abort();
    }
}

static job *make_job(sk_callback work, sk_callback done, void *context) {
    job *made = sk_allocate(sizeof *made);
    *made = (job){.work = work, .done = done, .context = context};
    return made;
}

/* Runs only what was posted before it began, so that a callback that posts again cannot starve the sockets.
 */
static bool run_posted(sk_loop *loop) {
    struct job_queue batch = STAILQ_HEAD_INITIALIZER(batch);
    pthread_mutex_lock(&loop->lock);
    STAILQ_CONCAT(&batch, &loop->posted);
    pthread_mutex_unlock(&loop->lock);
    bool any = !STAILQ_EMPTY(&batch);
    for (job *next = STAILQ_FIRST(&batch); next != NULL;) {
        job current = *next;
        free(next);
        current.done(current.context);
        next = STAILQ_NEXT(&current, link);
    }
    return any;
}

static void on_wake(evutil_socket_t descriptor, short events, void *loop) {
    (void)descriptor;
    (void)events;
    run_posted(loop);
}

static void prepare_process(void) {
    (void)signal(SIGPIPE, SIG_IGN);
    require(evthread_use_pthreads() == 0, "libevent's threading");
}

sk_loop *sk_loop_create(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_process);
    sk_loop *loop = sk_allocate(sizeof *loop);
    loop->base = event_base_new();
    require(loop->base != NULL, "an event loop");
    loop->wake = event_new(loop->base, -1, 0, on_wake, loop);
    pthread_mutex_init(&loop->lock, NULL);
    STAILQ_INIT(&loop->posted);
    return loop;
}

struct event_base *sk_loop_base(sk_loop *loop) {
    return loop->base;
}

static void post(sk_loop *loop, job *posted) {
    pthread_mutex_lock(&loop->lock);
    bool first = STAILQ_EMPTY(&loop->posted);
    STAILQ_INSERT_TAIL(&loop->posted, posted, link);
    pthread_mutex_unlock(&loop->lock);
    if (first)
        event_active(loop->wake, 0, 0);
}

void sk_loop_post(sk_loop *loop, sk_callback callback, void *context) {
    post(loop, make_job(NULL, callback, context));
}

void sk_loop_drain(sk_loop *loop) {
    while (run_posted(loop))
        continue;
}

void sk_loop_destroy(sk_loop *loop) {
    if (loop == NULL)
        return;
    sk_loop_drain(loop);
    event_free(loop->wake);
    event_base_free(loop->base);
    pthread_mutex_destroy(&loop->lock);
    free(loop);
}

/* Returns NULL once the pool is stopping and has nothing left. */
static job *take_job(sk_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    while (STAILQ_EMPTY(&pool->waiting) && !pool->stopping)
        pthread_cond_wait(&pool->changed, &pool->lock);
    job *taken = STAILQ_FIRST(&pool->waiting);
    if (taken != NULL)
        STAILQ_REMOVE_HEAD(&pool->waiting, link);
    pthread_mutex_unlock(&pool->lock);
    return taken;
}

static void *serve(void *context) {
    sk_pool *pool = context;
    for (job *taken; (taken = take_job(pool)) != NULL;) {
        taken->work(taken->context);
        if (taken->done != NULL)
            post(pool->loop, taken);
        else
            free(taken);
        pthread_mutex_lock(&pool->lock);
        if (--pool->unfinished == 0)
            pthread_cond_broadcast(&pool->idle);
        pthread_mutex_unlock(&pool->lock);
    }
    return NULL;
}

sk_pool *sk_pool_create(sk_loop *loop, unsigned threads) {
    sk_pool *pool = sk_allocate(sizeof *pool + threads * sizeof(pthread_t));
    pool->loop = loop;
    pool->thread_count = threads;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    pthread_cond_init(&pool->idle, NULL);
    STAILQ_INIT(&pool->waiting);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    for (unsigned i = 0; i < threads; i++)
        require(pthread_create(&pool->threads[i], &attributes, serve, pool) == 0, "a thread");
    pthread_attr_destroy(&attributes);
    return pool;
}

void sk_pool_submit(sk_pool *pool, sk_callback work, sk_callback done, void *context) {
    job *submitted = make_job(work, done, context);
    pthread_mutex_lock(&pool->lock);
    STAILQ_INSERT_TAIL(&pool->waiting, submitted, link);
    pool->unfinished++;
    pool->submitted = true;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->changed);
}

bool sk_pool_wait(sk_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    while (pool->unfinished > 0)
        pthread_cond_wait(&pool->idle, &pool->lock);
    bool submitted = pool->submitted;
    pool->submitted = false;
    pthread_mutex_unlock(&pool->lock);
    return submitted;
}

void sk_pool_destroy(sk_pool *pool) {
    if (pool == NULL)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->changed);
    pthread_cond_destroy(&pool->idle);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
