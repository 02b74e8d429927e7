/* The catalog's own state, for the files that implement catalog.h and source.h. */
#ifndef SKEIN_CATALOG_INTERNAL_H
#define SKEIN_CATALOG_INTERNAL_H

#include "coordinator/catalog/source.h"
#include "coordinator/catalog/store/records.h"

#include <sys/queue.h>

typedef struct {
    const sk_source_handlers *handlers;
    void *source;
} sk_registered_source;

/* A snapshot that has been the newest, and may still be in use. */
typedef struct sk_publication {
    TAILQ_ENTRY(sk_publication) link;
    const sk_cluster *snapshot;
    uint64_t commit;
} sk_publication;

struct sk_catalog {
    /* These do not change. */
    sk_arena *arena;
    sk_loop *loop;
    sk_membership *membership;
    sk_pool *thread;
    sk_state_store *store; /* NULL without --state */
    bool owns_store;
    sk_placement_rules placements;
    const char *warehouse; /* or NULL */
    SK_LIST(sk_registered_source) sources;

    /* The catalog thread's, but for the head's owner and epoch, which do not change. */
    sk_records_head head;
    sk_catalog_state newest;
    sk_catalog_state stored;
    bool store_is_failing;
    bool store_is_unsure; /* it may hold a change that was reported as failed */
    uint64_t last_flush;  /* when, in microseconds */
    sk_map open_writes;

    /* The loop's. */
    TAILQ_HEAD(sk_publications, sk_publication) publications; /* oldest first */
    struct event *release_timer;
    struct event *advance_timer;
    uint64_t last_write;
    bool stopping;

    atomic_size_t queued_jobs;
    _Atomic uint64_t oldest_commit;
};

/* publish.c */
/* From any thread: has the loop make a snapshot of the state, which becomes the newest. */
void sk_catalog_publish(sk_catalog *catalog, const sk_catalog_state *state, uint64_t commit);
/* On the loop: the same for the state that it has, after a worker has left. */
void sk_catalog_republish(sk_catalog *catalog);
/* On the loop: lets go of the older snapshots that nothing uses. */
void sk_catalog_release_snapshots(sk_catalog *catalog);

/* notes.c */
void sk_catalog_listen(sk_catalog *catalog);

#endif
