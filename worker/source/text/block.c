#include "worker/source/text/block.h"

#include "worker/source/text/expression.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 4 << 20,
    SLACK = 1 << 10,
    KNOWN_OUTLINES = 1021
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static duckdb_database database;

/* It has no threads of its own. In the worker's database an idle thread would take over the caller's work. */
static void open_database(void) {
    static const char *const settings[][2] = {
        {"threads", "1"},
        {"temp_directory", ""},
        {"autoload_known_extensions", "false"},
        {"disable_database_invalidation", "true"},
        {"enable_external_file_cache", "false"}, /* one path holds one block after another */
    };
    duckdb_config config;
    duckdb_connection connection = NULL;
    duckdb_create_config(&config);
    for (size_t i = 0; i < SK_COUNT(settings); i++)
        duckdb_set_config(config, settings[i][0], settings[i][1]);
    if (duckdb_open_ext(NULL, &database, config, NULL) || duckdb_connect(database, &connection) ||
        duckdb_query(connection, "SET GLOBAL TimeZone = 'UTC'", NULL) ||
        duckdb_query(connection, sk_respelling_macros, NULL))
        duckdb_close(&database);
    duckdb_disconnect(&connection);
    duckdb_destroy_config(&config);
}

void sk_block_open(sk_block *block, const char *path, const json_t *detail, uint64_t offset) {
    sk_records_close(&block->records, &(sk_error){0});
    sk_records_open(&block->records, path, detail, offset);
}

void sk_block_clear(sk_block *block) {
    block->text.size = block->sample.size = block->lines.size = block->rows = 0;
}

size_t sk_block_fill(sk_block *block, uint64_t most) {
    sk_records *records = &block->records;
    uint64_t start = records->offset;
    size_t before = block->rows;
    uint64_t known[KNOWN_OUTLINES] = {0};
    block->verbatim = true;
    for (; block->rows - before < most && block->text.size < BLOCK_SIZE && sk_records_next(records);
         block->rows++) {
        char *copy =
            memcpy(sk_buffer_reserve(&block->text, records->size + 1), records->record, records->size);
        for (char *at = copy;
             !records->delimiter && (at = memchr(at, '\n', (size_t)(copy + records->size - at)));)
            *at = '\r'; /* white space like the line break, but not the end of a record */
        block->verbatim &=
            records->record[records->size] == '\n' && (records->delimiter || records->lines == records->line);
        copy[records->size] = '\n';
        block->text.size += records->size + 1;
        if (known[records->outline % KNOWN_OUTLINES] != records->outline)
            sk_buffer_add(&block->sample, copy, records->size + 1);
        known[records->outline % KNOWN_OUTLINES] = records->outline;
        sk_buffer_add(&block->lines, &records->line, sizeof records->line);
    }
    block->verbatim &= records->offset - start == block->text.size;
    sk_buffer_text(&block->text);
    return block->rows - before;
}

size_t sk_block_fill_verbatim(sk_block *block, size_t rows, size_t size) {
    size += block->text.size;
    block->rows += rows;
    for (ssize_t count = 1; count > 0 && block->text.size < size && !block->records.error.kind;
         block->text.size += (size_t)SK_MAX(count, 0))
        count = sk_input_read(block->records.input, sk_buffer_reserve(&block->text, size - block->text.size),
                              size - block->text.size, &block->records.error);
    return block->text.size == size ? rows : 0;
}

bool sk_block_publish(sk_block *block, const sk_buffer *content) {
    pthread_once(&once, open_database);
    if (!block->connection && duckdb_connect(database, &block->connection) == DuckDBSuccess) {
        block->descriptor = memfd_create("text", MFD_CLOEXEC);
        snprintf(block->path, sizeof block->path, "/proc/self/fd/%d", block->descriptor);
    }
    ssize_t size = (ssize_t)content->size;
    return (block->connection && pwrite(block->descriptor, content->data, content->size, 0) == size &&
            ftruncate(block->descriptor, size) == 0) ||
           sk_fail_system(&block->records.error, "it cannot be passed to DuckDB");
}

char *sk_block_call(const sk_block *block, const char *arguments) {
    static const char *const marks[][2] = {{"delim", "delimiter"}, {"quote", "quote"}, {"escape", "escape"}};
    size_t size = block->text.size + SLACK;
    if (!block->records.delimiter)
        return sk_format(
            "read_json('%s', records = true, format = 'newline_delimited', maximum_object_size = %zu, %s)",
            block->path, size, arguments);
    sk_buffer sql = {0};
    sk_buffer_format(
        &sql,
        "read_csv('%s', auto_detect = false, header = false, parallel = false, new_line = '\\n', "
        "max_line_size = %zu, buffer_size = %zu, %s",
        block->path, size, size, arguments);
    for (size_t i = 0; i < SK_COUNT(marks); i++) {
        sk_buffer_format(&sql, ", %s = ", marks[i][0]);
        sk_buffer_add_literal(&sql, sk_member_text(block->records.detail, marks[i][1]));
    }
    sk_buffer_add_text(&sql, ")");
    return sk_buffer_take(&sql);
}

