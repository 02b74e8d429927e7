/* A query that the coordinator runs as a step of something else, and whose whole outcome it keeps. On the
 * loop. */
#ifndef SKEIN_STORAGE_INNER_QUERY_H
#define SKEIN_STORAGE_INNER_QUERY_H

#include "coordinator/scheduler/query.h"
#include "coordinator/session/backend.h"
#include "coordinator/write/design.h"

typedef struct {
    const sk_backend *backend;
    const char *user;
    sk_settings settings;
    sk_sink sink;         /* with no destination, the rows come back: keep them few */
    sk_callback finished; /* never from inside a call to this header */
    void (*notice)(void *context, const char *message); /* may be NULL */
    void *context;
    sk_logged_statement *logged; /* NULL, or the client's statement that it is part of */
} sk_inner_request;

/* Others only read the first group of fields. */
typedef struct {
    bool finished;
    sk_error error;
    uint64_t rows;
    sk_texts written; /* see sk_query_outcome */
    sk_texts cells;   /* the result as text, row after row; NULL for NULL */

    sk_arena *arena;
    sk_inner_request request;
    const char *sql;
    sk_bound bound;
    sk_query *query;
    bool released;
} sk_inner_query;

/* Takes over the bound statement. */
sk_inner_query *sk_inner_query_run(const sk_inner_request *request, sk_bound bound);
/* Takes over the reference to the snapshot. The SQL is DuckDB's own, with every schema written out. */
sk_inner_query *sk_inner_query_start(const sk_inner_request *request, const sk_cluster *snapshot,
                                     const char *sql);
/* Cancels it if it still runs, and clears the pointer. Takes NULL. */
void sk_inner_query_release(sk_inner_query **owner);

#endif
