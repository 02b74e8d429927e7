/* How a worker reads objects of a store: by local paths that stand in for them. Thread-safe. */
#ifndef SKEIN_WORKER_SOURCE_OBJECT_OBJECTS_H
#define SKEIN_WORKER_SOURCE_OBJECT_OBJECTS_H

#include "skein/duckdb.h"
#include "worker/source/object/ahead.h"

typedef struct sk_objects sk_objects;

typedef struct {
    const char *worker;
    const char *scratch;
    const char *cache;   /* --cache, or NULL for one in the scratch folder */
    uint64_t cache_size; /* --cache-size, or 0 */
    uint64_t memory;     /* --memory */
} sk_objects_options;

sk_objects *sk_objects_create(duckdb_database database, const sk_objects_options *options, sk_error *error);
/* Once every lease has ended. */
void sk_objects_destroy(sk_objects *objects);
/* Makes the reads of a query's leases give up, unless another query wants the same objects. */
void sk_objects_end_query(sk_objects *objects, uint64_t query);

/* The objects that one scan, or one description of files, has open. One thread at a time adds to it. */
typedef struct sk_lease sk_lease;

/*
 * The lease of an owner, which is any address: for a scan, its sk_relation. It begins with the first call.
 * `query` is 0 for work outside any query.
 */
sk_lease *sk_lease_of(sk_objects *objects, uint64_t query, const void *owner);

/*
 * Each gives a path that is valid until the lease ends, and makes no request itself: add all the objects, in
 * the order of reading, before using any. An object needs its size. With no ETag it is pinned to the first
 * that is seen. A local URL gives its own path.
 *
 * Only DuckDB's Parquet functions and sk_read_at (see stand_in.h) can read the path.
 */
const char *sk_lease_parquet(sk_lease *lease, const sk_object *object, const sk_needs *needs,
                             sk_error *error);
const char *sk_lease_text(sk_lease *lease, const sk_object *object, const sk_needs *needs, sk_error *error);

/* Waits until the footer of each Parquet file has been fetched. */
bool sk_lease_open(sk_lease *lease, sk_error *error) SK_CHECKED;
/*
 * If a read of one of the lease's objects has failed, puts that in place of a reader's error and returns
 * true. Otherwise it puts the objects' URLs in place of their paths.
 */
bool sk_lease_explain(sk_lease *lease, sk_error *error);
/* Ends the owner's lease, if it has one, after explaining `error` if that is filled in. `error` may be NULL.
 */
void sk_lease_end(sk_objects *objects, const void *owner, sk_error *error);

#endif
