#include "coordinator/statement/job.h"

#include "coordinator/catalog/catalog.h"
#include "coordinator/lake/pin.h"
#include "coordinator/postgres/dialect.h"
#include "coordinator/session/activity.h"
#include "coordinator/session/scope.h"
#include "coordinator/statement/isolation.h"
#include "coordinator/system/state.h"
#include "skein/http.h"
#include "skein/units.h"

#include <event2/event.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A result is held whole, since a thread of the pool must never wait for a client. */
enum {
    SMALL_RESULT = 4 << 20,
    LARGEST_RESULT = 64 << 20,
    TICK_MICROSECONDS = 50000,
    PATIENT_TICKS = 10,
    PLANNING_SECONDS = 60
};

struct sk_bind_job {
    const sk_backend *backend;
    sk_arena *arena;
    sk_job_kind kind;
    const char *sql;
    const char *name;
    sk_script_queries queries;
    const sk_cluster *snapshot; /* what the next attempt binds in */
    sk_snapshots kept;          /* see sk_transaction_kept */
    sk_name_scope scope;
    sk_dialect_context dialect;
    sk_bytes formats;
    sk_numbers parameter_types;
    sk_described_query described;
    sk_pivot_values pivots;
    sk_read_request reads;
    sk_catalog_state privileges;
    sk_system_state system;
    sk_job_result result;
    sk_error error;
    uint64_t cpu_microseconds;

    /* The loop's. */
    sk_session *session; /* NULL once released */
    struct event *ticker;
    bool refreshed;
    uint64_t refreshed_table; /* the last one that was looked at again */
    bool finished;

    pthread_mutex_t lock; /* guards the rest */
    sk_binding *running;
    unsigned ticks; /* since it began to bind, or to execute */
    bool executing;
    bool overdue;
    bool cancelled;
    bool movable; /* the workers could run it instead */
    bool moved;
};

static bool is_wanted(sk_bind_job *job) {
    pthread_mutex_lock(&job->lock);
    bool wanted = !job->cancelled && !job->moved;
    pthread_mutex_unlock(&job->lock);
    return wanted;
}

static void set_running(sk_bind_job *job, sk_binding *binding, bool executing, bool movable) {
    pthread_mutex_lock(&job->lock);
    job->running = binding;
    job->ticks = 0;
    job->executing = executing;
    job->movable = movable;
    pthread_mutex_unlock(&job->lock);
}

static void on_tick(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor;
    (void)what;
    sk_bind_job *job = context;
    pthread_mutex_lock(&job->lock);
    job->ticks += job->running != NULL;
    job->moved |= job->movable && job->ticks > PATIENT_TICKS;
    if (!job->executing && job->ticks > PLANNING_SECONDS * (1000000 / TICK_MICROSECONDS)) {
        job->overdue = true;
    }
    if (job->running != NULL && (job->cancelled || job->moved || job->overdue)) {
        sk_binding_cancel(job->running);
    }
    pthread_mutex_unlock(&job->lock);
}

static bool collect_rows(sk_bind_job *job, sk_row_encoder *encoder, duckdb_result *result, size_t limit) {
    bool ok = true;
    for (duckdb_data_chunk chunk; ok && (chunk = duckdb_fetch_chunk(*result)) != NULL;) {
        job->result.count += duckdb_data_chunk_get_size(chunk);
        ok = sk_rows_encode(encoder, chunk, &job->result.rows, &job->error) &&
             (job->result.rows.size <= limit ||
              sk_fail(&job->error, SK_STATE_LIMIT,
                      "a result that the coordinator computes is limited to %zu MB", limit >> 20));
        duckdb_destroy_data_chunk(&chunk);
    }
    return ok &&
           (duckdb_result_error(result) == NULL || sk_fail_engine(&job->error, duckdb_result_error(result)));
}

static bool execute(sk_bind_job *job, duckdb_connection connection, size_t limit) {
    duckdb_prepared_statement statement = NULL;
    sk_row_encoder *encoder =
        sk_rows_prepare(connection, job->result.bound.statement->sql, job->formats, &statement,
                        job->result.bound.arena, &job->result.fields, &job->error);
    if (encoder == NULL) {
        return false;
    }
    duckdb_result result;
    bool ok = duckdb_execute_prepared_streaming(statement, &result) == DuckDBSuccess
                  ? collect_rows(job, encoder, &result, limit)
                  : sk_fail_engine(&job->error, duckdb_result_error(&result));
    duckdb_destroy_result(&result);
    duckdb_destroy_prepare(&statement);
    sk_row_encoder_destroy(encoder);
    return ok;
}

static bool workers_could_run(const sk_bind_job *job, const sk_statement *statement) {
    bool usable = false;
    SK_EACH (worker, job->result.bound.snapshot->workers) {
        usable |= worker->usable;
    }
    return usable && !statement->local &&
           (statement->unsupported == NULL || job->system.variables.settings.fallback == SK_FALLBACK_ALLOW);
}

