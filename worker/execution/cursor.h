/* One statement, run in steps. All zeroes is no statement. */
#ifndef SKEIN_WORKER_EXECUTION_CURSOR_H
#define SKEIN_WORKER_EXECUTION_CURSOR_H

#include "skein/duckdb.h"
#include "skein/error.h"

typedef struct {
    duckdb_prepared_statement prepared;
    duckdb_pending_result pending;
    duckdb_result result;
    bool has_result;
} sk_cursor;

typedef enum {
    SK_CURSOR_WORKING,
    SK_CURSOR_HELPED, /* other threads have all that is left */
    SK_CURSOR_READY,  /* its rows can be fetched */
    SK_CURSOR_FAILED,
} sk_cursor_state;

bool sk_cursor_prepare(sk_cursor *cursor, duckdb_connection connection, const char *sql,
                       sk_error *error) SK_CHECKED;
/* The same for a SELECT whose columns need not be known yet, which saves planning it twice. */
bool sk_cursor_prepare_select(sk_cursor *cursor, duckdb_connection connection, const char *select,
                              sk_error *error) SK_CHECKED;
/* A streaming statement is ready as soon as it has some rows. */
bool sk_cursor_start(sk_cursor *cursor, bool streaming, sk_error *error) SK_CHECKED;
sk_cursor_state sk_cursor_advance(sk_cursor *cursor, sk_error *error);
/* Gives NULL after the last chunk. The caller destroys the chunk. */
bool sk_cursor_fetch(sk_cursor *cursor, duckdb_data_chunk *chunk, sk_error *error) SK_CHECKED;
/* Fetches the one number that count() or COPY gives. */
bool sk_cursor_fetch_count(sk_cursor *cursor, uint64_t *count, sk_error *error) SK_CHECKED;
void sk_cursor_close(sk_cursor *cursor);

#endif
