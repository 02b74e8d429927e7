#include "worker/write/iceberg.h"

#include "skein/lake.h"
#include "worker/source/file/format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    REPORTED_LETTERS = 100 /* of a bound; a manifest keeps fewer */
};

/* ---- Buckets ---- */

static void find_buckets(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
    bool of_bytes = duckdb_scalar_function_get_extra_info(info) != NULL;
    const uint32_t *counts = duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, 0));
    duckdb_vector values = duckdb_data_chunk_get_vector(input, 1);
    duckdb_string_t *strings = duckdb_vector_get_data(values);
    const int64_t *numbers = duckdb_vector_get_data(values);
    uint32_t *buckets = duckdb_vector_get_data(output);
    for (idx_t row = 0; row < duckdb_data_chunk_get_size(input); row++) {
        if (!duckdb_validity_row_is_valid(duckdb_vector_get_validity(values), row)) {
            buckets[row] = UINT32_MAX;
            continue;
        }
        sk_bytes value = of_bytes ? (sk_bytes){(const uint8_t *)duckdb_string_t_data(&strings[row]),
                                               duckdb_string_t_length(strings[row])}
                                  : (sk_bytes){(const uint8_t *)&numbers[row], sizeof *numbers};
        buckets[row] = sk_iceberg_bucket(value, SK_MAX(counts[row], 1));
    }
}

static bool register_buckets(duckdb_connection connection, const char *name, duckdb_type type) {
    duckdb_logical_type number = duckdb_create_logical_type(DUCKDB_TYPE_UINTEGER);
    duckdb_logical_type value = duckdb_create_logical_type(type);
    duckdb_scalar_function function = duckdb_create_scalar_function();
    duckdb_scalar_function_set_name(function, name);
    duckdb_scalar_function_set_return_type(function, number);
    duckdb_scalar_function_add_parameter(function, number);
    duckdb_scalar_function_add_parameter(function, value);
    if (type == DUCKDB_TYPE_BLOB)
        duckdb_scalar_function_set_extra_info(function, (void *)name, NULL);
    duckdb_scalar_function_set_function(function, find_buckets);
    bool registered = duckdb_register_scalar_function(connection, function) == DuckDBSuccess;
    duckdb_destroy_scalar_function(&function);
    duckdb_destroy_logical_type(&number);
    duckdb_destroy_logical_type(&value);
    return registered;
}

bool sk_iceberg_register(duckdb_connection connection, sk_error *error) {
    return (register_buckets(connection, "skein_bucket_of_bytes", DUCKDB_TYPE_BLOB) &&
            register_buckets(connection, "skein_bucket_of_number", DUCKDB_TYPE_BIGINT)) ||
           sk_fail(error, SK_STATE_INTERNAL, "cannot register the functions that find Iceberg's buckets");
}

/* ---- The layout ---- */

static const sk_type *type_of(const json_t *field, sk_error *error) {
    return sk_type_parse(sk_member_text(field, "type") ?: "", error);
}

static bool is_bytes(const sk_type *type) {
    return type->kind == SK_KIND_VARCHAR || type->kind == SK_KIND_BLOB || type->kind == SK_KIND_UUID;
}

static const char *as_blob(sk_arena *arena, const char *value, const sk_type *type) {
    return sk_arena_format(arena, type->kind == SK_KIND_VARCHAR ? "encode(%s)" : "CAST(%s AS BLOB)", value);
}

static const char *round_down(sk_arena *arena, const char *value, const char *unit) {
    return sk_arena_format(arena, "%s - (%s %% %s + %s) %% %s", value, value, unit, unit, unit);
}

