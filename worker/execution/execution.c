/* An execution's steps, from its first statement to its outcome. */
#include "worker/execution/execution.h"

#include "skein/fault.h"
#include "skein/log.h"
#include "skein/units.h"
#include "worker/execution/open.h"
#include "worker/execution/profile.h"

#include <event2/buffer.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    BATCH_BYTES = 256 << 10,
    BATCH_MICROSECONDS = 2000
};

/* ---- Messages for the coordinator ---- */

typedef struct {
    sk_execution *execution;
    sk_message message;
    sk_buffer rows;
} posted_message;

static void free_rows(const void *bytes, size_t size, void *allocation) {
    (void)bytes, (void)size;
    free(allocation);
}

static void deliver(void *context) {
    posted_message *posted = context;
    struct evbuffer *payload = evbuffer_new();
    if (posted->rows.data != NULL)
        evbuffer_add_reference(payload, posted->rows.data, posted->rows.size, free_rows, posted->rows.data);
    posted->execution->handlers->send(posted->execution->context, &posted->message, payload);
    evbuffer_free(payload);
    free(posted);
}

/* Takes over the rows. */
static void post(sk_execution *execution, sk_message message, sk_buffer rows) {
    posted_message *posted = sk_allocate(sizeof *posted);
    *posted = (posted_message){execution, message, rows};
    posted->message.query = execution->task->query;
    posted->message.id = execution->task->id;
    sk_loop_post(execution->executor->loop, deliver, posted);
}

static void send_rows(sk_execution *execution, sk_buffer rows, uint64_t count) {
    execution->outcome.report.rows_out += count;
    execution->outcome.report.bytes_out += rows.size;
    execution->credit -= (int64_t)rows.size;
    post(execution, (sk_message){.kind = SK_MESSAGE_ROWS, .row_count = count}, rows);
}

/* ---- Finishing a statement ---- */

static bool finish_store(sk_execution *execution, sk_error *error) {
    SK_ORDERED_BY_DUCKDB;
    sk_outcome *outcome = &execution->outcome;
    outcome->store = sk_writer_finish(execution->bridge.writer, execution->arena, &outcome->report, error);
    if (outcome->store == NULL || !execution->task->profiled)
        return outcome->store != NULL;
    outcome->report.profile = sk_profiler_finish(execution->connection, execution->arena, error);
    return outcome->report.profile != NULL;
}

static bool finish_file(sk_execution *execution, uint64_t rows, sk_error *error) {
    sk_buffer written = {0};
    bool finished = sk_sources_finish_write(execution->executor->sources, execution->task, &written, error);
    execution->outcome.report.rows_out = rows;
    execution->outcome.report.written = sk_buffer_finish(&written, execution->arena);
    return finished;
}

static bool finish_counted(sk_execution *execution, sk_error *error) {
    uint64_t counted;
    if (!sk_cursor_fetch_count(&execution->cursor, &counted, error))
        return false;
    if (execution->task->output.kind == SK_OUTPUT_FILE)
        return finish_file(execution, counted, error);
    if (!finish_store(execution, error))
        return false;
    uint64_t written = execution->outcome.report.rows_out;
    return written == counted ||
           sk_fail(error, SK_STATE_INTERNAL, "a task wrote %" PRIu64 " rows of %" PRIu64, written, counted);
}

/* ---- Steps. One that fails fills in the error and is done. ---- */

static sk_step proceed(sk_execution *execution, sk_error *error) {
    return sk_execution_proceed(execution, error) ? SK_STEP_AGAIN : SK_STEP_DONE;
}

