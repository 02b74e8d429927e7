#include "coordinator/source/object/ticker.h"

#include "skein/units.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

struct sk_ticker {
    sk_pool *thread;
    sk_ticker_job job;
    void *context;
    uint64_t due_at;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool woken;
    bool stopping;
};

static void tick(void *context) {
    sk_ticker *ticker = context;
    pthread_mutex_lock(&ticker->lock);
    while (!ticker->stopping) {
        bool is_due = sk_monotonic_microseconds() >= ticker->due_at;
        if (!is_due && !ticker->woken) {
            struct timespec until = {(time_t)(ticker->due_at / 1000000),
                                     (long)(ticker->due_at % 1000000) * 1000};
            pthread_cond_timedwait(&ticker->changed, &ticker->lock, &until);
            continue;
        }
        ticker->woken = false;
        pthread_mutex_unlock(&ticker->lock);
        uint64_t pause = ticker->job(ticker->context, is_due);
        ticker->due_at = is_due ? sk_monotonic_microseconds() + pause : ticker->due_at;
        pthread_mutex_lock(&ticker->lock);
    }
    pthread_mutex_unlock(&ticker->lock);
}

sk_ticker *sk_ticker_start(sk_loop *loop, uint64_t first_pause, sk_ticker_job job, void *context) {
    sk_ticker *ticker = sk_allocate(sizeof *ticker);
    *ticker = (sk_ticker){sk_pool_create(loop, 1), job, context, sk_monotonic_microseconds() + first_pause};
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&ticker->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&ticker->lock, NULL);
    sk_pool_submit(ticker->thread, tick, NULL, ticker);
    return ticker;
}

static void raise_flag(sk_ticker *ticker, bool *flag) {
    pthread_mutex_lock(&ticker->lock);
    *flag = true;
    pthread_cond_signal(&ticker->changed);
    pthread_mutex_unlock(&ticker->lock);
}

void sk_ticker_wake(sk_ticker *ticker) {
    raise_flag(ticker, &ticker->woken);
}

void sk_ticker_stop(sk_ticker *ticker) {
    raise_flag(ticker, &ticker->stopping);
    sk_pool_destroy(ticker->thread);
    ticker->thread = NULL;
}

void sk_ticker_destroy(sk_ticker *ticker) {
    pthread_cond_destroy(&ticker->changed);
    pthread_mutex_destroy(&ticker->lock);
    free(ticker);
}
