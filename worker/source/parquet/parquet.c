#include "worker/source/parquet/parquet.h"

#include "skein/workarounds.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Files with equal rows here have the same columns. */
static const char schemas_query[] =
    "SELECT file_name, md5(list([name, type, type_length, repetition_type, num_children::VARCHAR, "
    "converted_type, "
    "scale::VARCHAR, precision::VARCHAR, logical_type, duckdb_type] ORDER BY column_id)::VARCHAR) "
    "FROM parquet_schema(%s) GROUP BY file_name";

/* A digit for each leaf: 1 if it has Parquet's null type, which DuckDB describes as INTEGER. */
static const char typeless_query[] =
    "SELECT string_agg(if(logical_type = 'NullType()', '1', '0'), '' ORDER BY column_id) "
    "FROM parquet_schema(%s) WHERE coalesce(num_children, 0) = 0 HAVING count(*) > 0";

/* One row for each column chunk, in order. A bound that does not fit, or an infinite date, is NULL. */
static const char chunks_query[] =
    "SELECT COLUMNS(*)::VARCHAR FROM (SELECT file_name, row_group_num_rows, "
    "row_group_num_columns, column_id, "
    "total_compressed_size, path_in_schema, stats_null_count, num_values, "
    "coalesce(TRY_CAST(stats_min_value AS BIGINT), "
    "date_diff('day', DATE '1970-01-01', TRY_CAST(stats_min_value AS DATE))), "
    "coalesce(TRY_CAST(stats_max_value AS BIGINT), "
    "date_diff('day', DATE '1970-01-01', TRY_CAST(stats_max_value AS DATE))), "
    "if(type = 'INT64', epoch_us(TRY_CAST(stats_min_value AS TIMESTAMP)), NULL), "
    "if(type = 'INT64', epoch_us(TRY_CAST(stats_max_value AS TIMESTAMP)), NULL), "
    "stats_distinct_count, data_page_offset - nullif(dictionary_page_offset, 0), "
    "left(stats_min_value, 64), left(stats_max_value, 64) "
    "FROM parquet_metadata(%s) ORDER BY file_name, row_group_id, column_id)";

enum {
    CHUNK_FILE,
    CHUNK_ROWS,
    CHUNK_LEAVES,
    CHUNK_LEAF,
    CHUNK_BYTES,
    CHUNK_PATH,
    CHUNK_NULLS,
    CHUNK_VALUES,
    CHUNK_LEAST,
    CHUNK_GREATEST,
    CHUNK_EARLIEST,
    CHUNK_LATEST,
    CHUNK_DISTINCT,
    CHUNK_DICTIONARY_BYTES,
    CHUNK_LEAST_TEXT,
    CHUNK_GREATEST_TEXT,
};

enum {
    PAGE_HEADER_BYTES = 12,
    TELLING_BYTES = 8,                /* of a string's bounds, after those that the two share */
    SMALL_DICTIONARY_BYTES = 64 << 10 /* no writer has given up its dictionary by then */
};

/* Chunks are matched to columns by position, since two columns may have one name. */
typedef struct {
    json_t *columns;
    SK_LIST(const sk_type *) types;
    sk_numbers owners;  /* for each leaf, its column */
    sk_buffer typeless; /* see typeless_query */
} file_schema;

typedef struct {
    const sk_data_file *file;
    json_t *part;
    const file_schema *schema;
    bool *has_values; /* for each leaf */
    bool unmatched;   /* its leaves are not those of its columns' types, as with a VARIANT */
    json_int_t rows;
} file_reader;

typedef struct {
    sk_arena *arena;
    file_reader *files;
    size_t count;
    json_t *positions; /* of the files, by plain path */
    const char **signatures;
    bool lost; /* DuckDB named a file that is not one of these */
} batch;

static json_int_t number(const char *text) {
    return text ? strtoll(text, NULL, 10) : 0;
}

/* Without what sk_add_path puts in front. */
static const char *plain_path(const char *path) {
    while (strncmp(path, "/./", 3) == 0 || strncmp(path, "//", 2) == 0)
        path += path[1] == '.' ? 2 : 1;
    return path;
}

static size_t position_of(batch *all, const char *path) {
    const json_t *position = json_object_get(all->positions, plain_path(path));
    all->lost |= !position && all->count > 1;
    return (size_t)json_integer_value(position);
}

void sk_parquet_begin_read(const char *files, sk_buffer *sql) {
    sk_buffer_format(sql, "read_parquet(%s, hive_partitioning = false, %s", files,
                     sk_workaround_parquet_options);
}

static void add_leaves(sk_arena *arena, file_schema *schema, const sk_type *type, uint32_t column) {
    if (type->children.count == 0)
        SK_PUSH(arena, schema->owners, column);
    SK_EACH (child, type->children)
        add_leaves(arena, schema, child->type, column);
}

