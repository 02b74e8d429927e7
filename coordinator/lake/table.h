/* One version of an Iceberg or a Delta table, as the planner sees it. */
#ifndef SKEIN_COORDINATOR_LAKE_TABLE_H
#define SKEIN_COORDINATOR_LAKE_TABLE_H

#include "coordinator/lake/lakes.h"

/* Blocks. `listed` is the catalog's table, which `opened` stands in for. */
bool sk_lake_table_open(const sk_lakes *lakes, const sk_cluster *cluster, const sk_table *listed,
                        sk_lake_at at, sk_table *opened, sk_error *error) SK_CHECKED;
/* On any thread. Takes a table of all zeroes too. */
void sk_lake_table_close(sk_table *opened);

#endif
