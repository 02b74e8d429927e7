/* Builds the coordinator's parts, runs its loop until a signal, and takes the parts down in order. */
#include "coordinator/coordinator.h"

#include "coordinator/catalog/catalog.h"
#include "coordinator/catalog/store/location.h"
#include "coordinator/catalog/store/migrate.h"
#include "coordinator/cluster/membership.h"
#include "coordinator/election.h"
#include "coordinator/lake/lakes.h"
#include "coordinator/query_log/log.h"
#include "coordinator/scheduler/query.h"
#include "coordinator/source/object/stores.h"
#include "coordinator/source/object/warehouse.h"
#include "coordinator/source/workers.h"
#include "coordinator/status/status.h"
#include "coordinator/storage/copies.h"
#include "coordinator/storage/requests.h"
#include "coordinator/storage/storage.h"
#include "coordinator/system/setup.h"
#include "coordinator/wire/clients.h"
#include "skein/http.h"
#include "skein/log.h"

#include <event2/event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LEAST_THREADS = 8,
    MOST_THREADS = 32
};

/* The usual soft limit, 1,024, is less than the clients and workers of a large cluster. */
static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

/* Programs that were written for the first release may never commit. */
static bool wants_transactions(const sk_coordinator *self) {
    if (self->options->transactions)
        return strcmp(self->options->transactions, "on") == 0;
    const sk_cluster *snapshot = sk_catalog_snapshot(self->catalog);
    bool migrated = false;
    SK_MAP_EACH(sk_catalog_object, object, sk_snapshot_state(snapshot)->objects)
    migrated |= strcmp(object->kind, SK_OBJECT_ORIGIN) == 0;
    sk_snapshot_release(snapshot);
    if (migrated)
        sk_log(SK_LOG_WARNING, 0,
               "transactions are off, since release 0.1 made this state: each write takes effect at once, "
               "even inside "
               "BEGIN. Once your programs commit their writes, start the coordinator with --transactions on");
    return !migrated;
}

static void start_storage(sk_coordinator *self) {
    sk_backend *backend = &self->backend;
    backend->transactions = wants_transactions(self);
    backend->files = sk_file_client_create(self->loop, self->membership);
    backend->copies = sk_copies_create(backend);
    backend->storage = sk_storage_create(backend);
}

/* The catalog listens to membership first, so that a query which starts again finds its lost worker down. */
bool sk_coordinator_build(sk_coordinator *self, sk_error *error) {
    self->binder = sk_binder_create(sk_system_tables_setup, NULL, error);
    self->membership = self->binder ? sk_membership_create(self->loop, self->options, error) : NULL;
    self->catalog =
        self->membership ? sk_catalog_create(self->loop, self->options, self->membership, error) : NULL;
    if (!self->catalog)
        return false;
    self->scheduler = sk_scheduler_create(&(sk_scheduler_parts){
        self->options, self->loop, self->pool, self->binder, self->catalog, self->membership});
    sk_worker_source *workers = sk_worker_source_create(self->loop, self->catalog);
    self->stores = sk_stores_create(sk_worker_source_tables(workers), self->options->stores);
    if (self->options->warehouse)
        self->warehouse = sk_warehouse_create(sk_worker_source_written(workers));
    sk_stores_start(self->stores, self->loop);
    if (self->warehouse)
        sk_warehouse_start(self->warehouse, self->loop);
    self->backend = (sk_backend){self->options, self->loop,       self->pool,      self->binder,
                                 self->catalog, self->membership, self->scheduler, workers};
    self->backend.query_log = sk_query_log_create(self->loop, self->options);
    start_storage(self);
    self->backend.lakes =
        sk_lakes_create(self->loop, self->catalog, self->membership, self->options->iceberg_catalog, error);
    if (!self->backend.lakes)
        return false;
    self->clients = sk_clients_create(&self->backend, error);
    if (!self->clients || !self->options->http)
        return self->clients != NULL;
    self->status = sk_status_create(&self->backend, sk_clients_access(self->clients), error);
    return self->status != NULL;
}

static void announce(const sk_coordinator *self) {
    const char *listen = sk_clients_address(self->clients);
    const char *cluster = sk_membership_address(self->membership);
    const char *http = self->status ? sk_status_address(self->status) : NULL;
    sk_log(SK_LOG_INFO, 0, "listening for clients on %s and for workers on %s%s%s", listen, cluster,
           http ? "; the status page is on " : "", http ? http : "");
    if (self->options->listening)
        self->options->listening(self->options->context, listen, cluster, http);
}

/* Work on the pool ends in callbacks on the loop, which may submit more. */
static void run_dry(sk_coordinator *self) {
    for (bool worked = true; worked;) {
        worked = sk_pool_wait(self->pool);
        worked |= self->catalog && sk_catalog_wait(self->catalog);
        event_base_loop(sk_loop_base(self->loop), EVLOOP_NONBLOCK);
        sk_loop_drain(self->loop);
        worked |= sk_pool_wait(self->pool);
        worked |= self->catalog && sk_catalog_wait(self->catalog);
    }
}

