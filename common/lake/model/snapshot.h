/* One version of an Iceberg or a Delta table, and what the two formats share in reading it. Calls may block.
 */
#ifndef SKEIN_COMMON_LAKE_MODEL_SNAPSHOT_H
#define SKEIN_COMMON_LAKE_MODEL_SNAPSHOT_H

#include "common/lake/model/cache.h"
#include "common/lake/model/filter.h"
#include "skein/object.h"
#include "skein/table.h"

enum {
    SK_LAKE_FILE_LIMIT = 1 << 30 /* of one metadata file, also once it is decompressed */
};

/* Where a table's files are: in a store, or in a worker's data folder. Its functions run on many threads. */
typedef struct sk_lake_storage {
    const char *worker; /* NULL for a store */
    bool (*list)(const struct sk_lake_storage *storage, sk_arena *arena, const char *folder,
                 const char *after, sk_object_listing *listing, sk_error *error);
    bool (*read)(const struct sk_lake_storage *storage, const char *location, sk_buffer *content,
                 sk_error *error);
    void *context;
} sk_lake_storage;

extern const sk_lake_storage sk_lake_store;

/* Which version to read. All zeroes is the newest. */
typedef struct {
    enum {
        SK_AT_NEWEST,
        SK_AT_VERSION,   /* `number` is a Delta version or an Iceberg snapshot id */
        SK_AT_TIMESTAMP, /* `number` is microseconds since 1970 */
        SK_AT_REFERENCE, /* `name` is an Iceberg branch or tag */
    } kind;
    int64_t number;
    const char *name;
} sk_lake_at;

typedef struct {
    const char *location;
    const char *locator;
    uint64_t size;
    uint64_t rows;           /* with those that are deleted; an estimate if the table does not record it */
    const sk_bounds *bounds; /* one for each column; known for integers and dates only */
} sk_lake_file;

/* The files that one scan reads. */
typedef struct {
    sk_arena *arena;
    const sk_lake_filter *filter;
    SK_LIST(sk_lake_file) files;
    json_t *detail; /* see skein/lake.h */
} sk_lake_scan;

typedef struct sk_lake_snapshot {
    sk_arena *arena;
    sk_lake_cache *cache;
    sk_lake_storage storage;
    const char *root; /* the table's folder */
    SK_LIST(const sk_lake_cached *) held;

    /* Set by the format. */
    const char *identity; /* equal for copies of one version of one table */
    const char *match;    /* see skein/lake.h */
    sk_lake_fields columns;
    uint64_t rows; /* an estimate */
    void *state;
    void (*free_state)(void *state);
    bool (*list)(struct sk_lake_snapshot *snapshot, sk_lake_scan *scan, sk_error *error);
} sk_lake_snapshot;

/* For a format to open. One thread uses it at a time. */
sk_lake_snapshot *sk_lake_snapshot_create(sk_lake_cache *cache, const sk_lake_storage *storage,
                                          const char *root);
void sk_lake_snapshot_destroy(sk_lake_snapshot *snapshot);
/* Fills in the files that may pass the scan's filter, and its detail, which the caller releases. */
bool sk_lake_snapshot_list(sk_lake_snapshot *snapshot, sk_lake_scan *scan, sk_error *error) SK_CHECKED;

/* ---- For the formats ---- */

/* Fills in the value and its size, in the entry's arena. */
typedef bool (*sk_lake_decoder)(sk_bytes content, sk_lake_cached *decoded, sk_error *error);

/* The value is the file's sk_bytes. */
bool sk_lake_keep_bytes(sk_bytes content, sk_lake_cached *decoded, sk_error *error);

typedef struct {
    const char *location;
    const char *stamp;      /* tells this file from another that was once in its place */
    sk_lake_decoder decode; /* NULL for sk_lake_keep_bytes */
    uint64_t size;     /* it has at least so many bytes: a file cut between two records would look whole */
    const void *value; /* the result, valid as long as the snapshot */
} sk_lake_read;
typedef SK_LIST(sk_lake_read) sk_lake_reads;

/* Takes each file from the cache, and reads the others several at a time. */
bool sk_lake_load(sk_lake_snapshot *snapshot, sk_lake_reads reads, sk_error *error) SK_CHECKED;
sk_lake_read sk_lake_read_of(sk_arena *arena, const sk_object *object, sk_lake_decoder decode);
/* The files in a subfolder of the table's folder, whose names come after `after` if that is not NULL. */
bool sk_lake_list(sk_lake_snapshot *snapshot, const char *subfolder, const char *after,
                  sk_object_listing *listing, sk_error *error) SK_CHECKED;
const char *sk_lake_file_name(const char *location);

/*
 * The location of a file that metadata names by an absolute path. A path below `origin`, which is where the
 * table was written and may be NULL, is looked for below the table's folder instead.
 */
const char *sk_lake_locate(const sk_lake_snapshot *snapshot, sk_arena *arena, const char *origin,
                           const char *path, sk_error *error);

typedef sk_lake_range (*sk_lake_ranger)(void *context, const sk_lake_field *column);

/* Adds a data file, and takes over its locator, to which it adds what `file` says. */
bool sk_lake_scan_add(const sk_lake_snapshot *snapshot, sk_lake_scan *scan, sk_lake_file file,
                      json_t *locator, sk_lake_ranger ranger, void *context, sk_error *error) SK_CHECKED;
/* Records in a locator that a field has this value in every row of the file. */
bool sk_lake_set_constant(sk_arena *arena, json_t *locator, const sk_lake_field *field, sk_lake_value value,
                          sk_error *error) SK_CHECKED;
/* "2024-01-31 12:00:00+00", for messages. */
const char *sk_lake_time_text(sk_arena *arena, int64_t microseconds);

#endif
