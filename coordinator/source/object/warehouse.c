#include "coordinator/source/object/warehouse.h"

#include "coordinator/catalog/writes.h"
#include "coordinator/source/object/ticker.h"
#include "skein/log.h"
#include "skein/object.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The catalog knows the files of dropped tables. Listing finds only those of writes that failed. */
enum {
    LEAST_PAUSE_MICROSECONDS = 30000000,
    PAUSE_AN_OBJECT_MICROSECONDS = 1000,
    REMOVAL_THREADS = 16,
};

struct sk_warehouse {
    sk_written_files *written;
    char *folder; /* this cluster's */
    sk_ticker *ticker;
    pthread_mutex_t lock;
    json_t *removals;
};

typedef struct {
    sk_warehouse *warehouse;
    sk_arena *arena;
    sk_object_listing found;
} finding;

/* On the catalog's thread. A listing may be older than a commit, so it says nothing about tables' files. */
static void take_listing(void *context) {
    finding *self = context;
    sk_written_files *written = self->warehouse->written;
    uint32_t anyone = SK_ANY_WORKER;
    sk_listing listing = {self->arena, {&anyone, 1}};
    sk_written_catch_up(written);
    SK_EACH (object, self->found.objects) {
        json_t *entry = json_pack("{ss sI ss}", "name", object->url, "size", (json_int_t)object->size,
                                  "stamp", object->etag ? object->etag : "");
        if (entry && !sk_map_get(written->listed, object->url) && !sk_written_take(written, &listing, entry))
            sk_log(SK_LOG_DEBUG, 0, "%s is not a written file", object->url);
        json_decref(entry);
    }
    sk_written_end_listing(written, &listing, false);
    written->store.is_unlisted = false;
    sk_arena_destroy(self->arena);
}

static uint64_t list(sk_warehouse *warehouse) {
    sk_arena *arena = sk_arena_create();
    finding *result = SK_NEW(arena, finding);
    *result = (finding){warehouse, arena};
    sk_error error;
    if (!sk_object_list(arena, warehouse->folder, true, NULL, &result->found, &error)) {
        if (strcmp(error.sqlstate, SK_STATE_CANCELLED) != 0)
            sk_log(SK_LOG_WARNING, 0, "--warehouse: %s", error.message);
        sk_arena_destroy(arena);
        return LEAST_PAUSE_MICROSECONDS;
    }
    uint64_t pause =
        SK_MAX(LEAST_PAUSE_MICROSECONDS, result->found.objects.count * PAUSE_AN_OBJECT_MICROSECONDS);
    sk_catalog_submit(warehouse->written->peers->catalog, take_listing, result);
    return pause;
}

static bool remove_one(void *urls, size_t index, sk_error *error) {
    return sk_object_remove(json_string_value(json_array_get(urls, index)), error);
}

/* What is not removed now is in a later listing. */
static uint64_t tend(void *context, bool is_due) {
    sk_warehouse *warehouse = context;
    pthread_mutex_lock(&warehouse->lock);
    json_t *urls = warehouse->removals;
    warehouse->removals = json_array();
    pthread_mutex_unlock(&warehouse->lock);
    sk_error error;
    if (json_array_size(urls) > 0)
        sk_log(SK_LOG_INFO, 0, "removing %s and %zu more written files, since no table has them",
               json_string_value(json_array_get(urls, 0)), json_array_size(urls) - 1);
    if (!sk_in_parallel(json_array_size(urls), REMOVAL_THREADS, remove_one, urls, &error))
        sk_log(SK_LOG_WARNING, 0, "%s", error.message);
    json_decref(urls);
    return is_due ? list(warehouse) : 0;
}

static void queue_removal(void *context, const char *url) {
    sk_warehouse *warehouse = context;
    pthread_mutex_lock(&warehouse->lock);
    json_array_append_new(warehouse->removals, json_string(url));
    if (warehouse->ticker)
        sk_ticker_wake(warehouse->ticker);
    pthread_mutex_unlock(&warehouse->lock);
}

static void on_destroy(void *context) {
    sk_warehouse *warehouse = context;
    sk_ticker_destroy(warehouse->ticker);
    json_decref(warehouse->removals);
    pthread_mutex_destroy(&warehouse->lock);
    free(warehouse->folder);
    free(warehouse);
}

sk_warehouse *sk_warehouse_create(sk_written_files *written) {
    static const sk_source_handlers handlers = {.destroy = on_destroy};
    sk_catalog *catalog = written->peers->catalog;
    sk_warehouse *warehouse = sk_allocate(sizeof *warehouse);
    *warehouse = (sk_warehouse){written, sk_write_root(catalog), .removals = json_array()};
    pthread_mutex_init(&warehouse->lock, NULL);
    written->store = (sk_written_store){queue_removal, warehouse, .is_unlisted = true};
    sk_catalog_add_source(catalog, &handlers, warehouse);
    return warehouse;
}

void sk_warehouse_start(sk_warehouse *warehouse, sk_loop *loop) {
    pthread_mutex_lock(&warehouse->lock);
    warehouse->ticker = sk_ticker_start(loop, 0, tend, warehouse);
    pthread_mutex_unlock(&warehouse->lock);
}

void sk_warehouse_stop(sk_warehouse *warehouse) {
    sk_ticker_stop(warehouse->ticker);
}
