#include "common/lake/iceberg/append.h"

#include "common/lake/avro/avro.h"
#include "common/lake/iceberg/layouts.h"
#include "common/lake/iceberg/manifest.h"
#include "common/lake/iceberg/schema.h"
#include "skein/report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    STATUS_ADDED = 1,
    LONGEST_BOUND = 64
};

const char *sk_iceberg_folder(sk_arena *arena, const sk_lake_snapshot *snapshot, const char *kind) {
    const sk_iceberg_table *table = snapshot->state;
    const char *set = sk_member_text(json_object_get(table->metadata, "properties"),
                                     sk_arena_format(arena, "write.%s.path", kind));
    const char *base = set ?: table->origin;
    int length = (int)strlen(base);
    length -= length > 0 && base[length - 1] == '/';
    return sk_arena_format(arena, "%.*s%s%s", length, base, set ? "" : "/", set ? "" : kind);
}

static const sk_partition_spec *default_spec(const sk_iceberg_table *table, sk_error *error) {
    return sk_iceberg_spec(table, (int64_t)sk_member_count(table->metadata, "default-spec-id"), error);
}

/* The number of columns, if the source is nested or has been dropped. */
static size_t source_column(sk_lake_fields columns, const sk_partition_field *field) {
    size_t position = 0;
    while (position < columns.count && columns.items[position].id != field->source_id)
        position++;
    return position;
}

/* ---- What the writers are told ---- */

static bool add_partition_field(json_t *detail, const sk_lake_snapshot *snapshot,
                                const sk_partition_field *field, sk_error *error) {
    size_t column = source_column(snapshot->columns, field);
    if (field->transform.kind == SK_TRANSFORM_VOID && field->source)
        return true;
    const char *refusal =
        field->transform.kind == SK_TRANSFORM_UNKNOWN ? "an unknown transform"
        : column == snapshot->columns.count           ? "a nested field"
        : field->transform.kind == SK_TRANSFORM_BUCKET && field->source->type->kind == SK_KIND_DECIMAL
            ? "buckets of a decimal"
            : NULL;
    if (refusal)
        return sk_fail(error, SK_STATE_UNSUPPORTED,
                       "writing a table that is partitioned by %s is not supported", refusal);
    json_array_append_new(json_object_get(detail, "partition"),
                          json_pack("{sI ss sI}", "column", (json_int_t)column, "transform",
                                    sk_transform_name(field->transform), "width",
                                    (json_int_t)field->transform.width));
    return true;
}

static bool check_fields(sk_lake_fields fields, sk_error *error) {
    SK_EACH (field, fields) {
        if (field->fixed_length)
            return sk_fail(error, SK_STATE_UNSUPPORTED,
                           "writing the Iceberg type fixed, of field \"%s\", is not supported", field->name);
        if (!check_fields(field->children, error))
            return false;
    }
    return true;
}

const char *sk_iceberg_writer_detail(const sk_lake_snapshot *snapshot, sk_arena *arena, const char **folder,
                                     sk_error *error) {
    const sk_iceberg_table *table = snapshot->state;
    uint64_t format = sk_member_count(table->metadata, "format-version");
    if (format != SK_WRITTEN_FORMAT) {
        sk_fail(error, SK_STATE_UNSUPPORTED,
                "writing Iceberg format-version %" PRIu64 " is not supported, only %d", format,
                SK_WRITTEN_FORMAT);
        return NULL;
    }
    const sk_partition_spec *spec = default_spec(table, error);
    if (!spec || !check_fields(snapshot->columns, error))
        return NULL;
    json_t *detail = json_pack("{s[] s[]}", "columns", "partition");
    SK_EACH (column, snapshot->columns)
        json_array_append_new(json_object_get(detail, "columns"), sk_lake_field_json(column));
    bool ok = true;
    SK_EACH (field, spec->fields)
        ok = ok && add_partition_field(detail, snapshot, field, error);
    *folder = sk_iceberg_folder(arena, snapshot, "data");
    const char *text = ok ? sk_json_dump(arena, detail) : NULL;
    json_decref(detail);
    return text;
}

/* ---- The manifest ---- */

typedef struct {
    int64_t nulls;
    sk_lake_value bounds[2];
} column_statistics;

typedef struct {
    sk_lake_value bounds[2];
    bool has_null;
    bool has_nan;
} partition_summary;

typedef struct {
    sk_iceberg_append *append;
    sk_lake_fields columns;
    const sk_partition_spec *spec;
    partition_summary *summaries;
    sk_buffer records;
} manifest_writer;