static void read_typeless(void *typeless, const char *const *row) {
    sk_buffer_add_text(typeless, row[0]);
}

static bool read_schema(batch *all, const sk_data_file *file, file_schema *schema, sk_error *error) {
    sk_buffer sql = {0};
    sk_add_path(&sql, file->path);
    const char *path = sk_buffer_finish(&sql, all->arena);
    duckdb_connection connection = all->files->file->connection;
    sk_parquet_begin_read(path, &sql);
    sk_buffer_add_text(&sql, ")");
    schema->columns = sk_describe_call(connection, sk_buffer_finish(&sql, all->arena), error);
    for (uint32_t i = 0; i < json_array_size(schema->columns); i++) {
        const sk_type *type =
            sk_type_parse(sk_member_text(json_array_get(schema->columns, i), "type"), error);
        if (!type)
            return false;
        SK_PUSH(all->arena, schema->types, type);
        add_leaves(all->arena, schema, type, i);
    }
    return schema->columns && sk_each_row(connection, sk_arena_format(all->arena, typeless_query, path),
                                          read_typeless, &schema->typeless, error);
}

static void read_signature(void *context, const char *const *row) {
    batch *all = context;
    all->signatures[position_of(all, row[0])] = sk_arena_text(all->arena, row[1]);
}

static bool read_schemas(batch *all, const char *paths, file_schema *schemas, sk_error *error) {
    if (all->count > 1 &&
        !sk_each_row(all->files->file->connection, sk_arena_format(all->arena, schemas_query, paths),
                     read_signature, all, error))
        return false;
    for (size_t i = 0; i < all->count; i++) {
        size_t first = 0;
        while (first < i && !(all->signatures[first] && all->signatures[i] &&
                              strcmp(all->signatures[first], all->signatures[i]) == 0))
            first++;
        if (first == i && !read_schema(all, all->files[i].file, &schemas[i], error))
            return false;
        all->files[i].schema = &schemas[first];
        all->files[i].has_values = SK_NEW_ARRAY(all->arena, bool, schemas[first].owners.count);
        json_object_update_new(
            all->files[i].part,
            json_pack("{so s{} s[]}", "columns", json_deep_copy(schemas[first].columns), "detail", "ranges"));
    }
    return true;
}

static json_t *add_range(file_reader *reader, json_int_t rows, json_int_t bytes) {
    json_t *range = json_pack("[IIII]", reader->rows, rows, rows, bytes);
    json_array_append_new(json_object_get(reader->part, "ranges"), range);
    reader->rows += rows;
    return range;
}

/* Few writers count distinct values. An entry of a dictionary takes about four bytes or more. */
static json_int_t distinct_values(const char *const *chunk) {
    json_int_t bytes = number(chunk[CHUNK_DICTIONARY_BYTES]);
    if (chunk[CHUNK_DISTINCT])
        return SK_MIN(SK_MAX(number(chunk[CHUNK_DISTINCT]), 0), INT32_MAX);
    return bytes > 0 && bytes < SMALL_DICTIONARY_BYTES ? SK_MAX((bytes - PAGE_HEADER_BYTES) / 4, 1) : 0;
}

/* DuckDB escapes a statistic that is not UTF-8, so only what comes before a backslash is sure to be its own.
 */
static json_t *string_bound(const char *text, size_t shared) {
    size_t size = SK_MIN(strcspn(text, "\\"), shared + TELLING_BYTES);
    while (size > 0 && (text[size] & 0xc0) == 0x80)
        size--;
    return json_stringn(text, size);
}

/* To the second. Text sorts as time does in UTC, and in the years that have four digits. */
static json_t *timestamp_bound(const char *text, sk_type_kind kind) {
    bool plain =
        fnmatch("[0-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9] [0-2][0-9]:[0-5][0-9]:[0-5][0-9]*", text, 0) == 0;
    return plain && (kind != SK_KIND_TIMESTAMP_TZ || fnmatch("*+00", text, 0) == 0)
               ? json_stringn(text, strlen("1970-01-01 00:00:00"))
               : NULL;
}

/* One end of the chunk's span, or NULL. */
static json_t *span_bound(const char *const *chunk, sk_type_kind kind, int end) {
    const char *const *texts = &chunk[CHUNK_LEAST_TEXT];
    size_t shared = 0;
    if (!texts[0] || !texts[1])
        return NULL;
    if (kind == SK_KIND_DECIMAL)
        return strtod(texts[0], NULL) <= strtod(texts[1], NULL) ? json_string(texts[end]) : NULL;
    if (kind == SK_KIND_TIMESTAMP_TZ || kind == SK_KIND_TIMESTAMP_NS)
        return chunk[CHUNK_EARLIEST] && chunk[CHUNK_LATEST] ? timestamp_bound(texts[end], kind) : NULL;
    while (texts[0][shared] && texts[0][shared] == texts[1][shared])
        shared++;
    return kind == SK_KIND_VARCHAR && strcmp(texts[0], texts[1]) <= 0 ? string_bound(texts[end], shared)
                                                                      : NULL;
}

