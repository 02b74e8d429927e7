/*
 * A source of tables: workers' folders and databases, written files, an object store. It tells the catalog
 * what has changed by editing the state, and the versions that it puts there say which splits match a filter.
 *
 * A source lives on the catalog's thread. Unless it says otherwise, all of this is called there.
 */
#ifndef SKEIN_CATALOG_SOURCE_H
#define SKEIN_CATALOG_SOURCE_H

#include "coordinator/catalog/catalog.h"

/* A request to look again. It is finished when the last source has released it. */
typedef struct {
    sk_item item;
    sk_counts tables;       /* the ids of those to look at, beside looking for new ones */
    atomic_bool progressed; /* a source sets it as the end comes nearer, and the request is given more time */
} sk_look_request;

/* Any of these may be NULL. */
typedef struct {
    void (*joined)(void *source, const char *worker, const char *address, uint64_t connection);
    void (*left)(void *source, const char *worker);
    /* A note from a connected worker. Failing disconnects it. */
    bool (*receive)(void *source, const char *worker, sk_bytes note, sk_error *error);
    /* Retain the request to hold it up, and release it from `published`. */
    void (*refresh)(void *source, const sk_look_request *refresh);
    /* Before each commit of what the sources have found, and after a transaction's: brings the state up to
     * date. */
    void (*advance)(void *source);
    /* The state as it stands is stored and published; or could not be stored, and will be tried again. */
    void (*published)(void *source, const sk_error *error);
    /* On the loop, once the thread has stopped. */
    void (*destroy)(void *source);
} sk_source_handlers;

/* On the loop, before any worker joins. */
void sk_catalog_add_source(sk_catalog *catalog, const sk_source_handlers *handlers, void *source);
/* From any thread: runs `work` on the catalog's, and then `advance`. Not once the catalog is being destroyed.
 */
void sk_catalog_submit(sk_catalog *catalog, sk_callback work, void *context);
/* Has `advance` called again within half a second. */
void sk_catalog_advance_later(sk_catalog *catalog);

/* The newest state, to read and to change. Changes are committed after the next `advance`. */
sk_catalog_state *sk_catalog_head(sk_catalog *catalog);
sk_placement_rules sk_catalog_placements(const sk_catalog *catalog);
/* Sends a note, which it takes over, if the worker is still on that connection. */
void sk_catalog_tell(sk_catalog *catalog, const char *worker, uint64_t connection, json_t *note);

/* Names this catalog's folder on the workers; and this run of it. Neither changes. */
const char *sk_catalog_owner(const sk_catalog *catalog);
uint64_t sk_catalog_epoch(const sk_catalog *catalog);
uint64_t sk_catalog_last_commit(const sk_catalog *catalog);
/* That of the oldest snapshot still in use; 0 while the store may hold a change that was reported as failed.
 */
uint64_t sk_catalog_oldest_commit(const sk_catalog *catalog);

#endif
