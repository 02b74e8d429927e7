#include "coordinator/source/workers.h"

#include "coordinator/source/describer.h"
#include "coordinator/source/intake.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum {
    MANY_FILES = 4096
};

static void on_joined(void *context, const char *worker, const char *address, uint64_t connection) {
    sk_source_peers_add(&((sk_worker_source *)context)->peers, worker, address, connection);
}

static void on_left(void *context, const char *worker) {
    sk_worker_source *source = context;
    bool had_listed = sk_source_peers_find(&source->peers, worker)->id != 0;
    sk_map_remove(&source->peers.all, worker);
    sk_describer_recall(&source->tables, worker);
    if (had_listed)
        sk_intake_hand_over(source, sk_map_get(sk_catalog_head(source->catalog)->workers, worker));
}

static bool take_note(sk_worker_source *source, sk_source_peer *peer, const json_t *note, sk_error *error) {
    const json_t *listing = json_object_get(note, "listing");
    const json_t *described = json_object_get(note, "described");
    if (sk_member_count(note, "version") != SK_NOTE_VERSION)
        return sk_fail(error, SK_STATE_PROTOCOL,
                       "worker %s reports its tables in a format other than version %d", peer->item.key,
                       SK_NOTE_VERSION);
    if ((listing && !sk_intake_listing(source, peer, listing, error)) ||
        (described && !sk_describer_receive(&source->tables, peer, described, error)))
        return false;
    source->described += json_array_size(json_object_get(described, "parts"));
    size_t index;
    const json_t *look;
    json_array_foreach (json_object_get(listing, "answers"), index, look)
        sk_source_peer_note_answer(peer, (uint64_t)json_integer_value(look));
    return true;
}

/* A listing is taken in whole, so its pages wait for the note that ends it. */
static bool on_note(void *context, const char *worker, sk_bytes bytes, sk_error *error) {
    sk_worker_source *source = context;
    sk_source_peer *peer = sk_source_peers_find(&source->peers, worker);
    if (bytes.size > 0 && bytes.data[0] == '[') {
        SK_PUSH(peer->arena, peer->pages,
                (sk_bytes){memcpy(sk_reallocate(NULL, bytes.size), bytes.data, bytes.size), bytes.size});
        return true;
    }
    json_t *note = json_loadb((const char *)bytes.data, bytes.size, 0, NULL);
    bool ok = take_note(source, peer, note, error);
    json_decref(note);
    return ok;
}

/* ---- Refreshing ---- */

static void finish_refresh(sk_waiter *waiter, const sk_error *error) {
    (void)error;
    sk_item_release(waiter->refresh);
    free(waiter);
}

static json_t *prepare_look(sk_worker_source *source, const sk_look_request *refresh) {
    json_t *names = json_array();
    bool written = false;
    SK_EACH (id, refresh->tables) {
        const sk_table_version *version = sk_state_table_by_id(sk_catalog_head(source->catalog), *id);
        const sk_table_definition *table = version ? version->definition : NULL;
        written |= !table || strcmp(table->source, SK_SOURCE_WRITTEN) == 0;
        if (table && strcmp(table->source, SK_SOURCE_WORKERS) == 0)
            json_array_append_new(names, json_string(table->name));
        if (table && version->troubled.count > 0 && strcmp(table->source, SK_SOURCE_WRITTEN) != 0)
            sk_describer_retry(&source->tables,
                               sk_listed_version(&source->tables, table->source, table->schema, table->name));
    }
    return json_pack("{so sb sb}", "tables", names, "written", written, "databases", true);
}

static void on_refresh(void *context, const sk_look_request *refresh) {
    sk_worker_source *source = context;
    json_t *look = prepare_look(source, refresh);
    sk_waiter *waiter = sk_allocate(sizeof *waiter);
    *waiter = (sk_waiter){.first_look = source->peers.last_look + 1,
                          .refresh = sk_item_retain(refresh),
                          .finish = finish_refresh};
    SK_MAP_EACH(sk_source_peer, peer, source->peers.all)
    if (peer->id != 0)
        waiter->last_look = sk_source_peer_look(&source->peers, (sk_source_peer *)peer, json_copy(look));
    TAILQ_INSERT_TAIL(&source->waiters, waiter, link);
    json_decref(look);
}

