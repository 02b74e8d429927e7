#include "common/lake/lake.h"

#include "common/lake/delta/table.h"
#include "common/lake/iceberg/folder.h"
#include "skein/lake.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

sk_lake_snapshot *sk_lake_open(sk_lake_cache *cache, const sk_lake_storage *storage, const char *location,
                               sk_lake_at at, sk_error *error) {
    const char *folder = sk_lake_file_name(location);
    char *root = sk_format("%.*s", (int)(folder - location), location);
    sk_lake_snapshot *snapshot = sk_lake_snapshot_create(cache, storage, root);
    free(root);
    bool is_delta = strcmp(folder, SK_DELTA_FOLDER) == 0;
    if ((is_delta ? sk_delta_open : sk_iceberg_open_folder)(snapshot, at, error))
        return snapshot;
    sk_lake_snapshot_destroy(snapshot);
    /* Whoever copied the folder may not know that it is more than plain files. */
    size_t size = strlen(error->message);
    snprintf(error->message + size, sizeof error->message - size, " (it is %s table)",
             is_delta ? "a Delta" : "an Iceberg");
    return NULL;
}

/* It has a range even with no rows, so that a query which has not opened the snapshot fails on a worker. */
json_t *sk_lake_describe(const sk_lake_snapshot *snapshot) {
    json_t *columns = json_array();
    if (!snapshot)
        json_array_append_new(columns, json_pack("{ss ss}", "name", "unreadable", "type", "BOOLEAN"));
    else
        SK_EACH (column, snapshot->columns)
            json_array_append_new(columns,
                                  json_pack("{ss ss}", "name", column->name, "type", column->type->sql));
    json_int_t rows = snapshot ? (json_int_t)(snapshot->rows & INT64_MAX) : 0;
    return json_pack("{ss so s[[iiIi]]}", "source", SK_LAKE_SOURCE, "columns", columns, "ranges", 0, 1, rows,
                     0);
}
