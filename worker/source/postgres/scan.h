/* One task's scan of one PostgreSQL table, and the COPY statements that it comes to. */
#ifndef SKEIN_WORKER_POSTGRES_SCAN_H
#define SKEIN_WORKER_POSTGRES_SCAN_H

#include "skein/task.h"
#include "worker/source/postgres/server.h"
#include "worker/source/postgres/types.h"

typedef struct {
    sk_postgres_server *server;
    const atomic_bool *abandoned;
    const char *snapshot;

    const char *relation;
    SK_LIST(sk_postgres_column) columns;
    sk_texts conditions; /* one for each COPY: a run of blocks and the filters. Threads take them in turn. */
    uint64_t rows;       /* an estimate */
} sk_postgres_scan;

/* Fills in `relation` and below. Fails, naming the column, if one that is wanted has no type in DuckDB. */
bool sk_postgres_scan_plan(sk_postgres_scan *scan, const json_t *detail, const sk_relation *wanted,
                           sk_arena *arena, sk_error *error) SK_CHECKED;

/* Appends the COPY statement for one of the conditions, and these columns of the scan. */
void sk_postgres_scan_sql(const sk_postgres_scan *scan, size_t condition, const sk_postgres_target *targets,
                          size_t count, sk_buffer *sql);

#endif
