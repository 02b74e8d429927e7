/*
 * Delimited text. One pass checks every row and profiles every value. DuckDB then reads the file itself, with
 * nothing left to guess, if it keeps to RFC 4180; and otherwise a clean copy.
 */
#include "worker/source/text/records.h"
#include "worker/source/text/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    COLUMN_LIMIT = 10000,
    USUAL_LINE_LIMIT = 1000000, /* half of DuckDB's own, since quoting may double a line */
};

typedef struct {
    const sk_data_file *file;
    sk_text_form form;
    sk_dialect dialect;
    sk_records records;

    sk_bytes first; /* the fields of the first record, which may be the header */
    size_t width;
    size_t named; /* fields of the first record, up to the last that is not blank */
    bool has_header;
    sk_profile *profiles; /* of the other records */
    uint64_t rows;
    size_t longest;
    uint64_t limit; /* records to read, from the first on; fewer than all if there is a footer */
    uint64_t taken;
    uint64_t total_line; /* of the last record if it looks like a row of totals, or 0 */
} csv_table;

static bool open_records(csv_table *table, sk_error *error) {
    table->records = (sk_records){sk_text_open(table->file, &table->form, error), table->dialect};
    for (size_t i = 0; table->records.input && i < table->dialect.skipped; i++)
        if (!sk_records_next(&table->records))
            break;
    table->taken = 0;
    return table->records.input != NULL;
}

static bool next_record(csv_table *table) {
    return table->taken++ < table->limit && sk_records_next(&table->records);
}

static bool close_records(csv_table *table, sk_error *error) {
    sk_buffer_free(&table->records.text);
    return sk_text_close(table->records.input, &table->form, error);
}

static bool leave_out_footer(csv_table *table, sk_error *error) {
    uint64_t footer = sk_member_count(table->file->options, "footer");
    table->limit = UINT64_MAX;
    if (footer == 0)
        return true;
    if (!open_records(table, error))
        return false;
    uint64_t count = 0;
    while (next_record(table))
        count++;
    table->limit = count - SK_MIN(footer, count);
    return close_records(table, error);
}

/* The word is in a column of numbers or dates, or is the only text in a row that has gaps. */
static bool looks_like_totals(const csv_table *table) {
    static const char *const labels[] = {"total", "totals", "total:", "grand total", "sum"};
    const sk_records *records = &table->records;
    for (size_t i = 0; i < SK_COUNT(labels); i++) {
        if (strcasecmp(records->text.data, labels[i]) != 0)
            continue;
        size_t typed = sk_count_typed(records->text.data, records->width);
        return typed > 0 && (sk_profile_is_typed(&table->profiles[0]) ||
                             (records->filled == typed + 1 && records->filled < table->named));
    }
    return false;
}

static bool check_record(csv_table *table, sk_error *error) {
    sk_records *records = &table->records;
    if (records->fault)
        return sk_fail(error, SK_STATE_DATA, "line %" PRIu64 " %s", records->line, records->fault);
    if (records->used > table->width || records->width < table->named)
        return sk_fail(error, SK_STATE_DATA, "line %" PRIu64 " has %zu field%s, but the first row has %zu",
                       records->line, records->width, records->width == 1 ? "" : "s", table->width);
    records->irregular |= records->width != table->width;
    table->longest = SK_MAX(table->longest, records->text.size);
    return true;
}

/* Files that were joined end to end repeat their header. */
static bool repeats_header(const csv_table *table) {
    const sk_buffer *text = &table->records.text;
    return table->has_header && table->width > 1 && text->size == table->first.size &&
           memcmp(text->data, table->first.data, text->size) == 0;
}

