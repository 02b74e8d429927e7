/* What is different about the files of an Iceberg table: field ids, partition transforms and statistics. */
#ifndef SKEIN_WORKER_WRITE_ICEBERG_H
#define SKEIN_WORKER_WRITE_ICEBERG_H

#include "skein/duckdb.h"
#include "worker/write/statement.h"

#include <jansson.h>

/* Registers the functions that give a value's Iceberg bucket. */
bool sk_iceberg_register(duckdb_connection connection, sk_error *error) SK_CHECKED;
/* `detail` is the destination's `iceberg`, from which this also sets its `partition`. */
bool sk_iceberg_layout(sk_arena *arena, const json_t *detail, sk_destination *destination,
                       sk_file_layout *layout, sk_error *error) SK_CHECKED;
/* Adds a written file's `rows` and `statistics` to its part. Fails if a required field holds a NULL. */
bool sk_iceberg_measure(duckdb_connection connection, sk_arena *arena, const json_t *detail, const char *path,
                        json_t *part, sk_error *error) SK_CHECKED;

#endif