static void run_here(sk_bind_job *job, sk_binding *binding, const sk_statement *statement) {
    bool movable = workers_could_run(job, statement);
    set_running(job, binding, true, movable);
    job->system.is_running = true;
    job->result.ran = execute(job, sk_binding_connection(binding), movable ? SMALL_RESULT : LARGEST_RESULT);
    job->system.is_running = false;
    if (!job->result.ran) {
        sk_buffer_free(&job->result.rows);
        bool too_much =
            strcmp(job->error.sqlstate, SK_STATE_LIMIT) == 0 || strcmp(job->error.sqlstate, "53200") == 0;
        if (movable && (too_much || !is_wanted(job))) {
            job->error = (sk_error){0};
        }
    }
}

static void infer_types(sk_bind_job *job, sk_binding *binding) {
    job->dialect.binding = binding;
    sk_job_result *result = &job->result;
    result->parameter_types = SK_CLONE(job->arena, job->parameter_types);
    if (sk_infer_types(&job->dialect, job->arena, job->sql, result->parameter_types, &result->fields,
                       &job->error)) {
        job->error = (sk_error){0};
    }
}

static void bind_statement(sk_bind_job *job, sk_binding *binding, const char *sql) {
    sk_bound *bound = &job->result.bound;
    SK_EACH (values, job->pivots) {
        sql = sk_fill_pivot(bound->arena, sql, *values);
    }
    bound->statement = sk_binding_bind(binding, bound->arena, sql, &job->error);
    if (job->pivots.count > 0) {
        job->error.position = 0;
    }
    const char *cast =
        bound->statement != NULL && job->described.sql != NULL
            ? sk_cast_as_described(&job->dialect, bound->arena, bound->statement, &job->described)
            : NULL;
    if (cast != NULL) {
        bound->statement = sk_binding_bind(binding, bound->arena, cast, &job->error);
    }
    if (!sk_check_query_reads(&job->dialect, &job->reads, job->sql, &job->result.qualified, bound->statement,
                              &job->error)) {
        bound->statement = NULL;
    }
    if (bound->statement == NULL) {
        return;
    }
    job->error = (sk_error){0};
    job->result.fields = bound->statement->fields;
    if (job->kind == SK_JOB_RUN && (bound->statement->local || bound->statement->constant)) {
        run_here(job, binding, bound->statement);
    }
}

static sk_binding *begin_binding(sk_bind_job *job) {
    const char *zone = job->system.variables.settings.time_zone;
    sk_binding *binding = is_wanted(job)
                              ? sk_binding_begin(job->backend->binder, job->system.cluster, zone, &job->error)
                              : NULL;
    if (binding != NULL) {
        sk_system_use(&job->system, sk_binding_connection(binding));
        set_running(job, binding, false, false);
    }
    return binding;
}

static void end_binding(sk_bind_job *job, sk_binding *binding) {
    set_running(job, NULL, false, false);
    sk_system_use(NULL, NULL);
    sk_binding_end(binding);
}

static bool is_unwanted(void *job) {
    return !is_wanted(job);
}

/* Gives the query the versions that it reads of Iceberg and Delta tables. Others may bind while it waits for
 * them. */
static bool pin_lake_tables(sk_bind_job *job, const sk_qualified *query) {
    sk_bound *bound = &job->result.bound;
    sk_lake_pins pins = {0};
    if (!sk_lake_find_pins(job->running, bound->snapshot, query, bound->arena, &pins, &job->error)) {
        return false;
    }
    if (pins.count == 0) {
        return true;
    }
    end_binding(job, job->running);
    sk_http_abandon_when(is_unwanted, job);
    const sk_cluster *pinned =
        sk_lake_pin_all(job->backend->lakes, bound->snapshot, pins, job->kept, &job->error);
    sk_http_abandon_when(NULL, NULL);
    if (pinned == NULL) {
        return false;
    }
    sk_snapshot_release(bound->snapshot);
    job->system.cluster = bound->snapshot = pinned;
    return begin_binding(job) != NULL;
}

static void work_on_query(sk_bind_job *job, sk_binding *binding) {
    sk_arena *arena = job->result.bound.arena;
    sk_rewritten rewritten;
    sk_qualified query;
    job->dialect.binding = binding;
    if (!sk_dialect_rewrite(arena, &job->dialect, job->sql, &rewritten, &job->error)) {
        return;
    }
    if (sk_binding_qualify(binding, arena, rewritten.sql, &job->scope, job->dialect.for_view, &query,
                           &job->error)) {
        job->result.qualified = query;
        if (job->kind != SK_JOB_RESOLVE && pin_lake_tables(job, &query)) {
            bind_statement(job, job->running, query.sql);
        }
        if (job->error.position > 0) {
            job->error.position = sk_qualified_position(&query, job->error.position);
        }
    }
    job->error.position = sk_rewritten_position(&rewritten, job->error.position);
}

