/* Puts a cache in front of DuckDB's Snappy and zstd decompression, in the whole process. */
#ifndef SKEIN_WORKER_EXECUTION_DECOMPRESSION_H
#define SKEIN_WORKER_EXECUTION_DECOMPRESSION_H

#include "worker/execution/page_cache.h"

/* Call it while no DuckDB is running. NULL takes the cache away. */
void sk_decompress_through(sk_page_cache *cache);

#endif
