/*
 * The bucket of a row. Tables on disk depend on it, so it never changes.
 *
 * Start from the hash 0. For each key that is not NULL, in order, the hash becomes the XXH3 64-bit hash of
 * the key's text, with the hash so far as the seed. The bucket is the hash modulo the number of buckets. Text
 * is what a cast to VARCHAR gives, so equal integers of different widths share a bucket.
 */
#ifndef SKEIN_WORKER_WRITE_BUCKET_H
#define SKEIN_WORKER_WRITE_BUCKET_H

#include "skein/duckdb.h"
#include "skein/error.h"

/* Adds skein_bucket(buckets UINTEGER, key VARCHAR, ...) to the connection's database. */
bool sk_bucket_register(duckdb_connection connection, sk_error *error) SK_CHECKED;

#endif
