/*
 * An Iceberg REST catalog as a source of tables. It is listed at the start, every minute, and whenever a
 * statement names a table that is not known. A table is loaded only once for its columns, since each query
 * loads it anew.
 */
#ifndef SKEIN_COORDINATOR_LAKE_REST_SOURCE_H
#define SKEIN_COORDINATOR_LAKE_REST_SOURCE_H

#include "coordinator/catalog/catalog.h"
#include "coordinator/lake/rest/tables.h"

typedef struct sk_rest_source sk_rest_source;

/* On the loop. With no client, it only removes the tables that an earlier run listed. */
sk_rest_source *sk_rest_source_create(sk_loop *loop, sk_catalog *catalog, sk_rest_client *client,
                                      sk_lake_cache *cache);
/* On the loop, before the catalog is destroyed; and after. */
void sk_rest_source_stop(sk_rest_source *source);
void sk_rest_source_destroy(sk_rest_source *source);

/* The rest works on any thread. */

/* Has the catalog look again at a table of any source, whose columns it has wrong. */
void sk_rest_source_doubt(sk_rest_source *source, uint64_t table);
/* Counts the statements that use a table. While there are some, its vended credentials are renewed. */
void sk_rest_source_use(sk_rest_source *source, sk_rest_name name, int change);
/* If the last listing failed, gives the error a hint that says why. */
void sk_rest_source_explain(sk_rest_source *source, sk_error *error);

#endif
