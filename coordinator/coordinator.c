/* Builds the coordinator's parts, runs its loop until a signal, and takes the parts down in order. */
#include "coordinator/coordinator.h"

#include "coordinator/catalog/catalog.h"
#include "coordinator/catalog/store/migrate.h"
#include "coordinator/cluster/membership.h"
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
#include "skein/file.h"
#include "skein/http.h"
#include "skein/log.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    LEAST_THREADS = 8,
    MOST_THREADS = 32
};

/* The lock lasts as long as the descriptor, so a crash never leaves it behind. */
static bool lock_state(const char *state, int *descriptor, sk_error *error) {
    if (!sk_folder_create(state, 0700, error))
        return false;
    char *path = sk_format("%s/lock", state);
    *descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    bool locked = *descriptor >= 0 && flock(*descriptor, LOCK_EX | LOCK_NB) == 0;
    if (!locked && errno == EWOULDBLOCK)
        sk_fail(error, SK_STATE_RESOURCES, "the state folder %s is in use by another coordinator", state);
    else if (!locked)
        sk_fail_system(error, "cannot lock %s", path);
    free(path);
    return locked;
}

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
static bool build(sk_coordinator *self, sk_error *error) {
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
    start_storage(self);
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
    run_dry(self);

    if (self->status)
        sk_status_destroy(self->status);
    if (self->scheduler)
        sk_scheduler_destroy(self->scheduler);
    self->scheduler = NULL;
    if (self->clients)
        sk_clients_destroy(self->clients);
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
    if (self->binder)
        sk_binder_destroy(self->binder);
}

static void on_signal(evutil_socket_t number, short what, void *base) {
    (void)what;
    sk_log(SK_LOG_INFO, 0, "shutting down on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    event_base_loopexit(base, NULL);
}

static bool serve(const sk_coordinator_options *options, sk_error *error) {
    sk_coordinator self = {.options = options, .loop = sk_loop_create()};
    struct event_base *base = sk_loop_base(self.loop);
    struct event *signals[] = {evsignal_new(base, SIGTERM, on_signal, base),
                               evsignal_new(base, SIGINT, on_signal, base)};
    for (size_t i = 0; i < SK_COUNT(signals); i++)
        event_add(signals[i], NULL);
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    self.pool = sk_pool_create(self.loop, SK_MIN(SK_MAX(cores, LEAST_THREADS), MOST_THREADS));

    bool built = build(&self, error);
    if (built) {
        announce(&self);
        event_base_dispatch(base);
    }
    take_down(&self);

    for (size_t i = 0; i < SK_COUNT(signals); i++)
        event_free(signals[i]);
    sk_loop_destroy(self.loop);
    return built;
}

bool sk_coordinator_run(const sk_coordinator_options *options, sk_error *error) {
    int lock = -1;
    raise_descriptor_limit();
    bool served = (!options->state || lock_state(options->state, &lock, error)) && serve(options, error);
    if (lock >= 0)
        close(lock);
    return served;
}
