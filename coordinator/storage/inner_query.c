#include "coordinator/storage/inner_query.h"

#include "coordinator/catalog/catalog.h"
#include "coordinator/session/message.h"

#include <event2/buffer.h>

static void destroy(sk_inner_query *inner) {
    sk_logged_release(&inner->request.logged);
    sk_arena_destroy(inner->arena);
}

static void finish(sk_inner_query *inner) {
    inner->finished = true;
    inner->error.position = 0; /* it would be a place in SQL that the client never saw */
    if (inner->released)
        destroy(inner);
    else
        inner->request.finished(inner->request.context);
}

static void on_notice(void *context, const char *message) {
    const sk_inner_query *inner = context;
    if (!inner->released && inner->request.notice != NULL)
        inner->request.notice(inner->request.context, message);
}

static void on_fields(void *context, sk_fields fields) {
    (void)context;
    (void)fields;
}

static bool on_rows(void *context, struct evbuffer *rows, uint64_t count) {
    sk_inner_query *inner = context;
    size_t size = evbuffer_get_length(rows);
    sk_reader reader = {evbuffer_pullup(rows, -1), size};
    for (; count > 0 && !reader.broken; count--) {
        sk_read_bytes(&reader, 5); /* a DataRow's type and length */
        for (size_t cells = sk_read_count(&reader); cells > 0; cells--) {
            int64_t length = sk_read_integer(&reader, 4);
            sk_bytes cell = sk_read_bytes(&reader, length > 0 ? (size_t)length : 0);
            SK_PUSH(inner->arena, inner->cells,
                    length < 0 ? NULL : sk_arena_text_n(inner->arena, (const char *)cell.data, cell.size));
        }
    }
    evbuffer_drain(rows, size);
    return true;
}

static void on_finished(void *context, const sk_query_outcome *outcome, const sk_error *error) {
    sk_inner_query *inner = context;
    inner->query = NULL;
    if (error != NULL) {
        inner->error = *error;
    } else {
        inner->rows = outcome->rows;
        SK_EACH (text, outcome->written)
            SK_PUSH(inner->arena, inner->written, sk_arena_text(inner->arena, *text));
    }
    finish(inner);
}

static sk_inner_query *create(const sk_inner_request *request, sk_bound bound) {
    sk_arena *arena = sk_arena_create();
    sk_inner_query *inner = SK_NEW(arena, sk_inner_query);
    *inner = (sk_inner_query){.arena = arena, .request = *request, .bound = bound};
    sk_logged_retain(request->logged);
    inner->request.user = sk_arena_text(arena, request->user);
    inner->request.sink = (sk_sink){sk_arena_text(arena, request->sink.destination),
                                    sk_columns_copy(arena, request->sink.columns)};
    return inner;
}

static void give_up(sk_inner_query *inner) {
    sk_arena_destroy(inner->bound.arena);
    sk_snapshot_release(inner->bound.snapshot);
    finish(inner);
}

static void start_query(sk_inner_query *inner) {
    static const sk_query_handlers HANDLERS = {on_notice, on_fields, on_rows, on_finished};
    sk_query_request request = {.user = inner->request.user,
                                .logged = inner->request.logged,
                                .settings = inner->request.settings,
                                .destination = inner->request.sink.destination,
                                .destination_columns = inner->request.sink.columns};
    inner->query =
        sk_query_start(inner->request.backend->scheduler, inner->bound, &request, &HANDLERS, inner);
}

static void on_write_stored(void *context, const sk_error *error) {
    sk_inner_query *inner = context;
    if (error != NULL)
        inner->error = *error;
    (error != NULL || inner->released ? give_up : start_query)(inner);
}

/* The state must know of a write before its first file exists; see catalog/writes.h. */
static void schedule(sk_inner_query *inner) {
    if (inner->request.sink.destination != NULL)
        sk_catalog_sync(inner->request.backend->catalog, on_write_stored, inner);
    else
        start_query(inner);
}

sk_inner_query *sk_inner_query_run(const sk_inner_request *request, sk_bound bound) {
    sk_inner_query *inner = create(request, bound);
    schedule(inner);
    return inner;
}

static void bind_sql(void *context) {
    sk_inner_query *inner = context;
    sk_binding *binding = sk_binding_begin(inner->request.backend->binder, inner->bound.snapshot,
                                           inner->request.settings.time_zone, &inner->error);
    if (binding != NULL)
        inner->bound.statement = sk_binding_bind(binding, inner->bound.arena, inner->sql, &inner->error);
    sk_binding_end(binding);
}

static void on_bound(void *context) {
    sk_inner_query *inner = context;
    if (inner->bound.statement != NULL && !inner->released) {
        inner->error = (sk_error){0};
        schedule(inner);
    } else {
        give_up(inner);
    }
}

sk_inner_query *sk_inner_query_start(const sk_inner_request *request, const sk_cluster *snapshot,
                                     const char *sql) {
    sk_inner_query *inner = create(request, (sk_bound){sk_arena_create(), snapshot});
    inner->sql = sk_arena_text(inner->arena, sql);
    sk_pool_submit(request->backend->pool, bind_sql, on_bound, inner);
    return inner;
}

void sk_inner_query_release(sk_inner_query **owner) {
    sk_inner_query *inner = *owner;
    *owner = NULL;
    if (inner == NULL)
        return;
    if (inner->finished) {
        destroy(inner);
        return;
    }
    inner->released = true;
    sk_error reason;
    sk_fail(&reason, SK_STATE_CANCELLED, "the statement that it was part of has ended");
    if (inner->query != NULL)
        sk_query_cancel(inner->query, &reason);
}
