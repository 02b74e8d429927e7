/*
 * COPY FROM STDIN. The client's data is cut into batches of whole rows, and each batch is one small query,
 * whose task parses it on a worker and writes its files. The client is not read while enough batches are
 * under way.
 */
#include "coordinator/statement/write_plans.h"

#include "coordinator/statement/copy_input.h"
#include "coordinator/write/copy_batch.h"
#include "coordinator/write/insert_query.h"
#include "coordinator/write/workspace.h"

#include <event2/buffer.h>
#include <string.h>

enum {
    BATCH_BYTES = 16 << 20,
    MOST_BATCHES = 8, /* under way at once */
    HEADER_SIZE = 5,
    LARGEST_MESSAGE = 16 << 20,
};

typedef struct {
    sk_copy_layout layout;
    const char *sql; /* over SK_WORK_INPUT, with the table's columns */
    sk_copy_input input;
    bool received; /* CopyDone */
    uint64_t rows;
    size_t batches;
    sk_inner_query *running[MOST_BATCHES];
    size_t running_count;
} load;

static void release(void *context) {
    load *self = context;
    sk_copy_input_free(&self->input);
    for (size_t i = 0; i < self->running_count; i++)
        sk_inner_query_release(&self->running[i]);
}

static bool find_listed(sk_write_run *run, sk_texts names, sk_numbers *positions, sk_error *error) {
    return names.count == 0 || sk_design_positions(run->arena, &run->design, names, positions, error);
}

/* The binary format has each column in the type that the client would be told of, which only binding shows.
 */
static sk_progress bind_input(sk_write_run *run, sk_error *error) {
    const sk_copy_options *options = &run->portal->command.copy;
    load *self = run->own = SK_NEW(run->arena, load);
    run->release_own = release;
    self->layout = options->binary ? (sk_copy_layout){&run->design, .delimiter = '\t', .null = "\\N"}
                                   : (sk_copy_layout){&run->design,   options->csv,    options->delimiter,
                                                      options->quote, options->escape, options->null};
    if (!sk_design_positions(run->arena, &run->design, run->syntax->columns, &self->layout.columns, error) ||
        !find_listed(run, options->force_null, &self->layout.force_null, error) ||
        !find_listed(run, options->force_not_null, &self->layout.force_not_null, error))
        return SK_FAILED;
    const char *input = "FROM " SK_SCHEMA_WORK "." SK_WORK_INPUT;
    self->sql = sk_arrange_columns(run->arena, &run->design, self->layout.columns, input);
    sk_bind_query(run, self->sql,
                  sk_copy_batch_snapshot(run->edit.cluster, &self->layout, (sk_copy_rows){0}, 0));
    return SK_DONE;
}

static sk_progress invite_data(sk_write_run *run, sk_error *error) {
    const sk_copy_options *options = &run->portal->command.copy;
    load *self = run->own;
    if (!sk_check_storable(run, error))
        return SK_FAILED;
    const sk_statement *statement = sk_bound_statement(run);
    self->sql = sk_arena_text(run->arena, statement->sql);
    self->input.options = (sk_copy_input_options){run->design.name, options->csv,   options->binary,
                                                  options->header,  options->quote, options->escape};
    sk_buffer body = {0};
    sk_wire_add(&body, options->binary, 1);
    sk_wire_add(&body, self->layout.columns.count, 2);
    SK_EACH (position, self->layout.columns) {
        sk_field field = statement->fields.items[*position];
        field.name = run->design.columns.items[*position].name;
        sk_type_kind kind = run->design.columns.items[*position].type->kind;
        if ((kind == SK_KIND_LIST || kind == SK_KIND_ARRAY) && field.type_oid != SK_OID_TEXT)
            SK_PUSH(run->arena, self->input.options.arrays, (uint32_t)self->input.options.fields.count);
        SK_PUSH(run->arena, self->input.options.fields, field);
        sk_wire_add(&body, options->binary, 2);
    }
    sk_send(run->session->out, 'G', &body);
    sk_job_release(&run->job);
    return SK_DONE;
}