static bool profile_records(csv_table *table, sk_error *error) {
    sk_records *records = &table->records;
    table->rows = table->width = 0;
    /* DuckDB overlooks a quote that follows a byte-order mark. */
    records->irregular = table->form.mark && ungetc(getc(records->input), records->input) == '"';
    if (!next_record(table))
        return true;
    if (records->width > COLUMN_LIMIT)
        return sk_fail(error, SK_STATE_LIMIT, "it has more than %d columns", COLUMN_LIMIT);
    sk_arena *arena = table->file->arena;
    table->first =
        (sk_bytes){sk_arena_copy(arena, records->text.data, records->text.size), records->text.size};
    table->width = records->width;
    table->named = records->used;
    table->profiles = SK_NEW_ARRAY(arena, sk_profile, table->width);
    const json_t *header = json_object_get(table->file->options, "header");
    table->has_header = header ? json_is_true(header) : sk_count_typed(records->text.data, table->width) == 0;
    if (!check_record(table, error))
        return false;
    while (next_record(table)) {
        if (!check_record(table, error))
            return false;
        if (repeats_header(table)) {
            records->irregular = true;
            continue;
        }
        table->total_line = looks_like_totals(table) ? records->line : 0;
        const char *field = records->text.data;
        for (size_t i = 0; i < SK_MIN(records->width, table->width); i++, field = sk_next_field(field))
            sk_profile_add(&table->profiles[i], field);
        table->rows++;
    }
    if (table->total_line && !json_object_get(table->file->options, "footer"))
        return sk_fail(error, SK_STATE_DATA,
                       "line %" PRIu64
                       " looks like a row of totals; set \"footer\" for the table in " SK_OPTIONS_FILE
                       " to 1 to leave it out, or to 0 to keep it",
                       table->total_line);
    return true;
}

static bool profile_table(csv_table *table, sk_error *error) {
    if (!leave_out_footer(table, error) || !open_records(table, error))
        return false;
    bool ok = profile_records(table, error);
    return close_records(table, error) && ok;
}

/* Whether a first record that holds numbers or dates is a header all the same. */
static bool heads_values(const csv_table *table) {
    const char *field = (const char *)table->first.data;
    size_t years = 0;
    long last_year = 0;
    for (size_t i = 0; i < table->width; i++, field = sk_next_field(field)) {
        sk_profile with_first = table->profiles[i];
        sk_profile_add(&with_first, field);
        if (sk_profile_is_typed(&table->profiles[i]) && !sk_profile_is_typed(&with_first))
            return true;
        long year = strlen(field) == 4 ? strtol(field, NULL, 10) : 0;
        if (year >= 1900 && year <= 2100 && (years == 0 || labs(year - last_year) == 1)) {
            years++;
            last_year = year;
        }
    }
    return years >= 2 && years == sk_count_typed((const char *)table->first.data, table->width);
}

static void settle_header(csv_table *table) {
    if (!table->has_header && !json_object_get(table->file->options, "header"))
        table->has_header = heads_values(table);
    if (table->has_header || table->width == 0)
        return;
    const char *field = (const char *)table->first.data;
    for (size_t i = 0; i < table->width; i++, field = sk_next_field(field))
        sk_profile_add(&table->profiles[i], field);
    table->rows++;
}

static bool is_taken(const json_t *names, const char *name) {
    for (size_t i = 0; i < json_array_size(names); i++)
        if (strcasecmp(json_string_value(json_array_get(names, i)), name) == 0)
            return true;
    return false;
}

/* As DuckDB names them. */
static json_t *name_fields(const csv_table *table) {
    sk_arena *arena = table->file->arena;
    json_t *names = json_array();
    int digits = snprintf(NULL, 0, "%zu", table->width - 1);
    const char *field = (const char *)table->first.data;
    for (size_t i = 0; i < table->width; i++, field = sk_next_field(field)) {
        const char *start = field + strspn(field, " \t");
        size_t length = table->has_header ? strlen(start) : 0;
        while (length > 0 && strchr(" \t", start[length - 1]))
            length--;
        const char *stem =
            length ? sk_arena_text_n(arena, start, length) : sk_arena_format(arena, "column%0*zu", digits, i);
        const char *name = stem;
        for (size_t repeat = 1; is_taken(names, name); repeat++)
            name = sk_arena_format(arena, "%s_%zu", stem, repeat);
        json_array_append_new(names, json_string(name));
    }
    return names;
}

static void write_record(const csv_table *table, FILE *copy) {
    const char *field = table->records.text.data;
    for (size_t i = 0; i < table->width; i++) {
        if (i < table->records.width) {
            putc_unlocked('"', copy);
            for (; *field; field++) {
                if (*field == '"')
                    putc_unlocked('"', copy);
                putc_unlocked(*field, copy);
            }
            putc_unlocked('"', copy);
            field++;
        }
        putc_unlocked(i + 1 < table->width ? table->dialect.delimiter : '\n', copy);
    }
}

