/* Reading the manifests of an Iceberg snapshot. */
#ifndef SKEIN_COMMON_LAKE_ICEBERG_MANIFEST_H
#define SKEIN_COMMON_LAKE_ICEBERG_MANIFEST_H

#include "common/lake/avro/avro.h"
#include "common/lake/iceberg/table.h"

typedef struct {
    const char *location;
    int64_t size;                  /* or -1 */
    const sk_partition_spec *spec; /* NULL if only the manifest itself says */
    bool deletes;
    int64_t sequence;
    int64_t live_files; /* or -1 */
    uint64_t live_rows;
    const sk_lake_range *summaries; /* NULL, or one for each field of the spec */
} sk_manifest_file;
typedef SK_LIST(sk_manifest_file) sk_manifest_files;

typedef enum {
    SK_CONTENT_DATA,
    SK_CONTENT_POSITION_DELETES,
    SK_CONTENT_EQUALITY_DELETES,
} sk_iceberg_content;

/* A file that belongs to the snapshot. It is valid, as `scratch` is, until its visitor returns. */
typedef struct {
    sk_arena *scratch;
    const sk_avro_value *file; /* the data_file record */
    sk_iceberg_content content;
    const char *path;
    const char *format;
    int64_t sequence;
    uint64_t size;
    uint64_t rows;
    const sk_partition_spec *spec;
    const sk_lake_value *partition; /* one for each field of the spec */
} sk_iceberg_entry;

typedef bool (*sk_entry_visitor)(void *context, const sk_iceberg_entry *entry, sk_error *error);

/* The snapshot's manifest list, in the snapshot's arena. */
bool sk_iceberg_manifests(sk_lake_snapshot *snapshot, sk_manifest_files *manifests,
                          sk_error *error) SK_CHECKED;
/* Visits the records of that list. */
bool sk_iceberg_each_manifest(sk_lake_snapshot *snapshot, sk_avro_visitor visit, void *context,
                              sk_error *error) SK_CHECKED;
/* Visits the delete files, or else the data files, whose partitions may pass the filter. */
bool sk_iceberg_each_entry(sk_lake_snapshot *snapshot, sk_manifest_files manifests, bool deletes,
                           const sk_lake_filter *filter, sk_entry_visitor visit, void *context,
                           sk_error *error) SK_CHECKED;
/* A field's value in one of the file's maps of statistics, such as lower_bounds; or NULL. */
const sk_avro_value *sk_iceberg_statistic(const sk_iceberg_entry *entry, const char *map, int64_t field_id);

#endif
