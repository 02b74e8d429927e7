/* Writing the manifests of a snapshot that adds data files, in the second version of the format. */
#ifndef SKEIN_COMMON_LAKE_ICEBERG_APPEND_H
#define SKEIN_COMMON_LAKE_ICEBERG_APPEND_H

#include "common/lake/iceberg/table.h"

enum {
    SK_WRITTEN_FORMAT = 2
};

typedef struct {
    sk_arena *arena;
    int64_t snapshot_id;
    const char *uuid; /* names its files */

    /* Set once the manifest is written. */
    const char *manifest;
    size_t manifest_size;
    int64_t spec_id;
    uint64_t files;
    uint64_t rows;
    uint64_t bytes;
    sk_bytes summaries; /* of its partitions, as the manifest list has them */
} sk_iceberg_append;

/* Where new files of a kind go: "data" or "metadata". */
const char *sk_iceberg_folder(sk_arena *arena, const sk_lake_snapshot *snapshot, const char *kind);
/* Refuses a table that Skein cannot write. Otherwise gives sk_destination.iceberg, and the folder for data
 * files. */
const char *sk_iceberg_writer_detail(const sk_lake_snapshot *snapshot, sk_arena *arena, const char **folder,
                                     sk_error *error);
/* `files` are what the writers of that detail reported; see skein/lake.h. */
bool sk_iceberg_write_manifest(sk_iceberg_append *append, const sk_lake_snapshot *table, const json_t *files,
                               sk_error *error) SK_CHECKED;
/* Writes a list of that manifest and the parent's, and gives the snapshot to commit. `attempt` names the
 * list. */
json_t *sk_iceberg_write_snapshot(sk_iceberg_append *append, sk_lake_snapshot *parent, unsigned attempt,
                                  sk_error *error);

#endif
