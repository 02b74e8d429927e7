/* The statements that were bound most recently. It saves the work of binding, and holds no results. */
#include "planner/bind/binding.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
    MOST_ENTRIES = 256,
    MOST_BYTES = 16 << 20
};

typedef struct entry {
    TAILQ_ENTRY(entry) link;
    sk_arena *arena; /* holds the entry itself */
    size_t size;
    uint64_t version;
    const char *time_zone;
    const sk_table *tables; /* what the statement's tables are offsets from; never read, as it may be gone */
    const sk_statement *statement;
} entry;

struct sk_bind_cache {
    pthread_mutex_t lock;
    TAILQ_HEAD(entry_list, entry) entries; /* the most recently used first */
    size_t count;
    size_t size;
};

sk_bind_cache *sk_bind_cache_create(void) {
    sk_bind_cache *cache = sk_allocate(sizeof *cache);
    pthread_mutex_init(&cache->lock, NULL);
    TAILQ_INIT(&cache->entries);
    return cache;
}

static void drop_oldest(sk_bind_cache *cache) {
    entry *oldest = TAILQ_LAST(&cache->entries, entry_list);
    TAILQ_REMOVE(&cache->entries, oldest, link);
    cache->count--;
    cache->size -= oldest->size;
    sk_arena_destroy(oldest->arena);
}

void sk_bind_cache_destroy(sk_bind_cache *cache) {
    while (cache->count > 0)
        drop_oldest(cache);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

sk_statement *sk_bind_cache_find(const sk_binding *binding, sk_arena *arena, const char *sql) {
    sk_bind_cache *cache = binding->cache;
    const sk_cluster *cluster = binding->sightings.cluster;
    sk_statement *statement = NULL;
    size_t size = 0;
    entry *candidate;
    pthread_mutex_lock(&cache->lock);
    TAILQ_FOREACH (candidate, &cache->entries, link) {
        if (candidate->version != cluster->version || strcmp(candidate->statement->sql, sql) != 0 ||
            strcmp(candidate->time_zone, binding->time_zone) != 0)
            continue;
        statement =
            sk_statement_copy(arena, candidate->statement, candidate->tables, cluster->tables.items, &size);
        TAILQ_REMOVE(&cache->entries, candidate, link);
        TAILQ_INSERT_HEAD(&cache->entries, candidate, link);
        break;
    }
    pthread_mutex_unlock(&cache->lock);
    return statement;
}

void sk_bind_cache_add(const sk_binding *binding, const sk_statement *statement) {
    sk_bind_cache *cache = binding->cache;
    const sk_cluster *cluster = binding->sightings.cluster;
    sk_arena *arena = sk_arena_create();
    entry *added = SK_NEW(arena, entry);
    *added = (entry){.arena = arena,
                     .version = cluster->version,
                     .time_zone = sk_arena_text(arena, binding->time_zone),
                     .tables = cluster->tables.items};
    added->statement = sk_statement_copy(arena, statement, added->tables, added->tables, &added->size);
    if (added->size > MOST_BYTES / 8) {
        sk_arena_destroy(arena);
        return;
    }
    pthread_mutex_lock(&cache->lock);
    TAILQ_INSERT_HEAD(&cache->entries, added, link);
    cache->count++;
    cache->size += added->size;
    while (cache->count > MOST_ENTRIES || cache->size > MOST_BYTES)
        drop_oldest(cache);
    pthread_mutex_unlock(&cache->lock);
}
