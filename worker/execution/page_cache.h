/*
 * Parquet pages that have been decompressed twice, kept so that the next scan only copies them. Decompression
 * is over half of a typical scan. A page is known by its compressed bytes, which are compared in full, so no
 * change to a file can make the cache wrong. For any thread.
 */
#ifndef SKEIN_WORKER_EXECUTION_PAGE_CACHE_H
#define SKEIN_WORKER_EXECUTION_PAGE_CACHE_H

#include "skein/buffer.h"
#include "worker/exchange/budget.h"

typedef struct sk_page_cache sk_page_cache;

typedef struct {
    sk_bytes packed;
    void *plain;
    size_t size; /* of that */
} sk_parquet_page;

/* It holds at most `limit` bytes, and only what exchanges leave unused of the budget. */
sk_page_cache *sk_page_cache_create(sk_budget *budget, uint64_t limit);
void sk_page_cache_destroy(sk_page_cache *cache);

/* Fills in the plain bytes, from the cache or else by `decompress`. Returns false if that does. */
bool sk_page_cache_read(sk_page_cache *cache, const sk_parquet_page *page,
                        bool (*decompress)(const sk_parquet_page *page));

#endif
