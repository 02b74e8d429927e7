/* What the coordinator keeps for reading and writing Iceberg and Delta tables. */
#ifndef SKEIN_COORDINATOR_LAKE_LAKES_H
#define SKEIN_COORDINATOR_LAKE_LAKES_H

#include "coordinator/lake/remote.h"
#include "coordinator/lake/rest/source.h"

/* Its members do not change, and any thread may use them. */
typedef struct sk_lakes {
    sk_loop *loop;
    sk_catalog *catalog;
    sk_lake_cache *cache;
    sk_remote_reads *reads;
    sk_rest_client *rest; /* NULL without --iceberg-catalog */
    sk_rest_source *source;
} sk_lakes;

/* On the loop, before any worker joins. `rest_url` may be NULL. */
sk_lakes *sk_lakes_create(sk_loop *loop, sk_catalog *catalog, sk_membership *membership, const char *rest_url,
                          sk_error *error);
/* The first comes after membership has stopped, and the second after the catalog is destroyed. */
void sk_lakes_stop(sk_lakes *lakes);
void sk_lakes_destroy(sk_lakes *lakes);

#endif