static void take_down(sk_coordinator *self) {
    if (self->clients)
        sk_clients_stop(self->clients);
    if (self->status)
        sk_status_stop(self->status);
    if (self->backend.storage) {
        sk_storage_stop(self->backend.storage);
        sk_copies_stop(self->backend.copies);
    }
    if (self->scheduler)
        sk_scheduler_stop(self->scheduler);
    if (self->membership)
        sk_membership_stop(self->membership);
    sk_http_stop();
    if (self->stores)
        sk_stores_stop(self->stores);
    if (self->warehouse)
        sk_warehouse_stop(self->warehouse);
    sk_lakes_stop(self->backend.lakes);
    run_dry(self);

    if (self->status)
        sk_status_destroy(self->status);
    if (self->scheduler)
        sk_scheduler_destroy(self->scheduler);
    self->scheduler = NULL;
    if (self->clients)
        sk_clients_destroy(self->clients);
    if (self->backend.query_log)
        sk_query_log_destroy(self->backend.query_log);
    if (self->backend.storage) {
        sk_storage_destroy(self->backend.storage);
        sk_copies_destroy(self->backend.copies);
        sk_file_client_destroy(self->backend.files);
    }
    if (self->catalog)
        sk_catalog_destroy(self->catalog);
    if (self->membership)
        sk_membership_destroy(self->membership);
    sk_pool_destroy(self->pool);
    sk_loop_drain(self->loop);
    sk_lakes_destroy(self->backend.lakes);
    if (self->binder)
        sk_binder_destroy(self->binder);
}

/* What lasts while a coordinator goes from standing by to leading and back. */
typedef struct {
    sk_coordinator_options options;
    sk_loop *loop;
    bool is_stopping;
} service;

static void on_signal(evutil_socket_t number, short what, void *context) {
    (void)what;
    service *self = context;
    sk_log(SK_LOG_INFO, 0, "shutting down on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    self->is_stopping = true;
    event_base_loopexit(sk_loop_base(self->loop), NULL);
}

static bool lead(service *owner, sk_error *error) {
    sk_coordinator self = {.options = &owner->options, .loop = owner->loop};
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    self.pool = sk_pool_create(self.loop, SK_MIN(SK_MAX(cores, LEAST_THREADS), MOST_THREADS));
    sk_state_store *elected = owner->options.elected;
    bool built = sk_coordinator_build(&self, error);
    if (built)
        announce(&self);
    if (built && (!elected || elected->is_current(elected)))
        event_base_dispatch(sk_loop_base(self.loop));
    take_down(&self);
    owner->options.listening = NULL;
    return built;
}

static void step_down(void *context) {
    service *self = context;
    if (!self->options.elected)
        return;
    sk_log(SK_LOG_ERROR, 0,
           "stepping down: the session that holds the lock on the state in PostgreSQL was lost");
    event_base_loopbreak(sk_loop_base(self->loop));
}

static void on_lock_lost(void *context) {
    sk_loop_post(((service *)context)->loop, step_down, context);
}

static bool stand_by_and_lead(service *self, sk_error *error) {
    bool ok = true;
    while (ok && !self->is_stopping) {
        sk_state_store *store = sk_await_election(self->loop, &self->options, on_lock_lost, self, error);
        if (!store)
            return error->kind == SK_ERROR_NONE;
        self->options.elected = store;
        ok = self->is_stopping || lead(self, error) || !store->is_current(store);
        self->options.elected = NULL;
        store->close(store);
        sk_loop_drain(self->loop);
        sk_http_resume();
    }
    return ok;
}

static bool lead_alone(service *self, sk_error *error) {
    int lock = -1;
    const char *folder = self->options.state;
    bool ok = (!folder || sk_state_lock_folder(folder, &lock, error)) && lead(self, error);
    if (lock >= 0)
        close(lock);
    return ok;
}

bool sk_coordinator_run(const sk_coordinator_options *options, sk_error *error) {
    raise_descriptor_limit();
    service self = {*options, sk_loop_create()};
    struct event_base *base = sk_loop_base(self.loop);
    struct event *signals[] = {evsignal_new(base, SIGTERM, on_signal, &self),
                               evsignal_new(base, SIGINT, on_signal, &self)};
    for (size_t i = 0; i < SK_COUNT(signals); i++)
        event_add(signals[i], NULL);
    bool served = (sk_state_is_in_postgres(options->state) ? stand_by_and_lead : lead_alone)(&self, error);
    for (size_t i = 0; i < SK_COUNT(signals); i++)
        event_free(signals[i]);
    sk_loop_destroy(self.loop);
    return served;
}