/* The engine knows a failure of the scan only as invalid input. */
static void classify(sk_error *error) {
    const char *message = strstr(error->message, "COPY ");
    if (message == NULL || strstr(message, ", line ") == NULL)
        return;
    sk_fail(error,
            strstr(message, ": invalid input") != NULL  ? "22P02"
            : strstr(message, ": invalid byte") != NULL ? "22021"
            : strstr(message, ": null value") != NULL   ? "23502"
                                                        : "22P04",
            "%s", message);
}

/* In their order, so that the error is that of the first bad batch. */
static bool collect_batches(sk_write_run *run, sk_error *error) {
    load *self = run->own;
    while (self->running_count > 0 && self->running[0]->finished) {
        const sk_inner_query *batch = self->running[0];
        *error = batch->error;
        if (error->kind != SK_ERROR_NONE) {
            classify(error);
            return false;
        }
        self->rows += batch->rows;
        if (!sk_replace_files(run->transaction, run->table, (sk_texts){0}, batch->written, error))
            return false;
        sk_inner_query_release(&self->running[0]);
        memmove(self->running, self->running + 1, --self->running_count * sizeof(sk_inner_query *));
    }
    return true;
}

static void start_batch(sk_write_run *run) {
    load *self = run->own;
    sk_inner_request request = sk_inner_request_of(run, sk_target_sink(run));
    const sk_cluster *snapshot =
        sk_copy_batch_snapshot(run->edit.cluster, &self->layout, sk_copy_input_rows(&self->input),
                               run->session->process + self->batches++);
    self->running[self->running_count++] = sk_inner_query_start(&request, snapshot, self->sql);
    sk_copy_input_drain(&self->input);
}

static bool take_message(load *self, char type, sk_reader body, sk_error *error) {
    if (type == 'd')
        return sk_copy_input_add(&self->input, (sk_bytes){body.next, body.left}, error);
    if (type == 'f')
        return sk_fail(error, SK_STATE_CANCELLED, "COPY from stdin failed: %s", sk_read_text(&body));
    self->received = type == 'c';
    if (self->received)
        return sk_copy_input_finish(&self->input, error);
    /* libpq sends a Sync with every Execute, before it knows that this is a COPY. */
    return type == 'S' || type == 'H' ||
           sk_fail(error, SK_STATE_PROTOCOL, "unexpected message type 0x%02X during COPY from stdin", type);
}

static sk_progress read_message(sk_write_run *run, sk_error *error) {
    struct evbuffer *in = run->session->in;
    uint8_t header[HEADER_SIZE];
    if (evbuffer_copyout(in, header, sizeof header) != sizeof header)
        return SK_WAITING;
    int64_t size = sk_wire_load(header + 1, 4) - 4;
    if (size < 0 || size > LARGEST_MESSAGE)
        return sk_done_if(sk_fail(error, SK_STATE_LIMIT, "a message of COPY data can be at most 16 MB long"));
    const uint8_t *message = evbuffer_pullup(in, HEADER_SIZE + size);
    if (message == NULL)
        return SK_WAITING;
    bool ok =
        take_message(run->own, (char)header[0], (sk_reader){message + HEADER_SIZE, (size_t)size}, error);
    evbuffer_drain(in, HEADER_SIZE + (size_t)size);
    return sk_done_if(ok);
}

static sk_progress receive(sk_write_run *run, sk_error *error) {
    load *self = run->own;
    size_t most = SK_MIN(run->edit.cluster->workers.count + 1, MOST_BATCHES);
    sk_progress progress = sk_done_if(collect_batches(run, error));
    while (progress == SK_DONE && !(self->received && self->input.rows == 0)) {
        if (!self->received && self->input.whole < BATCH_BYTES)
            progress = read_message(run, error);
        else if (self->running_count < most)
            start_batch(run);
        else
            progress = SK_WAITING;
    }
    sk_count_rows(run, self->rows);
    return progress == SK_DONE && self->running_count > 0 ? SK_WAITING : progress;
}

static sk_write_step *const STEPS[] = {sk_find_target, bind_input, sk_await_binding,
                                       invite_data,    receive,    NULL};

const sk_write_plan sk_load_plan = {STEPS, .unrepeatable = true};
