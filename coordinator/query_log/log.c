#include "coordinator/query_log/log.h"

#include "coordinator/catalog/store/store.h"
#include "coordinator/query_log/segments.h"
#include "skein/lexer.h"
#include "skein/log.h"
#include "skein/units.h"

#include <event2/event.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    LEAST_SEGMENTS = 16, /* that fill the log: the oldest rows go a segment at a time */
    LARGEST_SEGMENT = 256 << 10,
    GATHERING_MICROSECONDS = 100000,
    SWEEP_SECONDS = 10, /* how often an idle log drops its old rows, and one that has failed tries again */
};

struct sk_query_log {
    const sk_coordinator_options *options;
    sk_pool *writer;
    struct event *gathered;
    struct event *sweep;
    atomic_bool write_is_due; /* the writer has been asked, and has not yet taken the waiting segments */
    atomic_bool is_failing;

    pthread_mutex_t waiting_lock; /* guards the next three, and is never held for long */
    sk_segments waiting;
    sk_segment *filling; /* NULL, or the last of those */
    uint64_t last_time;

    pthread_mutex_t store_lock; /* guards the rest */
    sk_segment_store store;
    sk_segments unwritten;
};

/* The caller holds the store's lock. */
static bool write_waiting(sk_query_log *log, sk_error *error) {
    pthread_mutex_lock(&log->waiting_lock);
    sk_segments_append(&log->unwritten, &log->waiting);
    log->filling = NULL;
    pthread_mutex_unlock(&log->waiting_lock);

    bool ok = sk_segment_store_write(&log->store, &log->unwritten, error);
    if (!ok && !log->is_failing)
        sk_log(SK_LOG_WARNING, 0, "the query log is held in memory until it can be stored: %s",
               error->message);
    else if (ok && log->is_failing)
        sk_log(SK_LOG_INFO, 0, "the query log is being stored again");
    log->is_failing = !ok;
    return ok;
}

static void write_in_background(void *context) {
    sk_query_log *log = context;
    sk_error logged;
    pthread_mutex_lock(&log->store_lock);
    log->write_is_due = false;
    /* Once another coordinator may lead, the store is that one's to trim. */
    sk_state_store *elected = log->options->elected;
    if (elected == NULL || elected->is_current(elected))
        write_waiting(log, &logged);
    pthread_mutex_unlock(&log->store_lock);
}

static void on_timer(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    sk_query_log *log = context;
    if (!atomic_exchange(&log->write_is_due, true))
        sk_pool_submit(log->writer, write_in_background, NULL, log);
}

size_t sk_query_log_longest_text(const sk_query_log *log) {
    return SK_MIN(log->store.most_bytes / 4, SK_LONGEST_STATEMENT);
}

void sk_query_log_add(sk_query_log *log, const char *const *cells, size_t width) {
    uint64_t most_bytes = log->store.most_bytes;
    pthread_mutex_lock(&log->waiting_lock);
    if (log->filling == NULL || log->filling->size >= SK_MIN(most_bytes / LEAST_SEGMENTS, LARGEST_SEGMENT)) {
        while (log->waiting.size > most_bytes)
            sk_segments_drop_oldest(&log->waiting);
        uint64_t now = sk_epoch_microseconds();
        log->last_time = SK_MAX(now, log->last_time + 1);
        log->filling = sk_segments_add(&log->waiting, log->last_time);
    }
    for (size_t i = 0; i < width; i++)
        sk_segment_add_cell(&log->waiting, log->filling, cells[i]);
    pthread_mutex_unlock(&log->waiting_lock);
    if (!log->is_failing && !evtimer_pending(log->gathered, NULL))
        evtimer_add(log->gathered, &(struct timeval){.tv_usec = GATHERING_MICROSECONDS});
}

bool sk_query_log_read(sk_query_log *log, size_t width, sk_arena *arena, sk_texts *cells, sk_error *error) {
    pthread_mutex_lock(&log->store_lock);
    bool ok = write_waiting(log, error) && sk_segment_store_read(&log->store, width, arena, cells, error);
    pthread_mutex_unlock(&log->store_lock);
    return ok;
}

sk_query_log *sk_query_log_create(sk_loop *loop, const sk_coordinator_options *options) {
    sk_query_log *log = sk_allocate(sizeof *log);
    log->options = options;
    log->writer = sk_pool_create(loop, 1);
    log->gathered = evtimer_new(sk_loop_base(loop), on_timer, log);
    log->sweep = event_new(sk_loop_base(loop), -1, EV_PERSIST, on_timer, log);
    log->store =
        (sk_segment_store){options->state, options->query_log_bytes, 1000 * options->query_log_milliseconds};
    sk_segments_init(&log->store.stored);
    sk_segments_init(&log->waiting);
    sk_segments_init(&log->unwritten);
    pthread_mutex_init(&log->waiting_lock, NULL);
    pthread_mutex_init(&log->store_lock, NULL);
    event_add(log->sweep, &(struct timeval){.tv_sec = SWEEP_SECONDS});
    return log;
}

void sk_query_log_destroy(sk_query_log *log) {
    event_free(log->gathered);
    event_free(log->sweep);
    sk_pool_destroy(log->writer);
    if (log->waiting.size + log->unwritten.size > 0)
        write_in_background(log);
    sk_segment_store_close(&log->store);
    sk_segments_clear(&log->waiting);
    sk_segments_clear(&log->unwritten);
    pthread_mutex_destroy(&log->waiting_lock);
    pthread_mutex_destroy(&log->store_lock);
    free(log);
}
