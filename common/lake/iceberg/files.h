/* The data files that a scan of an Iceberg snapshot reads, each with the deletes that apply to it. */
#ifndef SKEIN_COMMON_LAKE_ICEBERG_FILES_H
#define SKEIN_COMMON_LAKE_ICEBERG_FILES_H

#include "common/lake/model/snapshot.h"

/* Opens a snapshot from the table's metadata, to which it takes a reference. */
bool sk_iceberg_open(sk_lake_snapshot *snapshot, json_t *metadata, sk_lake_at at, sk_error *error) SK_CHECKED;

#endif
