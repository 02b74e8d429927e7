/* The table function skein_postgres(query, scan): binary COPY, decoded into vectors on the engine's threads.
 */
#ifndef SKEIN_WORKER_POSTGRES_READER_H
#define SKEIN_WORKER_POSTGRES_READER_H

#include "worker/source/postgres/scan.h"

/* A scan, and what keeps it alive. */
typedef struct {
    const sk_postgres_scan *scan;
    void (*release)(void *owner);
    void *owner;
} sk_postgres_lease;

typedef struct {
    /* From any thread. The lease has no scan if the query has ended. */
    sk_postgres_lease (*find)(void *context, uint64_t query, uint64_t scan);
    void *context;
} sk_postgres_finder;

bool sk_postgres_reader_register(duckdb_database database, sk_postgres_finder finder,
                                 sk_error *error) SK_CHECKED;

#endif
