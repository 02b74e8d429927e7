/*
 * A client's statement on its way into the query log. Its portal and its queries each hold a reference and
 * add what they have used, and the last to let go adds the row. All of it belongs to the loop.
 */
#ifndef SKEIN_QUERY_LOG_STATEMENT_H
#define SKEIN_QUERY_LOG_STATEMENT_H

#include "coordinator/query_log/log.h"

/* The cells of a row, which segments.h stores in this order. */
#define SK_QUERY_LOG_COLUMNS                                                                                 \
    "id BIGINT, user_name TEXT, sql TEXT, state TEXT, error TEXT, sqlstate TEXT, started TIMESTAMPTZ, "      \
    "elapsed_ms DOUBLE, queued_ms DOUBLE, cpu_ms DOUBLE, rows BIGINT, bytes_returned BIGINT, "               \
    "bytes_exchanged BIGINT, bytes_spilled BIGINT, resource_group TEXT, pid INT, application_name TEXT, "    \
    "client_addr TEXT"

enum {
    SK_QUERY_LOG_WIDTH = 18,
    SK_QUERY_LOG_USER_CELL = 1
};

/* Who sent a statement. */
typedef struct {
    const char *user;
    const char *resource_group;
    const char *application;
    const char *address;
    uint32_t process;
} sk_sender;

typedef struct {
    uint64_t id;
    sk_sender sender;
    const char *sql;  /* as it was sent, but for passwords */
    uint64_t started; /* epoch microseconds */

    /* For its holders to keep up. */
    uint64_t queued_microseconds;
    uint64_t cpu_microseconds;
    uint64_t rows;
    uint64_t bytes_returned;
    uint64_t bytes_exchanged;
    uint64_t bytes_spilled;
    uint32_t queries;     /* how many it has started on the workers: the first has the statement's id */
    uint32_t unfinished;  /* how many of those have not ended */
    uint32_t queued;      /* how many of those wait for a place */
    bool failure_counted; /* among the scheduler's totals, by one of those queries */

    /* Its own. */
    sk_query_log *log;
    sk_arena *arena;
    unsigned references;
    bool had_password;
    uint64_t began;    /* on the monotonic clock */
    uint64_t ended;    /* likewise */
    const char *state; /* NULL until it has ended */
    const char *sqlstate;
    const char *error;
} sk_logged_statement;

/* Copies its arguments. The texts need not be UTF-8. `began` is on the monotonic clock. */
sk_logged_statement *sk_logged_begin(sk_query_log *log, uint64_t id, sk_sender sender, const char *sql,
                                     uint64_t began);
/* Only the first call counts, and returns true. `error` is NULL for success. */
bool sk_logged_end(sk_logged_statement *statement, const sk_error *error);
/* These two take NULL. The last reference must not go before the statement has ended. */
sk_logged_statement *sk_logged_retain(sk_logged_statement *statement);
void sk_logged_release(sk_logged_statement **owner);

/* Whether the error means that somebody stopped the statement, rather than that it failed. */
bool sk_is_cancellation(const sk_error *error);

#endif