void sk_block_select(sk_block *block, const json_t *columns) {
    duckdb_destroy_result(&block->result);
    block->first = block->height = 0;
    if (!sk_block_publish(block, &block->text))
        return;
    sk_buffer sql = {0};
    sk_buffer arguments = {0};
    json_t *types = json_object();
    size_t index;
    const char *name;
    const json_t *item;
    json_array_foreach (json_object_get(block->records.detail, "fields"), index, item)
        json_object_set_new(types, json_string_value(item), json_string("VARCHAR"));
    sk_buffer_add_text(&sql, "SELECT ");
    json_array_foreach (columns, index, item) {
        const char *type = sk_add_field_expression(&sql, block->records.detail, item);
        json_object_set_new(types, sk_member_text(item, "name"), json_string(type));
        sk_buffer_add_text(&sql, ", ");
    }
    json_object_foreach (types, name, item) {
        sk_buffer_add_text(&arguments, arguments.size ? ", " : "columns = {");
        sk_buffer_add_literal(&arguments, name);
        sk_buffer_add_text(&arguments, ": ");
        sk_buffer_add_literal(&arguments, json_string_value(item));
    }
    sk_buffer_add_text(&arguments, "}");
    char *call = sk_block_call(block, sk_buffer_text(&arguments));
    sk_buffer_format(&sql, "FROM %s", call);

    duckdb_prepared_statement statement;
    if (duckdb_prepare(block->connection, sk_buffer_text(&sql), &statement) == DuckDBError)
        sk_block_fail(block, duckdb_prepare_error(statement));
    else
        duckdb_execute_prepared_streaming(statement, &block->result);
    duckdb_destroy_prepare(&statement);
    json_decref(types);
    free(call);
    sk_buffer_free(&arguments);
    sk_buffer_free(&sql);
}

bool sk_block_next_chunk(sk_block *block) {
    duckdb_destroy_data_chunk(&block->chunk);
    block->chunk = duckdb_fetch_chunk(block->result);
    block->first += block->height;
    block->height = duckdb_data_chunk_get_size(block->chunk);
    if (!block->chunk && duckdb_result_error(&block->result))
        return sk_block_fail(block, duckdb_result_error(&block->result));
    if ((block->chunk ? block->first + block->height > block->rows : block->first < block->rows) &&
        !block->records.error.kind)
        return sk_fail(&block->records.error, SK_STATE_DATA,
                       "it is unclear where the rows from line %" PRIu64 " on end", sk_block_line(block, 0));
    if (!block->chunk)
        duckdb_destroy_result(&block->result);
    return block->chunk != NULL;
}

sk_bytes sk_block_text(const sk_block *block, size_t column, size_t row) {
    duckdb_vector vector = duckdb_data_chunk_get_vector(block->chunk, column);
    duckdb_string_t *text = (duckdb_string_t *)duckdb_vector_get_data(vector) + row;
    if (!duckdb_validity_row_is_valid(duckdb_vector_get_validity(vector), row))
        return (sk_bytes){0};
    return (sk_bytes){(const uint8_t *)duckdb_string_t_data(text), duckdb_string_t_length(*text)};
}

bool sk_block_fail(sk_block *block, const char *message) {
    const char *words = block->records.delimiter ? "on Line: " : "in line ";
    char *cause = strstr(message, words);
    size_t row = cause ? strtoul(cause + strlen(words), &cause, 10) : 0;
    bool is_malformed = !block->records.delimiter && strstr(message, "Malformed JSON");
    row -= is_malformed && row > 1; /* DuckDB counts one too many for this fault alone */
    if (row < 1 || row > block->rows)
        return sk_fail_engine(&block->records.error, message);
    cause += strspn(cause, ":\n ");
    return sk_fail(&block->records.error, SK_STATE_DATA, "line %" PRIu64 " %s: %.*s",
                   sk_block_line(block, row - 1), is_malformed ? "holds Malformed JSON" : "cannot be read",
                   (int)strcspn(cause, "\n"), cause);
}

bool sk_block_close(sk_block *block, sk_error *error) {
    duckdb_destroy_data_chunk(&block->chunk);
    duckdb_destroy_result(&block->result);
    /* An unfinished statement and its connection keep each other alive. Only a newer statement ends it. */
    if (block->connection && block->height > 0)
        duckdb_query(block->connection, "SELECT 1", NULL);
    if (block->connection)
        close(block->descriptor);
    duckdb_disconnect(&block->connection);
    sk_buffer_free(&block->text);
    sk_buffer_free(&block->sample);
    sk_buffer_free(&block->lines);
    return sk_records_close(&block->records, error);
}