/* Moves chunks until a batch is full or has taken its time. Sets `ended` after the last. */
static bool move_rows(sk_execution *execution, bool *ended, sk_error *error) {
    uint64_t deadline = sk_monotonic_microseconds() + BATCH_MICROSECONDS;
    sk_buffer rows = {0};
    uint64_t count = 0;
    bool moved;
    do {
        duckdb_data_chunk chunk;
        moved = sk_cursor_fetch(&execution->cursor, &chunk, error);
        *ended = chunk == NULL;
        if (*ended)
            break;
        count += duckdb_data_chunk_get_size(chunk);
        moved = execution->fate == SK_ROWS_SENT ? sk_rows_encode(execution->encoder, chunk, &rows, error)
                                                : sk_lane_write(execution->lane, chunk, error);
        duckdb_destroy_data_chunk(&chunk);
    } while (moved && rows.size < BATCH_BYTES && sk_monotonic_microseconds() < deadline);

    execution->bridge.rows_out += count;
    if (moved && rows.size > 0) {
        send_rows(execution, rows, count);
        return !sk_fault_lost("task.rows", error);
    }
    sk_buffer_free(&rows);
    return moved;
}

static sk_step stream(sk_execution *execution, sk_error *error) {
    if (execution->credit <= 0)
        return SK_STEP_STALLED;
    bool ended;
    if (!move_rows(execution, &ended, error))
        return SK_STEP_DONE;
    if (!ended)
        return SK_STEP_AGAIN;
    if (execution->fate == SK_ROWS_SENT || !finish_store(execution, error))
        return SK_STEP_DONE;
    return execution->task->output.kind == SK_OUTPUT_FILE ? proceed(execution, error) : SK_STEP_DONE;
}

static sk_step drive(sk_execution *execution, sk_error *error) {
    sk_cursor_state state = sk_cursor_advance(&execution->cursor, error);
    if (state == SK_CURSOR_FAILED)
        return SK_STEP_DONE;
    if (state != SK_CURSOR_READY)
        return state == SK_CURSOR_HELPED ? SK_STEP_HELPED : SK_STEP_AGAIN;
    if (execution->fate == SK_ROWS_IGNORED)
        return proceed(execution, error);
    if (execution->fate == SK_ROWS_COUNTED) {
        finish_counted(execution, error);
        return SK_STEP_DONE;
    }
    if (execution->fate == SK_ROWS_SENT && execution->task->output.describe)
        post(execution, (sk_message){.kind = SK_MESSAGE_FIELDS, .fields = execution->fields}, (sk_buffer){0});
    return stream(execution, error);
}

static sk_step advance(sk_execution *execution, sk_error *error) {
    if (execution->cancelled) {
        sk_fail(error, SK_STATE_CANCELLED, "the task was cancelled");
        return SK_STEP_DONE;
    }
    if (!execution->opened) {
        execution->opened = true;
        execution->outcome.started_at = sk_monotonic_microseconds();
        return !sk_fault_lost("task.start", error) && sk_execution_open(execution, error) ? SK_STEP_AGAIN
                                                                                          : SK_STEP_DONE;
    }
    return execution->cursor.has_result ? stream(execution, error) : drive(execution, error);
}

/* A file that changed while it was read explains any other error, and spoils any success. */
static void verify_scans(sk_execution *execution, sk_error *error) {
    sk_error changed;
    if (error->kind == SK_ERROR_NONE && sk_fault_lost("task.verify", error))
        return;
    SK_EACH (relation, execution->task->relations) {
        if (relation->kind == SK_RELATION_SCAN &&
            !sk_sources_verify(execution->executor->sources, relation, &changed)) {
            *error = changed;
            return;
        }
    }
}

static void end_leases(sk_execution *execution, sk_error *error) {
    SK_EACH (relation, execution->task->relations)
        if (relation->kind == SK_RELATION_SCAN)
            sk_lease_end(execution->executor->objects, relation, error);
}

static bool is_out_of_memory(const sk_error *error) {
    return strcmp(error->sqlstate, "53200") == 0;
}

/* Joins and sorts spill, but each needs some memory even then, and tasks that fit one by one may not
 * together. */
static bool deserves_retry(const sk_execution *execution, const sk_error *error) {
    bool has_sent = execution->fate == SK_ROWS_SENT && execution->outcome.report.rows_out > 0;
    return is_out_of_memory(error) && execution->job.crowded && !execution->retried && !has_sent &&
           execution->task->fallback_sql == NULL;
}

