#include "coordinator/source/object/stores.h"

#include "coordinator/source/object/intake.h"
#include "coordinator/source/object/ticker.h"
#include "skein/identifier.h"
#include "skein/log.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A store charges for each request, so a large one is listed less often. */
enum {
    LEAST_PAUSE_MICROSECONDS = 5000000,
    PAUSE_A_REQUEST_MICROSECONDS = 100000,
};

typedef struct {
    sk_store_place place;
    sk_store_lister *lister;
    sk_ticker *ticker;

    /* The lister's own. */
    bool has_listed;
    bool is_failing;

    /* What the next listing is to answer. */
    pthread_mutex_t lock;
    json_t *wanted;
    uint64_t asked;

    uint64_t answered; /* on the catalog's thread */
} store;

/* A refresh waits for each store to answer the request of this number, or a later one. */
typedef struct waiter {
    struct waiter *next;
    sk_look_request *refresh;
    uint64_t number;
    size_t fewest_pending;
} waiter;

struct sk_stores {
    sk_arena *arena;
    sk_listed_tables *tables;
    SK_LIST(store *) all;
    waiter *waiters;
    uint64_t refreshes;
    sk_map workers; /* the catalog's, at the last advance */
    atomic_bool stopped;
};

/* ---- From the listers to the catalog's thread ---- */

typedef struct {
    store *from;
    sk_store_table *table; /* one that has changed; or NULL at the end of a listing, which has the rest */
    bool urgent;
    json_t *names; /* NULL if it failed */
    sk_error failure;
    uint64_t answered;
} news;

static void take_news(void *context) {
    news *self = context;
    const sk_store_place *place = &self->from->place;
    if (self->table) {
        sk_store_take_table(place, self->table, self->urgent);
        sk_arena_destroy(self->table->arena);
    } else {
        if (self->names)
            sk_store_keep_tables(place, self->names);
        else if (strcmp(self->failure.sqlstate, SK_STATE_CANCELLED) != 0)
            sk_store_fail_tables(place, self->failure.message);
        self->from->answered = self->answered;
    }
    json_decref(self->names);
    free(self);
}

static void send_news(news model) {
    news *sent = sk_allocate(sizeof *sent);
    *sent = model;
    sk_catalog_submit(model.from->place.tables->catalog, take_news, sent);
}

/* At the start, what the state remembers may be very old: queries wait for new files rather than go without.
 */
static void on_table_changed(void *context, sk_store_table *table) {
    store *self = context;
    send_news((news){self, table, .urgent = !self->has_listed});
}

static uint64_t list_store(void *context, bool is_due) {
    store *self = context;
    pthread_mutex_lock(&self->lock);
    news end = {self, .answered = self->asked};
    json_t *wanted = self->wanted;
    self->wanted = json_object();
    pthread_mutex_unlock(&self->lock);

    size_t requests;
    end.names = sk_store_lister_run(self->lister, is_due ? NULL : wanted, &requests, &end.failure);
    json_decref(wanted);
    if (!end.names && !self->is_failing && strcmp(end.failure.sqlstate, SK_STATE_CANCELLED) != 0)
        sk_log(SK_LOG_ERROR, 0, "%s%s%s", end.failure.message, *end.failure.hint ? "; " : "",
               end.failure.hint);
    if (end.names && self->is_failing)
        sk_log(SK_LOG_INFO, 0, "%s can be listed again", self->place.url);
    self->is_failing = !end.names;
    self->has_listed = !self->is_failing;
    send_news(end);
    return SK_MAX(LEAST_PAUSE_MICROSECONDS, requests * PAUSE_A_REQUEST_MICROSECONDS);
}

/* ---- On the catalog's thread ---- */

static bool is_table_of(const store *self, const sk_table_definition *table) {
    return strcmp(table->source, self->place.url) == 0 &&
           strcasecmp(table->schema ? table->schema : SK_SCHEMA_PUBLIC, self->place.schema) == 0;
}

static void on_refresh(void *context, const sk_look_request *refresh) {
    sk_stores *stores = context;
    if (stores->stopped || stores->all.count == 0)
        return;
    waiter *added = sk_allocate(sizeof *added);
    *added = (waiter){stores->waiters, sk_item_retain(refresh), ++stores->refreshes, SIZE_MAX};
    stores->waiters = added;
    sk_arena *arena = sk_arena_create();
    SK_EACH (each, stores->all) {
        store *self = *each;
        pthread_mutex_lock(&self->lock);
        self->asked = added->number;
        SK_EACH (id, refresh->tables) {
            const sk_table_version *version =
                sk_state_table_by_id(sk_catalog_head(stores->tables->catalog), *id);
            if (version && is_table_of(self, version->definition))
                json_object_set_new_nocheck(self->wanted, sk_fold_name(arena, version->definition->name),
                                            json_true());
        }
        pthread_mutex_unlock(&self->lock);
        sk_ticker_wake(self->ticker);
    }
    sk_arena_destroy(arena);
}