static json_t *bounds_of(const char *const *chunk, sk_type_kind kind) {
    const char *const *ends = &chunk[kind == SK_KIND_TIMESTAMP ? CHUNK_EARLIEST : CHUNK_LEAST];
    bool has_nulls = !chunk[CHUNK_NULLS] || number(chunk[CHUNK_NULLS]) != 0;
    bool known = (sk_kind_is_integer(kind) || kind == SK_KIND_DATE || kind == SK_KIND_TIMESTAMP) && ends[0] &&
                 ends[1] && number(ends[0]) <= number(ends[1]);
    if (known)
        return json_pack("[IIb]", number(ends[0]), number(ends[1]), has_nulls);
    /* Group keys are rarely of another type, and every entry costs the catalog memory. */
    bool is_key = kind == SK_KIND_VARCHAR || kind == SK_KIND_UUID;
    json_int_t distinct = is_key ? distinct_values(chunk) : 0;
    json_t *span[] = {span_bound(chunk, kind, 0), span_bound(chunk, kind, 1)};
    json_t *entry = span[0] && span[1] ? json_pack("[OOb]", span[0], span[1], has_nulls)
                    : distinct > 0     ? json_pack("[nnb]", has_nulls)
                                       : json_null();
    if (distinct > 0)
        json_array_append_new(entry, json_integer(distinct));
    json_decref(span[0]);
    json_decref(span[1]);
    return entry;
}

static void read_chunk(void *context, const char *const *chunk) {
    batch *all = context;
    file_reader *reader = &all->files[position_of(all, chunk[CHUNK_FILE])];
    const file_schema *schema = reader->schema;
    size_t leaf = (size_t)number(chunk[CHUNK_LEAF]);
    if (number(chunk[CHUNK_ROWS]) <= 0)
        return;
    if (leaf == 0) {
        json_t *bounds = json_array();
        for (size_t i = 0; i < schema->types.count; i++)
            json_array_append_new(bounds, json_null());
        json_array_append_new(add_range(reader, number(chunk[CHUNK_ROWS]), 0), bounds);
    }
    json_t *ranges = json_object_get(reader->part, "ranges");
    json_t *range = json_array_get(ranges, json_array_size(ranges) - 1);
    json_t *bytes = json_array_get(range, SK_RANGE_BYTES);
    json_integer_set(bytes, json_integer_value(bytes) + (number(chunk[CHUNK_BYTES]) & 0xffffffffff));

    reader->unmatched |=
        (size_t)number(chunk[CHUNK_LEAVES]) != schema->owners.count || leaf >= schema->owners.count;
    if (reader->unmatched)
        return;
    reader->has_values[leaf] |= !chunk[CHUNK_NULLS] ||
                                number(chunk[CHUNK_NULLS]) != number(chunk[CHUNK_VALUES]) ||
                                chunk[CHUNK_LEAST];
    uint32_t position = schema->owners.items[leaf];
    sk_type_kind kind = schema->types.items[position]->kind;
    json_t *column = json_array_get(json_object_get(reader->part, "columns"), position);
    if (!sk_kind_is_nested(kind) && chunk[CHUNK_PATH] && *chunk[CHUNK_PATH] &&
        strcmp(chunk[CHUNK_PATH], sk_member_text(column, "name")) != 0)
        json_object_set_new(column, "header", json_string(chunk[CHUNK_PATH]));
    if (!sk_kind_is_nested(kind))
        json_array_set_new(json_array_get(range, SK_RANGE_BOUNDS), position, bounds_of(chunk, kind));
}

static void read_totals(void *context, const char *const *totals) {
    file_reader *reader = context;
    json_int_t groups = number(totals[1]);
    json_array_clear(json_object_get(reader->part, "ranges"));
    reader->rows = 0;
    reader->unmatched = true;
    for (json_int_t left = SK_MAX(groups, 1); reader->rows < number(totals[0]); left--)
        add_range(reader, (number(totals[0]) - reader->rows + left - 1) / left,
                  number(totals[2]) / SK_MAX(groups, 1));
}

/* parquet_metadata fails on a statistic that DuckDB cannot print. Such a file is divided evenly, without
 * bounds. */
