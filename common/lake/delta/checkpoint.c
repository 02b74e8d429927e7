#include "common/lake/delta/checkpoint.h"

#include "skein/duckdb.h"
#include "skein/file.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Statistics may be typed columns instead of text. As text, a NaN among them cannot spoil the whole action.
 */
static const char rows_query[] =
    "SELECT CASE WHEN contains(line, '_parsed\":') AND json_type(line, '$.add') = 'OBJECT' "
    "THEN json_merge_patch(line, json_object('add', json_object("
    "'stats', coalesce(line->>'$.add.stats', line->>'$.add.stats_parsed'), "
    "'stats_parsed', NULL, 'partitionValues_parsed', NULL))) ELSE line END::VARCHAR "
    "FROM (SELECT to_json(actions) AS line FROM (SELECT COLUMNS('^(add|metaData|protocol|sidecar)$') "
    "FROM read_parquet('/proc/self/fd/%d', binary_as_string = true)) AS actions)";

/* The binding database may open no file, so a checkpoint gets a database of its own. */
static bool open_database(duckdb_database *database) {
    static const char *const settings[][2] = {
        {"threads", "1"},
        {"temp_directory", ""},
        {"autoinstall_known_extensions", "false"},
        {"autoload_known_extensions", "false"},
    };
    duckdb_config config;
    bool ok = duckdb_create_config(&config) == DuckDBSuccess;
    for (size_t i = 0; ok && i < SK_COUNT(settings); i++)
        ok = duckdb_set_config(config, settings[i][0], settings[i][1]) == DuckDBSuccess;
    ok = ok && duckdb_open_ext(NULL, database, config, NULL) == DuckDBSuccess;
    duckdb_destroy_config(&config);
    return ok;
}

static bool read_rows(duckdb_result *result, sk_delta_line_reader read, void *context, sk_error *error) {
    bool ok = true;
    for (duckdb_data_chunk chunk; ok && (chunk = duckdb_fetch_chunk(*result));) {
        duckdb_string_t *lines = duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk, 0));
        for (idx_t row = 0; ok && row < duckdb_data_chunk_get_size(chunk); row++)
            ok = read(context,
                      (sk_bytes){(const uint8_t *)duckdb_string_t_data(&lines[row]),
                                 duckdb_string_t_length(lines[row])},
                      error);
        duckdb_destroy_data_chunk(&chunk);
    }
    return ok;
}

static bool query_file(int file, sk_delta_line_reader read, void *context, sk_error *error) {
    duckdb_database database = NULL;
    duckdb_connection connection = NULL;
    bool ok = (open_database(&database) && duckdb_connect(database, &connection) == DuckDBSuccess) ||
              sk_fail(error, SK_STATE_INTERNAL, "cannot start DuckDB");
    if (ok) {
        char *sql = sk_format(rows_query, file);
        duckdb_result result;
        ok = duckdb_query(connection, sql, &result) == DuckDBSuccess
                 ? read_rows(&result, read, context, error)
                 : sk_fail_engine(error, duckdb_result_error(&result));
        duckdb_destroy_result(&result);
        free(sql);
    }
    duckdb_disconnect(&connection);
    duckdb_close(&database);
    return ok;
}

bool sk_delta_each_checkpoint_row(sk_bytes content, sk_delta_line_reader read, void *context,
                                  sk_error *error) {
    int file = memfd_create("checkpoint", MFD_CLOEXEC);
    bool ok = file >= 0 && sk_write_all(file, content.data, content.size)
                  ? query_file(file, read, context, error)
                  : sk_fail_system(error, "cannot hold the checkpoint in memory");
    if (file >= 0)
        close(file);
    return ok;
}
