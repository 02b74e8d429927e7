/*
 * COPY ... TO a folder. Tasks write among Skein's own files, and only once the whole query has succeeded do
 * their workers copy those to the folder. A task that ran twice therefore adds nothing twice.
 */
#include "coordinator/statement/write_plans.h"

#include "coordinator/storage/requests.h"
#include "coordinator/write/sql.h"
#include "coordinator/write/tables.h"
#include "skein/object.h"

#include <string.h>

typedef struct {
    sk_session *session;
    const char *folder; /* with no slash at the end */
    sk_file_calls calls;
    sk_file_batch *batch;
} export;

static void release(void *context) {
    const export *self = context;
    if (self->batch != NULL)
        sk_file_batch_cancel(self->batch);
}

static const char *plain_folder(sk_arena *arena, const char *url) {
    const char *path = sk_local_path(url) != NULL ? sk_local_path(url) : url;
    size_t length = strlen(path);
    while (length > 0 && path[length - 1] == '/')
        length--;
    return sk_arena_text_n(arena, path, length);
}

/* A name that begins with a dot could leave the allowed folder, and one under _skein/ could pass for a
 * table's. */
static bool is_below(const char *folder, const char *allowed) {
    size_t length = strlen(allowed);
    return strncmp(folder, allowed, length) == 0 && (folder[length] == '/' || folder[length] == '\0') &&
           strstr(folder + length, "/.") == NULL && strstr(folder + length, "/" SK_ROOT_DURABLE) == NULL;
}

static sk_progress check_folder(sk_write_run *run, sk_error *error) {
    export *self = run->own = SK_NEW(run->arena, export);
    run->release_own = release;
    *self = (export){run->session, plain_folder(run->arena, run->syntax->text)};
    SK_EACH (allowed, run->session->backend->options->export_folders)
        if (is_below(self->folder, plain_folder(run->arena, *allowed)))
            return SK_DONE;
    sk_fail(error, SK_STATE_FORBIDDEN, "COPY to \"%s\" is not allowed", run->syntax->text);
    return sk_done_if(sk_hint(
        error, "Name a folder below one of the coordinator's --export-to, or use COPY ... TO STDOUT."));
}

static sk_progress bind_rows(sk_write_run *run, sk_error *error) {
    if (run->syntax->query.text != NULL)
        return sk_bind_source(run, error);
    sk_bind_query(run, sk_table_query(run->arena, run->syntax->target, run->syntax->columns), NULL);
    return SK_DONE;
}

static sk_progress write_files(sk_write_run *run, sk_error *error) {
    sk_write_syntax layout = {.layout = run->syntax->layout};
    if (!sk_check_storable(run, error) ||
        !sk_design_new_table(&run->edit, &layout, &(sk_entry){.name = "the export"},
                             sk_bound_statement(run)->columns, &run->design, error))
        return SK_FAILED;
    SK_EACH (column, run->design.columns)
        column->stored_name = column->name;
    sk_run_bound(
        run, sk_design_sink(run->arena, &run->design,
                            (sk_destination){sk_transaction_destination(run->transaction), SK_FILES_EXPORTED,
                                             .compression = run->syntax->compression}));
    return SK_DONE;
}

static void on_replies(void *context) {
    export *self = context;
    self->batch = NULL;
    sk_session_wake(self->session);
}

static void send_calls(sk_write_run *run, sk_file_calls calls) {
    export *self = run->own;
    self->calls = calls;
    self->batch = sk_file_batch_start(run->session->backend->files, run->arena, calls, on_replies, self);
}

static sk_progress await_replies(sk_write_run *run, sk_error *error) {
    const export *self = run->own;
    if (self->batch != NULL)
        return SK_WAITING;
    SK_EACH (call, self->calls) {
        *error = call->reply.error;
        if (error->kind == SK_ERROR_NONE)
            continue;
        if (call->request.action == SK_FILE_EXPORT)
            sk_hint(error, "The folder may hold a part of the export.");
        return SK_FAILED;
    }
    return SK_DONE;
}

/* A local folder may be another one for each worker. */
static sk_progress check_empty(sk_write_run *run, sk_error *error) {
    (void)error;
    const export *self = run->own;
    sk_file_calls calls = {0};
    for (size_t i = 0; i < run->query->written.count; i += 2)
        SK_PUSH(run->arena, calls,
                (sk_file_call){run->query->written.items[i], {SK_FILE_CHECK_EMPTY, "", .url = self->folder}});
    send_calls(run, calls);
    return SK_DONE;
}

static bool add_uploads(sk_write_run *run, const char *worker, const json_t *parts, sk_file_calls *calls) {
    const export *self = run->own;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        const char *name = sk_arena_text(run->arena, sk_member_text(json_array_get(parts, i), "name"));
        const char *within = sk_member_text(json_array_get(parts, i), "within");
        if (name == NULL || within == NULL || strrchr(name, '/') == NULL)
            return false;
        const char *url =
            sk_arena_format(run->arena, "%s/%spart-%s", self->folder, within, strrchr(name, '/') + 1);
        SK_PUSH(run->arena, *calls, (sk_file_call){worker, {SK_FILE_EXPORT, name, .url = url}});
    }
    return json_is_array(parts);
}

static sk_progress upload(sk_write_run *run, sk_error *error) {
    sk_texts written = run->query->written;
    sk_file_calls calls = {0};
    for (size_t i = 0; i + 1 < written.count; i += 2) {
        json_t *parts = json_loads(written.items[i + 1], 0, NULL);
        bool valid = add_uploads(run, written.items[i], parts, &calls);
        json_decref(parts);
        if (!valid)
            return sk_done_if(sk_fail(error, SK_STATE_PROTOCOL,
                                      "worker %s gave a malformed account of what it wrote",
                                      written.items[i]));
    }
    sk_count_rows(run, run->query->rows);
    send_calls(run, calls);
    return SK_DONE;
}

static sk_write_step *const STEPS[] = {
    check_folder, bind_rows,     sk_await_binding, write_files,   sk_await_query,
    check_empty,  await_replies, upload,           await_replies, NULL,
};

const sk_write_plan sk_export_plan = {STEPS, sk_source_query, .reads_only = true, .unrepeatable = true};
