/* The snapshots that the loop hands out, and which of the older ones are still in use. */
#include "coordinator/catalog/internal.h"

#include <event2/event.h>
#include <stdlib.h>
#include <string.h>

enum {
    RELEASE_MICROSECONDS = 100000
};

typedef struct {
    sk_catalog *catalog;
    sk_catalog_state state;
    uint64_t commit;
} posted_state;

static const sk_publication *newest(const sk_catalog *catalog) {
    return TAILQ_LAST(&catalog->publications, sk_publications);
}

/* Snapshots are released on any thread, so the catalog has to look whether it is the last holder. */
void sk_catalog_release_snapshots(sk_catalog *catalog) {
    for (sk_publication *old = TAILQ_FIRST(&catalog->publications), *next; old != newest(catalog);
         old = next) {
        next = TAILQ_NEXT(old, link);
        if (sk_snapshot_is_in_use(old->snapshot))
            continue;
        TAILQ_REMOVE(&catalog->publications, old, link);
        sk_snapshot_release(old->snapshot);
        free(old);
    }
    catalog->oldest_commit = TAILQ_FIRST(&catalog->publications)->commit;
    if (TAILQ_FIRST(&catalog->publications) != newest(catalog) &&
        !evtimer_pending(catalog->release_timer, NULL))
        evtimer_add(catalog->release_timer, &(struct timeval){.tv_usec = RELEASE_MICROSECONDS});
}

static bool is_connected(void *membership, const char *worker, uint64_t connection) {
    return connection != 0 && sk_membership_connection(membership, worker) == connection;
}

static void add_publication(sk_catalog *catalog, const sk_catalog_state *state, uint64_t commit) {
    sk_publication *added = sk_allocate(sizeof *added);
    added->snapshot = sk_snapshot_create(state, is_connected, catalog->membership);
    added->commit = commit;
    TAILQ_INSERT_TAIL(&catalog->publications, added, link);
    sk_catalog_release_snapshots(catalog);
}

/* A commit that only notes a write's beginning must not make queries bind again. */
static bool looks_the_same(const sk_publication *last, const sk_catalog_state *state) {
    const sk_catalog_state *shown = sk_snapshot_state(last->snapshot);
    return shown->tables.root == state->tables.root && shown->objects.root == state->objects.root &&
           shown->workers.root == state->workers.root;
}

static void install(void *context) {
    posted_state *posted = context;
    const sk_publication *last = newest(posted->catalog);
    if (!last || !looks_the_same(last, &posted->state))
        add_publication(posted->catalog, &posted->state, posted->commit);
    sk_state_clear(&posted->state);
    free(posted);
}

void sk_catalog_publish(sk_catalog *catalog, const sk_catalog_state *state, uint64_t commit) {
    posted_state *posted = sk_allocate(sizeof *posted);
    *posted = (posted_state){catalog, sk_state_copy(state), commit};
    sk_loop_post(catalog->loop, install, posted);
}

void sk_catalog_republish(sk_catalog *catalog) {
    add_publication(catalog, sk_snapshot_state(newest(catalog)->snapshot), newest(catalog)->commit);
}

const sk_cluster *sk_catalog_snapshot(sk_catalog *catalog) {
    return sk_snapshot_retain(newest(catalog)->snapshot);
}

uint64_t sk_catalog_published_commit(const sk_catalog *catalog) {
    return newest(catalog)->commit;
}

uint64_t sk_catalog_oldest_published(const sk_catalog *catalog) {
    return TAILQ_FIRST(&catalog->publications)->commit;
}

const sk_cluster *sk_catalog_renew(sk_catalog *catalog, const sk_cluster *old) {
    return sk_snapshot_renew(old, newest(catalog)->snapshot);
}

sk_worker_statuses sk_catalog_workers(sk_catalog *catalog, sk_arena *arena) {
    sk_worker_statuses statuses = {0};
    SK_MAP_EACH(sk_worker_record, worker, sk_snapshot_state(newest(catalog)->snapshot)->workers) {
        const char *name = worker->item.key;
        sk_worker_status status = {sk_arena_text(arena, name), sk_arena_text(arena, worker->address), "down"};
        if (is_connected(catalog->membership, name, worker->ready_on))
            status.state = worker->draining ? "draining" : "up";
        sk_membership_measure(catalog->membership, &status);
        SK_PUSH(arena, statuses, status);
    }
    return statuses;
}