/* Only a query that the engine cannot read as it stands needs the dialect's respellings to be tried. */
static bool parses(sk_bind_job *job, sk_binding *binding, const char *sql) {
    sk_rewritten rewritten;
    if (sk_binding_parses(binding, sql, &job->error)) {
        return true;
    }
    job->dialect.binding = binding;
    return !sk_dialect_rewrite(job->result.bound.arena, &job->dialect, sql, &rewritten, &(sk_error){0}) ||
           sk_binding_parses(binding, rewritten.sql, &(sk_error){0});
}

static void parse_queries(sk_bind_job *job, sk_binding *binding) {
    SK_EACH (query, job->queries) {
        if (parses(job, binding, query->sql)) {
            continue;
        }
        if (job->error.position > 0) {
            job->error.position =
                query->characters + sk_count_characters(query->sql, job->error.position - 1) + 1;
        }
        return;
    }
    job->error = (sk_error){0};
}

static void work(sk_bind_job *job) {
    sk_binding *binding = begin_binding(job);
    if (binding == NULL) {
        return;
    }
    if (job->kind == SK_JOB_PARSE) {
        parse_queries(job, binding);
    } else if (job->kind == SK_JOB_CHECK_MACRO) {
        if (sk_binding_check_macro(binding, job->name, job->sql, &job->error)) {
            job->error = (sk_error){0};
        }
    } else if (job->kind == SK_JOB_INFER) {
        infer_types(job, binding);
    } else if (job->kind != SK_JOB_CHECK_ZONE) {
        work_on_query(job, binding);
    }
    if (job->running != NULL) {
        end_binding(job, job->running);
    }
    if (job->overdue && job->error.kind != SK_ERROR_NONE) {
        sk_fail(&job->error, SK_STATE_LIMIT, "planning the statement took more than %d seconds",
                PLANNING_SECONDS);
    }
    if (strcmp(job->error.sqlstate, SK_STATE_NO_TABLE) == 0) {
        sk_rest_source_explain(job->backend->lakes->source, &job->error);
    }
}

static void work_and_measure(void *context) {
    sk_bind_job *job = context;
    uint64_t before = sk_thread_cpu_microseconds();
    work(job);
    job->cpu_microseconds += sk_thread_cpu_microseconds() - before;
}

static void clear_result(sk_bind_job *job) {
    if (job->result.bound.arena != NULL) {
        sk_arena_destroy(job->result.bound.arena);
        sk_snapshot_release(job->result.bound.snapshot);
    }
    sk_buffer_free(&job->result.rows);
    job->result = (sk_job_result){0};
    job->error = (sk_error){0};
}

static void destroy(sk_bind_job *job) {
    clear_result(job);
    sk_snapshot_release(job->snapshot);
    SK_EACH (kept, job->kept) {
        sk_snapshot_release(*kept);
    }
    sk_state_clear(&job->privileges);
    json_decref(job->system.queries);
    event_free(job->ticker);
    pthread_mutex_destroy(&job->lock);
    sk_arena_destroy(job->arena);
}

static void submit_again(void *context);

/* A file that was saved or mended a moment ago may not have been reported yet, or be in the middle of being
 * read. */
static bool refresh_if_outdated(sk_bind_job *job) {
    const sk_table *broken = NULL;
    SK_EACH (table, job->system.cluster->tables) {
        if (table->problem != NULL && strcmp(job->error.sqlstate, SK_STATE_DATA) == 0 &&
            strncmp(table->problem, job->error.message, strlen(job->error.message)) == 0 && broken == NULL) {
            broken = table;
        }
    }
    if (broken != NULL ? broken->id == job->refreshed_table
                       : job->refreshed || strcmp(job->error.sqlstate, SK_STATE_NO_TABLE) != 0) {
        return false;
    }
    job->refreshed = true;
    job->refreshed_table = broken != NULL ? broken->id : 0;
    sk_catalog_refresh(job->backend->catalog, (sk_counts){&job->refreshed_table, broken != NULL},
                       submit_again, job);
    clear_result(job);
    return true;
}

static bool repeats_reads(const sk_session *session) {
    return session->transaction != NULL && session->status != SK_IDLE &&
           sk_variables_isolation(&session->variables) != SK_READ_COMMITTED;
}

