/* What the scheduler is asked to run, how it answers, and its totals. */
#ifndef SKEIN_COORDINATOR_SCHEDULER_REQUEST_H
#define SKEIN_COORDINATOR_SCHEDULER_REQUEST_H

#include "coordinator/query_log/statement.h"
#include "skein/planner.h"

struct evbuffer;

typedef struct sk_scheduler sk_scheduler;
typedef struct sk_query sk_query;

/* A bound statement and what keeps it alive. */
typedef struct {
    sk_arena *arena;
    const sk_cluster *snapshot;
    const sk_statement *statement;
} sk_bound;

typedef enum {
    SK_QUERY_RUN,
    SK_QUERY_EXPLAIN,
    SK_QUERY_ANALYZE,
} sk_query_mode;

typedef struct {
    sk_query_mode mode;
    const char *user;
    sk_logged_statement *logged; /* NULL, or the client's statement, which is told what the query uses */
    sk_settings settings;
    sk_bytes formats;
    const char *destination; /* see sk_plan_options */
    sk_columns destination_columns;
} sk_query_request;

typedef struct {
    uint64_t rows;
    const json_t *explained; /* for SK_QUERY_EXPLAIN and SK_QUERY_ANALYZE */
    sk_texts written; /* with a destination, in pairs: a worker, and sk_task_report.written of its task */
} sk_query_outcome;

/* Called on the loop, never from inside a call to query.h. Arguments live until the handler returns. */
typedef struct {
    void (*notice)(void *context, const char *message);
    void (*fields)(void *context, sk_fields fields); /* before any rows, for a dynamic statement only */
    /* Take all of `rows`: whole DataRow messages. Return false to get no more until sk_query_resume. */
    bool (*rows)(void *context, struct evbuffer *rows, uint64_t count);
    /* Exactly once, after all rows, with an outcome or an error. The query is gone when this returns. */
    void (*finished)(void *context, const sk_query_outcome *outcome, const sk_error *error);
} sk_query_handlers;

typedef struct {
    uint64_t queued;
    uint64_t running;
    uint64_t finished; /* these and the rest count from the start of the process */
    uint64_t failed;
    uint64_t cancelled;
    uint64_t retries;
    uint64_t tasks;
    uint64_t rows;
    uint64_t bytes_exchanged;
    uint64_t microseconds;
} sk_scheduler_totals;

#endif
