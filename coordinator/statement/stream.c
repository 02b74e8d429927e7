#include "coordinator/statement/stream.h"

#include <event2/buffer.h>
#include <stdlib.h>
#include <string.h>

enum {
    HELD_BYTES = 512 << 10,
    HEADER_SIZE = 5
};

static sk_row_stream *create(sk_session *session) {
    sk_arena *arena = sk_arena_create();
    sk_row_stream *stream = SK_NEW(arena, sk_row_stream);
    stream->arena = arena;
    stream->session = session;
    stream->rows = evbuffer_new();
    return stream;
}

static void destroy(sk_row_stream *stream) {
    sk_logged_release(&stream->request.logged);
    evbuffer_free(stream->rows);
    sk_arena_destroy(stream->arena);
}

static void describe_as_text(sk_row_stream *stream, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        SK_PUSH(stream->arena, stream->fields, (sk_field){names[i], SK_OID_TEXT, -1, -1});
    }
    stream->described = true;
}

sk_row_stream *sk_row_stream_of_text(sk_session *session, const char *const *names, size_t count) {
    sk_row_stream *stream = create(session);
    describe_as_text(stream, names, count);
    stream->bound = stream->started = stream->finished = true;
    return stream;
}

void sk_row_stream_add(sk_row_stream *stream, const char *const *values) {
    sk_send_text_row(stream->rows, values, stream->fields.count);
    stream->waiting++;
}

static void start_job(sk_row_stream *stream, sk_job_kind kind) {
    sk_job_release(&stream->job);
    sk_job_request request = {kind,
                              &stream->variables,
                              stream->sql,
                              stream->request.formats,
                              .described = stream->described_query,
                              .pivots = stream->pivots.found,
                              .for_workers = stream->request.mode != SK_QUERY_RUN};
    stream->job = sk_job_start(stream->session, request);
    stream->bound = false;
    stream->ran_here = kind == SK_JOB_RUN;
}

static sk_bytes copy_bytes(sk_arena *arena, sk_bytes bytes) {
    return (sk_bytes){sk_arena_copy(arena, bytes.data, bytes.size), bytes.size};
}

sk_row_stream *sk_row_stream_open(sk_session *session, const char *sql, const sk_command *command,
                                  sk_logged_statement *logged, sk_bytes formats, bool lazy) {
    sk_row_stream *stream = create(session);
    stream->sql = sk_arena_text(stream->arena, sql);
    stream->described_query = command->described;
    stream->variables = session->variables;
    stream->request.user = sk_arena_text(stream->arena, session->user);
    stream->request.logged = sk_logged_retain(logged);
    stream->request.settings = session->variables.settings;
    if (command->kind == SK_COMMAND_EXPLAIN) {
        stream->request.mode = command->analyze ? SK_QUERY_ANALYZE : SK_QUERY_EXPLAIN;
        stream->explain_format = command->format;
        describe_as_text(stream, (const char *[]){"QUERY PLAN"}, 1);
    } else {
        stream->request.formats = copy_bytes(stream->arena, formats);
    }
    start_job(stream, lazy ? SK_JOB_BIND : SK_JOB_RUN);
    return stream;
}

void sk_row_stream_close(sk_row_stream **owner) {
    sk_row_stream *stream = *owner;
    *owner = NULL;
    if (stream == NULL) {
        return;
    }
    sk_job_release(&stream->job);
    sk_inner_query_release(&stream->pivots.query);
    if (stream->query == NULL) {
        destroy(stream);
        return;
    }
    sk_error reason = stream->session->current.interruption;
    if (reason.kind == SK_ERROR_NONE) {
        sk_fail(&reason, SK_STATE_CANCELLED, "the client no longer wants the result");
    }
    stream->session = NULL;
    sk_query_cancel(stream->query, &reason);
}

static void take_fields(sk_row_stream *stream, sk_fields fields) {
    if (stream->request.mode == SK_QUERY_RUN) {
        stream->fields = SK_CLONE(stream->arena, fields);
        SK_EACH (field, stream->fields) {
            field->name = sk_arena_text(stream->arena, field->name);
        }
        stream->described = true;
    }
}

