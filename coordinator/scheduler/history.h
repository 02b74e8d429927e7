/* What is known about each queued, running and recent query, and the totals over all of them. */
#ifndef SKEIN_COORDINATOR_HISTORY_H
#define SKEIN_COORDINATOR_HISTORY_H

#include "coordinator/scheduler/planning.h"

#include <sys/queue.h>

typedef struct sk_history sk_history;

typedef enum {
    SK_RECORD_QUEUED,
    SK_RECORD_RUNNING,
    SK_RECORD_FINISHED,
    SK_RECORD_FAILED,
    SK_RECORD_CANCELLED,
} sk_record_state;

/* The history owns it. Its query fills it in, until sk_history_close. */
typedef struct sk_record {
    uint64_t id;
    sk_record_state state;
    uint64_t began; /* on the monotonic clock */
    uint64_t rows;
    uint64_t tasks;      /* of the current run, as far as it is planned */
    uint64_t tasks_done; /* likewise */
    double progress;     /* the most that sk_run_progress has given */
    uint64_t tasks_sent; /* over all runs */
    uint64_t bytes_exchanged;
    uint64_t bytes_spilled;
    uint64_t cpu_microseconds; /* of the workers */
    sk_planned planned;        /* of the current run, if any */
    bool stepping;             /* another thread is using that */

    /* The history's own */
    TAILQ_ENTRY(sk_record) siblings;
    uint64_t started;
    uint64_t elapsed;
    json_t *user;
    json_t *sql;
    json_t *error;
    json_t *retry_reasons;
    char *explained; /* takes the place of `planned` soon after the end, and while it is stepping */
} sk_record;

sk_history *sk_history_create(sk_loop *loop);
void sk_history_destroy(sk_history *history);

sk_record *sk_history_open(sk_history *history, uint64_t id, const char *user, const char *sql);
/* Logs the reason too. */
void sk_record_retry(sk_record *record, const char *format, ...) SK_PRINTF(2, 3);
/* Logs the end. The record stays valid until the loop's next turn. `error` is NULL for success. */
void sk_history_close(sk_history *history, sk_record *record, const sk_error *error);

void sk_history_count_failure(sk_history *history, const sk_error *error);

/* As sk_scheduler_queries, sk_scheduler_query and sk_scheduler_count. */
json_t *sk_history_list(const sk_history *history);
json_t *sk_history_find(const sk_history *history, uint64_t id);
sk_scheduler_totals sk_history_count(const sk_history *history);

#endif