static bool is_nan(sk_lake_value value) {
    return value.kind == SK_LAKE_REAL && isnan(value.real);
}

static bool is_value(sk_lake_value value) {
    return value.kind != SK_LAKE_UNKNOWN && value.kind != SK_LAKE_NULL && !is_nan(value);
}

static column_statistics read_statistics(sk_arena *arena, const sk_type *type, const json_t *reported) {
    column_statistics read = {
        reported && !json_is_null(reported) ? json_integer_value(json_array_get(reported, 0)) : -1};
    for (size_t side = 0; side < 2; side++) {
        const json_t *json = json_array_get(reported, side + 1);
        sk_bytes text = {(const uint8_t *)json_string_value(json), json_string_length(json)};
        read.bounds[side] = json_is_null(json)                       ? (sk_lake_value){SK_LAKE_NULL}
                            : !text.data                             ? (sk_lake_value){0}
                            : sk_lake_kind_of(type) == SK_LAKE_BYTES ? sk_lake_value_from_hex(arena, text)
                                                                     : sk_lake_value_parse(arena, type, text);
    }
    return read;
}

static void add_bound(sk_buffer *out, const sk_type *type, sk_lake_value value, size_t side) {
    /* Readers order -0.0 before 0.0, which DuckDB's least and greatest do not. */
    if (value.kind == SK_LAKE_REAL && value.real == 0)
        value.real = side ? 0.0 : -0.0;
    sk_buffer bytes = {0};
    sk_iceberg_value_encode(&bytes, type, value);
    sk_avro_add_bytes(out, (sk_bytes){(const uint8_t *)bytes.data, bytes.size});
    sk_buffer_free(&bytes);
}

/* All of a file's rows are in one partition, so any value of the source column gives it. */
static bool add_partition(manifest_writer *writer, const column_statistics *statistics, sk_error *error) {
    for (size_t i = 0; i < writer->spec->fields.count; i++) {
        const sk_partition_field *field = &writer->spec->fields.items[i];
        sk_lake_value value = {SK_LAKE_NULL};
        if (field->transform.kind != SK_TRANSFORM_VOID)
            value = statistics[source_column(writer->columns, field)].bounds[0];
        if (value.kind != SK_LAKE_NULL && value.kind != SK_LAKE_UNKNOWN)
            value = sk_transform_apply(field->transform, field->source->type, value);
        if (value.kind == SK_LAKE_UNKNOWN)
            return sk_fail(error, SK_STATE_DATA, "a value of column \"%s\" belongs to no Iceberg partition",
                           field->source->name);
        sk_add_partition_value(&writer->records, sk_transform_type(field->transform, field->source->type),
                               value);
        partition_summary *summary = &writer->summaries[i];
        summary->has_null |= value.kind == SK_LAKE_NULL;
        summary->has_nan |= is_nan(value);
        for (int side = 0; side < 2 && is_value(value); side++)
            if (!is_value(summary->bounds[side]) ||
                (sk_lake_value_compare(value, summary->bounds[side]) > 0) == side)
                summary->bounds[side] = value;
    }
    return true;
}

/* Each pair is a block of its own, since some columns have none. */
static void begin_pair(sk_buffer *out, const sk_lake_field *column) {
    sk_avro_add_long(out, 1);
    sk_avro_add_long(out, column->id);
}

static void add_counts(manifest_writer *writer, const column_statistics *statistics, const json_t *file,
                       bool nulls) {
    sk_avro_add_long(&writer->records, 1);
    for (size_t i = 0; i < writer->columns.count; i++) {
        if (statistics[i].nulls < 0)
            continue;
        begin_pair(&writer->records, &writer->columns.items[i]);
        sk_avro_add_long(&writer->records,
                         nulls ? statistics[i].nulls : (int64_t)sk_member_count(file, "rows"));
    }
    sk_avro_add_long(&writer->records, 0);
}

/* A long lower bound is cut, and a long upper bound is left out. So are both bounds of a column with a NaN.
 */
