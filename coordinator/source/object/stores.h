/* The prefixes that --store names, as a source of tables. Call all of this on the loop. */
#ifndef SKEIN_SOURCE_OBJECT_STORES_H
#define SKEIN_SOURCE_OBJECT_STORES_H

#include "coordinator/source/listed.h"

typedef struct sk_stores sk_stores;

/* The catalog destroys it. */
sk_stores *sk_stores_create(sk_listed_tables *tables, sk_store_options options);
/*
 * Once the catalog has all its sources. Lists each store before it returns, so that no query sees a table as
 * an earlier run left it, and drops the tables of stores that are no longer named.
 */
void sk_stores_start(sk_stores *stores, sk_loop *loop);
/* Before the catalog is destroyed. */
void sk_stores_stop(sk_stores *stores);

#endif
