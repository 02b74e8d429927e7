#include "worker/write/bucket.h"

#include <xxhash.h>

static void compute_buckets(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
    (void)info;
    idx_t rows = duckdb_data_chunk_get_size(input);
    uint64_t *hashes = duckdb_vector_get_data(output);
    for (idx_t row = 0; row < rows; row++)
        hashes[row] = 0;
    for (idx_t column = 1; column < duckdb_data_chunk_get_column_count(input); column++) {
        duckdb_vector vector = duckdb_data_chunk_get_vector(input, column);
        duckdb_string_t *keys = duckdb_vector_get_data(vector);
        uint64_t *validity = duckdb_vector_get_validity(vector);
        for (idx_t row = 0; row < rows; row++)
            if (duckdb_validity_row_is_valid(validity, row))
                hashes[row] = XXH3_64bits_withSeed(duckdb_string_t_data(&keys[row]),
                                                   duckdb_string_t_length(keys[row]), hashes[row]);
    }
    const uint32_t *buckets = duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, 0));
    for (idx_t row = 0; row < rows; row++)
        hashes[row] %= SK_MAX(buckets[row], 1);
}

bool sk_bucket_register(duckdb_connection connection, sk_error *error) {
    duckdb_logical_type count = duckdb_create_logical_type(DUCKDB_TYPE_UINTEGER);
    duckdb_logical_type key = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR);
    duckdb_logical_type bucket = duckdb_create_logical_type(DUCKDB_TYPE_UBIGINT);
    duckdb_scalar_function function = duckdb_create_scalar_function();
    duckdb_scalar_function_set_name(function, "skein_bucket");
    duckdb_scalar_function_add_parameter(function, count);
    duckdb_scalar_function_set_varargs(function, key);
    duckdb_scalar_function_set_return_type(function, bucket);
    duckdb_scalar_function_set_special_handling(function);
    duckdb_scalar_function_set_function(function, compute_buckets);
    bool registered = duckdb_register_scalar_function(connection, function) == DuckDBSuccess;
    duckdb_destroy_scalar_function(&function);
    duckdb_destroy_logical_type(&count);
    duckdb_destroy_logical_type(&key);
    duckdb_destroy_logical_type(&bucket);
    return registered ||
           sk_fail(error, SK_STATE_INTERNAL, "cannot register the function that finds a row's bucket");
}
