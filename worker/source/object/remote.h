/*
 * One version of an object in a store, read through the cache. Thread-safe. No block is fetched by two
 * threads at once, and every request is pinned to the version's ETag.
 */
#ifndef SKEIN_WORKER_SOURCE_OBJECT_REMOTE_H
#define SKEIN_WORKER_SOURCE_OBJECT_REMOTE_H

#include "skein/object.h"
#include "worker/source/object/footer.h"

enum {
    SK_LONGEST_REQUEST = 4 << 20,
    /* The first guess at a footer's size, and so the size up to which a file takes one request in all. */
    SK_TAIL_SIZE = 64 << 10,
};

typedef struct sk_remote sk_remote;

/* Copies the object's description. It has one reference, and makes no request. */
sk_remote *sk_remote_create(sk_cache *cache, const sk_object *object, bool is_parquet);
sk_remote *sk_remote_retain(sk_remote *remote);
void sk_remote_release(sk_remote *remote);

/* Counts a reader in (1) or out (-1). With none, whatever is fetching or waiting gives up. */
void sk_remote_count_reader(sk_remote *remote, int change);

/* Learns the ETag if it is not known, and the layout of a Parquet file. The calls below do so themselves. */
bool sk_remote_open(sk_remote *remote, sk_error *error) SK_CHECKED;
/* NULL until it is open. Empty if the object is not Parquet. */
const sk_parquet_layout *sk_remote_layout(const sk_remote *remote);

/* A miss fetches the rest of the column chunk too. */
bool sk_remote_read(sk_remote *remote, sk_extent extent, void *into, sk_error *error) SK_CHECKED;
/* Whether it is open and the cache seems to have the extent. */
bool sk_remote_is_cached(sk_remote *remote, sk_extent extent);
/* Brings the extent into the cache, or only opens the object if the extent is empty. */
bool sk_remote_prefetch(sk_remote *remote, sk_extent extent, sk_error *error) SK_CHECKED;

/* True once the store has said that this version is gone. Every later request then fails at once. */
bool sk_remote_is_stale(const sk_remote *remote);

#endif
