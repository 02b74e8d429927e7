#include "worker/source/text/block.h"

#include "skein/type.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 4 << 20,
    SLACK = 1 << 10
};

/* A column's `format` lists macros, which turn its text into text that DuckDB can cast. */
static const char setup[] =
    "SET GLOBAL TimeZone = 'UTC'; SET enable_external_file_cache = false; SET GLOBAL disabled_optimizers = "
    "'statistics_propagation,join_order';"
    "CREATE MACRO padded(x) AS nullif(trim(x, ' \t'), '');"
    "CREATE MACRO grouped(x) AS translate(x, ', ''\xc2\xa0\xe2\x80\xaf', '');"
    "CREATE MACRO decimal_comma(x) AS translate(x, ',. ''\xc2\xa0\xe2\x80\xaf', '.');"
    "CREATE MACRO full_year(x) AS regexp_replace(regexp_replace(x, '^(\\d\\d?/\\d+/)(69|[7-9]\\d)\\b', "
    "'\\119\\2'),"
    " '^(\\d\\d?/\\d+/)(\\d\\d)\\b', '\\120\\2');"
    "CREATE MACRO odd_zone(x) AS regexp_replace(regexp_replace(x, ' ([-+][\\d:]+)$', '\\1'), '([ "
    "T]\\d+:\\d+)([-+Z ])', '\\1:00\\2');"
    "CREATE MACRO dmy(x) AS regexp_replace(x, '^(\\d\\d?)\\D(\\d\\d?)\\D(\\d{4})', '\\3-\\2-\\1');"
    "CREATE MACRO mdy(x) AS regexp_replace(x, '^(\\d\\d?)\\D(\\d\\d?)\\D(\\d{4})', '\\3-\\1-\\2');"
    "CREATE MACRO named_month(x) AS try_strptime(regexp_replace(x, '^(\\w+)\\W+(\\w+)\\W+(\\d{4}).*', '\\1 "
    "\\2 \\3'),"
    " ['%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y'])::DATE || regexp_extract(x, '\\d{4}(.*)', 1);"
    "CREATE MACRO twelve_hour(x) AS regexp_replace(x, '(?i)\\d+(:[\\d:.]+) ?[ap]m$',"
    " (('0' || regexp_extract(x, '(\\d\\d?):', 1))::INTEGER % 12 + if(x ILIKE '%pm', 12, 0)) || '\\1')";

static duckdb_database database;

/* It has no threads of its own. In the worker's database an idle thread would take over the caller's work. */
static void open_database(void) {
    duckdb_config config;
    duckdb_connection connection = NULL;
    if (duckdb_create_config(&config) || duckdb_set_config(config, "threads", "1") ||
        duckdb_set_config(config, "temp_directory", "") ||
        duckdb_set_config(config, "autoload_known_extensions", "false") ||
        duckdb_set_config(config, "disable_database_invalidation", "true") ||
        duckdb_open_ext(NULL, &database, config, NULL) || duckdb_connect(database, &connection) ||
        duckdb_query(connection, setup, NULL))
        duckdb_close(&database);
    duckdb_disconnect(&connection);
    duckdb_destroy_config(&config);
}

duckdb_connection sk_block_connect(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_database);
    duckdb_connection connection = NULL;
    return duckdb_connect(database, &connection) == DuckDBSuccess ? connection : NULL;
}

void sk_block_open(sk_block *self, const char *path, const json_t *detail, uint64_t offset) {
    sk_records_close(&self->records, &(sk_error){0});
    sk_records_open(&self->records, path, detail, offset);
}

void sk_block_clear(sk_block *self) {
    self->text.size = self->lines.size = self->rows = 0;
}

size_t sk_block_fill(sk_block *self, uint64_t most) {
    sk_records *records = &self->records;
    uint64_t start = records->offset;
    size_t before = self->rows;
    self->verbatim = true;
    for (; self->rows - before < most && self->text.size < BLOCK_SIZE && sk_records_next(records);
         self->rows++) {
        char *copy =
            memcpy(sk_buffer_reserve(&self->text, records->size + 1), records->record, records->size);
        for (char *at = copy;
             !records->delimiter && (at = memchr(at, '\n', (size_t)(copy + records->size - at)));)
            *at = '\r'; /* white space like the line break, but not the end of a record */
        self->verbatim &=
            records->record[records->size] == '\n' && (records->delimiter || records->lines == records->line);
        copy[records->size] = '\n';
        self->text.size += records->size + 1;
        sk_buffer_add(&self->lines, &records->line, sizeof records->line);
    }
    self->verbatim &= records->offset - start == self->text.size;
    sk_buffer_text(&self->text);
    return self->rows - before;
}

