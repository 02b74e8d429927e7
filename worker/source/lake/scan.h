/* A worker's scan of an Iceberg or a Delta table. */
#ifndef SKEIN_WORKER_SOURCE_LAKE_SCAN_H
#define SKEIN_WORKER_SOURCE_LAKE_SCAN_H

#include "skein/task.h"
#include "worker/source/lake/masks.h"
#include "worker/source/object/objects.h"

#include <jansson.h>

typedef struct {
    duckdb_database database;
    sk_masks *masks;
    sk_lease *lease; /* lasts as long as the task */
    const char *data;
    uint64_t query;
} sk_lake_site;

/* Reads the files' footers and their position deletes, and appends the scan's SQL. Blocks. */
bool sk_lake_add_scan(const sk_lake_site *site, const json_t *detail, const sk_relation *scan, sk_buffer *sql,
                      sk_error *error) SK_CHECKED;

#endif
