/*
 * The two SQL functions through which blocks enter and leave DuckDB: the table function skein_input(N), and
 * skein_sink(routes..., columns...), which belongs inside count(). They name no task: a statement is tied to
 * the bridge that its thread had selected when it was bound, so no SQL can reach another task's rows.
 */
#ifndef SKEIN_WORKER_EXECUTION_BRIDGE_H
#define SKEIN_WORKER_EXECUTION_BRIDGE_H

#include "worker/exchange/writer.h"

typedef struct {
    sk_stored_blocks blocks;
    bool ordered;
    size_t column_count;
    duckdb_logical_type *types;
    sk_block_layout *layout; /* NULL for a relation that is not read through the bridge */
} sk_input;

/* It must outlive the statements that are tied to it. */
typedef struct {
    SK_LIST(sk_input) inputs;
    sk_writer *writer;
    atomic_uint_fast64_t rows_out; /* so far, for the status page */
    /* DuckDB keeps only the text of a function's error, so the first is kept whole here. */
    atomic_bool failed;
    sk_error error;
} sk_bridge;

bool sk_bridge_register_input(duckdb_connection connection);
bool sk_bridge_register_sink(duckdb_connection connection);
/* For the calling thread; NULL for none. */
void sk_bridge_select(sk_bridge *bridge);

uint64_t sk_input_rows(const sk_input *input);

#endif
