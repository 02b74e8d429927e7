/*
 * DuckDB 1.5 finds these two functions of its own by name when it is loaded, as it does the one in
 * task_watch.c, so those here see each call. With a DuckDB that does not, queries run without the cache.
 */
#include "worker/execution/decompression.h"

#include <dlfcn.h>
#include <snappy-c.h>

#define SNAPPY "_ZN13duckdb_snappy13RawUncompressEPKcmPc"
#define ZSTD "_ZN11duckdb_zstd15ZSTD_decompressEPvmPKvm"

typedef bool snappy_function(const char *packed, size_t packed_size, char *plain);
typedef size_t zstd_function(void *plain, size_t room, const void *packed, size_t packed_size);

snappy_function sk_decompress_snappy __asm__(SNAPPY);
zstd_function sk_decompress_zstd __asm__(ZSTD);

static sk_page_cache *used_cache;
static snappy_function *duckdb_snappy;
static zstd_function *duckdb_zstd;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void find_originals(void) {
    duckdb_snappy = dlsym(RTLD_NEXT, SNAPPY);
    duckdb_zstd = dlsym(RTLD_NEXT, ZSTD);
}

void sk_decompress_through(sk_page_cache *cache) {
    used_cache = cache;
}

static bool run_snappy(const sk_parquet_page *page) {
    return duckdb_snappy((const char *)page->packed.data, page->packed.size, page->plain);
}

bool sk_decompress_snappy(const char *packed, size_t packed_size, char *plain) {
    pthread_once(&once, find_originals);
    sk_parquet_page page = {{(const uint8_t *)packed, packed_size}, plain};
    if (used_cache == NULL || snappy_uncompressed_length(packed, packed_size, &page.size) != SNAPPY_OK)
        return duckdb_snappy(packed, packed_size, plain);
    return sk_page_cache_read(used_cache, &page, run_snappy);
}

static bool run_zstd(const sk_parquet_page *page) {
    return duckdb_zstd(page->plain, page->size, page->packed.data, page->packed.size) == page->size;
}

/* What does not fill its room exactly is done again, for zstd's own account of it. */
size_t sk_decompress_zstd(void *plain, size_t room, const void *packed, size_t packed_size) {
    pthread_once(&once, find_originals);
    sk_parquet_page page = {{packed, packed_size}, plain, room};
    if (used_cache != NULL && sk_page_cache_read(used_cache, &page, run_zstd))
        return room;
    return duckdb_zstd(plain, room, packed, packed_size);
}
