/* One statement, run in steps that each take a moment. All zeroes is no statement. */
#ifndef SKEIN_WORKER_EXECUTION_STATEMENT_H
#define SKEIN_WORKER_EXECUTION_STATEMENT_H

#include "skein/duckdb.h"
#include "skein/error.h"

typedef struct {
    duckdb_prepared_statement prepared;
    duckdb_pending_result pending;
    duckdb_result result;
    bool has_result;
} sk_statement;

typedef enum {
    SK_STATEMENT_WORKING,
    SK_STATEMENT_HELPED, /* other threads have all that is left */
    SK_STATEMENT_READY,  /* its rows can be fetched */
    SK_STATEMENT_FAILED,
} sk_statement_state;

bool sk_statement_prepare(sk_statement *statement, duckdb_connection connection, const char *sql,
                          sk_error *error) SK_CHECKED;
/* The same for a SELECT whose columns need not be known yet, which saves planning it twice. */
bool sk_statement_prepare_select(sk_statement *statement, duckdb_connection connection, const char *select,
                                 sk_error *error) SK_CHECKED;
/* A streaming statement is ready as soon as it has some rows. */
bool sk_statement_start(sk_statement *statement, bool streaming, sk_error *error) SK_CHECKED;
sk_statement_state sk_statement_advance(sk_statement *statement, sk_error *error);
/* Gives NULL after the last chunk. The caller destroys the chunk. */
bool sk_statement_fetch(sk_statement *statement, duckdb_data_chunk *chunk, sk_error *error) SK_CHECKED;
/* Fetches the one number that count() or COPY gives. */
bool sk_statement_fetch_count(sk_statement *statement, uint64_t *count, sk_error *error) SK_CHECKED;
void sk_statement_close(sk_statement *statement);

#endif
