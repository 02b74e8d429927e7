#include "worker/source/file/format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

const char *sk_part_path(sk_arena *arena, const sk_folders *folders, const char *name) {
    static const char temporary[] = SK_ROOT_TEMPORARY "/";
    const char *root = strncmp(name, temporary, strlen(temporary)) == 0 ? folders->scratch : folders->data;
    bool escapes = strncmp(name, "../", 3) == 0 || strstr(name, "/../") != NULL;
    return root && !escapes ? sk_arena_format(arena, "%s/%s", root, name) : NULL;
}

const char *sk_file_stamp(sk_arena *arena, const struct stat *status) {
    return sk_arena_format(arena, "%jx-%jx-%jx.%lx", (uintmax_t)status->st_ino, (uintmax_t)status->st_size,
                           (uintmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
}

const char *sk_hash_text(sk_arena *arena, const char *text) {
    XXH128_hash_t hash = XXH3_128bits(text, strlen(text));
    return sk_arena_format(arena, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

static atomic_uint spelling;

void sk_respell_paths(void) {
    spelling++;
}

void sk_add_path(sk_buffer *sql, const char *path) {
    sk_buffer pattern = {0};
    for (unsigned bits = spelling; bits; bits >>= 1)
        sk_buffer_add_text(&pattern, bits & 1 ? "/." : "//.");
    for (const char *at = path; *at; at++) {
        if (strchr("*?[", *at))
            sk_buffer_format(&pattern, "[%c]", *at);
        else
            sk_buffer_add(&pattern, at, 1);
    }
    sk_buffer_add_literal(sql, sk_buffer_text(&pattern));
    sk_buffer_free(&pattern);
}

static void read_chunk(duckdb_data_chunk chunk, sk_row_reader row, void *context) {
    sk_arena *arena = sk_arena_create();
    idx_t width = duckdb_data_chunk_get_column_count(chunk);
    idx_t height = duckdb_data_chunk_get_size(chunk);
    const char **values = SK_NEW_ARRAY(arena, const char *, (width * height));
    for (idx_t column = 0; column < width; column++) {
        duckdb_vector vector = duckdb_data_chunk_get_vector(chunk, column);
        duckdb_string_t *strings = duckdb_vector_get_data(vector);
        uint64_t *validity = duckdb_vector_get_validity(vector);
        for (idx_t i = 0; i < height; i++)
            if (duckdb_validity_row_is_valid(validity, i))
                values[i * width + column] = sk_arena_text_n(arena, duckdb_string_t_data(&strings[i]),
                                                             duckdb_string_t_length(strings[i]));
    }
    for (idx_t i = 0; i < height; i++)
        row(context, values + i * width);
    sk_arena_destroy(arena);
}

bool sk_each_row(duckdb_connection connection, const char *sql, sk_row_reader row, void *context,
                 sk_error *error) {
    duckdb_prepared_statement statement = NULL;
    duckdb_result result = {0};
    const char *failure = NULL;
    if (duckdb_prepare(connection, sql, &statement) == DuckDBError) {
        failure = duckdb_prepare_error(statement);
    } else {
        if (duckdb_execute_prepared_streaming(statement, &result) == DuckDBSuccess) {
            for (duckdb_data_chunk chunk; (chunk = duckdb_fetch_chunk(result)) != NULL;) {
                read_chunk(chunk, row, context);
                duckdb_destroy_data_chunk(&chunk);
            }
        }
        failure = duckdb_result_error(&result);
    }
    bool ok = failure == NULL || sk_fail_engine(error, failure);
    duckdb_destroy_result(&result);
    duckdb_destroy_prepare(&statement);
    return ok;
}

static void add_column(void *columns, const char *const *values) {
    json_array_append_new(columns, json_pack("{ss ss}", "name", values[0], "type", values[1]));
}

json_t *sk_describe_call(duckdb_connection connection, const char *call, sk_error *error) {
    json_t *columns = json_array();
    char *sql = sk_format("DESCRIBE SELECT * FROM %s", call);
    bool ok = sk_each_row(connection, sql, add_column, columns, error);
    free(sql);
    if (ok)
        return columns;
    json_decref(columns);
    return NULL;
}

/* Nested by halves, because DuckDB limits the depth of a statement. */
void sk_add_union(const char *const *branches, size_t count, sk_buffer *sql) {
    sk_buffer_add_text(sql, "(");
    if (count == 1) {
        sk_buffer_add_text(sql, branches[0]);
    } else {
        sk_add_union(branches, count / 2, sql);
        sk_buffer_add_text(sql, " UNION ALL ");
        sk_add_union(branches + count / 2, count - count / 2, sql);
    }
    sk_buffer_add_text(sql, ")");
}
