/* Opening an Iceberg or a Delta table by its folder, and describing it to the catalog. */
#ifndef SKEIN_COMMON_LAKE_LAKE_H
#define SKEIN_COMMON_LAKE_LAKE_H

#include "common/lake/model/snapshot.h"

/*
 * In the catalog such a table has one file, which stands for all: the folder of its metadata, NAME/_delta_log
 * or NAME/metadata. `location` is that folder's.
 */
sk_lake_snapshot *sk_lake_open(sk_lake_cache *cache, const sk_lake_storage *storage, const char *location,
                               sk_lake_at at, sk_error *error);
/* A new part (see skein/report.h) for that file, which lacks its `detail`. NULL stands for a table that
 * cannot be opened. */
json_t *sk_lake_describe(const sk_lake_snapshot *snapshot);

#endif
