/* What the scheduler is asked to run, and its totals of what it has run. */
#ifndef SKEIN_COORDINATOR_SCHEDULER_REQUEST_H
#define SKEIN_COORDINATOR_SCHEDULER_REQUEST_H

#include "skein/planner.h"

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
    sk_settings settings;
    sk_bytes formats;
    const char *destination; /* see sk_plan_options */
    sk_columns destination_columns;
} sk_query_request;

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
