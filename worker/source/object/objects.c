#include "worker/source/object/objects.h"

#include "skein/file.h"
#include "skein/http.h"
#include "worker/source/object/stand_in.h"

#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

enum {
    /* Objects stay open between queries, so that their footers are not parsed again, here or in DuckDB. */
    KEPT_OBJECTS = 4096,
    CHUNKS_AS_ONE_OBJECT = 1024,
    MEMORY_SHARES = 16, /* of which what is being fetched ahead may take one */
};

typedef struct use use;

typedef struct open_object {
    char *key; /* first, so that a key can be searched for */
    sk_objects *objects;
    char *url;
    char *path;
    sk_remote *remote;
    sk_stand_in *stand_in;
    LIST_HEAD(, use) uses;
    TAILQ_ENTRY(open_object) siblings; /* with no uses, among the kept */
    size_t weight;                     /* while it is kept */
    bool findable;
} open_object;
TAILQ_HEAD(open_objects, open_object);

/* An object in a lease. */
struct use {
    LIST_ENTRY(use) siblings;
    open_object *object;
    sk_lease *lease;
    size_t position; /* in the lease's stream */
};

struct sk_lease {
    LIST_ENTRY(sk_lease) siblings;
    sk_objects *objects;
    uint64_t query;
    const void *owner;
    sk_arena *arena;
    sk_stream *stream;
    SK_LIST(use *) uses;
    bool cancelled;
    sk_error failure; /* of the first read of one of its objects to fail */
};

struct sk_objects {
    char *folder; /* of the stand-ins */
    sk_cache *cache;
    sk_ahead *ahead;
    duckdb_database database;
    pthread_mutex_t proving;
    atomic_bool proved; /* that DuckDB reads stand-ins */

    pthread_mutex_t lock;
    LIST_HEAD(, sk_lease) leases;
    void *by_key;
    struct open_objects kept; /* the least recently used first */
    size_t kept_weight;
    uint64_t opened;
};

/* ---- Open objects ---- */

