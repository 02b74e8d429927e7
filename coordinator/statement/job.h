/* A session's use of the binding database, on the pool. */
#ifndef SKEIN_STATEMENT_JOB_H
#define SKEIN_STATEMENT_JOB_H

#include "coordinator/postgres/inference.h"
#include "coordinator/scheduler/query.h"
#include "coordinator/session/session.h"
#include "coordinator/statement/read_check.h"

typedef struct sk_bind_job sk_bind_job;

typedef enum {
    SK_JOB_CHECK_ZONE,
    SK_JOB_INFER, /* see inference.h */
    SK_JOB_BIND,
    SK_JOB_RUN,     /* bind; and run a statement that needs no worker, unless it turns out large or slow */
    SK_JOB_PARSE,   /* only the syntax of `queries` */
    SK_JOB_RESOLVE, /* only give `qualified` */
    SK_JOB_CHECK_MACRO, /* see sk_binding_check_macro */
} sk_job_kind;

typedef struct {
    const char *sql;
    uint32_t characters; /* how many came before it in the text that the client sent */
} sk_script_query;
typedef SK_LIST(sk_script_query) sk_script_queries;

typedef SK_LIST(sk_texts) sk_pivot_values; /* for each call of sk_fill_pivot, in turn */

typedef struct {
    sk_bound bound;         /* whoever takes it over zeroes this */
    sk_qualified qualified; /* the SQL as it was bound */
    sk_fields fields;
    sk_numbers parameter_types;
    bool ran;
    sk_buffer rows;
    uint64_t count;
} sk_job_result;

typedef struct {
    sk_job_kind kind;
    const sk_variables *variables;
    const char *sql;
    sk_bytes formats;           /* SK_JOB_RUN */
    sk_numbers parameter_types; /* SK_JOB_INFER */
    bool for_view;              /* see sk_dialect_context */
    bool for_workers;
    const sk_cluster *snapshot;   /* NULL for the session's */
    sk_script_queries queries;    /* SK_JOB_PARSE */
    const char *name;             /* SK_JOB_CHECK_MACRO */
    sk_described_query described; /* if it has `sql`, the result is to keep these types */
    sk_pivot_values pivots;
    sk_read_request reads;
} sk_job_request;

/* Copies the request, and wakes the session when it has finished. An unknown table is looked for once more.
 */
sk_bind_job *sk_job_start(sk_session *session, sk_job_request request);
sk_progress sk_job_wait(const sk_bind_job *job, sk_error *error);
/* Of a job that is done. It lives as long as the job, and the fields as long as `bound`. */
sk_job_result *sk_job_result_of(sk_bind_job *job);
/* Stops it if it is still running, and clears the pointer. Takes NULL. */
void sk_job_release(sk_bind_job **owner);

#endif
