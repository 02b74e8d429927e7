#include "coordinator/lake/lakes.h"

#include <stdlib.h>

enum {
    CACHE_BYTES = 512 << 20
};

sk_lakes *sk_lakes_create(sk_loop *loop, sk_catalog *catalog, sk_membership *membership, const char *rest_url,
                          sk_error *error) {
    sk_rest_client *rest = rest_url ? sk_rest_client_create(rest_url, error) : NULL;
    if (rest_url && !rest)
        return NULL;
    sk_lakes *lakes = sk_allocate(sizeof *lakes);
    *lakes = (sk_lakes){loop, catalog, sk_lake_cache_create(CACHE_BYTES),
                        sk_remote_reads_create(loop, membership), rest};
    lakes->source = sk_rest_source_create(loop, catalog, rest, lakes->cache);
    return lakes;
}

void sk_lakes_stop(sk_lakes *lakes) {
    if (!lakes)
        return;
    sk_rest_source_stop(lakes->source);
    sk_remote_reads_stop(lakes->reads);
}

void sk_lakes_destroy(sk_lakes *lakes) {
    if (!lakes)
        return;
    sk_rest_source_destroy(lakes->source);
    sk_rest_client_destroy(lakes->rest);
    sk_remote_reads_destroy(lakes->reads);
    sk_lake_cache_destroy(lakes->cache);
    free(lakes);
}