/* Equal for the rows of one partition, and no others. It need not be the partition's own value. */
static const char *partition_key(sk_arena *arena, const char *value, const sk_type *type,
                                 const char *transform, uint64_t width) {
    const char *microseconds = sk_arena_format(arena, "epoch_us(%s)", value);
    if (strcmp(transform, "identity") == 0)
        return value;
    if (strcmp(transform, "bucket") == 0 && is_bytes(type))
        return sk_arena_format(arena, "skein_bucket_of_bytes(%" PRIu64 ", %s)", width,
                               as_blob(arena, value, type));
    if (strcmp(transform, "bucket") == 0)
        return sk_arena_format(arena, "skein_bucket_of_number(%" PRIu64 ", %s%s)", width,
                               sk_kind_is_integer(type->kind) || type->kind == SK_KIND_DATE ? value
                                                                                            : microseconds,
                               type->kind == SK_KIND_DATE ? " - DATE '1970-01-01'" : "");
    if (strcmp(transform, "truncate") == 0 && is_bytes(type))
        return sk_arena_format(arena, "%s[1:%" PRIu64 "]", value, width);
    if (strcmp(transform, "truncate") == 0)
        return round_down(arena, value,
                          sk_arena_format(arena, "CAST('%" PRIu64 "e-%u' AS DECIMAL(38, %u))", width,
                                          type->scale, type->scale));
    if (strcmp(transform, "day") == 0 || strcmp(transform, "hour") == 0)
        return round_down(arena, microseconds, transform[0] == 'd' ? "86400000000" : "3600000000");
    return sk_arena_format(arena, "date_trunc('%s', make_timestamp(%s))",
                           transform[0] == 'y' ? "year" : "month", microseconds);
}

static void add_field_ids(sk_buffer *sql, const json_t *fields) {
    size_t index;
    const json_t *field;
    json_array_foreach (fields, index, field) {
        const json_t *children = json_object_get(field, "children");
        sk_buffer_add_text(sql, index ? ", " : "");
        sk_buffer_add_identifier(sql, sk_member_text(field, "name") ?: "");
        sk_buffer_format(sql, ": {__duckdb_field_id: %" PRIu64 "%s", sk_member_count(field, "id"),
                         json_array_size(children) ? ", " : "");
        add_field_ids(sql, children);
        sk_buffer_add_text(sql, "}");
    }
}

bool sk_iceberg_layout(sk_arena *arena, const json_t *detail, sk_destination *destination,
                       sk_file_layout *layout, sk_error *error) {
    const json_t *columns = json_object_get(detail, "columns"), *field;
    size_t index;
    json_array_foreach (json_object_get(detail, "partition"), index, field) {
        size_t column = sk_member_count(field, "column");
        const sk_type *type = type_of(json_array_get(columns, column), error);
        if (!type)
            return false;
        SK_PUSH(arena, destination->partition, (uint32_t)column);
        SK_PUSH(arena, layout->keys,
                partition_key(arena, sk_arena_format(arena, "v%zu", column + 1), type,
                              sk_member_text(field, "transform") ?: "", sk_member_count(field, "width")));
    }
    sk_buffer ids = {0};
    add_field_ids(&ids, columns);
    layout->field_ids = sk_buffer_finish(&ids, arena);
    return true;
}

/* ---- Measuring ---- */

static const char *any_missing(sk_arena *arena, const char *value, const json_t *field, const sk_type *type,
                               unsigned depth);

static const char *missing_inside(sk_arena *arena, const char *value, const json_t *field,
                                  const sk_type *type, size_t child, unsigned depth) {
    const json_t *inner = json_array_get(json_object_get(field, "children"), child);
    const sk_type *inner_type = type->children.items[child].type;
    if (type->kind == SK_KIND_STRUCT)
        return any_missing(arena, sk_arena_format(arena, "struct_extract_at(%s, %zu)", value, child + 1),
                           inner, inner_type, depth);
    const char *item = sk_arena_format(arena, "item%u", depth);
    const char *test = any_missing(arena, item, inner, inner_type, depth + 1);
    const char *listing = type->kind != SK_KIND_MAP ? "" : child == 0 ? "map_keys" : "map_values";
    return test ? sk_arena_format(arena, "len(list_filter(%s(%s), lambda %s: %s)) > 0", listing, value, item,
                                  test)
                : NULL;
}