sk_progress sk_row_stream_bind(sk_row_stream *stream, sk_error *error) {
    sk_progress progress = stream->bound ? SK_DONE : sk_job_wait(stream->job, error);
    if (stream->bound || progress != SK_DONE) {
        return progress;
    }
    const sk_job_result *result = sk_job_result_of(stream->job);
    const sk_statement *statement = result->bound.statement;
    sk_pivot_step step = result->ran ? SK_PIVOT_SETTLED
                                     : sk_pivot_advance(&stream->pivots, stream->session, &stream->request,
                                                        &result->bound, stream->arena);
    if (step == SK_PIVOT_FOUND) {
        start_job(stream, stream->ran_here ? SK_JOB_RUN : SK_JOB_BIND);
    }
    if (step != SK_PIVOT_SETTLED) {
        return SK_WAITING;
    }
    stream->bound = true;
    stream->columns = SK_CLONE(stream->arena, statement->columns);
    SK_EACH (column, stream->columns) {
        *column = (sk_column){sk_arena_text(stream->arena, column->name),
                              sk_arena_text(stream->arena, column->type)};
    }
    if (!statement->dynamic || result->ran) {
        take_fields(stream, result->fields);
    }
    if (result->ran) {
        if (result->count > 0) {
            evbuffer_add(stream->rows, result->rows.data, result->rows.size);
        }
        stream->waiting = result->count;
        stream->started = stream->finished = true;
        sk_job_release(&stream->job);
    }
    return SK_DONE;
}

static void on_notice(void *context, const char *message) {
    sk_row_stream *stream = context;
    if (stream->session != NULL) {
        sk_session_notice(stream->session, "NOTICE", "00000", message);
    }
}

static void on_fields(void *context, sk_fields fields) {
    sk_row_stream *stream = context;
    take_fields(stream, fields);
    if (stream->session != NULL) {
        sk_session_wake(stream->session);
    }
}

static bool on_rows(void *context, struct evbuffer *rows, uint64_t count) {
    sk_row_stream *stream = context;
    evbuffer_add_buffer(stream->rows, rows);
    stream->waiting += count;
    stream->paused = evbuffer_get_length(stream->rows) >= HELD_BYTES;
    if (stream->session != NULL) {
        sk_session_wake(stream->session);
    }
    return !stream->paused;
}

/* Text is a row for each line. JSON and dot are one value, for programs. */
static void add_explanation(sk_row_stream *stream, const json_t *explained) {
    sk_buffer text = {0};
    if (stream->explain_format == SK_EXPLAIN_JSON) {
        char *json = json_dumps(explained, JSON_INDENT(2));
        sk_buffer_add_text(&text, json != NULL ? json : "null");
        free(json);
    } else {
        (stream->explain_format == SK_EXPLAIN_DOT ? sk_explain_dot : sk_explain_text)(explained, &text);
    }
    char *rest = sk_buffer_finish(&text, stream->arena);
    while (rest != NULL && *rest != '\0') {
        const char *line = strsep(&rest, stream->explain_format == SK_EXPLAIN_TEXT ? "\n" : "");
        sk_row_stream_add(stream, &line);
    }
}

static void on_finished(void *context, const sk_query_outcome *outcome, const sk_error *error) {
    sk_row_stream *stream = context;
    stream->query = NULL;
    stream->finished = true;
    if (stream->session == NULL) {
        destroy(stream);
        return;
    }
    sk_session_wake(stream->session);
    if (error != NULL) {
        stream->error = *error;
        stream->error.position = 0; /* it would be a place in a task's SQL */
        return;
    }
    if (stream->request.mode != SK_QUERY_RUN) {
        add_explanation(stream, outcome->explained);
    }
}

static sk_progress start(sk_row_stream *stream, sk_error *error) {
    static const sk_query_handlers HANDLERS = {on_notice, on_fields, on_rows, on_finished};
    sk_progress progress = sk_row_stream_bind(stream, error);
    if (progress != SK_DONE || stream->started) {
        error->position = 0;
        return progress;
    }
    sk_bound *bound = &sk_job_result_of(stream->job)->bound;
    bool for_client = stream->request.mode == SK_QUERY_RUN;
    if (for_client && !stream->ran_here && (bound->statement->local || bound->statement->constant)) {
        start_job(stream, SK_JOB_RUN);
        return SK_WAITING;
    }
    if (bound->statement->local) {
        return sk_done_if(
            sk_fail(error, SK_STATE_UNSUPPORTED,
                    "a query on the system tables runs on the coordinator alone, and cannot be explained"));
    }
    stream->query =
        sk_query_start(stream->session->backend->scheduler, *bound, &stream->request, &HANDLERS, stream);
    stream->started = true;
    *bound = (sk_bound){0};
    sk_job_release(&stream->job);
    return SK_DONE;
}

static sk_progress ending(const sk_row_stream *stream, sk_error *error) {
    *error = stream->error;
    return !stream->finished ? SK_WAITING : sk_done_if(error->kind == SK_ERROR_NONE);
}

