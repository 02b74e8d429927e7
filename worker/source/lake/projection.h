/*
 * The SQL that gives a table's field from files that were written with another schema. DuckDB's own mapping
 * by field id is not used, since it reads a renamed struct field, or a file without ids, as NULL.
 */
#ifndef SKEIN_WORKER_SOURCE_LAKE_PROJECTION_H
#define SKEIN_WORKER_SOURCE_LAKE_PROJECTION_H

#include "worker/source/lake/file.h"

/* In both, `group` are files of one shape, read by one call whose alias is part(p0, p1, ...). */

/* With `required`, fails if the files lack the field. */
const char *sk_lake_project(const sk_lake_reader *reader, sk_lake_pieces group, const json_t *field,
                            bool required, sk_error *error);
/* A value that is constant in each file, given as its text or NULL. */
const char *sk_lake_per_file(sk_arena *arena, sk_lake_pieces group, const char *const *texts,
                             const char *type);

#endif