static bool write_copy(csv_table *table, sk_error *error) {
    if (!open_records(table, error))
        return false;
    FILE *copy = sk_copy_create(table->file, error);
    uint64_t rows = 0;
    for (bool first = true; copy && next_record(table); first = false) {
        if (first ? !table->has_header : !repeats_header(table)) {
            write_record(table, copy);
            rows++;
        }
    }
    table->rows = rows;
    bool ok = copy && sk_copy_close(copy, error);
    return close_records(table, error) && ok;
}

static bool describe_columns(const csv_table *table, const json_t *names, json_t *part, sk_error *error) {
    /* A delimiter at the end of each line makes no column. */
    size_t width = table->width;
    while (table->has_header && width > table->named && sk_profile_is_empty(&table->profiles[width - 1]))
        width--;
    const sk_profile **profiles = SK_NEW_ARRAY(table->file->arena, const sk_profile *, width);
    json_t *columns = json_array();
    for (size_t i = 0; i < width; i++) {
        json_array_append_new(columns, json_pack("{sO}", "name", json_array_get(names, i)));
        profiles[i] = &table->profiles[i];
    }
    json_object_set_new(part, "columns", columns);
    return sk_profiles_describe(profiles, table->dialect.delimiter, table->file->options, part, error);
}

static bool describe_csv(const sk_data_file *file, json_t *part, sk_error *error) {
    csv_table table = {.file = file};
    if (!sk_text_inspect(file, &table.form, error) ||
        !sk_dialect_detect(file, &table.form, &table.dialect, error))
        return false;
    if (!profile_table(&table, error)) {
        /* Many programs write tab-separated text with no quoting at all. */
        sk_error ignored;
        table.dialect.quoted = false;
        if (table.dialect.delimiter != '\t' || !profile_table(&table, &ignored))
            return false;
    }
    settle_header(&table);

    bool copy = table.records.irregular || table.form.encoding || table.dialect.skipped ||
                !table.dialect.quoted || table.limit != UINT64_MAX;
    json_t *names = name_fields(&table);
    json_t *detail =
        json_pack("{so ss# sb sb sb sb sb}", "fields", names, "delimiter", &table.dialect.delimiter, 1,
                  "copy", copy, "header", !copy && table.has_header, "gzip", !copy && table.form.gzip, "crlf",
                  !copy && table.records.has_crlf, "multiline", table.records.multiline);
    json_object_set_new(part, "detail", detail);
    if (table.longest + table.width * 2 > USUAL_LINE_LIMIT)
        json_object_set_new(detail, "line_limit",
                            json_integer((json_int_t)(table.longest + table.width) * 3));
    if (!describe_columns(&table, names, part, error) || (copy && !write_copy(&table, error)))
        return false;
    sk_set_one_range(part, table.rows);
    return true;
}

static void read_csv(const char *files, const json_t *detail, sk_buffer *sql) {
    sk_buffer_format(
        sql,
        "read_csv(%s, auto_detect = false, hive_partitioning = false, quote = '\"', escape = '\"', "
        "header = %s, compression = '%s', new_line = '%s', parallel = %s, delim = ",
        files, sk_member_flag(detail, "header") ? "true" : "false",
        sk_member_flag(detail, "gzip") ? "gzip" : "none", sk_member_flag(detail, "crlf") ? "\\r\\n" : "\\n",
        sk_member_flag(detail, "multiline") ? "false" : "true");
    sk_buffer_add_literal(sql, sk_member_text(detail, "delimiter"));
    uint64_t line_limit = sk_member_count(detail, "line_limit");
    if (line_limit)
        sk_buffer_format(sql, ", max_line_size = %" PRIu64 ", buffer_size = %" PRIu64, line_limit,
                         2 * line_limit);
    size_t index;
    const json_t *name;
    json_array_foreach (json_object_get(detail, "fields"), index, name) {
        sk_buffer_add_text(sql, index ? ", " : ", columns = {");
        sk_buffer_add_literal(sql, json_string_value(name));
        sk_buffer_add_text(sql, ": 'VARCHAR'");
    }
    sk_buffer_add_text(sql, "})");
}

const sk_file_format sk_csv_format = {"csv", describe_csv, read_csv};
