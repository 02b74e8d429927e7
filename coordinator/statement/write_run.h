/*
 * One run of a statement that changes tables or the catalog. Each kind is a list of steps, in the file of its
 * name. A step is called until it is done; those that start something are followed by one that awaits it.
 */
#ifndef SKEIN_STATEMENT_WRITE_RUN_H
#define SKEIN_STATEMENT_WRITE_RUN_H

#include "coordinator/roles/rights.h"
#include "coordinator/statement/portal.h"
#include "coordinator/storage/inner_query.h"
#include "coordinator/storage/merge.h"
#include "coordinator/write/edit.h"

typedef struct {
    sk_portal *portal;
    sk_session *session;
    sk_arena *arena;
    const sk_write_syntax *syntax;
    sk_transaction *transaction;
    sk_edit edit;
    sk_catalog_state privileges; /* see sk_session_privileges */
    sk_rights rights;

    size_t next_step; /* a step may set it, to be called next in place of the one that follows */
    bool finished;    /* a step may set it, to skip the rest */
    bool stale;       /* a step may set it, to have the statement begin again on newer tables */
    uint64_t table;
    sk_design design;

    sk_bind_job *job;
    bool located; /* the job's SQL is the statement's own query, so that positions hold */
    sk_inner_query *query;

    void *own; /* whatever else a kind needs, with what frees it */
    sk_callback release_own;
} sk_write_run;

typedef sk_progress sk_write_step(sk_write_run *run, sk_error *error);

typedef struct {
    sk_write_step *const *steps; /* ends with NULL */
    /* NULL, or gives the query that shows the types of the parameters, and a new reference to what it binds
     * in. */
    const char *(*compose)(sk_write_run *run, const sk_cluster **snapshot, sk_error *error);
    bool reads_only;   /* it is allowed in a read-only transaction */
    bool unrepeatable; /* after a conflict it cannot simply run again */
} sk_write_plan;

/* Stops whatever it has started. */
void sk_write_run_clear(sk_write_run *run);

/* Steps. */
sk_write_step sk_find_target;    /* sets `table` and `design` */
sk_write_step sk_guard_target;   /* keeps merges away from it */
sk_write_step sk_await_binding;  /* of `job`, if there is one */
sk_write_step sk_await_query;    /* of `query`, if there is one */
sk_write_step sk_write_to_table; /* starts the bound query, with its rows going to the target */
sk_write_step sk_add_to_table;   /* adds the files that it wrote, and counts its rows */

/* For steps. Each replaces the run's job or query. `snapshot` is taken over, and NULL stands for the run's
 * own. */
void sk_start_binding(sk_write_run *run, sk_job_request request);
void sk_bind_query(sk_write_run *run, const char *sql, const sk_cluster *snapshot);
/* Binds the statement's own query, with its CTEs. */
sk_write_step sk_bind_source;
const char *sk_source_query(sk_write_run *run, const sk_cluster **snapshot, sk_error *error);
const sk_statement *sk_bound_statement(const sk_write_run *run);
/* Fails unless the bound query's rows can be stored. */
bool sk_check_storable(const sk_write_run *run, sk_error *error) SK_CHECKED;
void sk_run_bound(sk_write_run *run, sk_sink sink);
/* The same, once its columns are checked against the design. */
sk_progress sk_write_rows(sk_write_run *run, sk_sink sink, sk_error *error);
void sk_run_inner(sk_write_run *run, const sk_cluster *snapshot, const char *sql, sk_sink sink);
sk_inner_request sk_inner_request_of(sk_write_run *run, sk_sink sink);

const sk_table_version *sk_target_table(const sk_write_run *run);
sk_sink sk_target_sink(sk_write_run *run);
sk_progress sk_guard_table(sk_write_run *run, uint64_t table, sk_error *error);
void sk_count_rows(sk_write_run *run, uint64_t rows);

#endif