static void on_done(void *context) {
    sk_bind_job *job = context;
    evtimer_del(job->ticker);
    if (job->session == NULL) {
        destroy(job);
    } else if (!refresh_if_outdated(job)) {
        if (job->result.bound.statement != NULL) {
            sk_session_note_reads(job->session, job->result.bound.statement, false);
        }
        if (job->result.bound.statement != NULL && repeats_reads(job->session)) {
            sk_lake_keep_versions(job->session->transaction, job->result.bound.snapshot);
        }
        sk_activity_charge(job->session, job->cpu_microseconds);
        job->finished = true;
        sk_session_wake(job->session);
    }
}

static void submit(sk_bind_job *job) {
    sk_state_clear(&job->privileges);
    job->privileges = sk_session_privileges(job->session, job->snapshot);
    job->system.privileges = &job->privileges;
    job->system.cluster = sk_snapshot_retain(job->snapshot);
    job->result.bound = (sk_bound){sk_arena_create(), job->system.cluster, NULL};
    evtimer_add(job->ticker, &(struct timeval){.tv_usec = TICK_MICROSECONDS});
    sk_pool_submit(job->backend->pool, work_and_measure, on_done, job);
}

static void submit_again(void *context) {
    sk_bind_job *job = context;
    if (job->session == NULL) {
        destroy(job);
        return;
    }
    const sk_cluster *renewed = sk_catalog_renew(job->backend->catalog, job->snapshot);
    sk_snapshot_release(job->snapshot);
    job->snapshot = renewed;
    submit(job);
}

/* A job that reads no table must not fix what a transaction sees. */
static const sk_cluster *take_snapshot(sk_session *session, const sk_job_request *request, sk_error *error) {
    if (request->kind == SK_JOB_CHECK_ZONE || request->kind == SK_JOB_PARSE) {
        return sk_catalog_snapshot(session->backend->catalog);
    }
    return request->snapshot != NULL ? sk_snapshot_retain(request->snapshot)
                                     : sk_session_snapshot(session, error);
}

sk_bind_job *sk_job_start(sk_session *session, sk_job_request request) {
    sk_arena *arena = sk_arena_create();
    sk_bind_job *job = SK_NEW(arena, sk_bind_job);
    job->backend = session->backend;
    job->arena = arena;
    job->kind = request.kind;
    job->sql = sk_arena_text(arena, request.sql);
    job->name = sk_arena_text(arena, request.name);
    SK_EACH (query, request.queries) {
        SK_PUSH(arena, job->queries, (sk_script_query){sk_arena_text(arena, query->sql), query->characters});
    }
    job->pivots = SK_CLONE(arena, request.pivots);
    SK_EACH (values, job->pivots) {
        *values = SK_CLONE(arena, *values);
        SK_EACH (value, *values) {
            *value = sk_arena_text(arena, *value);
        }
    }
    job->scope = sk_session_scope(arena, session, request.variables);
    job->reads = request.reads;
    job->reads.sql = sk_arena_text(arena, request.reads.sql);
    job->formats = request.formats;
    job->formats.data = sk_arena_copy(arena, request.formats.data, request.formats.size);
    job->parameter_types = SK_CLONE(arena, request.parameter_types);
    job->described = (sk_described_query){sk_arena_text(arena, request.described.sql),
                                          SK_CLONE(arena, request.described.parameter_types),
                                          SK_CLONE(arena, request.described.result_types)};
    job->system = sk_system_capture(arena, session, request.sql);
    job->system.variables = *request.variables;
    job->dialect = (sk_dialect_context){.session = &job->system,
                                        session->process,
                                        request.variables->postgres,
                                        request.for_view,
                                        request.for_workers};
    job->dialect.for_macro = request.kind == SK_JOB_RESOLVE;
    job->session = session;
    job->ticker = event_new(sk_loop_base(job->backend->loop), -1, EV_PERSIST, on_tick, job);
    pthread_mutex_init(&job->lock, NULL);
    job->snapshot = take_snapshot(session, &request, &job->error);
    if (repeats_reads(session)) {
        job->kept = SK_CLONE(arena, sk_transaction_kept(session->transaction));
    }
    SK_EACH (kept, job->kept) {
        sk_snapshot_retain(*kept);
    }
    job->finished = job->snapshot == NULL;
    if (!job->finished) {
        submit(job);
    }
    return job;
}

sk_progress sk_job_wait(const sk_bind_job *job, sk_error *error) {
    if (!job->finished) {
        return SK_WAITING;
    }
    *error = job->error;
    return sk_done_if(error->kind == SK_ERROR_NONE);
}

sk_job_result *sk_job_result_of(sk_bind_job *job) {
    return &job->result;
}

void sk_job_release(sk_bind_job **owner) {
    sk_bind_job *job = *owner;
    *owner = NULL;
    if (job != NULL && job->finished) {
        destroy(job);
    } else if (job != NULL) {
        job->session = NULL;
        pthread_mutex_lock(&job->lock);
        job->cancelled = true;
        pthread_mutex_unlock(&job->lock);
        on_tick(-1, 0, job);
    }
}