static int compare_keys(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool read_object(void *context, uint64_t offset, size_t size, void *into) {
    open_object *object = context;
    sk_extent extent = {offset, offset + size};
    sk_error error;
    bool ok = sk_remote_open(object->remote, &error);
    const use *each;
    pthread_mutex_lock(&object->objects->lock);
    LIST_FOREACH (each, &object->uses, siblings)
        if (ok)
            sk_stream_note_read(each->lease->stream, each->position, extent);
    pthread_mutex_unlock(&object->objects->lock);
    if (ok && sk_remote_read(object->remote, extent, into, &error))
        return true;
    pthread_mutex_lock(&object->objects->lock);
    LIST_FOREACH (each, &object->uses, siblings)
        if (each->lease->failure.kind == SK_ERROR_NONE)
            each->lease->failure = error;
    pthread_mutex_unlock(&object->objects->lock);
    return false;
}

static void close_object(open_object *object) {
    sk_stand_in_destroy(object->stand_in);
    sk_remote_release(object->remote);
    free(object->key);
    free(object->url);
    free(object->path);
    free(object);
}

static void hide(sk_objects *objects, open_object *object) {
    if (object->findable)
        tdelete(object, &objects->by_key, compare_keys);
    object->findable = false;
}

static void stop_keeping(sk_objects *objects, open_object *object) {
    TAILQ_REMOVE(&objects->kept, object, siblings);
    objects->kept_weight -= object->weight;
}

/*
 * A stale object is replaced by one that will ask the store again. So is one whose stand-in has been removed,
 * as happens to old files in a temporary folder.
 */
static open_object *find_object(sk_objects *objects, char *key) {
    open_object **found = tfind(&key, &objects->by_key, compare_keys);
    open_object *object = found ? *found : NULL;
    if (object && (sk_remote_is_stale(object->remote) || access(object->path, F_OK) != 0)) {
        hide(objects, object);
        return NULL;
    }
    if (object && LIST_EMPTY(&object->uses))
        stop_keeping(objects, object);
    return object;
}

/* Readers go by a path's extension. One that is odd is left out. */
static const char *extension_of(const char *url) {
    const char *dot = strrchr(url, '.');
    size_t length = dot ? strspn(dot + 1, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") : 0;
    return length > 0 && length < 16 && dot[1 + length] == '\0' ? dot : "";
}

/* A path is never used twice, since DuckDB caches by path. */
static open_object *add_object(sk_objects *objects, const char *key, const sk_object *described,
                               bool is_parquet, sk_error *error) {
    open_object *object = sk_allocate(sizeof *object);
    *object = (open_object){sk_copy_text(key),
                            objects,
                            sk_copy_text(described->url),
                            sk_format("%s/%" PRIu64 ".object%s", objects->folder, ++objects->opened,
                                      extension_of(described->url)),
                            sk_remote_create(objects->cache, described, is_parquet),
                            .findable = true};
    object->stand_in = sk_stand_in_create(object->path, described->size, read_object, object, error);
    if (object->stand_in == NULL) {
        close_object(object);
        return NULL;
    }
    tsearch(object, &objects->by_key, compare_keys);
    return object;
}

static void keep(sk_objects *objects, open_object *object) {
    const sk_parquet_layout *layout = sk_remote_layout(object->remote);
    object->weight = 1 + (layout ? layout->chunks.count / CHUNKS_AS_ONE_OBJECT : 0);
    objects->kept_weight += object->weight;
    TAILQ_INSERT_TAIL(&objects->kept, object, siblings);
}

/* Closing waits for reads, which take the lock. */
static void close_beyond(sk_objects *objects, size_t weight) {
    for (;;) {
        pthread_mutex_lock(&objects->lock);
        open_object *oldest = objects->kept_weight > weight ? TAILQ_FIRST(&objects->kept) : NULL;
        if (oldest) {
            stop_keeping(objects, oldest);
            hide(objects, oldest);
        }
        pthread_mutex_unlock(&objects->lock);
        if (oldest == NULL)
            return;
        close_object(oldest);
    }
}

/* ---- Leases ---- */

static sk_lease *find_lease(const sk_objects *objects, const void *owner) {
    sk_lease *lease = LIST_FIRST(&objects->leases);
    while (lease && lease->owner != owner)
        lease = LIST_NEXT(lease, siblings);
    return lease;
}

sk_lease *sk_lease_of(sk_objects *objects, uint64_t query, const void *owner) {
    pthread_mutex_lock(&objects->lock);
    sk_lease *lease = find_lease(objects, owner);
    if (lease == NULL) {
        sk_arena *arena = sk_arena_create();
        lease = SK_NEW(arena, sk_lease);
        *lease = (sk_lease){.objects = objects, query, owner, arena, sk_stream_begin(objects->ahead)};
        LIST_INSERT_HEAD(&objects->leases, lease, siblings);
    }
    pthread_mutex_unlock(&objects->lock);
    return lease;
}

/* Left until the first object, so that a worker which reads none does not pay for it. */
static bool prove(sk_objects *objects, sk_error *error) {
    pthread_mutex_lock(&objects->proving);
    bool proved = objects->proved || sk_stand_in_prove(objects->database, objects->folder, error);
    objects->proved = proved;
    pthread_mutex_unlock(&objects->proving);
    return proved;
}

static const char *lease_object(sk_lease *lease, const sk_object *described, bool is_parquet,
                                const sk_needs *needs, sk_error *error) {
    sk_objects *objects = lease->objects;
    if (sk_local_path(described->url))
        return sk_arena_text(lease->arena, sk_local_path(described->url));
    if (!objects->proved && !prove(objects, error))
        return NULL;
    char *key = sk_format("%d %" PRIu64 " %" PRId64 " %s\n%s", is_parquet, described->size,
                          described->etag ? 0 : described->modified, described->etag ? described->etag : "",
                          described->url);
    pthread_mutex_lock(&objects->lock);
    open_object *object = find_object(objects, key);
    object = object ? object : add_object(objects, key, described, is_parquet, error);
    if (object) {
        sk_remote_count_reader(object->remote, !lease->cancelled);
        use *added = SK_NEW(lease->arena, use);
        *added = (use){
            .object = object, lease, sk_stream_add(lease->stream, object->remote, described->size, needs)};
        LIST_INSERT_HEAD(&object->uses, added, siblings);
        SK_PUSH(lease->arena, lease->uses, added);
    }
    pthread_mutex_unlock(&objects->lock);
    free(key);
    return object ? object->path : NULL;
}

const char *sk_lease_parquet(sk_lease *lease, const sk_object *object, const sk_needs *needs,
                             sk_error *error) {
    return lease_object(lease, object, true, needs, error);
}

const char *sk_lease_text(sk_lease *lease, const sk_object *object, const sk_needs *needs, sk_error *error) {
    return lease_object(lease, object, false, needs, error);
}

/* A path may have been respelled with leading /. or //. */
static void name_object(const open_object *object, sk_error *error) {
    const char *found = strstr(error->message, object->path);
    if (found == NULL)
        return;
    const char *start = found;
    while (start > error->message && strchr("/.", start[-1]))
        start--;
    sk_error named = *error;
    sk_fail(&named, error->sqlstate, "%.*s%s%s", (int)(start - error->message), error->message, object->url,
            found + strlen(object->path));
    memcpy(error->message, named.message, sizeof named.message);
}

bool sk_lease_explain(sk_lease *lease, sk_error *error) {
    pthread_mutex_lock(&lease->objects->lock);
    bool failed = lease->failure.kind != SK_ERROR_NONE && strcmp(error->sqlstate, SK_STATE_CANCELLED) != 0;
    if (failed)
        *error = lease->failure;
    pthread_mutex_unlock(&lease->objects->lock);
    SK_EACH (each, lease->uses)
        name_object((*each)->object, error);
    return failed;
}

/* The stream's threads are opening the later ones meanwhile. */
bool sk_lease_open(sk_lease *lease, sk_error *error) {
    SK_EACH (each, lease->uses) {
        if (!sk_remote_open((*each)->object->remote, error))
            return false;
        sk_stream_note_read(lease->stream, (*each)->position, (sk_extent){0});
    }
    return true;
}

static void cancel(sk_lease *lease) {
    SK_EACH (each, lease->uses)
        sk_remote_count_reader((*each)->object->remote, lease->cancelled ? 0 : -1);
    lease->cancelled = true;
}

void sk_lease_end(sk_objects *objects, const void *owner, sk_error *error) {
    pthread_mutex_lock(&objects->lock);
    sk_lease *lease = find_lease(objects, owner);
    pthread_mutex_unlock(&objects->lock);
    if (lease == NULL)
        return;
    if (error && error->kind != SK_ERROR_NONE)
        sk_lease_explain(lease, error);
    pthread_mutex_lock(&objects->lock);
    LIST_REMOVE(lease, siblings);
    cancel(lease);
    sk_stream_end(lease->stream);
    SK_EACH (each, lease->uses) {
        LIST_REMOVE(*each, siblings);
        if (LIST_EMPTY(&(*each)->object->uses))
            keep(objects, (*each)->object);
    }
    pthread_mutex_unlock(&objects->lock);
    sk_arena_destroy(lease->arena);
    close_beyond(objects, KEPT_OBJECTS);
}

void sk_objects_end_query(sk_objects *objects, uint64_t query) {
    sk_lease *lease;
    pthread_mutex_lock(&objects->lock);
    LIST_FOREACH (lease, &objects->leases, siblings)
        if (lease->query == query)
            cancel(lease);
    pthread_mutex_unlock(&objects->lock);
}

/* ---- The whole ---- */

/* Workers on one machine may be given the same --cache. */
static sk_cache *open_cache(const sk_objects_options *options, sk_error *error) {
    sk_buffer folder = {0};
    sk_buffer_format(&folder, "%s/cache-", options->cache ? options->cache : options->scratch);
    sk_buffer_add_url_encoded(&folder, options->worker);
    sk_cache *cache = sk_cache_open(sk_buffer_text(&folder), options->cache_size, error);
    sk_buffer_free(&folder);
    return cache;
}

sk_objects *sk_objects_create(duckdb_database database, const sk_objects_options *options, sk_error *error) {
    sk_cache *cache = open_cache(options, error);
    if (cache == NULL)
        return NULL;
    sk_objects *objects = sk_allocate(sizeof *objects);
    *objects = (sk_objects){sk_copy_text(options->scratch), cache,
                            sk_ahead_create(cache, options->memory / MEMORY_SHARES), database};
    pthread_mutex_init(&objects->proving, NULL);
    pthread_mutex_init(&objects->lock, NULL);
    TAILQ_INIT(&objects->kept);
    return objects;
}

void sk_objects_destroy(sk_objects *objects) {
    if (objects == NULL)
        return;
    sk_ahead_destroy(objects->ahead);
    close_beyond(objects, 0);
    sk_cache_close(objects->cache);
    pthread_mutex_destroy(&objects->lock);
    pthread_mutex_destroy(&objects->proving);
    free(objects->folder);
    free(objects);
}
