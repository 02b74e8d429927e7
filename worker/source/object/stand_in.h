/*
 * A stand-in is a local file whose reads a function answers. DuckDB's C API cannot add a file system, but its
 * library imports pread, which this module defines. Nothing else relies on that, so an API can take its
 * place.
 *
 * On disk a stand-in is one hole. Were a read ever to pass this module by, Parquet's magic bytes and page
 * headers would be missing, and DuckDB would fail rather than take zeroes for data.
 */
#ifndef SKEIN_WORKER_SOURCE_OBJECT_STAND_IN_H
#define SKEIN_WORKER_SOURCE_OBJECT_STAND_IN_H

#include "skein/duckdb.h"
#include "skein/error.h"

#include <sys/types.h>

typedef struct sk_stand_in sk_stand_in;

/* Fills in all of the bytes, which lie within the file, or returns false. On any thread. */
typedef bool (*sk_stand_in_reader)(void *context, uint64_t offset, size_t size, void *into);

/* The path must be new. */
sk_stand_in *sk_stand_in_create(const char *path, uint64_t size, sk_stand_in_reader read, void *context,
                                sk_error *error);
/* Waits for the reads that are under way, and removes the file. */
void sk_stand_in_destroy(sk_stand_in *stand_in);

/* pread, for Skein's own readers of files that may be stand-ins. A failure of the function is EIO. */
ssize_t sk_read_at(int descriptor, void *into, size_t size, off_t offset);

/* Checks that this DuckDB reads Parquet from a stand-in, using files in the folder. */
bool sk_stand_in_prove(duckdb_database database, const char *folder, sk_error *error) SK_CHECKED;

#endif
