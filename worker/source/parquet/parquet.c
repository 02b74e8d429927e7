/* Parquet: one split for each row group, with the bounds that its statistics give. */
#include "worker/source/format.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const bounded_types[] = {"TINYINT",   "SMALLINT", "INTEGER", "BIGINT", "UTINYINT",
                                            "USMALLINT", "UINTEGER", "UBIGINT", "DATE"};

/* One row for each column chunk. A bound that does not fit, or an infinite date, is NULL. */
static const char chunks_query[] =
    "SELECT COLUMNS(*)::VARCHAR FROM (SELECT row_group_id, row_group_num_rows, total_compressed_size, "
    "path_in_schema, stats_null_count IS DISTINCT FROM 0, "
    "coalesce(TRY_CAST(stats_min_value AS BIGINT), "
    "date_diff('day', DATE '1970-01-01', TRY_CAST(stats_min_value AS DATE))), "
    "coalesce(TRY_CAST(stats_max_value AS BIGINT), "
    "date_diff('day', DATE '1970-01-01', TRY_CAST(stats_max_value AS DATE))) "
    "FROM parquet_metadata(%s) ORDER BY row_group_id, column_id)";

enum {
    CHUNK_GROUP,
    CHUNK_ROWS,
    CHUNK_BYTES,
    CHUNK_PATH,
    CHUNK_HAS_NULLS,
    CHUNK_LEAST,
    CHUNK_GREATEST,
};

typedef struct {
    size_t width;
    json_t *positions; /* of the columns, by name */
    const json_t *columns;
    json_t *ranges;
    json_int_t group;
    json_int_t rows;
    bool renamed; /* DuckDB changed a column's name, so statistics cannot be matched to columns */
} group_reader;

static bool is_bounded(const json_t *column) {
    for (size_t i = 0; i < SK_COUNT(bounded_types); i++)
        if (strcmp(sk_member_text(column, "type"), bounded_types[i]) == 0)
            return true;
    return false;
}

static json_int_t number(const char *text) {
    return text ? strtoll(text, NULL, 10) : 0;
}

static void begin_group(group_reader *reader, json_int_t group, json_int_t rows) {
    json_t *bounds = json_array();
    for (size_t i = 0; i < reader->width; i++)
        json_array_append_new(bounds, json_null());
    json_array_append_new(reader->ranges, json_pack("[IIIio]", reader->rows, rows, rows, 0, bounds));
    reader->group = group;
    reader->rows += rows;
}

static void read_chunk(void *context, const char *const *chunk) {
    group_reader *reader = context;
    if (number(chunk[CHUNK_ROWS]) <= 0)
        return;
    if (number(chunk[CHUNK_GROUP]) != reader->group)
        begin_group(reader, number(chunk[CHUNK_GROUP]), number(chunk[CHUNK_ROWS]));

    json_t *range = json_array_get(reader->ranges, json_array_size(reader->ranges) - 1);
    json_t *bytes = json_array_get(range, SK_RANGE_BYTES);
    json_integer_set(bytes, json_integer_value(bytes) + (number(chunk[CHUNK_BYTES]) & 0xffffffffff));

    /* The path of a nested column's chunk is a list of names, which a plain column's name could mimic. */
    if (!chunk[CHUNK_PATH] || strstr(chunk[CHUNK_PATH], ", "))
        return;
    const json_t *position = json_object_get(reader->positions, chunk[CHUNK_PATH]);
    size_t column = (size_t)json_integer_value(position);
    reader->renamed |= position == NULL;
    if (!position || !is_bounded(json_array_get(reader->columns, column)) || !chunk[CHUNK_LEAST] ||
        !chunk[CHUNK_GREATEST] || number(chunk[CHUNK_LEAST]) > number(chunk[CHUNK_GREATEST]))
        return;
    json_array_set_new(json_array_get(range, SK_RANGE_BOUNDS), column,
                       json_pack("[IIb]", number(chunk[CHUNK_LEAST]), number(chunk[CHUNK_GREATEST]),
                                 strcmp(chunk[CHUNK_HAS_NULLS], "false") != 0));
}

static void read_parquet(const char *files, const json_t *detail, sk_buffer *sql) {
    (void)detail;
    sk_buffer_format(sql, "read_parquet(%s, hive_partitioning = false)", files);
}

static bool describe_groups(const sk_data_file *file, const char *path, json_t *part, sk_error *error) {
    const json_t *columns = json_object_get(part, "columns");
    group_reader reader = {json_array_size(columns), json_object(), columns, json_array(), .group = -1};
    bool divisible = true;
    size_t index;
    json_t *item;
    json_array_foreach (columns, index, item) {
        json_object_set_new(reader.positions, sk_member_text(item, "name"), json_integer((json_int_t)index));
        /* A filter on the row's number would read this column instead. */
        divisible &= strcasecmp(sk_member_text(item, "name"), "file_row_number") != 0;
    }
    json_object_set_new(part, "ranges", reader.ranges);
    bool ok = sk_each_row(file->connection, sk_arena_format(file->arena, chunks_query, path), read_chunk,
                          &reader, error);
    if (reader.renamed) {
        json_array_foreach (reader.ranges, index, item)
            json_array_remove(item, SK_RANGE_BOUNDS);
    }
    if (!divisible)
        sk_set_one_range(part, (uint64_t)reader.rows);
    json_decref(reader.positions);
    return ok;
}

static bool describe_parquet(const sk_data_file *file, json_t *part, sk_error *error) {
    sk_buffer sql = {0};
    sk_add_path(&sql, file->path);
    const char *path = sk_buffer_finish(&sql, file->arena);
    read_parquet(path, NULL, &sql);
    json_t *columns = sk_describe_call(file->connection, sk_buffer_finish(&sql, file->arena), error);
    if (!columns)
        return false;
    json_object_set_new(part, "columns", columns);
    json_object_set_new(part, "detail", json_object());
    return describe_groups(file, path, part, error);
}

const sk_file_format sk_parquet_format = {"parquet", describe_parquet, read_parquet};
