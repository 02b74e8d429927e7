/*
 * A bounded cache of objects' blocks on disk, which outlives the process. Thread-safe.
 *
 * A file holds one segment of one version of an object: a checksum for each of its blocks, and then the
 * blocks, with holes for those that were never fetched. A checksum also covers which block of which object it
 * is, and is compared on every read. So a hole, a torn write, or a file that was damaged or swapped is a
 * miss, and nothing has to be flushed.
 */
#ifndef SKEIN_WORKER_SOURCE_OBJECT_CACHE_H
#define SKEIN_WORKER_SOURCE_OBJECT_CACHE_H

#include "skein/error.h"

enum {
    SK_CACHE_BLOCK = 16 << 10,
    SK_CACHE_LEAST_SIZE = 16 << 20
};

typedef struct sk_cache sk_cache;

/* One version of an object. */
typedef struct {
    uint64_t hash[2];
    uint64_t size;
} sk_cache_key;

/* The bytes from `first` up to `end`. */
typedef struct {
    uint64_t first;
    uint64_t end;
} sk_extent;

/* The folder is for this cache alone. A limit of 0 means 10 GB, or a quarter of the room there if less. */
sk_cache *sk_cache_open(const char *folder, uint64_t limit, sk_error *error);
void sk_cache_close(sk_cache *cache);

sk_cache_key sk_cache_key_of(const char *url, const char *etag, uint64_t size);

/* Copies as much of the beginning of the extent as is cached and sound, and returns how much that was. */
size_t sk_cache_read(sk_cache *cache, const sk_cache_key *key, sk_extent extent, void *into);
/* The first run of blocks in the extent that were never put; empty if there is none. It reads no block. */
sk_extent sk_cache_first_gap(sk_cache *cache, const sk_cache_key *key, sk_extent extent);
/* The extent is whole blocks, of which the object's last may be short. A failure is logged. */
void sk_cache_put(sk_cache *cache, const sk_cache_key *key, sk_extent extent, const void *bytes);

uint64_t sk_cache_limit(const sk_cache *cache);
/* False while what is put is being lost, as on a full disk. */
bool sk_cache_is_keeping(const sk_cache *cache);

/* Widens an extent to whole blocks. */
static inline sk_extent sk_cache_blocks(const sk_cache_key *key, sk_extent extent) {
    uint64_t end = (extent.end + SK_CACHE_BLOCK - 1) / SK_CACHE_BLOCK * SK_CACHE_BLOCK;
    return (sk_extent){extent.first / SK_CACHE_BLOCK * SK_CACHE_BLOCK, SK_MIN(end, key->size)};
}

#endif