static bool is_held_back(const sk_worker_source *source, const sk_look_request *refresh) {
    SK_MAP_EACH(sk_listed_table, table, source->tables.open)
    SK_EACH (id, refresh->tables)
        if (table->working->id == *id)
            return true;
    return false;
}

static bool is_joining(const sk_worker_source *source, uint32_t worker) {
    SK_MAP_EACH(sk_listed_table, table, source->tables.open)
    if (sk_numbers_contain(table->joining, worker))
        return true;
    return false;
}

static bool must_wait(sk_worker_source *source, const sk_waiter *waiter) {
    if (waiter->refresh && sk_roster_is_gathering(&source->roster)) {
        sk_catalog_advance_later(source->catalog);
        return source->peers.all.count > 0;
    }
    return !sk_source_peers_have_looked(&source->peers, waiter->first_look, waiter->last_look) ||
           is_joining(source, waiter->worker) || (waiter->refresh && is_held_back(source, waiter->refresh));
}

/* ---- Publishing ---- */

static void mark_ready(sk_worker_source *source) {
    sk_map *workers = &sk_catalog_head(source->catalog)->workers;
    SK_MAP_EACH(sk_source_peer, peer, source->peers.all) {
        const sk_worker_record *known = sk_map_get(*workers, peer->item.key);
        if (peer->id == 0 || known->ready_on == peer->connection || is_joining(source, peer->id))
            continue;
        sk_worker_record record = sk_workers_draft(*workers, peer->item.key);
        record.ready_on = peer->connection;
        sk_workers_put(workers, &record);
    }
}

static void on_advance(void *context) {
    sk_worker_source *source = context;
    sk_written_catch_up(&source->written);
    sk_map open = sk_map_copy(source->tables.open);
    SK_MAP_EACH(sk_listed_table, entry, open) {
        sk_listed_table *table = (sk_listed_table *)entry;
        sk_listed_publish(&source->tables, table, sk_describer_advance(&source->peers, table));
    }
    sk_map_clear(&open);
    sk_written_catch_up(&source->written); /* or it would keep the versions that were just replaced */
    mark_ready(source);
    sk_roster_announce(&source->roster);
}

static void on_published(void *context, const sk_error *error) {
    sk_worker_source *source = context;
    if (!error)
        sk_written_sweep(&source->written);
    /* Until now each described file was held twice: as it was listed, and with its description. */
    if (source->described >= MANY_FILES && source->tables.open.count == 0) {
        source->described = 0;
        malloc_trim(0);
    }
    for (sk_waiter *waiter = TAILQ_FIRST(&source->waiters), *next; waiter; waiter = next) {
        next = TAILQ_NEXT(waiter, link);
        if (!error && must_wait(source, waiter))
            continue;
        TAILQ_REMOVE(&source->waiters, waiter, link);
        waiter->finish(waiter, error);
    }
}

/* Every worker has left by now, so nothing is waiting. */
static void on_destroy(void *context) {
    sk_worker_source *source = context;
    sk_map_clear(&source->peers.all);
    sk_map_clear(&source->tables.open);
    sk_written_clear(&source->written);
    sk_roster_clear(&source->roster);
    free(source);
}

sk_worker_source *sk_worker_source_create(sk_loop *loop, sk_catalog *catalog) {
    static const sk_source_handlers handlers = {on_joined,  on_left,      on_note,   on_refresh,
                                                on_advance, on_published, on_destroy};
    sk_worker_source *source = sk_allocate(sizeof *source);
    *source = (sk_worker_source){catalog, loop, {catalog}, {catalog}, {&source->peers}, {&source->peers}};
    TAILQ_INIT(&source->waiters);
    sk_catalog_add_source(catalog, &handlers, source);
    return source;
}

sk_listed_tables *sk_worker_source_tables(sk_worker_source *source) {
    return &source->tables;
}

sk_written_files *sk_worker_source_written(sk_worker_source *source) {
    return &source->written;
}
