/* The functions that read patterns, JSON and array literals. The first byte picks one, and a line is an
 * argument. */
#include "skein/functions.h"
#include "skein/lexer.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A file may call a column JSON that is not, so unchecked() gives that type to any text. */
static const char *const calls[] = {
    "postgres_format_timestamp(make_timestamp((hash(a) >> 4)::BIGINT - 500000000000000000), b, 0)",
    "postgres_format_interval(to_microseconds((hash(a) >> 1)::BIGINT - 4000000000000000000), b)",
    "postgres_parse_timestamp(a, b)",
    "postgres_parse_utc(a, b)",
    "postgres_format_number(postgres_numeric_text(TRY_CAST(a AS DECIMAL(38,9))), b)",
    "postgres_format_number(TRY_CAST(a AS DOUBLE), b)",
    "postgres_parse_number(a, b)",
    "postgres_numeric(TRY_CAST(a AS DOUBLE))",
    "postgres_divide_numeric(TRY_CAST(a AS DECIMAL(38,2)), TRY_CAST(b AS DECIMAL(38,30)))",
    "postgres_format(a, [b, NULL, c])",
    "postgres_regex(a, b) || postgres_replacement(c)",
    "postgres_similar(a, b)",
    "postgres_list_text(a) || postgres_initcap(b, c)",
    "postgres_jsonb_pretty(unchecked(a))",
    "postgres_json_get_text(unchecked(a), [b, c])",
    "postgres_jsonb_contains(unchecked(a), unchecked(b))",
    "postgres_jsonb_compare(unchecked(a), unchecked(b))",
    "postgres_jsonb_concat(unchecked(a), unchecked(b))",
    "postgres_jsonb_insert(unchecked(a), string_split(b, ','), unchecked(c), true)",
    "postgres_jsonb_delete(unchecked(a), [b])",
};

static duckdb_database database;
static duckdb_connection connection;

static void pass_text(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
    (void)info;
    duckdb_string_t *texts = duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, 0));
    for (idx_t row = 0; row < duckdb_data_chunk_get_size(input); row++)
        duckdb_vector_assign_string_element_len(output, row, duckdb_string_t_data(&texts[row]),
                                                duckdb_string_t_length(texts[row]));
}

static bool register_unchecked(void) {
    duckdb_logical_type type = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR);
    duckdb_scalar_function function = duckdb_create_scalar_function();
    duckdb_scalar_function_set_name(function, "unchecked");
    duckdb_scalar_function_add_parameter(function, type);
    duckdb_logical_type_set_alias(type, "JSON");
    duckdb_scalar_function_set_return_type(function, type);
    duckdb_scalar_function_set_function(function, pass_text);
    bool registered = duckdb_register_scalar_function(connection, function) == DuckDBSuccess;
    duckdb_destroy_scalar_function(&function);
    duckdb_destroy_logical_type(&type);
    return registered;
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count;
    (void)arguments;
    sk_error error;
    if (duckdb_open(NULL, &database) != DuckDBSuccess ||
        duckdb_connect(database, &connection) != DuckDBSuccess ||
        duckdb_query(connection, "SET threads = 1", NULL) != DuckDBSuccess ||
        !sk_functions_register(connection, false, &error) || !register_unchecked())
        abort();
    return 0;
}

/* A plan is not kept between inputs: it lies in DuckDB's own heap, where the leak check finds no pointers. */
static duckdb_prepared_statement prepare(const char *call) {
    duckdb_prepared_statement statement;
    char *sql =
        sk_format("SELECT %s FROM (SELECT $1::VARCHAR AS a, $2::VARCHAR AS b, $3::VARCHAR AS c)", call);
    if (duckdb_prepare(connection, sql, &statement) != DuckDBSuccess)
        abort();
    free(sql);
    return statement;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0 || !sk_is_utf8((const char *)data + 1, size - 1))
        return 0;
    duckdb_prepared_statement statement = prepare(calls[data[0] % SK_COUNT(calls)]);
    sk_arena *arena = sk_arena_create();
    char *rest = sk_arena_text_n(arena, (const char *)data + 1, size - 1);
    for (idx_t i = 1; i <= 3; i++)
        duckdb_bind_varchar(statement, i, rest != NULL ? strsep(&rest, "\n") : "");
    duckdb_result result;
    duckdb_execute_prepared(statement, &result);
    duckdb_destroy_result(&result);
    duckdb_destroy_prepare(&statement);
    sk_arena_destroy(arena);
    return 0;
}
