#include "coordinator/statement/write_run.h"

#include "coordinator/statement/change.h"
#include "coordinator/statement/isolation.h"
#include "coordinator/storage/storage.h"
#include "coordinator/write/sql.h"
#include "coordinator/write/workspace.h"

void sk_write_run_clear(sk_write_run *run) {
    sk_job_release(&run->job);
    sk_inner_query_release(&run->query);
    if (run->release_own != NULL)
        run->release_own(run->own);
    sk_snapshot_release(run->edit.cluster);
    sk_state_clear(&run->privileges);
    *run = (sk_write_run){run->portal, run->session, run->arena, run->syntax};
}

/* ---- The target ---- */

sk_progress sk_find_target(sk_write_run *run, sk_error *error) {
    const sk_table_version *table = sk_find_written_table(&run->edit, run->syntax->target, error);
    if (table == NULL)
        return SK_FAILED;
    run->table = table->id;
    run->design = sk_design_read(run->arena, table->definition);
    return SK_DONE;
}

sk_progress sk_guard_table(sk_write_run *run, uint64_t table, sk_error *error) {
    sk_session *session = run->session;
    if (session->current.change != NULL) {
        sk_progress progress = sk_pending_await(session, error);
        run->stale = progress == SK_DONE;
        return progress;
    }
    if (sk_storage_guard(session->backend->storage, run->transaction, table))
        return SK_DONE;
    sk_storage_await_merge(session->backend->storage, sk_pending_finish, sk_pending_begin(session));
    return SK_WAITING;
}

sk_progress sk_guard_target(sk_write_run *run, sk_error *error) {
    return sk_guard_table(run, run->table, error);
}

const sk_table_version *sk_target_table(const sk_write_run *run) {
    return sk_state_table_by_id(run->edit.state, run->table);
}

sk_sink sk_target_sink(sk_write_run *run) {
    return sk_design_sink(run->arena, &run->design,
                          (sk_destination){sk_transaction_destination(run->transaction), SK_FILES_OF_TABLE,
                                           .copies = sk_variables_write_copies(&run->session->variables)});
}

/* ---- Binding ---- */

void sk_start_binding(sk_write_run *run, sk_job_request request) {
    sk_job_release(&run->job);
    request.variables = &run->session->variables;
    request.for_workers = !request.for_view;
    request.snapshot = request.snapshot != NULL ? request.snapshot : sk_snapshot_retain(run->edit.cluster);
    run->job = sk_job_start(run->session, request);
    run->located = false;
    sk_snapshot_release(request.snapshot);
}

void sk_bind_query(sk_write_run *run, const char *sql, const sk_cluster *snapshot) {
    sk_start_binding(run, (sk_job_request){SK_JOB_BIND, .sql = sql, .snapshot = snapshot});
}

const char *sk_source_query(sk_write_run *run, const sk_cluster **snapshot, sk_error *error) {
    sk_buffer sql = {0};
    *snapshot = NULL;
    sk_add_run(&sql, run->syntax->query);
    return sk_finish_sql(run->arena, &sql, run->syntax->with, error);
}

sk_progress sk_bind_source(sk_write_run *run, sk_error *error) {
    const sk_cluster *snapshot;
    const char *sql = sk_source_query(run, &snapshot, error);
    if (sql == NULL)
        return SK_FAILED;
    sk_bind_query(run, sql, snapshot);
    run->located = run->syntax->with.text == NULL;
    return SK_DONE;
}

sk_progress sk_await_binding(sk_write_run *run, sk_error *error) {
    sk_progress progress = run->job != NULL ? sk_job_wait(run->job, error) : SK_DONE;
    if (progress == SK_FAILED && error->position > 0)
        error->position = run->located ? sk_original_position(run->syntax->query, error->position) : 0;
    return progress;
}

const sk_statement *sk_bound_statement(const sk_write_run *run) {
    return sk_job_result_of(run->job)->bound.statement;
}

bool sk_check_storable(const sk_write_run *run, sk_error *error) {
    if (sk_bound_statement(run)->local)
        return sk_fail(error, SK_STATE_UNSUPPORTED,
                       "a query on the system tables runs on the coordinator alone, and cannot be saved");
    if (!sk_bound_statement(run)->dynamic)
        return true;
    sk_fail(error, SK_STATE_UNSUPPORTED, "a query whose columns depend on the data cannot be saved");
    return sk_hint(error, "Give PIVOT an IN list.");
}

/* ---- Running ---- */

static void wake(void *context) {
    sk_session_wake(context);
}

static void pass_notice(void *context, const char *message) {
    sk_session_notice(context, "NOTICE", "00000", message);
}

sk_inner_request sk_inner_request_of(sk_write_run *run, sk_sink sink) {
    sk_session *session = run->session;
    return (sk_inner_request){session->backend, session->user, session->variables.settings, sink, wake,
                              pass_notice,      session,       run->portal->logged};
}

void sk_run_bound(sk_write_run *run, sk_sink sink) {
    sk_bound *bound = &sk_job_result_of(run->job)->bound;
    sk_inner_request request = sk_inner_request_of(run, sink);
    sk_session_note_reads(run->session, bound->statement, true);
    sk_inner_query_release(&run->query);
    run->query = sk_inner_query_run(&request, *bound);
    *bound = (sk_bound){0};
    sk_job_release(&run->job);
}

void sk_run_inner(sk_write_run *run, const sk_cluster *snapshot, const char *sql, sk_sink sink) {
    sk_inner_request request = sk_inner_request_of(run, sink);
    sk_inner_query_release(&run->query);
    run->query = sk_inner_query_start(
        &request, snapshot != NULL ? snapshot : sk_snapshot_retain(run->edit.cluster), sql);
}

sk_progress sk_await_query(sk_write_run *run, sk_error *error) {
    if (run->query == NULL)
        return SK_DONE;
    *error = run->query->error;
    return run->query->finished ? sk_done_if(error->kind == SK_ERROR_NONE) : SK_WAITING;
}

void sk_count_rows(sk_write_run *run, uint64_t rows) {
    run->portal->delivery.count = rows;
    run->portal->counted = true;
}

sk_progress sk_write_rows(sk_write_run *run, sk_sink sink, sk_error *error) {
    if (!sk_check_storable(run, error))
        return SK_FAILED;
    size_t given = sk_bound_statement(run)->columns.count;
    if (given != run->design.columns.count)
        return sk_done_if(sk_fail(error, SK_STATE_SYNTAX,
                                  "the table has %zu columns, but the statement gives %zu",
                                  run->design.columns.count, given));
    sk_run_bound(run, sink);
    return SK_DONE;
}

sk_progress sk_write_to_table(sk_write_run *run, sk_error *error) {
    return sk_write_rows(run, sk_target_sink(run), error);
}

sk_progress sk_add_to_table(sk_write_run *run, sk_error *error) {
    sk_count_rows(run, run->query->rows);
    return sk_done_if(
        sk_replace_files(run->transaction, run->table, (sk_texts){0}, run->query->written, error));
}
