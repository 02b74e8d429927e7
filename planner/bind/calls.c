/* Statements that the binder runs in its database. */
#include "planner/bind/binding.h"

enum {
    LONGEST_JSON = 32 << 20
};

bool sk_run_sql(duckdb_connection connection, const char *sql, sk_error *error) {
    duckdb_result result;
    bool done = duckdb_query(connection, sql, &result) == DuckDBSuccess;
    if (!done && error != NULL)
        sk_fail_engine(error, duckdb_result_error(&result));
    duckdb_destroy_result(&result);
    return done;
}

json_t *sk_binding_json(duckdb_prepared_statement statement, const char *sql) {
    if (duckdb_bind_varchar(statement, 1, sql) != DuckDBSuccess)
        return NULL;
    duckdb_result result;
    json_t *json = NULL;
    duckdb_data_chunk chunk =
        duckdb_execute_prepared(statement, &result) == DuckDBSuccess ? duckdb_fetch_chunk(result) : NULL;
    if (chunk != NULL) {
        duckdb_vector vector = duckdb_data_chunk_get_vector(chunk, 0);
        duckdb_string_t *text = duckdb_vector_get_data(vector);
        if (duckdb_validity_row_is_valid(duckdb_vector_get_validity(vector), 0) &&
            duckdb_string_t_length(*text) <= LONGEST_JSON)
            json = sk_import_parse(duckdb_string_t_data(text), duckdb_string_t_length(*text));
        duckdb_destroy_data_chunk(&chunk);
    }
    duckdb_destroy_result(&result);
    return json;
}
