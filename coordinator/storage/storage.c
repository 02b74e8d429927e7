#include "coordinator/storage/storage.h"

#include "coordinator/storage/commit.h"
#include "coordinator/storage/copies.h"
#include "coordinator/write/dependents.h"
#include "skein/log.h"

#include <event2/event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
    FILES_WORTH_MERGING = 8
};

typedef struct guard {
    LIST_ENTRY(guard) link;
    const sk_transaction *transaction;
    uint64_t table;
} guard;

/* A merge that was asked for, or somebody who waits for one to end. */
typedef struct request {
    STAILQ_ENTRY(request) link;
    uint64_t table;
    sk_merge_rule rule;
    sk_change_done done;
    void *context;
} request;
typedef STAILQ_HEAD(, request) requests;

struct sk_storage {
    const sk_backend *backend;
    struct event *timer;
    struct event *starter;
    bool stopped;
    LIST_HEAD(, guard) guards;
    sk_map seen; /* the written tables as they were when they were last looked at */

    requests merges; /* the first is under way if there is a transaction */
    sk_transaction *transaction;
    sk_merge *merge;
    bool committing;
    requests waiters;
};

/* ---- Guards ---- */

bool sk_storage_guard(sk_storage *storage, const sk_transaction *transaction, uint64_t table) {
    guard *held = LIST_FIRST(&storage->guards);
    while (held != NULL && (held->transaction != transaction || held->table != table))
        held = LIST_NEXT(held, link);
    if (held == NULL) {
        held = sk_allocate(sizeof *held);
        *held = (guard){.transaction = transaction, .table = table};
        LIST_INSERT_HEAD(&storage->guards, held, link);
    }
    return !storage->committing || STAILQ_FIRST(&storage->merges)->table != table;
}

static bool check_unguarded(const sk_storage *storage, uint64_t table, sk_error *error) {
    const guard *held;
    LIST_FOREACH (held, &storage->guards, link)
        if (held->table == table)
            return sk_fail(error, SK_STATE_GUARDED, "a transaction is changing it");
    return true;
}

static void release_guards(sk_storage *storage, const sk_transaction *transaction) {
    for (guard *held = LIST_FIRST(&storage->guards), *next; held != NULL; held = next) {
        next = LIST_NEXT(held, link);
        if (held->transaction == transaction) {
            LIST_REMOVE(held, link);
            free(held);
        }
    }
}

/* ---- Commits ---- */

typedef struct {
    sk_storage *storage;
    sk_transaction *transaction;
    sk_change_done done;
    void *context;
} commit;

void sk_storage_abort(sk_storage *storage, sk_transaction *transaction) {
    release_guards(storage, transaction);
    sk_transaction_abort(transaction);
}

static void on_committed(void *context, const sk_error *error) {
    commit *self = context;
    release_guards(self->storage, self->transaction);
    self->done(self->context, error);
    free(self);
}

static void on_copied(void *context, const sk_error *error) {
    commit *self = context;
    if (error == NULL) {
        sk_transaction_commit(self->transaction, on_committed, self);
        return;
    }
    sk_transaction_abort(self->transaction);
    on_committed(self, error);
}

static void on_prepared(void *context, const sk_error *error) {
    commit *self = context;
    if (error == NULL)
        sk_copies_secure(self->storage->backend->copies, self->transaction, on_copied, self);
    else
        on_copied(self, error);
}

void sk_storage_commit(sk_storage *storage, sk_transaction *transaction, sk_change_done done, void *context) {
    commit *self = sk_allocate(sizeof *self);
    *self = (commit){storage, transaction, done, context};
    sk_prepare_commit(storage->backend, transaction, on_prepared, self);
}

/* ---- Merges ---- */

static void enqueue(requests *queue, request model) {
    request *added = sk_allocate(sizeof *added);
    *added = model;
    STAILQ_INSERT_TAIL(queue, added, link);
}

static void answer_first(requests *queue, const sk_error *error) {
    request *first = STAILQ_FIRST(queue);
    STAILQ_REMOVE_HEAD(queue, link);
    first->done(first->context, error);
    free(first);
}

static void end_merge(void *context, const sk_error *error) {
    sk_storage *storage = context;
    if (!storage->committing)
        sk_transaction_abort(storage->transaction);
    storage->transaction = NULL;
    storage->committing = false;
    answer_first(&storage->merges, error);
    while (!STAILQ_EMPTY(&storage->waiters))
        answer_first(&storage->waiters, NULL);
    event_active(storage->starter, 0, 0);
}

static void commit_merge(void *context, const sk_error *error) {
    sk_storage *storage = context;
    sk_error guarded;
    if (error != NULL || !check_unguarded(storage, STAILQ_FIRST(&storage->merges)->table, &guarded)) {
        end_merge(storage, error != NULL ? error : &guarded);
        return;
    }
    storage->committing = true;
    sk_transaction_commit(storage->transaction, end_merge, storage);
}