static bool read_groups(batch *all, const char *paths, sk_error *error) {
    duckdb_connection connection = all->files->file->connection;
    if (sk_each_row(connection, sk_arena_format(all->arena, chunks_query, paths), read_chunk, all, error))
        return true;
    const char *totals = "SELECT num_rows::VARCHAR, num_row_groups::VARCHAR, file_size_bytes::VARCHAR FROM "
                         "parquet_file_metadata(%s)";
    return all->count == 1 && strcmp(error->sqlstate, SK_STATE_IO) != 0 &&
           strcmp(error->sqlstate, SK_STATE_CANCELLED) != 0 &&
           sk_each_row(connection, sk_arena_format(all->arena, totals, paths), read_totals, all->files,
                       error);
}

/* The type with UNKNOWN for each leaf that holds only NULLs. Writers give those any type that comes to hand.
 */
static const sk_type *known_part(sk_arena *arena, const sk_type *type, const bool **has_values) {
    if (type->children.count == 0)
        return *(*has_values)++ ? type : sk_type_plain(SK_KIND_UNKNOWN);
    sk_type model = *type;
    model.children = SK_CLONE(arena, model.children);
    SK_EACH (child, model.children)
        child->type = known_part(arena, child->type, has_values);
    return sk_type_intern(&model);
}

/*
 * A typeless leaf has no statistics to show that it is empty. DuckDB cannot read it in one call with a file
 * that has integers there, so detail.typeless keeps the two apart.
 */
static void mark_typeless(file_reader *reader) {
    const sk_buffer *typeless = &reader->schema->typeless;
    size_t leaves = reader->schema->owners.count;
    for (size_t leaf = 0; leaf < leaves; leaf++)
        reader->has_values[leaf] = (reader->has_values[leaf] || reader->unmatched) &&
                                   !(typeless->size == leaves && typeless->data[leaf] == '1');
    if (typeless->size > 0 && memchr(typeless->data, '1', typeless->size))
        json_object_set_new(json_object_get(reader->part, "detail"), "typeless",
                            json_stringn(typeless->data, typeless->size));
}

static void finish_file(sk_arena *arena, file_reader *reader) {
    mark_typeless(reader);
    const bool *has_values = reader->has_values;
    bool divisible = true;
    size_t index;
    json_t *column;
    json_array_foreach (json_object_get(reader->part, "columns"), index, column) {
        const sk_type *type = reader->schema->types.items[index];
        const sk_type *known =
            reader->rows == 0 ? sk_type_plain(SK_KIND_UNKNOWN) : known_part(arena, type, &has_values);
        if (known != type)
            json_object_set_new(column, "known", json_string(known->sql));
        /* A filter on the row's number would read this column instead. */
        divisible &= strcasecmp(sk_member_text(column, "name"), "file_row_number") != 0;
    }
    json_int_t rows = reader->rows;
    if (divisible || rows == 0)
        return;
    json_array_clear(json_object_get(reader->part, "ranges"));
    reader->rows = 0;
    add_range(reader, rows, (json_int_t)sk_member_count(reader->part, "size"));
}

bool sk_parquet_describe_all(const sk_data_file *const *files, json_t *const *parts, size_t count,
                             sk_error *error) {
    sk_arena *arena = sk_arena_create();
    batch all = {arena, SK_NEW_ARRAY(arena, file_reader, count), count, json_object(),
                 SK_NEW_ARRAY(arena, const char *, count)};
    file_schema *schemas = SK_NEW_ARRAY(arena, file_schema, count);
    sk_buffer list = {0};
    for (size_t i = 0; i < count; i++) {
        all.files[i] = (file_reader){files[i], parts[i]};
        json_object_set_new_nocheck(all.positions, plain_path(files[i]->path), json_integer((json_int_t)i));
        sk_buffer_add_text(&list, i ? ", " : "[");
        sk_add_path(&list, files[i]->path);
    }
    sk_buffer_add_text(&list, "]");
    const char *paths = sk_buffer_finish(&list, arena);
    bool ok = read_schemas(&all, paths, schemas, error) && read_groups(&all, paths, error) &&
              ((!all.lost && json_object_size(all.positions) == count) ||
               sk_fail(error, SK_STATE_INTERNAL, "files cannot be told apart"));
    for (size_t i = 0; ok && i < count; i++)
        finish_file(arena, &all.files[i]);
    for (size_t i = 0; i < count; i++) {
        json_decref(schemas[i].columns);
        sk_buffer_free(&schemas[i].typeless);
    }
    json_decref(all.positions);
    sk_arena_destroy(arena);
    return ok;
}

static bool describe_parquet(const sk_data_file *file, json_t *part, sk_error *error) {
    return sk_parquet_describe_all(&file, &part, 1, error);
}

const sk_file_format sk_parquet_format = {"parquet", describe_parquet};
