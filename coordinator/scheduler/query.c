/* The life of one query: queued, planned, run, started again if need be, and finished. */
#include "coordinator/scheduler/query.h"
#include "coordinator/catalog/catalog.h"
#include "coordinator/scheduler/admission.h"
#include "skein/log.h"
#include "skein/units.h"

#include <event2/event.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    RESTART_LIMIT = 4,
    STALL_SECONDS = 5,
    UNCROWDED_QUERIES = 2
};

/* A refresh of the catalog cannot be called off, so it may outlive the query that waits for it. */
struct sk_refresh {
    sk_query *query;
};

void sk_query_wake(sk_query *query) {
    event_active(query->wake, 0, 0);
}

void sk_query_cancel(sk_query *query, const sk_error *reason) {
    if (query->error.kind == SK_ERROR_NONE)
        query->error = *reason;
    sk_query_wake(query);
}

void sk_query_resume(sk_query *query) {
    if (!query->host)
        return;
    sk_host_resume(query->host);
    event_del(query->stalled);
    sk_query_wake(query);
}

/* ---- Admission ---- */

static void begin(sk_query *query);

void sk_scheduler_admit(sk_scheduler *scheduler) {
    for (sk_query *query; (query = sk_admission_next(scheduler));)
        begin(query);
}

static void ask_for_place(sk_query *query) {
    sk_error refusal;
    sk_scheduler_admit(query->scheduler);
    if (!query->has_place && !sk_admission_may_wait(query, &refusal))
        sk_query_cancel(query, &refusal);
}

static void give_up_place(sk_query *query) {
    if (sk_admission_free_place(query))
        sk_scheduler_admit(query->scheduler);
}

/* Cursors that nobody reads must not shut out everyone else, their own client included. */
static void on_stalled(evutil_socket_t descriptor, short what, void *query) {
    (void)descriptor, (void)what;
    give_up_place(query);
}

static const sk_run_status *status_of(const sk_query *query) {
    return sk_run_status_of(query->record->planned.run);
}

static void wake(void *query) {
    sk_query_wake(query);
}

static void begin_run(sk_query *query) {
    sk_scheduler *scheduler = query->scheduler;
    scheduler->running++;
    query->host = sk_host_create(&(sk_host_options){&scheduler->parts, &scheduler->peers, query->record,
                                                    query->run_id, query->request.settings, query->avoided,
                                                    wake, query, &query->group->limits});
}

static void end_run(sk_query *query) {
    query->scheduler->running--;
    sk_host_destroy(query->host);
    query->host = NULL;
}

/* ---- Finishing ---- */

static void note_ending(sk_query *query, const sk_error *error) {
    sk_logged_statement *logged = query->request.logged;
    if (!logged)
        return;
    logged->unfinished--;
    logged->failure_counted |= error != NULL;
    logged->cpu_microseconds += query->record->cpu_microseconds;
    logged->bytes_exchanged += query->record->bytes_exchanged;
    logged->bytes_spilled += query->record->bytes_spilled;
    sk_logged_release(&query->request.logged);
}

static void finish(sk_query *query, const sk_query_outcome *outcome, const sk_error *error) {
    sk_scheduler *scheduler = query->scheduler;
    if (query->refresh)
        query->refresh->query = NULL;
    if (query->planning)
        sk_planning_abandon(query->planning);
    if (query->host)
        end_run(query);
    sk_planned_free(&(sk_planned){query->queued});
    TAILQ_REMOVE(&scheduler->queries, query, siblings);
    sk_admission_leave_queue(query);
    note_ending(query, error);
    sk_history_close(scheduler->history, query->record, error);
    give_up_place(query);

    query->handlers.finished(query->context, outcome, error);
    event_free(query->wake);
    event_free(query->stalled);
    sk_snapshot_release(query->first_snapshot);
    sk_arena_destroy(query->arena);
}

