#include "worker/execution/open.h"

#include "skein/log.h"
#include "worker/execution/profile.h"
#include "worker/execution/sql.h"
#include "worker/execution/task_watch.h"

#include <stdlib.h>

/* ---- Connecting ---- */

static sk_connection *swap_connection(sk_execution *execution, sk_connection *connection) {
    pthread_mutex_lock(&execution->lock);
    sk_connection *previous = execution->connection;
    execution->connection = connection;
    execution->job.owner = connection != NULL ? sk_task_owner(sk_connection_handle(connection)) : NULL;
    pthread_mutex_unlock(&execution->lock);
    return previous;
}

static duckdb_logical_type *resolve_types(sk_execution *execution, sk_columns columns, sk_error *error) {
    duckdb_logical_type *types = SK_NEW_ARRAY(execution->arena, duckdb_logical_type, columns.count + 1);
    for (size_t i = 0; i < columns.count; i++) {
        types[i] = sk_connection_type(execution->connection, columns.items[i].type, error);
        if (types[i] == NULL)
            return NULL;
    }
    return types;
}

static bool open_input(sk_execution *execution, sk_input *input, sk_columns columns, sk_error *error) {
    input->column_count = columns.count;
    input->types = resolve_types(execution, columns, error);
    input->layout = input->types == NULL ? NULL : sk_block_layout_create(input->types, columns.count, error);
    return input->layout != NULL;
}

static bool open_inputs(sk_execution *execution, sk_error *error) {
    for (size_t i = 0; i < execution->task->relations.count; i++) {
        const sk_relation *relation = &execution->task->relations.items[i];
        if (relation->kind != SK_RELATION_SCAN &&
            !open_input(execution, &execution->bridge.inputs.items[i], relation->columns, error))
            return false;
    }
    return true;
}

static bool connect_to(sk_execution *execution, sk_engine *engine, sk_error *error) {
    swap_connection(execution, sk_engine_connect(engine, execution->task->time_zone, error));
    return execution->connection != NULL;
}

/* ---- One SELECT, for each kind of output ---- */

/* DuckDB plans it once more to tell its columns, as it must for a client's own text. */
static bool prepare_untyped(sk_execution *execution, const char *select, sk_error *error) {
    const sk_output *output = &execution->task->output;
    execution->encoder = sk_rows_prepare(sk_connection_handle(execution->connection), select, output->formats,
                                         &execution->cursor.prepared, execution->arena,
                                         output->describe ? &execution->fields : NULL, error);
    return execution->encoder != NULL;
}

static bool prepare_typed(sk_execution *execution, const char *select, sk_error *error) {
    const sk_output *output = &execution->task->output;
    duckdb_logical_type *types = resolve_types(execution, output->columns, error);
    execution->encoder =
        types == NULL ? NULL : sk_row_encoder_create(types, output->columns.count, output->formats, error);
    if (execution->encoder == NULL)
        return false;
    sk_buffer sql = {0};
    sk_row_encoder_wrap(execution->encoder, select, &sql);
    bool prepared = sk_cursor_prepare_select(&execution->cursor, sk_connection_handle(execution->connection),
                                             sk_buffer_text(&sql), error);
    sk_buffer_free(&sql);
    return prepared;
}

static bool start_sending(sk_execution *execution, const char *select, sk_error *error) {
    execution->fate = SK_ROWS_SENT;
    bool is_typed = execution->sandbox == NULL && execution->task->output.columns.count > 0;
    return (is_typed ? prepare_typed : prepare_untyped)(execution, select, error) &&
           sk_cursor_start(&execution->cursor, true, error);
}

static bool start_storing(sk_execution *execution, const sk_output *output, const char *select,
                          sk_error *error) {
    duckdb_logical_type *types = resolve_types(execution, output->columns, error);
    if (types == NULL)
        return false;
    execution->bridge.writer = sk_writer_create(execution->executor->budget, output, types, error);
    if (execution->bridge.writer == NULL)
        return false;

    bool streaming = output->ordered || execution->sandbox != NULL;
    sk_buffer sql = {0};
    (streaming ? sk_sql_typed : sk_sql_sunk)(output, select, &sql);
    execution->fate = streaming ? SK_ROWS_STORED : SK_ROWS_COUNTED;
    execution->lane = streaming ? sk_writer_enter(execution->bridge.writer) : NULL;
    bool prepared = (!execution->task->profiled || sk_profiler_start(execution->connection, error)) &&
                    sk_cursor_prepare_select(&execution->cursor, sk_connection_handle(execution->connection),
                                             sk_buffer_text(&sql), error);
    sk_buffer_free(&sql);
    return prepared && sk_cursor_start(&execution->cursor, streaming, error);
}

static bool start_writing(sk_execution *execution, const char *select, sk_error *error) {
    execution->fate = SK_ROWS_COUNTED;
    sk_buffer sql = {0};
    bool prepared =
        sk_sources_begin_write(execution->executor->sources, execution->task, select, &sql, error) &&
        sk_cursor_prepare(&execution->cursor, sk_connection_handle(execution->connection),
                          sk_buffer_text(&sql), error);
    sk_buffer_free(&sql);
    return prepared && sk_cursor_start(&execution->cursor, false, error);
}

