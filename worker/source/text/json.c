/*
 * JSON and JSON Lines. DuckDB finds the types from the whole file, except for dates and times at the top
 * level: it would guess their order file by file, so those are profiled as text.
 */
#include "worker/source/text/text.h"
#include "worker/source/text/values.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define READ_OPTIONS "hive_partitioning = false, records = true, format = 'auto'"

/* Nested dates are taken only in ISO order, and an object is never taken for a map. */
#define DETECT_OPTIONS                                                                                       \
    "sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0, "                       \
    "dateformat = '%Y-%m-%d', timestampformat = 'iso'"

static const char *const string_types[] = {"VARCHAR",   "DATE", "TIME",
                                           "TIMESTAMP", "UUID", "TIMESTAMP WITH TIME ZONE"};

typedef struct {
    size_t width;
    sk_profile *profiles;
    bool *present;
    uint64_t rows;
} json_table;

static void begin_call(const char *files, const json_t *detail, sk_buffer *sql) {
    sk_buffer_format(sql, "read_json(%s, " READ_OPTIONS ", compression = '%s'", files,
                     sk_member_flag(detail, "gzip") ? "gzip" : "uncompressed");
}

static void read_json(const char *files, const json_t *detail, sk_buffer *sql) {
    begin_call(files, detail, sql);
    size_t index;
    const json_t *field;
    json_array_foreach (json_object_get(detail, "fields"), index, field) {
        sk_buffer_add_text(sql, index ? ", " : ", columns = {");
        sk_buffer_add_literal(sql, sk_member_text(field, "name"));
        sk_buffer_add_text(sql, ": ");
        sk_buffer_add_literal(sql, sk_member_text(field, "type"));
    }
    sk_buffer_add_text(sql, "})");
}

/* Tells whether the file holds more than white space and an empty list, and copies it if asked to. */
static bool pass_over(const sk_data_file *file, const sk_text_form *form, bool copying, bool *has_content,
                      sk_error *error) {
    FILE *text = sk_text_open(file, form, error);
    if (!text)
        return false;
    FILE *copy = copying ? sk_copy_create(file, error) : NULL;
    for (int character; (copy || !*has_content) && (character = getc_unlocked(text)) != EOF;) {
        *has_content |= !isspace(character) && character != '[' && character != ']';
        if (copy)
            putc_unlocked(character, copy);
    }
    bool ok = !copying || (copy && sk_copy_close(copy, error));
    return sk_text_close(text, form, error) && ok;
}

static bool is_string(const json_t *column) {
    for (size_t i = 0; i < SK_COUNT(string_types); i++)
        if (strcmp(sk_member_text(column, "type"), string_types[i]) == 0)
            return true;
    return false;
}

/* DuckDB gives this type both to lists of mixed values and to lists that are all empty. */
static bool is_untyped_list(const json_t *column) {
    return strcmp(sk_member_text(column, "type"), "JSON[]") == 0;
}

static void profile_row(void *context, const char *const *values) {
    json_table *table = context;
    table->rows++;
    for (size_t i = 0; i < table->width; i++) {
        table->present[i] |= values[i] != NULL;
        if (values[i])
            sk_profile_add(&table->profiles[i], *values[i] ? values[i] : " ");
    }
}

/* Reads every value, so that none can fail a query later. Of one that is no string, only its presence counts.
 */
static const char *profile_query(sk_arena *arena, const char *path, const json_t *detail) {
    sk_buffer sql = {0};
    size_t index;
    const json_t *field;
    json_array_foreach (json_object_get(detail, "fields"), index, field) {
        sk_buffer_add_text(&sql, index ? ", " : "SELECT ");
        if (is_string(field))
            sk_buffer_format(&sql, "#%zu", index + 1);
        else if (is_untyped_list(field))
            sk_buffer_format(&sql, "CASE WHEN len(#%zu) > 0 THEN 'present' END", index + 1);
        else
            sk_buffer_format(&sql, "CASE WHEN #%zu IS NOT NULL THEN 'present' END", index + 1);
    }
    sk_buffer_add_text(&sql, " FROM ");
    read_json(path, detail, &sql);
    return sk_buffer_finish(&sql, arena);
}

/* DuckDB renames a key that cannot be a column's name, and then finds nothing under the new name. */
static bool check_keys(const json_table *table, const json_t *fields, sk_error *error) {
    for (size_t i = 0; i < table->width; i++) {
        const json_t *field = json_array_get(fields, i);
        if (!table->present[i] && strncmp(sk_member_text(field, "type"), "JSON", strlen("JSON")) != 0)
            return sk_fail(error, SK_STATE_DATA,
                           "the key of column %zu (\"%s\") is empty, or differs from another only in case",
                           i + 1, sk_member_text(field, "name"));
    }
    return true;
}

static bool profile_fields(const sk_data_file *file, const char *path, json_t *part, sk_error *error) {
    const json_t *detail = json_object_get(part, "detail");
    json_t *fields = json_object_get(detail, "fields");
    size_t width = json_array_size(fields);
    json_table table = {width, SK_NEW_ARRAY(file->arena, sk_profile, width),
                        SK_NEW_ARRAY(file->arena, bool, width)};
    size_t index;
    json_t *field;
    json_array_foreach (fields, index, field)
        if (is_string(field))
            json_object_set_new(field, "type", json_string("VARCHAR"));
    if (!sk_each_row(file->connection, profile_query(file->arena, path, detail), profile_row, &table,
                     error) ||
        !check_keys(&table, fields, error))
        return false;

    json_t *columns = json_deep_copy(fields);
    const sk_profile **profiles = SK_NEW_ARRAY(file->arena, const sk_profile *, table.width);
    json_array_foreach (columns, index, field) {
        sk_profile_only_temporal(&table.profiles[index]);
        json_object_set_new(field, "loose", json_true());
        bool empty = sk_profile_is_empty(&table.profiles[index]);
        if (empty && is_untyped_list(field))
            json_object_set_new(field, "type", json_string(SK_TYPE_UNKNOWN "[]"));
        else if (empty || is_string(field))
            profiles[index] = &table.profiles[index];
    }
    json_object_set_new(part, "columns", columns);
    sk_set_one_range(part, table.rows);
    return sk_profiles_describe(profiles, 0, file->options, part, error);
}

static bool describe_json(const sk_data_file *file, json_t *part, sk_error *error) {
    sk_text_form form;
    if (!sk_text_inspect(file, &form, error))
        return false;
    bool copy = form.encoding || form.mark;
    bool has_content = false;
    if (!pass_over(file, &form, copy, &has_content, error))
        return false;
    json_t *detail = json_pack("{sb sb}", "copy", copy, "gzip", !copy && form.gzip);
    json_object_update_new(part, json_pack("{so s[] s[]}", "detail", detail, "columns", "ranges"));
    if (!has_content)
        return true;

    sk_buffer sql = {0};
    sk_add_path(&sql, copy ? file->copy : file->path);
    const char *path = sk_buffer_finish(&sql, file->arena);
    begin_call(path, detail, &sql);
    sk_buffer_add_text(&sql, ", " DETECT_OPTIONS ")");
    json_t *fields = sk_describe_call(file->connection, sk_buffer_finish(&sql, file->arena), error);
    if (!fields)
        return false;
    json_object_set_new(detail, "fields", fields);
    return profile_fields(file, path, part, error);
}

const sk_file_format sk_json_format = {"json", describe_json, read_json};
