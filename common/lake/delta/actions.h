/* The actions in one file of a Delta log: a commit, or a part of a checkpoint. */
#ifndef SKEIN_COMMON_LAKE_DELTA_ACTIONS_H
#define SKEIN_COMMON_LAKE_DELTA_ACTIONS_H

#include "common/lake/model/cache.h"
#include "common/lake/model/value.h"

/* Values are as JSON has them, since their column's type depends on the version that is read. */
typedef struct {
    sk_lake_value least;
    sk_lake_value greatest;
    const char *column; /* its physical name */
    int64_t nulls;      /* or -1 */
} sk_delta_statistics;

typedef struct {
    const char *column;
    sk_bytes text; /* empty for NULL */
} sk_delta_partition_value;

typedef struct {
    const char *id;       /* tells it from the file's other deletion vectors */
    const char *location; /* NULL if it is inline */
    const char *inline_text;
    int64_t offset;
    int64_t length;
    int64_t rows;
} sk_delta_vector;

/* Its path, like a vector's location, is decoded, and is absolute or relative to the table's folder. */
typedef struct {
    const char *path;
    const sk_delta_vector *vector; /* or NULL */
    uint64_t size;
    int64_t rows; /* or -1 */
    SK_LIST(sk_delta_partition_value) partition;
    SK_LIST(sk_delta_statistics) statistics;
} sk_delta_file;

typedef struct {
    SK_LIST(sk_delta_file) added;
    SK_LIST(sk_delta_file) removed;
    const char *metadata; /* the metaData action as JSON, or NULL */
    const char *protocol;
    sk_texts sidecars;
    int64_t timestamp; /* the commit's own, in milliseconds; or 0 */
} sk_delta_actions;

/* Decoders of a file with an action on each line, and of a Parquet checkpoint. The value is sk_delta_actions.
 */
bool sk_delta_decode_json(sk_bytes content, sk_lake_cached *decoded, sk_error *error);
bool sk_delta_decode_parquet(sk_bytes content, sk_lake_cached *decoded, sk_error *error);

#endif
