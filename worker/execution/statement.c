#include "worker/execution/statement.h"

bool sk_statement_prepare(sk_statement *statement, duckdb_connection connection, const char *sql,
                          sk_error *error) {
    return duckdb_prepare(connection, sql, &statement->prepared) == DuckDBSuccess ||
           sk_fail_engine(error, duckdb_prepare_error(statement->prepared));
}

/*
 * DuckDB plans a statement that reads files when it is prepared and again when it is started. Handed over as
 * a parameter, the text is not seen until the second time.
 */
bool sk_statement_prepare_select(sk_statement *statement, duckdb_connection connection, const char *select,
                                 sk_error *error) {
    return sk_statement_prepare(statement, connection, "FROM query($1)", error) &&
           (duckdb_bind_varchar(statement->prepared, 1, select) == DuckDBSuccess ||
            sk_fail(error, SK_STATE_DATA, "a task's SQL is not valid UTF-8"));
}

bool sk_statement_start(sk_statement *statement, bool streaming, sk_error *error) {
    duckdb_state state = streaming
                             ? duckdb_pending_prepared_streaming(statement->prepared, &statement->pending)
                             : duckdb_pending_prepared(statement->prepared, &statement->pending);
    return state == DuckDBSuccess || sk_fail_engine(error, duckdb_pending_error(statement->pending));
}

sk_statement_state sk_statement_advance(sk_statement *statement, sk_error *error) {
    switch (duckdb_pending_execute_task(statement->pending)) {
    case DUCKDB_PENDING_RESULT_NOT_READY:
        return SK_STATEMENT_WORKING;
    case DUCKDB_PENDING_NO_TASKS_AVAILABLE:
        return SK_STATEMENT_HELPED;
    case DUCKDB_PENDING_ERROR:
        sk_fail_engine(error, duckdb_pending_error(statement->pending));
        return SK_STATEMENT_FAILED;
    case DUCKDB_PENDING_RESULT_READY:
        break;
    }
    statement->has_result = true;
    if (duckdb_execute_pending(statement->pending, &statement->result) == DuckDBSuccess)
        return SK_STATEMENT_READY;
    sk_fail_engine(error, duckdb_result_error(&statement->result));
    return SK_STATEMENT_FAILED;
}

bool sk_statement_fetch(sk_statement *statement, duckdb_data_chunk *chunk, sk_error *error) {
    *chunk = duckdb_fetch_chunk(statement->result);
    const char *failure = *chunk == NULL ? duckdb_result_error(&statement->result) : NULL;
    return failure == NULL || sk_fail_engine(error, failure);
}

bool sk_statement_fetch_count(sk_statement *statement, uint64_t *count, sk_error *error) {
    duckdb_data_chunk chunk;
    if (!sk_statement_fetch(statement, &chunk, error))
        return false;
    bool counted = duckdb_data_chunk_get_size(chunk) == 1 &&
                   duckdb_column_type(&statement->result, 0) == DUCKDB_TYPE_BIGINT;
    if (counted)
        *count = *(const uint64_t *)duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk, 0));
    duckdb_destroy_data_chunk(&chunk);
    return counted || sk_fail(error, SK_STATE_INTERNAL, "a task's statement did not count its rows");
}

void sk_statement_close(sk_statement *statement) {
    if (statement->has_result)
        duckdb_destroy_result(&statement->result);
    duckdb_destroy_pending(&statement->pending);
    duckdb_destroy_prepare(&statement->prepared);
    *statement = (sk_statement){0};
}