size_t sk_block_fill_verbatim(sk_block *self, size_t rows, size_t size) {
    size += self->text.size;
    self->rows += rows;
    for (ssize_t count = 1; count > 0 && self->text.size < size && !self->records.error.kind;
         self->text.size += (size_t)SK_MAX(count, 0))
        count = sk_input_read(self->records.input, sk_buffer_reserve(&self->text, size - self->text.size),
                              size - self->text.size, &self->records.error);
    return self->text.size == size ? rows : 0;
}

bool sk_block_publish(sk_block *self) {
    if (!self->connection && (self->connection = sk_block_connect()) != NULL) {
        self->descriptor = memfd_create("text", MFD_CLOEXEC);
        snprintf(self->path, sizeof self->path, "/proc/self/fd/%d", self->descriptor);
    }
    ssize_t size = (ssize_t)self->text.size;
    return (self->connection && pwrite(self->descriptor, self->text.data, self->text.size, 0) == size &&
            ftruncate(self->descriptor, size) == 0) ||
           sk_fail_system(&self->records.error, "it cannot be passed to DuckDB");
}

char *sk_block_call(const sk_block *self, const char *arguments) {
    static const char *const marks[][2] = {{"delim", "delimiter"}, {"quote", "quote"}, {"escape", "escape"}};
    size_t size = self->text.size + SLACK;
    if (!self->records.delimiter)
        return sk_format(
            "read_json('%s', records = true, format = 'newline_delimited', maximum_object_size = %zu, %s)",
            self->path, size, arguments);
    sk_buffer sql = {0};
    sk_buffer_format(
        &sql,
        "read_csv('%s', auto_detect = false, header = false, parallel = false, new_line = '\\n', "
        "max_line_size = %zu, buffer_size = %zu, %s",
        self->path, size, size, arguments);
    for (size_t i = 0; i < SK_COUNT(marks); i++) {
        sk_buffer_format(&sql, ", %s = ", marks[i][0]);
        sk_buffer_add_literal(&sql, sk_member_text(self->records.detail, marks[i][1]));
    }
    sk_buffer_add_text(&sql, ")");
    return sk_buffer_take(&sql);
}

/* Replaces the expression with the pattern, in which %1$s stands for it. */
static void wrap(sk_buffer *value, const char *pattern, const char *argument) {
    char *inner = sk_buffer_take(value);
    sk_buffer_format(value, pattern, inner, argument);
    free(inner);
}

/* A cast would round a number, drop the time of a date, and take 01/02/03 for a day in the year 1. */
static void add_misfit(sk_buffer *sql, const char *text, const char *value, const sk_type *type) {
    sk_buffer_format(sql, "CASE WHEN padded(%s) NOT NULL AND (TRY_CAST(%s AS %s) IS NULL", text, value,
                     type->sql);
    if (sk_kind_is_integer(type->kind) || type->kind == SK_KIND_DECIMAL)
        sk_buffer_format(sql, " OR regexp_matches(%s, '\\.\\d{%u}\\d*[1-9]0*$')", value, type->scale);
    if (type->kind == SK_KIND_DATE ||
        (type->kind >= SK_KIND_TIMESTAMP_S && type->kind <= SK_KIND_TIMESTAMP_TZ))
        sk_buffer_format(sql, " OR regexp_matches(%s, '^\\d{1,3}\\D%s')", value,
                         type->kind == SK_KIND_DATE ? "|[ T][0:.]*[1-9]" : "");
    sk_buffer_format(sql, ") THEN %s END, ", text);
}

/* Appends the column's expression, and returns the type in which DuckDB is to read the field. */
static const char *add_column(sk_buffer *sql, const json_t *detail, const json_t *column) {
    sk_error ignored;
    const sk_type *type = sk_type_parse(sk_member_text(column, "type"), &ignored);
    const char *format = sk_member_text(column, "format");
    sk_buffer value = {0};
    sk_buffer null = {0};
    sk_buffer_add_identifier(&value, sk_member_text(column, "name"));
    size_t plain_size = value.size;
    bool is_nested_json = !json_object_get(detail, "delimiter") &&
                          (sk_kind_is_nested(type->kind) || type->kind == SK_KIND_JSON);
    if (sk_member_flag(detail, "spaced"))
        wrap(&value, "nullif(ltrim(%1$s, ' '), '')", NULL);
    if (sk_member_text(detail, "null") && !is_nested_json) {
        sk_buffer_add_literal(&null, sk_member_text(detail, "null"));
        wrap(&value, "if(trim(%1$s) = %2$s, NULL, %1$s)", sk_buffer_text(&null));
    }
    char *text = sk_copy_text(sk_buffer_text(&value));
    for (size_t length; format && (length = strspn(format, "abcdefghijklmnopqrstuvwxyz_")) > 0;
         format += length + (format[length] != '\0')) {
        null.size = 0;
        sk_buffer_add(&null, format, length);
        wrap(&value, "%2$s(%1$s)", sk_buffer_text(&null));
    }
    bool is_direct = value.size == plain_size;
    if (sk_member_flag(column, "check") && !is_direct)
        add_misfit(sql, text, sk_buffer_text(&value), type);
    else
        sk_buffer_format(sql, "CAST(%s AS %s), ", sk_buffer_text(&value), type->sql);
    free(text);
    sk_buffer_free(&value);
    sk_buffer_free(&null);
    return is_direct ? type->sql : "VARCHAR";
}