/* SQL that is true if the field, or one inside it, is required and NULL; or NULL if none is required. */
static const char *any_missing(sk_arena *arena, const char *value, const json_t *field, const sk_type *type,
                               unsigned depth) {
    const char *inside = NULL;
    for (size_t i = 0; i < type->children.count; i++) {
        const char *test = missing_inside(arena, value, field, type, i, depth);
        inside = test && inside ? sk_arena_format(arena, "%s OR %s", inside, test) : test ?: inside;
    }
    bool required = sk_member_flag(field, "required");
    return inside || required ? sk_arena_format(arena, "CASE WHEN %s IS NULL THEN %s ELSE %s END", value,
                                                required ? "true" : "false", inside ?: "false")
                              : NULL;
}

static bool is_partition_source(const json_t *detail, size_t column) {
    size_t index;
    const json_t *field;
    json_array_foreach (json_object_get(detail, "partition"), index, field)
        if (sk_member_count(field, "column") == column)
            return true;
    return false;
}

/* Two values: whether it breaks a NOT NULL, and its statistics as JSON. */
static void add_measures(sk_arena *arena, const json_t *detail, size_t column, const sk_type *type,
                         sk_buffer *sql) {
    const char *value = sk_arena_format(arena, "v%zu", column + 1);
    const char *missing =
        any_missing(arena, value, json_array_get(json_object_get(detail, "columns"), column), type, 0);
    sk_buffer_format(sql, ", bool_or(%s)::VARCHAR, ", missing ?: "false");
    if (sk_kind_is_nested(type->kind)) {
        sk_buffer_add_text(sql, "'null'");
        return;
    }
    sk_buffer_format(sql, "json_array(count(*) - count(%s)", value);
    for (int side = 0; side < 2; side++) {
        const char *bound = sk_arena_format(arena, "%s(%s)", side ? "max" : "min", value);
        if (is_bytes(type) && type->kind != SK_KIND_UUID && !is_partition_source(detail, column))
            bound = sk_arena_format(arena, "%s[1:%d]", bound, REPORTED_LETTERS);
        sk_buffer_format(sql, is_bytes(type) ? ", hex(%s)" : ", %s::VARCHAR",
                         is_bytes(type) ? as_blob(arena, bound, type) : bound);
    }
    sk_buffer_add_text(sql, ")::VARCHAR");
}

typedef struct {
    const json_t *columns;
    json_t *part;
    const char *broken; /* a column's name */
} measure_reader;

static void read_measures(void *context, const char *const *values) {
    measure_reader *reader = context;
    json_t *statistics = json_array();
    json_object_set_new(reader->part, "rows", json_integer(strtoll(*values++, NULL, 10)));
    json_object_set_new(reader->part, "statistics", statistics);
    for (size_t i = 0; i < json_array_size(reader->columns); i++, values += 2) {
        if (values[0] && strcmp(values[0], "true") == 0)
            reader->broken = sk_member_text(json_array_get(reader->columns, i), "name");
        json_array_append_new(statistics, json_loads(values[1], JSON_DECODE_ANY, NULL) ?: json_null());
    }
}

bool sk_iceberg_measure(duckdb_connection connection, sk_arena *arena, const json_t *detail, const char *path,
                        json_t *part, sk_error *error) {
    measure_reader reader = {json_object_get(detail, "columns"), part};
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "SELECT count(*)::VARCHAR");
    const sk_type *type = NULL;
    for (size_t i = 0;
         i < json_array_size(reader.columns) && (type = type_of(json_array_get(reader.columns, i), error));
         i++)
        add_measures(arena, detail, i, type, &sql);
    sk_add_written_file(&sql, json_array_size(reader.columns), path);
    const char *query = sk_buffer_finish(&sql, arena);
    return type && sk_each_row(connection, query, read_measures, &reader, error) &&
           (!reader.broken ||
            sk_fail(error, "23502", "null value in column \"%s\" violates not-null constraint",
                    reader.broken));
}
