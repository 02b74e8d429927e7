#include "coordinator/lake/rest/source.h"

#include "common/lake/lake.h"
#include "coordinator/catalog/source.h"
#include "coordinator/lake/rest/listed.h"
#include "skein/http.h"
#include "skein/log.h"

#include <event2/event.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    LISTING_SECONDS = 60,
    PARALLEL_LOADS = 8
};

/* One listing. It goes from the catalog's thread to the pool's, and by way of the loop back again. */
typedef struct {
    sk_arena *arena;
    sk_rest_source *source;
    SK_LIST(const sk_look_request *) requests; /* those that it answers */
    sk_catalog_state known;
    bool listed;
    sk_rest_listing listing;
    json_t **parts;
} round_of_listing;

struct sk_rest_source {
    sk_loop *loop;
    sk_catalog *catalog;
    sk_rest_client *client;
    sk_lake_cache *cache;
    sk_pool *pool;
    struct event *timer;
    atomic_bool stopped;

    /* The catalog's thread's. */
    bool running;
    round_of_listing *next;    /* NULL, or the one to run after that */
    round_of_listing *applied; /* NULL, or the one that waits to be published */

    pthread_mutex_t lock; /* guards the rest */
    json_t *users;        /* a count for the path of each table that is in use */
    sk_error failure;     /* of the last listing */
};

static void free_round(round_of_listing *round) {
    if (!round)
        return;
    SK_EACH (request, round->requests)
        sk_item_release(*request);
    for (size_t i = 0; round->parts && i < round->listing.tables.count; i++)
        json_decref(round->parts[i]);
    sk_state_clear(&round->known);
    sk_arena_destroy(round->arena);
}

/* ---- On the pool ---- */

static bool is_stopped(void *source) {
    return ((sk_rest_source *)source)->stopped;
}

static bool needs_columns(const round_of_listing *round, const sk_table_version *table) {
    SK_EACH (request, round->requests)
        SK_EACH (id, (*request)->tables)
            if (table && table->id == *id)
                return true;
    return !table;
}

/* A table that cannot be loaded is listed all the same, and each query on it finds out why for itself. */
static bool load_table(void *context, size_t index, sk_error *error) {
    round_of_listing *round = context;
    sk_rest_source *source = round->source;
    sk_rest_name name = round->listing.tables.items[index];
    sk_arena *arena = sk_arena_create();
    pthread_mutex_lock(&source->lock);
    bool in_use = json_object_get(source->users, sk_rest_path(arena, name)) != NULL;
    pthread_mutex_unlock(&source->lock);
    if (needs_columns(round, sk_rest_listed_table(arena, &round->known, name))) {
        sk_lake_snapshot *snapshot = sk_rest_snapshot(
            source->cache, sk_rest_load(source->client, name, error), (sk_lake_at){0}, error);
        round->parts[index] = sk_lake_describe(snapshot);
        sk_lake_snapshot_destroy(snapshot);
    } else if (in_use) {
        json_decref(sk_rest_load(source->client, name, error));
    }
    sk_arena_destroy(arena);
    return !source->stopped;
}

static void list_catalog(void *context) {
    round_of_listing *round = context;
    sk_rest_source *source = round->source;
    sk_error error = {0};
    sk_http_abandon_when(is_stopped, source);
    round->listed = !source->client || sk_rest_list(source->client, round->arena, &round->listing, &error);
    round->parts = SK_NEW_ARRAY(round->arena, json_t *, round->listing.tables.count);
    round->listed = round->listed &&
                    sk_in_parallel(round->listing.tables.count, PARALLEL_LOADS, load_table, round, &error);
    sk_http_abandon_when(NULL, NULL);
    pthread_mutex_lock(&source->lock);
    if (!round->listed && !source->stopped && strcmp(error.message, source->failure.message) != 0)
        sk_log(SK_LOG_WARNING, 0, "cannot list the Iceberg catalog: %s", error.message);
    source->failure = round->listed ? (sk_error){0} : error;
    pthread_mutex_unlock(&source->lock);
}

/* ---- On the catalog's thread ---- */

static void apply_round(void *context) {
    round_of_listing *round = context;
    if (round->listed)
        sk_rest_apply(sk_catalog_head(round->source->catalog), &round->listing, round->parts);
    round->source->applied = round;
}

