#include "common/lake/model/cache.h"

#include <jansson.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    ENTRY_OVERHEAD = 4096 /* an arena's first chunk */
};

typedef struct entry {
    sk_lake_cached cached;
    const char *key;
    size_t users; /* the cache counts as one while it lists the entry */
    TAILQ_ENTRY(entry) age;
} entry;

struct sk_lake_cache {
    pthread_mutex_t lock;
    size_t limit;
    size_t bytes;
    json_t *index;               /* the address of each entry, by key */
    TAILQ_HEAD(, entry) entries; /* the least recently used comes first */
};

sk_lake_cache *sk_lake_cache_create(size_t limit) {
    sk_lake_cache *cache = sk_allocate(sizeof *cache);
    pthread_mutex_init(&cache->lock, NULL);
    cache->limit = limit;
    cache->index = json_object();
    TAILQ_INIT(&cache->entries);
    return cache;
}

static void drop_user(entry *used) {
    if (--used->users == 0)
        sk_arena_destroy(used->cached.arena);
}

static void evict(sk_lake_cache *cache, entry *old) {
    TAILQ_REMOVE(&cache->entries, old, age);
    json_object_del(cache->index, old->key);
    cache->bytes -= old->cached.bytes + ENTRY_OVERHEAD;
    drop_user(old);
}

void sk_lake_cache_destroy(sk_lake_cache *cache) {
    while (!TAILQ_EMPTY(&cache->entries))
        evict(cache, TAILQ_FIRST(&cache->entries));
    json_decref(cache->index);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static entry *find(const sk_lake_cache *cache, const char *key) {
    return (entry *)(intptr_t)json_integer_value(json_object_get(cache->index, key));
}

const sk_lake_cached *sk_lake_cache_get(sk_lake_cache *cache, const char *key) {
    pthread_mutex_lock(&cache->lock);
    entry *found = find(cache, key);
    if (found) {
        found->users++;
        TAILQ_REMOVE(&cache->entries, found, age);
        TAILQ_INSERT_TAIL(&cache->entries, found, age);
    }
    pthread_mutex_unlock(&cache->lock);
    return found ? &found->cached : NULL;
}

const sk_lake_cached *sk_lake_cache_put(sk_lake_cache *cache, const char *key, sk_lake_cached cached) {
    entry *added = SK_NEW(cached.arena, entry);
    *added = (entry){cached, sk_arena_text(cached.arena, key), .users = 2};
    pthread_mutex_lock(&cache->lock);
    entry *old = find(cache, key);
    if (old)
        evict(cache, old);
    json_object_set_new_nocheck(cache->index, key, json_integer((intptr_t)added));
    TAILQ_INSERT_TAIL(&cache->entries, added, age);
    cache->bytes += cached.bytes + ENTRY_OVERHEAD;
    while (cache->bytes > cache->limit)
        evict(cache, TAILQ_FIRST(&cache->entries));
    pthread_mutex_unlock(&cache->lock);
    return &added->cached;
}

void sk_lake_cache_release(sk_lake_cache *cache, const sk_lake_cached *cached) {
    pthread_mutex_lock(&cache->lock);
    drop_user((entry *)cached);
    pthread_mutex_unlock(&cache->lock);
}