static void add_bounds(manifest_writer *writer, const column_statistics *statistics, size_t side) {
    sk_avro_add_long(&writer->records, 1);
    for (size_t i = 0; i < writer->columns.count; i++) {
        const sk_type *type = writer->columns.items[i].type;
        sk_lake_value bound = statistics[i].bounds[side];
        bool is_long = bound.kind == SK_LAKE_BYTES && bound.bytes.size > LONGEST_BOUND;
        if (!is_value(bound) || is_nan(statistics[i].bounds[1]) || (is_long && side))
            continue;
        if (is_long)
            bound = sk_transform_apply((sk_transform){SK_TRANSFORM_TRUNCATE, LONGEST_BOUND}, type, bound);
        begin_pair(&writer->records, &writer->columns.items[i]);
        add_bound(&writer->records, type, bound, side);
    }
    sk_avro_add_long(&writer->records, 0);
}

/* The sequence numbers are null, and so inherited: the manifest serves every attempt to commit. */
static bool add_entry(manifest_writer *writer, const json_t *file, sk_error *error) {
    sk_iceberg_append *append = writer->append;
    sk_buffer *out = &writer->records;
    column_statistics *statistics = SK_NEW_ARRAY(append->arena, column_statistics, writer->columns.count);
    for (size_t i = 0; i < writer->columns.count; i++)
        statistics[i] = read_statistics(append->arena, writer->columns.items[i].type,
                                        json_array_get(json_object_get(file, "statistics"), i));
    const int64_t head[] = {STATUS_ADDED, 1, append->snapshot_id, 0, 0, SK_CONTENT_DATA};
    for (size_t i = 0; i < SK_COUNT(head); i++)
        sk_avro_add_long(out, head[i]);
    sk_avro_add_text(out, sk_member_text(file, "name") ?: "");
    sk_avro_add_text(out, "PARQUET");
    if (!add_partition(writer, statistics, error))
        return false;
    sk_avro_add_long(out, (int64_t)sk_member_count(file, "rows"));
    sk_avro_add_long(out, (int64_t)sk_member_count(file, "size"));
    add_counts(writer, statistics, file, false);
    add_counts(writer, statistics, file, true);
    add_bounds(writer, statistics, 0);
    add_bounds(writer, statistics, 1);
    append->files++;
    append->rows += sk_member_count(file, "rows");
    append->bytes += sk_member_count(file, "size");
    return true;
}

static sk_bytes encode_summaries(const manifest_writer *writer) {
    sk_buffer out = {0};
    sk_avro_add_long(&out, 1);
    for (size_t i = 0; i < writer->spec->fields.count; i++) {
        const sk_partition_field *field = &writer->spec->fields.items[i];
        const partition_summary *summary = &writer->summaries[i];
        sk_avro_add_long(&out, 1);
        sk_buffer_add(&out, &summary->has_null, 1);
        sk_avro_add_long(&out, 1);
        sk_buffer_add(&out, &summary->has_nan, 1);
        for (size_t side = 0; side < 2; side++) {
            sk_avro_add_long(&out, is_value(summary->bounds[side]));
            if (is_value(summary->bounds[side]))
                add_bound(&out, sk_transform_type(field->transform, field->source->type),
                          summary->bounds[side], side);
        }
    }
    sk_avro_add_long(&out, 0);
    sk_bytes bytes = {sk_arena_copy(writer->append->arena, out.data, out.size), out.size};
    sk_buffer_free(&out);
    return bytes;
}

bool sk_iceberg_write_manifest(sk_iceberg_append *append, const sk_lake_snapshot *snapshot,
                               const json_t *files, sk_error *error) {
    const sk_iceberg_table *table = snapshot->state;
    const sk_partition_spec *spec = default_spec(table, error);
    if (!spec)
        return false;
    manifest_writer writer = {append, snapshot->columns, spec,
                              SK_NEW_ARRAY(append->arena, partition_summary, spec->fields.count)};
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(files); i++)
        ok = add_entry(&writer, json_array_get(files, i), error);
    append->spec_id = spec->id;
    append->summaries = encode_summaries(&writer);
    append->manifest = sk_arena_format(append->arena, "%s/%s-m0.avro",
                                       sk_iceberg_folder(append->arena, snapshot, "metadata"), append->uuid);
    json_t *header = json_pack(
        "{so sO sI sO sI si ss}", "avro.schema", sk_manifest_layout(spec), "schema", table->schema,
        "schema-id", (json_int_t)sk_member_count(table->schema, "schema-id"), "partition-spec", spec->json,
        "partition-spec-id", (json_int_t)spec->id, "format-version", SK_WRITTEN_FORMAT, "content", "data");
    ok = ok && sk_avro_write(append->manifest, header, &writer.records, append->files, &append->manifest_size,
                             error);
    json_decref(header);
    sk_buffer_free(&writer.records);
    return ok;
}