void sk_block_select(sk_block *self, const json_t *columns) {
    duckdb_destroy_result(&self->result);
    self->first = self->height = 0;
    if (!sk_block_publish(self))
        return;
    sk_buffer sql = {0};
    sk_buffer arguments = {0};
    json_t *types = json_object();
    size_t index;
    const char *name;
    const json_t *item;
    json_array_foreach (json_object_get(self->records.detail, "fields"), index, item)
        json_object_set_new(types, json_string_value(item), json_string("VARCHAR"));
    sk_buffer_add_text(&sql, "SELECT ");
    json_array_foreach (columns, index, item)
        json_object_set_new(types, sk_member_text(item, "name"),
                            json_string(add_column(&sql, self->records.detail, item)));
    json_object_foreach (types, name, item) {
        sk_buffer_add_text(&arguments, arguments.size ? ", " : "columns = {");
        sk_buffer_add_literal(&arguments, name);
        sk_buffer_add_text(&arguments, ": ");
        sk_buffer_add_literal(&arguments, json_string_value(item));
    }
    sk_buffer_add_text(&arguments, arguments.size ? "}" : "columns = {'any': 'JSON'}");
    char *call = sk_block_call(self, sk_buffer_text(&arguments));
    sk_buffer_format(&sql, "FROM %s", call);

    duckdb_prepared_statement statement;
    if (duckdb_prepare(self->connection, sk_buffer_text(&sql), &statement) == DuckDBError)
        sk_block_fail(self, duckdb_prepare_error(statement));
    else
        duckdb_execute_prepared_streaming(statement, &self->result);
    duckdb_destroy_prepare(&statement);
    json_decref(types);
    free(call);
    sk_buffer_free(&arguments);
    sk_buffer_free(&sql);
}

bool sk_block_next_chunk(sk_block *self) {
    duckdb_destroy_data_chunk(&self->chunk);
    self->chunk = duckdb_fetch_chunk(self->result);
    self->first += self->height;
    self->height = duckdb_data_chunk_get_size(self->chunk);
    if (!self->chunk && duckdb_result_error(&self->result))
        return sk_block_fail(self, duckdb_result_error(&self->result));
    if ((self->chunk ? self->first + self->height > self->rows : self->first < self->rows) &&
        !self->records.error.kind)
        return sk_fail(&self->records.error, SK_STATE_DATA,
                       "it is unclear where the rows from line %" PRIu64 " on end", sk_block_line(self, 0));
    if (!self->chunk)
        duckdb_destroy_result(&self->result);
    return self->chunk != NULL;
}

sk_bytes sk_block_text(const sk_block *self, size_t column, size_t row) {
    duckdb_vector vector = duckdb_data_chunk_get_vector(self->chunk, column);
    duckdb_string_t *text = (duckdb_string_t *)duckdb_vector_get_data(vector) + row;
    if (!duckdb_validity_row_is_valid(duckdb_vector_get_validity(vector), row))
        return (sk_bytes){0};
    return (sk_bytes){(const uint8_t *)duckdb_string_t_data(text), duckdb_string_t_length(*text)};
}

bool sk_block_fail(sk_block *self, const char *message) {
    const char *words = self->records.delimiter ? "on Line: " : "in line ";
    char *cause = strstr(message, words);
    size_t row = cause ? strtoul(cause + strlen(words), &cause, 10) : 0;
    bool is_malformed = !self->records.delimiter && strstr(message, "Malformed JSON");
    row -= is_malformed && row > 1; /* DuckDB counts one too many for this fault alone */
    if (row < 1 || row > self->rows)
        return sk_fail_engine(&self->records.error, message);
    cause += strspn(cause, ":\n ");
    return sk_fail(&self->records.error, SK_STATE_DATA, "line %" PRIu64 " %s: %.*s",
                   sk_block_line(self, row - 1), is_malformed ? "holds Malformed JSON" : "cannot be read",
                   (int)strcspn(cause, "\n"), cause);
}

bool sk_block_close(sk_block *self, sk_error *error) {
    duckdb_destroy_data_chunk(&self->chunk);
    duckdb_destroy_result(&self->result);
    /* An unfinished statement and its connection keep each other alive. Only a newer statement ends it. */
    if (self->connection && self->height > 0)
        duckdb_query(self->connection, "SELECT 1", NULL);
    if (self->connection)
        close(self->descriptor);
    duckdb_disconnect(&self->connection);
    sk_buffer_free(&self->text);
    sk_buffer_free(&self->lines);
    return sk_records_close(&self->records, error);
}