/* A table that is still open has files that workers are describing, which may be very many. */
static bool must_wait(const sk_stores *stores, waiter *self) {
    SK_EACH (each, stores->all)
        if ((*each)->answered < self->number)
            return true;
    bool is_open = false;
    size_t pending = 0;
    SK_MAP_EACH(sk_listed_table, table, stores->tables->open) {
        SK_EACH (id, self->refresh->tables) {
            is_open |= table->working->id == *id;
            pending += table->working->id == *id ? table->working->troubled.count : 0;
        }
    }
    if (pending < self->fewest_pending && self->fewest_pending != SIZE_MAX)
        self->refresh->progressed = true;
    self->fewest_pending = SK_MIN(self->fewest_pending, pending);
    return is_open;
}

static void on_published(void *context, const sk_error *error) {
    sk_stores *stores = context;
    for (waiter **at = &stores->waiters, *self; (self = *at) != NULL;) {
        if (!error && !stores->stopped && must_wait(stores, self)) {
            at = &self->next;
            continue;
        }
        *at = self->next;
        sk_item_release(self->refresh);
        free(self);
    }
}

/* A table is closed when no worker is there to describe its files. It must be opened for one that comes. */
static void on_advance(void *context) {
    sk_stores *stores = context;
    sk_catalog *catalog = stores->tables->catalog;
    const sk_catalog_state *head = sk_catalog_head(catalog);
    if (stores->all.count == 0 || stores->workers.root == head->workers.root)
        return;
    sk_map_clear(&stores->workers);
    stores->workers = sk_map_copy(head->workers);
    SK_MAP_EACH(sk_table_version, version, head->tables) {
        const sk_table_definition *table = version->definition;
        if (version->troubled.count > 0 && !sk_local_path(table->source)) {
            sk_listed_open(stores->tables, table->source, table->schema, table->name);
            sk_catalog_submit(catalog, NULL, NULL);
        }
    }
}

static void drop_former_stores(void *context) {
    const sk_stores *stores = context;
    sk_catalog_state *head = sk_catalog_head(stores->tables->catalog);
    sk_map versions = sk_map_copy(head->tables);
    SK_MAP_EACH(sk_table_version, version, versions) {
        bool stays = sk_local_path(version->definition->source) != NULL;
        SK_EACH (each, stores->all)
            stays |= is_table_of(*each, version->definition);
        if (!stays)
            sk_state_remove_table(head, version->id);
    }
    sk_map_clear(&versions);
}

/* ---- On the loop ---- */

static void on_destroy(void *context) {
    sk_stores *stores = context;
    SK_EACH (each, stores->all) {
        sk_ticker_destroy((*each)->ticker);
        sk_store_lister_destroy((*each)->lister);
        json_decref((*each)->wanted);
        pthread_mutex_destroy(&(*each)->lock);
    }
    sk_map_clear(&stores->workers);
    sk_arena_destroy(stores->arena);
}

sk_stores *sk_stores_create(sk_listed_tables *tables, sk_store_options options) {
    static const sk_source_handlers handlers = {
        .refresh = on_refresh, .advance = on_advance, .published = on_published, .destroy = on_destroy};
    sk_arena *arena = sk_arena_create();
    sk_stores *stores = SK_NEW(arena, sk_stores);
    *stores = (sk_stores){arena, tables};
    SK_EACH (option, options) {
        store *self = SK_NEW(arena, store);
        *self = (store){{tables, option->url, option->schema},
                        sk_store_lister_create(option->url, on_table_changed, self),
                        .wanted = json_object()};
        pthread_mutex_init(&self->lock, NULL);
        SK_PUSH(arena, stores->all, self);
    }
    sk_catalog_add_source(tables->catalog, &handlers, stores);
    return stores;
}

void sk_stores_start(sk_stores *stores, sk_loop *loop) {
    sk_catalog_submit(stores->tables->catalog, drop_former_stores, stores);
    SK_EACH (each, stores->all)
        (*each)->ticker = sk_ticker_start(loop, list_store(*each, true), list_store, *each);
}

void sk_stores_stop(sk_stores *stores) {
    stores->stopped = true;
    SK_EACH (each, stores->all)
        sk_ticker_stop((*each)->ticker);
    sk_catalog_submit(stores->tables->catalog, NULL, NULL);
}
