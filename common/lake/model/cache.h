/* Metadata files that never change, kept in memory up to a limit. Any thread may call these. */
#ifndef SKEIN_COMMON_LAKE_MODEL_CACHE_H
#define SKEIN_COMMON_LAKE_MODEL_CACHE_H

#include "skein/arena.h"

typedef struct sk_lake_cache sk_lake_cache;

/* It stays valid, even once it has left the cache, until each of its users has released it. */
typedef struct {
    sk_arena *arena; /* holds the value */
    const void *value;
    size_t bytes; /* about how much memory that takes */
} sk_lake_cached;

sk_lake_cache *sk_lake_cache_create(size_t limit);
/* After every entry has been released. */
void sk_lake_cache_destroy(sk_lake_cache *cache);

/* NULL if there is none. */
const sk_lake_cached *sk_lake_cache_get(sk_lake_cache *cache, const char *key);
/* Takes over the arena, in place of any entry with that key. The caller releases the result. */
const sk_lake_cached *sk_lake_cache_put(sk_lake_cache *cache, const char *key, sk_lake_cached cached);
void sk_lake_cache_release(sk_lake_cache *cache, const sk_lake_cached *cached);

#endif