static bool start_select(sk_execution *execution, const char *select, sk_error *error) {
    const sk_output *output = &execution->task->output;
    sk_log(SK_LOG_DEBUG, execution->task->query, "task %u runs %s", execution->task->id, select);
    if (output->kind == SK_OUTPUT_RESULT)
        return start_sending(execution, select, error);
    if (output->kind != SK_OUTPUT_FILE)
        return start_storing(execution, output, select, error);
    if (execution->sandbox == NULL)
        return start_writing(execution, select, error);
    execution->staging = (sk_output){.columns = output->columns, .ordered = true};
    return start_storing(execution, &execution->staging, select, error);
}

/* ---- The fallback ---- */

static bool create_views(sk_execution *execution, sk_error *error) {
    const sk_task *task = execution->task;
    bool created = true;
    for (size_t i = 0; created && i < task->relations.count; i++) {
        sk_buffer sql = {0};
        sk_sql_table_view(task, i, &sql);
        created = sk_connection_run(execution->connection, sk_buffer_text(&sql), error);
        sk_buffer_free(&sql);
    }
    /* A view over a table that was not gathered cannot be made, and is not one that the query reads. */
    sk_error unused;
    SK_EACH (view, task->views) {
        if (created && !sk_connection_run(execution->connection, *view, &unused))
            sk_log(SK_LOG_DEBUG, task->query, "leaving out a view: %s", unused.message);
    }
    return created;
}

static bool extract(sk_execution *execution, const char *sql, sk_error *error) {
    duckdb_destroy_extracted(&execution->preamble);
    execution->preamble_count =
        duckdb_extract_statements(sk_connection_handle(execution->connection), sql, &execution->preamble);
    return execution->preamble_count > 0 ||
           sk_fail_engine(error, duckdb_extract_statements_error(execution->preamble));
}

static bool continue_preamble(sk_execution *execution, sk_error *error) {
    sk_cursor *cursor = &execution->cursor;
    sk_cursor_close(cursor);
    if (execution->preamble_next == execution->preamble_count)
        return start_select(execution, "FROM temp.skein_result", error);
    execution->fate = SK_ROWS_IGNORED;
    if (duckdb_prepare_extracted_statement(sk_connection_handle(execution->connection), execution->preamble,
                                           execution->preamble_next++, &cursor->prepared) != DuckDBSuccess)
        return sk_fail_engine(error, duckdb_prepare_error(cursor->prepared));
    return sk_cursor_start(cursor, false, error);
}

static bool open_fallback(sk_execution *execution, sk_error *error) {
    const char *select = execution->task->fallback_sql;
    execution->sandbox = sk_engine_open_sandbox(execution->executor->engine, error);
    if (execution->sandbox == NULL)
        return false;
    sk_runner_attach(execution->executor->runner, sk_engine_database(execution->sandbox));
    if (!connect_to(execution, execution->sandbox, error) || !open_inputs(execution, error) ||
        !create_views(execution, error) || !extract(execution, select, error))
        return false;
    if (execution->preamble_count == 1)
        return start_select(execution, select, error);
    /* A PIVOT that finds its own columns is several statements, of which only the last has rows. */
    const char *saving = sk_arena_format(execution->arena, "CREATE TEMP TABLE skein_result AS %s", select);
    return extract(execution, saving, error) && continue_preamble(execution, error);
}

static bool write_staged_rows(sk_execution *execution, sk_error *error) {
    sk_execution_close(execution, true);
    sk_input staged = {.ordered = true};
    sk_store_select_all(execution->outcome.store, execution->arena, &staged.blocks);
    if (!connect_to(execution, execution->executor->engine, error) ||
        !open_input(execution, &staged, execution->staging.columns, error))
        return false;
    const char *select =
        sk_arena_format(execution->arena, "FROM skein_input(%zu)", execution->bridge.inputs.count);
    SK_PUSH(execution->arena, execution->bridge.inputs, staged);
    return start_writing(execution, select, error);
}

bool sk_execution_proceed(sk_execution *execution, sk_error *error) {
    return execution->fate == SK_ROWS_IGNORED ? continue_preamble(execution, error)
                                              : write_staged_rows(execution, error);
}

bool sk_execution_open(sk_execution *execution, sk_error *error) {
    if (execution->task->fallback_sql != NULL)
        return open_fallback(execution, error);
    sk_buffer select = {0};
    bool started = connect_to(execution, execution->executor->engine, error) &&
                   open_inputs(execution, error) &&
                   sk_sql_fragment(execution->executor->sources, execution->task, &select, error) &&
                   start_select(execution, sk_buffer_text(&select), error);
    sk_buffer_free(&select);
    return started;
}

void sk_execution_close(sk_execution *execution, bool succeeded) {
    sk_connection *connection = swap_connection(execution, NULL);
    if (connection != NULL && !succeeded)
        duckdb_interrupt(sk_connection_handle(connection));
    sk_cursor_close(&execution->cursor);
    duckdb_destroy_extracted(&execution->preamble);
    if (execution->encoder != NULL)
        sk_row_encoder_destroy(execution->encoder);
    /* This waits for the statement's helpers, so what they use must go only afterwards. */
    sk_connection_release(connection, succeeded);

    sk_writer_destroy(execution->bridge.writer);
    SK_EACH (input, execution->bridge.inputs) {
        sk_block_layout_destroy(input->layout);
        input->layout = NULL;
    }
    if (execution->sandbox != NULL) {
        sk_runner_detach(execution->executor->runner, sk_engine_database(execution->sandbox));
        sk_engine_close(execution->sandbox);
    }
    execution->encoder = NULL;
    execution->bridge.writer = NULL;
    execution->sandbox = NULL;
}
