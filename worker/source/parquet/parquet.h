/* Parquet: one split for each row group, with the bounds that its statistics give. */
#ifndef SKEIN_WORKER_SOURCE_PARQUET_PARQUET_H
#define SKEIN_WORKER_SOURCE_PARQUET_PARQUET_H

#include "worker/source/file/format.h"

/*
 * Describes several files with two queries, on the first one's connection, at a fraction of the cost of
 * describing each. If it fails, some file is at fault, and sk_parquet_format.describe tells which.
 */
bool sk_parquet_describe_all(const sk_data_file *const *files, json_t *const *parts, size_t count,
                             sk_error *error) SK_CHECKED;
/* Appends the call that reads `files`, a list of paths in SQL, and leaves it open for more arguments. */
void sk_parquet_begin_read(const char *files, sk_buffer *sql);

#endif
