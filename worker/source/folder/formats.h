/* The list of file formats. */
#ifndef SKEIN_WORKER_SOURCE_FOLDER_FORMATS_H
#define SKEIN_WORKER_SOURCE_FOLDER_FORMATS_H

#include "worker/source/file/format.h"

/*
 * "parquet", "csv" or "json"; otherwise NULL. For a file whose name does not tell there is also "other",
 * which sets the part's `source` to the format that it finds, or `ignored` if the file holds no rows.
 */
const sk_file_format *sk_file_format_named(const char *name);
/* Adds the functions that scans use to a worker's database. */
bool sk_formats_register(duckdb_database database, sk_error *error) SK_CHECKED;

#endif
