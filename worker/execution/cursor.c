#include "worker/execution/cursor.h"

bool sk_cursor_prepare(sk_cursor *cursor, duckdb_connection connection, const char *sql, sk_error *error) {
    return duckdb_prepare(connection, sql, &cursor->prepared) == DuckDBSuccess ||
           sk_fail_engine(error, duckdb_prepare_error(cursor->prepared));
}

/*
 * DuckDB plans a statement that reads files when it is prepared and again when it is started. Handed over as
 * a parameter, the text is not seen until the second time.
 */
bool sk_cursor_prepare_select(sk_cursor *cursor, duckdb_connection connection, const char *select,
                              sk_error *error) {
    return sk_cursor_prepare(cursor, connection, "FROM query($1)", error) &&
           (duckdb_bind_varchar(cursor->prepared, 1, select) == DuckDBSuccess ||
            sk_fail(error, SK_STATE_DATA, "a task's SQL is not valid UTF-8"));
}

bool sk_cursor_start(sk_cursor *cursor, bool streaming, sk_error *error) {
    duckdb_state state = streaming ? duckdb_pending_prepared_streaming(cursor->prepared, &cursor->pending)
                                   : duckdb_pending_prepared(cursor->prepared, &cursor->pending);
    return state == DuckDBSuccess || sk_fail_engine(error, duckdb_pending_error(cursor->pending));
}

sk_cursor_state sk_cursor_advance(sk_cursor *cursor, sk_error *error) {
    switch (duckdb_pending_execute_task(cursor->pending)) {
    case DUCKDB_PENDING_RESULT_NOT_READY:
        return SK_CURSOR_WORKING;
    case DUCKDB_PENDING_NO_TASKS_AVAILABLE:
        return SK_CURSOR_HELPED;
    case DUCKDB_PENDING_ERROR:
        sk_fail_engine(error, duckdb_pending_error(cursor->pending));
        return SK_CURSOR_FAILED;
    case DUCKDB_PENDING_RESULT_READY:
        break;
    }
    cursor->has_result = true;
    if (duckdb_execute_pending(cursor->pending, &cursor->result) == DuckDBSuccess)
        return SK_CURSOR_READY;
    sk_fail_engine(error, duckdb_result_error(&cursor->result));
    return SK_CURSOR_FAILED;
}

bool sk_cursor_fetch(sk_cursor *cursor, duckdb_data_chunk *chunk, sk_error *error) {
    *chunk = duckdb_fetch_chunk(cursor->result);
    const char *failure = *chunk == NULL ? duckdb_result_error(&cursor->result) : NULL;
    return failure == NULL || sk_fail_engine(error, failure);
}

bool sk_cursor_fetch_count(sk_cursor *cursor, uint64_t *count, sk_error *error) {
    duckdb_data_chunk chunk;
    if (!sk_cursor_fetch(cursor, &chunk, error))
        return false;
    bool counted = duckdb_data_chunk_get_size(chunk) == 1 &&
                   duckdb_column_type(&cursor->result, 0) == DUCKDB_TYPE_BIGINT;
    if (counted)
        *count = *(const uint64_t *)duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk, 0));
    duckdb_destroy_data_chunk(&chunk);
    return counted || sk_fail(error, SK_STATE_INTERNAL, "a task's statement did not count its rows");
}

void sk_cursor_close(sk_cursor *cursor) {
    if (cursor->has_result)
        duckdb_destroy_result(&cursor->result);
    duckdb_destroy_pending(&cursor->pending);
    duckdb_destroy_prepare(&cursor->prepared);
    *cursor = (sk_cursor){0};
}
