/*
 * The prefix that --warehouse names. A written file there is named by its URL, and any worker holds it. This
 * does for such files what workers do for those in their folders: it lists them, so that the catalog learns
 * of the ones that no table has, and removes those that the catalog gives up. Call all of this on the loop.
 */
#ifndef SKEIN_SOURCE_OBJECT_WAREHOUSE_H
#define SKEIN_SOURCE_OBJECT_WAREHOUSE_H

#include "coordinator/source/written.h"

typedef struct sk_warehouse sk_warehouse;

/* The catalog destroys what it returns. */
sk_warehouse *sk_warehouse_create(sk_written_files *written);
/* Once the catalog has all its sources. */
void sk_warehouse_start(sk_warehouse *warehouse, sk_loop *loop);
/* Before the catalog is destroyed. */
void sk_warehouse_stop(sk_warehouse *warehouse);

#endif