static sk_step retry_alone(sk_execution *execution) {
    sk_log(SK_LOG_INFO, execution->task->query, "task %u ran out of memory beside others, and will run alone",
           execution->task->id);
    sk_execution_close(execution, false);
    end_leases(execution, NULL);
    execution->outcome.error = (sk_error){0};
    execution->bridge.rows_out = 0;
    execution->opened = false;
    execution->retried = true;
    return SK_STEP_ALONE;
}

static void conclude(sk_execution *execution, sk_error *error) {
    SK_ORDERED_BY_DUCKDB;
    sk_execution_close(execution, error->kind == SK_ERROR_NONE);
    if (execution->task->output.kind == SK_OUTPUT_FILE)
        sk_sources_end_write(execution->executor->sources, execution->task);
    if (execution->bridge.failed)
        *error = execution->bridge.error;
    if (is_out_of_memory(error)) {
        error->message[strcspn(error->message, "\n")] =
            '\0'; /* the rest is advice that only DuckDB's users can take */
        sk_hint(error, "Give the workers more --memory, or fewer --threads.");
    }
    if (error->kind != SK_ERROR_STALE && !execution->cancelled)
        verify_scans(execution, error);
    end_leases(execution, error);
    if (error->kind == SK_ERROR_NONE)
        sk_fault_lost("task.finish", error);
    execution->outcome.report.run_microseconds = sk_monotonic_microseconds() - execution->outcome.started_at;
}

static sk_step step(void *context) {
    sk_execution *execution = context;
    sk_bridge_select(&execution->bridge);
    sk_step next = advance(execution, &execution->outcome.error);
    sk_guard_allocations(NULL); /* closing must not fail */
    if (next == SK_STEP_DONE && deserves_retry(execution, &execution->outcome.error))
        next = retry_alone(execution);
    else if (next == SK_STEP_DONE)
        conclude(execution, &execution->outcome.error);
    sk_bridge_select(NULL);
    return next;
}

/* ---- On the loop ---- */

static void done(void *context) {
    sk_execution *execution = context;
    execution->handlers->done(execution->context, &execution->outcome);
}

sk_execution *sk_execution_start(const sk_executor *executor, const sk_task *task,
                                 const sk_stored_blocks *inputs, sk_time_share *share,
                                 const sk_execution_handlers *handlers, void *context) {
    sk_arena *arena = sk_arena_create();
    sk_execution *execution = SK_NEW(arena, sk_execution);
    execution->executor = executor;
    execution->task = task;
    execution->handlers = handlers;
    execution->context = context;
    execution->job = (sk_job){.step = step, .done = done, .context = execution, .share = share};
    execution->credit = SK_RESULT_WINDOW;
    execution->arena = arena;
    pthread_mutex_init(&execution->lock, NULL);
    for (size_t i = 0; i < task->relations.count; i++) {
        sk_input input = {.blocks = inputs[i], .ordered = task->relations.items[i].ordered};
        SK_PUSH(arena, execution->bridge.inputs, input);
        execution->outcome.report.rows_in += sk_input_rows(&input);
        SK_EACH (range, task->relations.items[i].ranges)
            execution->outcome.report.rows_in += range->rows;
    }
    sk_runner_submit(executor->runner, &execution->job);
    return execution;
}

sk_rows_so_far sk_execution_progress(const sk_execution *execution) {
    return (sk_rows_so_far){execution->outcome.report.rows_in, execution->bridge.rows_out};
}

void sk_execution_credit(sk_execution *execution, uint64_t bytes) {
    if (atomic_fetch_add(&execution->credit, (int64_t)SK_MIN(bytes, UINT32_MAX)) <= 0)
        sk_runner_wake(execution->executor->runner, &execution->job);
}

void sk_execution_cancel(sk_execution *execution) {
    execution->cancelled = true;
    pthread_mutex_lock(&execution->lock);
    if (execution->connection != NULL)
        duckdb_interrupt(sk_connection_handle(execution->connection));
    pthread_mutex_unlock(&execution->lock);
    sk_runner_wake(execution->executor->runner, &execution->job);
}

void sk_execution_destroy(sk_execution *execution) {
    sk_store_release(execution->outcome.store);
    pthread_mutex_destroy(&execution->lock);
    sk_arena_destroy(execution->arena);
}
