#include "worker/execution/page_cache.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <xxhash.h>

enum {
    SLOTS = 1 << 15,
    SAMPLE_BYTES = 1 << 10,
    /* Pages that are hardly compressed, or that are long runs, decompress as fast as they are copied. */
    LEAST_SAVED_SHARE = 10,
    GREATEST_RATIO = 32,
};

typedef struct entry {
    LIST_ENTRY(entry) in_slot;
    TAILQ_ENTRY(entry) by_use;
    atomic_uint references;
    uint64_t key;
    uint64_t used_at;
    size_t packed_size;
    size_t plain_size;
    uint8_t bytes[]; /* packed, then plain */
} entry;

typedef struct {
    LIST_HEAD(, entry) entries;
    /* The last page that was read and not kept. */
    uint64_t missed_key;
    uint64_t missed_at;
} slot;

struct sk_page_cache {
    sk_budget *budget;
    uint64_t limit;
    pthread_mutex_t lock;
    uint64_t clock; /* counts reads */
    uint64_t emptied_at;
    uint64_t bytes;
    TAILQ_HEAD(, entry) by_use; /* the least recently used first */
    slot slots[SLOTS];
};

static size_t size_of(const entry *kept) {
    return sizeof *kept + kept->packed_size + kept->plain_size;
}

static void release(entry *kept) {
    if (kept != NULL && --kept->references == 0)
        free(kept);
}

/* ---- With the lock held ---- */

static entry *find(sk_page_cache *cache, uint64_t key) {
    entry *kept = LIST_FIRST(&cache->slots[key % SLOTS].entries);
    while (kept != NULL && kept->key != key)
        kept = LIST_NEXT(kept, in_slot);
    return kept;
}

/* Evicts pages that have not been used since `before`, and returns whether that was enough. */
static bool shrink(sk_page_cache *cache, uint64_t bytes, uint64_t before) {
    entry *oldest = TAILQ_FIRST(&cache->by_use);
    while (cache->bytes > bytes && oldest != NULL && oldest->used_at < before) {
        entry *next = TAILQ_NEXT(oldest, by_use);
        TAILQ_REMOVE(&cache->by_use, oldest, by_use);
        LIST_REMOVE(oldest, in_slot);
        cache->bytes -= size_of(oldest);
        release(oldest);
        oldest = next;
    }
    return cache->bytes <= bytes;
}

/*
 * A page that is read once is not worth its memory, and a read from before the cache was last emptied does
 * not count, or queries that come far apart would each fill it for nothing. Nor may one displace a page that
 * has been used since its own last read, or a table that is larger than the cache would push itself out at
 * every scan.
 */
static bool admits(sk_page_cache *cache, uint64_t key, size_t size, uint64_t room) {
    slot *place = &cache->slots[key % SLOTS];
    uint64_t last_read = place->missed_key == key ? place->missed_at : 0;
    place->missed_key = key;
    place->missed_at = cache->clock;
    return last_read > cache->emptied_at && size <= room && shrink(cache, room - size, last_read);
}

/* ---- Reading ---- */

static uint64_t key_of(const sk_parquet_page *page) {
    sk_bytes packed = page->packed;
    uint64_t start = XXH3_64bits_withSeed(packed.data, SAMPLE_BYTES, packed.size);
    return XXH3_64bits_withSeed(packed.data + packed.size - SAMPLE_BYTES, SAMPLE_BYTES, start);
}

static void keep(sk_page_cache *cache, uint64_t key, const sk_parquet_page *page) {
    entry *kept = malloc(sizeof *kept + page->packed.size + page->size);
    if (kept == NULL)
        return;
    *kept = (entry){.references = 1, .key = key, .packed_size = page->packed.size, .plain_size = page->size};
    memcpy(mempcpy(kept->bytes, page->packed.data, page->packed.size), page->plain, page->size);
    pthread_mutex_lock(&cache->lock);
    bool is_new = find(cache, key) == NULL;
    if (is_new) {
        kept->used_at = cache->clock;
        cache->bytes += size_of(kept);
        LIST_INSERT_HEAD(&cache->slots[key % SLOTS].entries, kept, in_slot);
        TAILQ_INSERT_TAIL(&cache->by_use, kept, by_use);
    }
    pthread_mutex_unlock(&cache->lock);
    if (!is_new)
        free(kept);
}

static bool copy_out(const entry *kept, const sk_parquet_page *page) {
    if (kept->packed_size != page->packed.size || kept->plain_size != page->size ||
        memcmp(kept->bytes, page->packed.data, page->packed.size) != 0)
        return false;
    memcpy(page->plain, kept->bytes + kept->packed_size, page->size);
    return true;
}

bool sk_page_cache_read(sk_page_cache *cache, const sk_parquet_page *page,
                        bool (*decompress)(const sk_parquet_page *page)) {
    size_t packed = page->packed.size;
    if (packed < SAMPLE_BYTES || page->size < packed + packed / LEAST_SAVED_SHARE ||
        page->size / GREATEST_RATIO > packed)
        return decompress(page);
    uint64_t key = key_of(page);
    uint64_t room = SK_MIN(cache->limit, sk_budget_unused(cache->budget));
    pthread_mutex_lock(&cache->lock);
    cache->clock++;
    entry *kept = find(cache, key);
    bool admitted = kept == NULL && admits(cache, key, sizeof(entry) + packed + page->size, room);
    if (kept != NULL) {
        kept->references++;
        kept->used_at = cache->clock;
        TAILQ_REMOVE(&cache->by_use, kept, by_use);
        TAILQ_INSERT_TAIL(&cache->by_use, kept, by_use);
    }
    pthread_mutex_unlock(&cache->lock);
    bool read = (kept != NULL && copy_out(kept, page)) || decompress(page);
    release(kept);
    if (read && admitted)
        keep(cache, key, page);
    return read;
}

/* ---- Lifetime ---- */

static void give_way(void *context, uint64_t bytes) {
    sk_page_cache *cache = context;
    pthread_mutex_lock(&cache->lock);
    shrink(cache, bytes, UINT64_MAX);
    if (bytes == 0)
        cache->emptied_at = cache->clock;
    pthread_mutex_unlock(&cache->lock);
}

sk_page_cache *sk_page_cache_create(sk_budget *budget, uint64_t limit) {
    sk_page_cache *cache = sk_allocate(sizeof *cache);
    cache->budget = budget;
    cache->limit = limit;
    pthread_mutex_init(&cache->lock, NULL);
    TAILQ_INIT(&cache->by_use);
    budget->borrower = (sk_borrower){give_way, cache};
    return cache;
}

void sk_page_cache_destroy(sk_page_cache *cache) {
    if (cache == NULL)
        return;
    give_way(cache, 0);
    cache->budget->borrower = (sk_borrower){0};
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}