sk_progress sk_row_stream_describe(sk_row_stream *stream, sk_error *error) {
    sk_progress progress = stream->described ? SK_DONE : start(stream, error);
    return progress != SK_DONE || stream->described ? progress : ending(stream, error);
}

static bool is_binary(sk_bytes formats, size_t column) {
    return formats.size > 0 && formats.data[column < formats.size ? column : 0] != 0;
}

bool sk_row_stream_set_formats(sk_row_stream *stream, sk_bytes formats, sk_error *error) {
    if (!stream->started && !stream->ran_here) {
        stream->request.formats = copy_bytes(stream->arena, formats);
    }
    for (size_t i = 0; i < stream->fields.count; i++) {
        if (is_binary(formats, i) != is_binary(stream->request.formats, i)) {
            return sk_fail(error, SK_STATE_UNSUPPORTED,
                           "a cursor cannot change between text and binary format");
        }
    }
    return true;
}

static bool has_no_zero_in_text(const sk_row_stream *stream, sk_reader row, sk_error *error) {
    size_t count = sk_read_count(&row);
    for (size_t i = 0; i < count && i < stream->fields.count; i++) {
        int64_t size = sk_read_integer(&row, 4);
        sk_bytes value = sk_read_bytes(&row, (size_t)SK_MAX(size, 0));
        if (value.size > 0 && !is_binary(stream->request.formats, i) && memchr(value.data, 0, value.size)) {
            sk_fail(error, "22021",
                    "column \"%s\" holds a zero character (0x00), where this client would cut it off",
                    stream->fields.items[i].name);
            return sk_hint(error, "Select replace(column, chr(0), ''), or encode(column) for its bytes.");
        }
    }
    return true;
}

/* Moves `count` rows one by one, since each has to be found. */
static bool move_rows(sk_row_stream *stream, const sk_delivery *delivery, uint64_t count, bool check_text,
                      sk_error *error) {
    sk_buffer lines = {0};
    bool whole = true;
    uint64_t moved = 0;
    for (uint8_t header[HEADER_SIZE]; moved < count; moved++) {
        if (evbuffer_copyout(stream->rows, header, sizeof header) != sizeof header) {
            break;
        }
        size_t size = 1 + (uint32_t)sk_wire_load(header + 1, 4);
        const uint8_t *row = size < HEADER_SIZE ? NULL : evbuffer_pullup(stream->rows, (ev_ssize_t)size);
        if (row == NULL) {
            break;
        }
        sk_reader values = {row + HEADER_SIZE, size - HEADER_SIZE};
        if (delivery->copy != NULL) {
            sk_copy_row(&lines, delivery->copy, values, delivery->count + moved == 0);
        } else if (!delivery->discard) {
            whole = !check_text || has_no_zero_in_text(stream, values, error);
            if (!whole) {
                break;
            }
            sk_buffer_add(&lines, row, size);
        }
        evbuffer_drain(stream->rows, size);
    }
    if (lines.size > 0) {
        evbuffer_add(stream->session->out, lines.data, lines.size);
    }
    sk_buffer_free(&lines);
    return whole && (moved == count || sk_fail(error, SK_STATE_CORRUPT, "a worker sent malformed rows"));
}

sk_progress sk_row_stream_deliver(sk_row_stream *stream, sk_delivery *delivery, sk_error *error) {
    sk_progress progress = start(stream, error);
    if (progress != SK_DONE) {
        return progress;
    }
    uint64_t count = SK_MIN(stream->waiting, delivery->limit - delivery->count);
    if (count > 0 && !sk_session_has_room(stream->session)) {
        return SK_WAITING;
    }
    size_t held = evbuffer_get_length(stream->rows);
    bool check_text = sk_variables_client_cuts_text(&stream->session->variables);
    if (count > 0 && count == stream->waiting && delivery->copy == NULL && !delivery->discard &&
        !check_text) {
        evbuffer_add_buffer(stream->session->out, stream->rows);
    } else if (!move_rows(stream, delivery, count, check_text, error)) {
        return SK_FAILED;
    }
    if (stream->request.logged != NULL && !delivery->discard) {
        stream->request.logged->bytes_returned += held - evbuffer_get_length(stream->rows);
    }
    stream->waiting -= count;
    delivery->count += count;
    if (stream->paused && stream->query != NULL && evbuffer_get_length(stream->rows) < HELD_BYTES) {
        stream->paused = false;
        sk_query_resume(stream->query);
    }
    return delivery->count == delivery->limit ? SK_DONE : ending(stream, error);
}