static void on_merged(void *context, const sk_error *error) {
    sk_storage *storage = context;
    sk_merge_release(&storage->merge);
    if (error == NULL)
        sk_copies_secure(storage->backend->copies, storage->transaction, commit_merge, storage);
    else
        end_merge(storage, error);
}

static void start_merge(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor;
    (void)what;
    sk_storage *storage = context;
    const request *next = STAILQ_FIRST(&storage->merges);
    if (next == NULL || storage->transaction != NULL)
        return;
    const sk_cluster *snapshot = sk_catalog_snapshot(storage->backend->catalog);
    storage->transaction = sk_transaction_begin(storage->backend->catalog, snapshot);
    sk_snapshot_release(snapshot);
    sk_error error;
    bool free_to_start = storage->stopped ? sk_fail(&error, SK_STATE_CANCELLED, "the coordinator is stopping")
                                          : check_unguarded(storage, next->table, &error);
    if (free_to_start)
        storage->merge = sk_merge_start(storage->backend, storage->transaction, next->table, next->rule,
                                        on_merged, storage);
    if (storage->merge == NULL)
        end_merge(storage, free_to_start ? NULL : &error);
}

void sk_storage_merge(sk_storage *storage, uint64_t table, sk_merge_rule rule, sk_change_done done,
                      void *context) {
    enqueue(&storage->merges, (request){.table = table, .rule = rule, .done = done, .context = context});
    event_active(storage->starter, 0, 0);
}

void sk_storage_await_merge(sk_storage *storage, sk_change_done done, void *context) {
    enqueue(&storage->waiters, (request){.done = done, .context = context});
}

/* ---- In the background ---- */

/* A merge that fails is tried again at the next look. */
static void on_background_merge(void *context, const sk_error *error) {
    sk_storage *storage = context;
    if (error == NULL)
        return;
    sk_map_clear(&storage->seen);
    sk_log(SK_LOG_DEBUG, 0, "small files were not merged: %s", error->message);
}

static void look_at_table(void *context, const void *before, const void *after) {
    (void)before;
    sk_storage *storage = context;
    const sk_table_version *table = after;
    sk_merge_rule rule = {FILES_WORTH_MERGING};
    if (table != NULL && sk_merge_is_due(table, rule))
        sk_storage_merge(storage, table->id, rule, on_background_merge, storage);
}

static void look(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor;
    (void)what;
    sk_storage *storage = context;
    if (!STAILQ_EMPTY(&storage->merges))
        return;
    const sk_cluster *snapshot = sk_catalog_snapshot(storage->backend->catalog);
    sk_map written = {0};
    SK_MAP_EACH(sk_table_version, table, sk_snapshot_state(snapshot)->tables) {
        if (strcmp(table->definition->source, SK_SOURCE_WRITTEN) == 0)
            sk_map_put(&written, sk_item_retain(table));
    }
    sk_map_compare(storage->seen, written, look_at_table, storage);
    sk_map_clear(&storage->seen);
    storage->seen = written;
    sk_snapshot_release(snapshot);
}

static bool has_temporary(sk_catalog *catalog) {
    const sk_cluster *snapshot = sk_catalog_snapshot(catalog);
    const sk_catalog_state *state = sk_snapshot_state(snapshot);
    bool found = false;
    SK_MAP_EACH(sk_table_version, table, state->tables)
    found |= sk_is_temporary_schema(table->definition->schema);
    SK_MAP_EACH(sk_catalog_object, object, state->objects)
    found |= sk_is_temporary_schema(object->schema);
    sk_snapshot_release(snapshot);
    return found;
}

static bool drop_all_temporary(void *context, sk_catalog_state *state, sk_error *error) {
    (void)context;
    (void)error;
    sk_drop_temporary(state, NULL);
    return true;
}

static void log_failure(void *context, const sk_error *error) {
    (void)context;
    if (error != NULL)
        sk_log(SK_LOG_WARNING, 0, "cannot drop temporary tables: %s", error->message);
}

sk_storage *sk_storage_create(const sk_backend *backend) {
    sk_storage *storage = sk_allocate(sizeof *storage);
    struct event_base *base = sk_loop_base(backend->loop);
    storage->backend = backend;
    storage->timer = event_new(base, -1, EV_PERSIST, look, storage);
    storage->starter = event_new(base, -1, 0, start_merge, storage);
    STAILQ_INIT(&storage->merges);
    STAILQ_INIT(&storage->waiters);
    if (backend->options->merge_seconds > 0)
        evtimer_add(storage->timer, &(struct timeval){.tv_sec = (time_t)backend->options->merge_seconds});
    if (has_temporary(backend->catalog))
        sk_catalog_change(backend->catalog, drop_all_temporary, log_failure, NULL);
    return storage;
}

void sk_storage_stop(sk_storage *storage) {
    storage->stopped = true;
    evtimer_del(storage->timer);
}

void sk_storage_destroy(sk_storage *storage) {
    if (storage == NULL)
        return;
    event_free(storage->timer);
    event_free(storage->starter);
    sk_map_clear(&storage->seen);
    free(storage);
}