static void succeed(sk_query *query) {
    sk_query_mode mode = query->request.mode;
    const sk_planned *planned = &query->record->planned;
    json_t *explained = mode == SK_QUERY_ANALYZE   ? sk_run_explain(planned->run)
                        : mode == SK_QUERY_EXPLAIN ? sk_plan_explain(planned->plan)
                                                   : NULL;
    sk_query_outcome outcome = {.explained = explained};
    if (planned->run && sk_plan_result(planned->plan)->kind != SK_OUTPUT_RESULT)
        query->record->rows = sk_run_sum_up(planned->run, &outcome.written, query->arena);
    outcome.rows = query->record->rows;
    finish(query, &outcome, NULL);
    json_decref(explained);
}

/* ---- Planning ---- */

static bool same_columns(sk_columns before, sk_columns after) {
    bool same = before.count == after.count;
    for (size_t i = 0; same && i < before.count; i++)
        same = strcmp(before.items[i].name, after.items[i].name) == 0 &&
               strcmp(before.items[i].type, after.items[i].type) == 0;
    return same;
}

static sk_columns fixed_columns(const sk_statement *statement) {
    return statement->dynamic ? (sk_columns){0} : statement->columns;
}

static void on_planned(void *context, sk_planned planned, const sk_error *error) {
    sk_query *query = context;
    const sk_statement *statement = planned.bound.statement;
    query->planning = NULL;
    sk_planned_free(&query->record->planned);
    query->record->planned = planned;
    sk_query_wake(query);
    if (error)
        sk_query_cancel(query, error);
    if (query->error.kind != SK_ERROR_NONE)
        return;
    if (!same_columns(query->columns, fixed_columns(statement))) {
        sk_fail(&query->error, "40001",
                "the result's columns changed as the query started; run the query again");
        return;
    }
    if (statement->unsupported && query->restarts == 0)
        query->handlers.notice(
            query->context,
            sk_arena_format(query->arena, "this query runs on one worker: %s", statement->unsupported));
    sk_texts notices = query->restarts == 0 ? sk_plan_notices(planned.plan) : (sk_texts){0};
    SK_EACH (notice, notices)
        query->handlers.notice(query->context, *notice);
    if (query->request.mode != SK_QUERY_EXPLAIN)
        begin_run(query);
}

static void begin(sk_query *query) {
    const sk_query_request *request = &query->request;
    sk_admission_leave_queue(query);
    query->record->state = SK_RECORD_RUNNING;
    query->avoided = SK_CLONE(query->arena, query->unreachable);
    if (request->mode != SK_QUERY_EXPLAIN && !request->destination && query->restarts == 0 &&
        request->settings.scheduling == SK_SCHEDULING_AUTO)
        sk_peers_add_slow(&query->scheduler->peers, sk_monotonic_microseconds(), &query->avoided,
                          query->arena);
    if (!query->queued.arena)
        query->queued = (sk_bound){sk_arena_create(), sk_snapshot_retain(query->first_snapshot)};
    query->planning = sk_planning_start(&query->scheduler->parts, query->queued, query->sql, &query->request,
                                        query->run_id, query->avoided, on_planned, query);
    query->queued = (sk_bound){0};
}

/* ---- Starting again ---- */

static void on_refreshed(void *context) {
    sk_query *query = ((struct sk_refresh *)context)->query;
    free(context);
    if (!query)
        return;
    query->refresh = NULL;
    begin(query);
}

/* If not, the run's failure is reworded for the client. */
static bool may_restart(const sk_query *query, sk_error *failure) {
    if (failure->kind != SK_ERROR_LOST && failure->kind != SK_ERROR_STALE)
        return false;
    if (status_of(query)->delivered) {
        sk_fail(failure, failure->kind == SK_ERROR_LOST ? SK_STATE_CONNECTION : "40001",
                "the result is incomplete: after rows had been sent, %s", failure->message);
        return sk_hint(failure, "Discard the rows received so far, and run the query again.");
    }
    return query->restarts < RESTART_LIMIT ||
           sk_fail(failure, failure->kind == SK_ERROR_LOST ? SK_STATE_CONNECTION : "40001",
                   "gave up after %d runs of the query: %s", RESTART_LIMIT + 1, failure->message);
}