static void hand_back(void *context) {
    round_of_listing *round = context;
    if (round->source->stopped)
        free_round(round);
    else
        sk_catalog_submit(round->source->catalog, apply_round, round);
}

static void start_next(sk_rest_source *source) {
    if (source->running || !source->next || source->stopped)
        return;
    source->running = true;
    source->next->known = sk_state_copy(sk_catalog_head(source->catalog));
    sk_pool_submit(source->pool, list_catalog, hand_back, source->next);
    source->next = NULL;
}

/* A listing that has begun may be too old for the request, so that waits for the next. */
static void want_round(sk_rest_source *source, const sk_look_request *request) {
    if (!source->next) {
        sk_arena *arena = sk_arena_create();
        source->next = sk_arena_copy(arena, &(round_of_listing){arena, source}, sizeof *source->next);
    }
    if (request)
        SK_PUSH(source->next->arena, source->next->requests, sk_item_retain(request));
    start_next(source);
}

static void on_refresh(void *context, const sk_look_request *request) {
    sk_rest_source *source = context;
    if (source->client)
        want_round(source, request);
}

static void on_published(void *context, const sk_error *error) {
    (void)error;
    sk_rest_source *source = context;
    if (!source->applied)
        return;
    free_round(source->applied);
    source->applied = NULL;
    source->running = false;
    start_next(source);
}

static void list_again(void *source) {
    want_round(source, NULL);
}

/* ---- On the loop ---- */

static void on_timer(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    sk_catalog_submit(((sk_rest_source *)context)->catalog, list_again, context);
}

static void on_catalog_destroyed(void *context) {
    sk_rest_source *source = context;
    sk_pool_destroy(source->pool);
    free_round(source->next);
    free_round(source->applied);
}

sk_rest_source *sk_rest_source_create(sk_loop *loop, sk_catalog *catalog, sk_rest_client *client,
                                      sk_lake_cache *cache) {
    static const sk_source_handlers handlers = {
        .refresh = on_refresh, .published = on_published, .destroy = on_catalog_destroyed};
    sk_rest_source *source = sk_allocate(sizeof *source);
    *source = (sk_rest_source){loop,
                               catalog,
                               client,
                               cache,
                               sk_pool_create(loop, 1),
                               event_new(sk_loop_base(loop), -1, EV_PERSIST, on_timer, source),
                               .users = json_object()};
    pthread_mutex_init(&source->lock, NULL);
    sk_catalog_add_source(catalog, &handlers, source);
    sk_catalog_submit(catalog, list_again, source);
    if (client)
        evtimer_add(source->timer, &(struct timeval){LISTING_SECONDS});
    return source;
}

void sk_rest_source_stop(sk_rest_source *source) {
    source->stopped = true;
    evtimer_del(source->timer);
}

void sk_rest_source_destroy(sk_rest_source *source) {
    event_free(source->timer);
    json_decref(source->users);
    pthread_mutex_destroy(&source->lock);
    free(source);
}

typedef struct {
    sk_rest_source *source;
    uint64_t table;
} doubt;

static void refresh_doubted(void *context) {
    doubt *doubted = context;
    if (doubted->source->stopped)
        free(doubted);
    else
        sk_catalog_refresh(doubted->source->catalog, (sk_counts){&doubted->table, 1}, free, doubted);
}

/* ---- On any thread ---- */

void sk_rest_source_doubt(sk_rest_source *source, uint64_t table) {
    doubt *doubted = sk_allocate(sizeof *doubted);
    *doubted = (doubt){source, table};
    sk_loop_post(source->loop, refresh_doubted, doubted);
}

void sk_rest_source_use(sk_rest_source *source, sk_rest_name name, int change) {
    sk_arena *arena = sk_arena_create();
    const char *path = sk_rest_path(arena, name);
    pthread_mutex_lock(&source->lock);
    json_int_t count = json_integer_value(json_object_get(source->users, path)) + change;
    if (count > 0)
        json_object_set_new(source->users, path, json_integer(count));
    else
        json_object_del(source->users, path);
    pthread_mutex_unlock(&source->lock);
    sk_arena_destroy(arena);
}

void sk_rest_source_explain(sk_rest_source *source, sk_error *error) {
    pthread_mutex_lock(&source->lock);
    if (source->failure.kind != SK_ERROR_NONE)
        sk_hint(error, "The Iceberg catalog cannot be listed: %s", source->failure.message);
    pthread_mutex_unlock(&source->lock);
}
