#include "worker/source/describers.h"

#include "worker/source/folder/describe.h"
#include "worker/source/folder/describe_objects.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
    SLOW_THREADS = 4,
    CACHED_FILES = 2048,
};

typedef struct batch {
    LIST_ENTRY(batch) link;
    sk_describers *describers;
    json_t *request;
    duckdb_connection connection;
    atomic_bool stopping;
    char *answer;
} batch;

struct sk_describers {
    sk_loop *loop;
    const sk_source_site *site;
    void (*send)(void *context, sk_bytes note);
    void *context;
    sk_pool *quick;
    sk_pool *slow;    /* NULL until it is needed */
    sk_pool *distant; /* likewise: for quick batches that wait on a store */
    LIST_HEAD(, batch) batches;
    atomic_size_t files_read;
};

sk_describers *sk_describers_create(sk_loop *loop, const sk_source_site *site,
                                    const sk_source_options *options) {
    sk_describers *describers = sk_allocate(sizeof *describers);
    *describers = (sk_describers){loop, site, options->send, options->context, sk_pool_create(loop, 1)};
    return describers;
}

/*
 * Each of DuckDB's two caches keeps about 10 kB for a file that it has opened, and counts only part of that.
 * One can be off for a connection. The other serves queries too, so it is emptied now and then.
 */
static void spare_caches(const batch *self) {
    size_t count = json_array_size(json_object_get(self->request, "files"));
    size_t before = atomic_fetch_add(&self->describers->files_read, count);
    duckdb_query(self->connection, "SET SESSION parquet_metadata_cache = false", NULL);
    /* This must not be interrupted half-way, so it has a connection that nobody else knows. */
    duckdb_connection own = NULL;
    if (before % CACHED_FILES + count >= CACHED_FILES &&
        duckdb_connect(self->describers->site->database, &own) == DuckDBSuccess)
        duckdb_query(own, "SET enable_external_file_cache = false; SET enable_external_file_cache = true",
                     NULL);
    duckdb_disconnect(&own);
}

static void read_batch(void *context) {
    batch *self = context;
    if (self->stopping)
        return;
    spare_caches(self);
    const sk_source_site *site = self->describers->site;
    json_t *parts = sk_describes_objects(self->request)
                        ? sk_describe_objects(site->objects, self->connection, self->request, &self->stopping)
                        : sk_describe_batch(&site->folders, self->connection, self->request, &self->stopping);
    json_t *note = json_pack("{si s{ss? so}}", "version", SK_NOTE_VERSION, "described", "key",
                             sk_member_text(self->request, "key"), "parts", parts);
    self->answer = json_dumps(note, JSON_COMPACT);
    json_decref(note);
}

static void finish_batch(void *context) {
    batch *self = context;
    if (self->answer && !self->stopping)
        self->describers->send(self->describers->context,
                               (sk_bytes){(const uint8_t *)self->answer, strlen(self->answer)});
    LIST_REMOVE(self, link);
    duckdb_disconnect(&self->connection);
    json_decref(self->request);
    free(self->answer);
    free(self);
}

void sk_describers_submit(sk_describers *describers, const json_t *request) {
    batch *added = sk_allocate(sizeof *added);
    *added = (batch){.describers = describers, .request = json_deep_copy(request)};
    duckdb_connect(describers->site->database, &added->connection);
    LIST_INSERT_HEAD(&describers->batches, added, link);
    sk_pool **pool = sk_describe_is_slow(request)    ? &describers->slow
                     : sk_describes_objects(request) ? &describers->distant
                                                     : &describers->quick;
    if (!*pool)
        *pool = sk_pool_create(describers->loop, SLOW_THREADS);
    sk_pool_submit(*pool, read_batch, finish_batch, added);
}

void sk_describers_cancel(sk_describers *describers) {
    batch *running;
    LIST_FOREACH (running, &describers->batches, link) {
        running->stopping = true;
        duckdb_interrupt(running->connection);
    }
}

void sk_describers_destroy(sk_describers *describers) {
    if (!describers)
        return;
    sk_describers_cancel(describers);
    sk_pool_destroy(describers->quick);
    sk_pool_destroy(describers->slow);
    sk_pool_destroy(describers->distant);
    sk_loop_drain(describers->loop);
    free(describers);
}