static void restart(sk_query *query, const sk_error *failure) {
    SK_EACH (worker, status_of(query)->unreachable)
        SK_PUSH(query->arena, query->unreachable, sk_arena_text(query->arena, *worker));
    end_run(query);
    query->restarts++;
    query->run_id = ++query->scheduler->last_id;
    sk_record_retry(query->record, "starting again, as run %" PRIu64 ": %s", query->run_id, failure->message);
    if (failure->kind == SK_ERROR_STALE) {
        query->refresh = sk_allocate(sizeof *query->refresh);
        query->refresh->query = query;
        sk_catalog_refresh(query->scheduler->parts.catalog, query->tables, on_refreshed, query->refresh);
    } else {
        begin(query);
    }
}

/* ---- Running ---- */

static void drive_run(sk_query *query) {
    if (!sk_host_step(query->host, query->scheduler->running > UNCROWDED_QUERIES))
        return;
    const sk_run_status *run = status_of(query);
    if (run->failure.kind != SK_ERROR_NONE) {
        sk_error failure = run->failure;
        if (may_restart(query, &failure))
            restart(query, &failure);
        else
            finish(query, NULL, &failure);
        return;
    }
    if (run->complete)
        give_up_place(query);
    bool whole = sk_host_deliver(
        query->host, &(sk_result_reader){query->handlers.fields, query->handlers.rows, query->context});
    if (query->error.kind != SK_ERROR_NONE)
        return; /* a handler has cancelled the query, and so woken it again */
    if (whole)
        succeed(query);
    else if (run->paused && query->has_place && !evtimer_pending(query->stalled, NULL))
        evtimer_add(query->stalled, &(struct timeval){.tv_sec = STALL_SECONDS});
}

static void on_wake(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    sk_query *query = context;
    if (query->record->stepping)
        return;
    if (query->error.kind != SK_ERROR_NONE)
        finish(query, NULL, &query->error);
    else if (query->host)
        drive_run(query);
    else if (query->request.mode == SK_QUERY_EXPLAIN && query->record->planned.plan)
        succeed(query);
}

static void remember_statement(sk_query *query, const sk_statement *statement) {
    sk_columns columns = fixed_columns(statement);
    query->sql = sk_arena_text(query->arena, statement->sql);
    query->columns = sk_columns_copy(query->arena, columns);
    SK_EACH (table, statement->tables) {
        SK_PUSH(query->arena, query->tables, (*table)->id);
        query->table_rows += (*table)->rows;
    }
}

sk_query *sk_query_start(sk_scheduler *scheduler, sk_bound bound, const sk_query_request *request,
                         const sk_query_handlers *handlers, void *context) {
    struct event_base *base = sk_loop_base(scheduler->parts.loop);
    sk_arena *arena = sk_arena_create();
    sk_query *query = SK_NEW(arena, sk_query);
    sk_logged_statement *logged = sk_logged_retain(request->logged);
    uint64_t id = logged && logged->queries == 0 ? logged->id : ++scheduler->last_id;
    if (logged) {
        logged->queries++;
        logged->unfinished++;
    }
    *query = (sk_query){
        .scheduler = scheduler,
        .arena = arena,
        .record = sk_history_open(scheduler->history, id, request->user,
                                  logged ? logged->sql : bound.statement->sql),
        .request = sk_query_request_copy(arena, request),
        .handlers = *handlers,
        .context = context,
        .wake = event_new(base, -1, 0, on_wake, query),
        .stalled = evtimer_new(base, on_stalled, query),
        .first_snapshot = sk_snapshot_retain(bound.snapshot),
        .queued = bound,
        .run_id = id,
    };
    sk_admission_join_queue(query);
    remember_statement(query, bound.statement);
    TAILQ_INSERT_TAIL(&scheduler->queries, query, siblings);
    sk_log(SK_LOG_DEBUG, id, "received: %.200s", json_string_value(query->record->sql));

    if (scheduler->stopped.kind != SK_ERROR_NONE)
        sk_query_cancel(query, &scheduler->stopped);
    else if (request->mode == SK_QUERY_EXPLAIN)
        begin(query);
    else
        ask_for_place(query);
    return query;
}
