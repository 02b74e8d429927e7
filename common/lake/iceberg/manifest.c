#include "common/lake/iceberg/manifest.h"

#include "common/lake/iceberg/schema.h"
#include "skein/report.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    STATUS_ADDED = 1,
    STATUS_DELETED = 2
};

static int64_t number_in(const sk_avro_value *record, const char *name, int64_t missing) {
    return sk_avro_integer(sk_avro_field(record, name), missing);
}

static bool read_avro(const sk_lake_read *read, sk_avro_visitor visit, void *context, sk_error *error) {
    return sk_avro_read(*(const sk_bytes *)read->value, visit, context, error) ||
           sk_fail(error, error->sqlstate, "%s: %s", read->location, error->message);
}

static bool keep_avro(sk_bytes content, sk_lake_cached *decoded, sk_error *error) {
    return sk_avro_check_end(content, error) && sk_lake_keep_bytes(content, decoded, error);
}

/* A manifest is never written again, but a table that is made anew may use the names of the old one's. */
static sk_lake_read read_of(const sk_lake_snapshot *snapshot, const char *location, int64_t size) {
    const sk_iceberg_table *table = snapshot->state;
    return (sk_lake_read){location, sk_member_text(table->metadata, "table-uuid") ?: snapshot->identity,
                          keep_avro, (uint64_t)SK_MAX(size, 0)};
}

/* ---- The manifest list ---- */

typedef struct {
    sk_lake_snapshot *snapshot;
    sk_manifest_files *manifests;
} list_reader;

static sk_lake_value summary_bound(sk_arena *arena, const sk_type *type, const sk_avro_value *bound) {
    sk_bytes bytes = sk_avro_bytes(bound);
    if (bytes.data)
        bytes.data = sk_arena_copy(arena, bytes.data, bytes.size);
    return sk_iceberg_value_decode(type, bytes);
}

static const sk_lake_range *read_summaries(sk_arena *arena, const sk_partition_spec *spec,
                                           const sk_avro_value *summaries) {
    if (sk_avro_count(summaries) != spec->fields.count)
        return NULL;
    sk_lake_range *ranges = SK_NEW_ARRAY(arena, sk_lake_range, spec->fields.count);
    for (size_t i = 0; i < spec->fields.count; i++) {
        const sk_partition_field *field = &spec->fields.items[i];
        const sk_avro_value *summary = &summaries->items[i];
        if (!field->source)
            continue;
        const sk_type *type = sk_transform_type(field->transform, field->source->type);
        ranges[i] = (sk_lake_range){summary_bound(arena, type, sk_avro_field(summary, "lower_bound")),
                                    summary_bound(arena, type, sk_avro_field(summary, "upper_bound")),
                                    .no_nulls = !number_in(summary, "contains_null", true),
                                    .no_nans = !number_in(summary, "contains_nan", true)};
    }
    return ranges;
}

/* The sum of two counts, or -1 if one is missing. */
static int64_t add_counts(int64_t added, int64_t existing) {
    int64_t sum;
    return added < 0 || existing < 0 || __builtin_add_overflow(added, existing, &sum) ? -1 : sum;
}

static bool add_manifest(void *context, sk_arena *scratch, const sk_avro_value *record, sk_error *error) {
    const list_reader *reader = context;
    sk_arena *arena = reader->snapshot->arena;
    const sk_iceberg_table *table = reader->snapshot->state;
    const char *path = sk_avro_text(scratch, sk_avro_field(record, "manifest_path"));
    int64_t content = number_in(record, "content", 0);
    if (!path)
        return sk_fail(error, SK_STATE_CORRUPT, "it is not a manifest list");
    if (content != 0 && content != 1)
        return sk_fail(error, SK_STATE_UNSUPPORTED, "the manifest content %" PRId64 " is not supported",
                       content);
    int64_t rows =
        add_counts(number_in(record, "added_rows_count", -1), number_in(record, "existing_rows_count", -1));
    sk_manifest_file manifest = {
        .size = number_in(record, "manifest_length", -1),
        .deletes = content == 1,
        .sequence = number_in(record, "sequence_number", 0),
        .live_files = add_counts(
            number_in(record, "added_files_count", number_in(record, "added_data_files_count", -1)),
            number_in(record, "existing_files_count", number_in(record, "existing_data_files_count", -1))),
        .live_rows = (uint64_t)SK_MAX(rows, 0),
    };
    if (!(manifest.location = sk_lake_locate(reader->snapshot, arena, table->origin, path, error)) ||
        !(manifest.spec = sk_iceberg_spec(table, number_in(record, "partition_spec_id", 0), error)))
        return false;
    manifest.summaries = read_summaries(arena, manifest.spec, sk_avro_field(record, "partitions"));
    SK_PUSH(arena, *reader->manifests, manifest);
    return true;
}

/* The first version of the format may name the manifests in the snapshot itself. */
static bool add_named_manifests(const list_reader *reader, sk_error *error) {
    sk_lake_snapshot *snapshot = reader->snapshot;
    const sk_iceberg_table *table = snapshot->state;
    const json_t *paths = json_object_get(table->snapshot, "manifests"), *path;
    size_t index;
    json_array_foreach (paths, index, path) {
        const char *location =
            sk_lake_locate(snapshot, snapshot->arena, table->origin, json_string_value(path) ?: "", error);
        if (!location)
            return false;
        SK_PUSH(snapshot->arena, *reader->manifests,
                (sk_manifest_file){location, .size = -1, .live_files = -1});
    }
    return true;
}

bool sk_iceberg_each_manifest(sk_lake_snapshot *snapshot, sk_avro_visitor visit, void *context,
                              sk_error *error) {
    const sk_iceberg_table *table = snapshot->state;
    const char *path = sk_member_text(table->snapshot, "manifest-list");
    if (!path)
        return sk_fail(error, SK_STATE_CORRUPT, "its snapshot has no manifest list");
    sk_lake_read read =
        read_of(snapshot, sk_lake_locate(snapshot, snapshot->arena, table->origin, path, error), 0);
    return read.location && sk_lake_load(snapshot, (sk_lake_reads){&read, 1}, error) &&
           read_avro(&read, visit, context, error);
}

bool sk_iceberg_manifests(sk_lake_snapshot *snapshot, sk_manifest_files *manifests, sk_error *error) {
    const sk_iceberg_table *table = snapshot->state;
    list_reader reader = {snapshot, manifests};
    if (json_is_array(json_object_get(table->snapshot, "manifests")) &&
        !sk_member_text(table->snapshot, "manifest-list"))
        return add_named_manifests(&reader, error);
    if (table->snapshot && !sk_iceberg_each_manifest(snapshot, add_manifest, &reader, error))
        return false;
    const char *files = sk_member_text(json_object_get(table->snapshot, "summary"), "total-data-files");
    return manifests->count > 0 || !files || strtoll(files, NULL, 10) <= 0 ||
           sk_fail(error, SK_STATE_CORRUPT, "%s is empty, but its snapshot has data files",
                   sk_member_text(table->snapshot, "manifest-list"));
}

/* ---- Pruning by partition ---- */

typedef struct {
    const sk_partition_spec *spec;
    const sk_lake_range *ranges;
} partition_ranges;

static bool judge_partitions(void *context, const sk_lake_test *test) {
    const partition_ranges *partitions = context;
    for (size_t i = 0; i < partitions->spec->fields.count; i++) {
        const sk_partition_field *field = &partitions->spec->fields.items[i];
        if (field->source_id == test->field->id &&
            !sk_transform_may_pass(field->transform, &partitions->ranges[i], test))
            return false;
    }
    return true;
}

static bool may_pass(const sk_lake_filter *filter, const sk_partition_spec *spec,
                     const sk_lake_range *ranges) {
    return !ranges || sk_lake_filter_may_pass(filter, judge_partitions, &(partition_ranges){spec, ranges});
}

/* ---- Entries ---- */

typedef struct {
    sk_manifest_file manifest;
    const sk_lake_filter *filter;
    sk_entry_visitor visit;
    void *context;
} entry_reader;

static const sk_avro_value *partition_member(const sk_avro_value *partition, int64_t id, size_t position) {
    if (!partition || partition->type->kind != SK_AVRO_RECORD)
        return NULL;
    for (size_t i = 0; i < partition->count; i++)
        if (partition->type->members.items[i].id == id)
            return &partition->items[i];
    return position < partition->count ? &partition->items[position] : NULL;
}

static sk_lake_value partition_value(sk_arena *arena, const sk_partition_field *field,
                                     const sk_avro_value *value) {
    const sk_type *type = field->source ? sk_transform_type(field->transform, field->source->type) : NULL;
    switch (value->type->kind) {
    case SK_AVRO_NULL:
        return (sk_lake_value){SK_LAKE_NULL};
    case SK_AVRO_BOOLEAN:
    case SK_AVRO_LONG:
        return sk_lake_integer(value->integer);
    case SK_AVRO_FLOAT:
    case SK_AVRO_DOUBLE:
        return sk_lake_real(value->real);
    case SK_AVRO_BYTES:
    case SK_AVRO_FIXED:
        if (type && type->kind == SK_KIND_DECIMAL)
            return sk_iceberg_value_decode(type, value->bytes);
        if (type && type->kind == SK_KIND_UUID && value->type->kind == SK_AVRO_BYTES)
            return sk_lake_value_from_hex(arena, value->bytes);
        return sk_lake_bytes(value->bytes.data, value->bytes.size);
    default:
        return (sk_lake_value){0};
    }
}

static bool read_partition(sk_iceberg_entry *entry, sk_lake_range **ranges, sk_error *error) {
    size_t count = entry->spec->fields.count;
    sk_lake_value *values = SK_NEW_ARRAY(entry->scratch, sk_lake_value, count);
    entry->partition = values;
    *ranges = SK_NEW_ARRAY(entry->scratch, sk_lake_range, count);
    for (size_t i = 0; i < count; i++) {
        const sk_partition_field *field = &entry->spec->fields.items[i];
        const sk_avro_value *value = partition_member(sk_avro_field(entry->file, "partition"), field->id, i);
        if (field->transform.kind == SK_TRANSFORM_VOID)
            values[i] = (sk_lake_value){SK_LAKE_NULL};
        else if (value)
            values[i] = partition_value(entry->scratch, field, value);
        if (values[i].kind == SK_LAKE_UNKNOWN)
            return sk_fail(error, SK_STATE_CORRUPT, "the partition of \"%s\" does not fit its spec",
                           entry->path);
        (*ranges)[i] = sk_lake_range_of(values[i]);
    }
    return true;
}

static bool read_entry(void *context, sk_arena *scratch, const sk_avro_value *record, sk_error *error) {
    const entry_reader *reader = context;
    int64_t status = number_in(record, "status", -1);
    if (status == STATUS_DELETED)
        return true;
    const sk_avro_value *file = sk_avro_field(record, "data_file");
    int64_t content = number_in(file, "content", SK_CONTENT_DATA);
    int64_t size = number_in(file, "file_size_in_bytes", -1), rows = number_in(file, "record_count", -1);
    sk_iceberg_entry entry = {
        .scratch = scratch,
        .file = file,
        .content = (sk_iceberg_content)content,
        .path = sk_avro_text(scratch, sk_avro_field(file, "file_path")),
        .format = sk_avro_text(scratch, sk_avro_field(file, "file_format")),
        .sequence = number_in(record, "sequence_number", reader->manifest.sequence),
        .size = (uint64_t)size,
        .rows = (uint64_t)SK_MAX(rows, 0),
        .spec = reader->manifest.spec,
    };
    if (status < 0 || status > STATUS_ADDED || !entry.path || !entry.format || size < 0)
        return sk_fail(error, SK_STATE_CORRUPT, "it has a malformed entry");
    if (content < 0 || content > SK_CONTENT_EQUALITY_DELETES ||
        (content != SK_CONTENT_DATA) != reader->manifest.deletes)
        return sk_fail(error, SK_STATE_UNSUPPORTED, "the file content %" PRId64 " is not supported here",
                       content);
    if (sk_avro_bytes(sk_avro_field(file, "key_metadata")).size > 0)
        return sk_fail(error, SK_STATE_UNSUPPORTED, "Iceberg's table encryption is not supported");
    sk_lake_range *ranges;
    return read_partition(&entry, &ranges, error) &&
           (!may_pass(reader->filter, entry.spec, ranges) || reader->visit(reader->context, &entry, error));
}

static bool read_manifest(sk_lake_snapshot *snapshot, const sk_lake_read *read, entry_reader *reader,
                          sk_error *error) {
    sk_bytes content = *(const sk_bytes *)read->value;
    if (!reader->manifest.spec) {
        sk_bytes id = sk_avro_property(content, "partition-spec-id");
        const char *text = sk_arena_text_n(snapshot->arena, (const char *)id.data, id.size);
        reader->manifest.spec = sk_iceberg_spec(snapshot->state, strtoll(text, NULL, 10), error);
    }
    return reader->manifest.spec && read_avro(read, read_entry, reader, error);
}

bool sk_iceberg_each_entry(sk_lake_snapshot *snapshot, sk_manifest_files manifests, bool deletes,
                           const sk_lake_filter *filter, sk_entry_visitor visit, void *context,
                           sk_error *error) {
    sk_manifest_files needed = {0};
    sk_lake_reads reads = {0};
    SK_EACH (manifest, manifests) {
        if (manifest->deletes != deletes || manifest->live_files == 0 ||
            !may_pass(filter, manifest->spec, manifest->summaries))
            continue;
        SK_PUSH(snapshot->arena, needed, *manifest);
        SK_PUSH(snapshot->arena, reads, read_of(snapshot, manifest->location, manifest->size));
    }
    bool ok = sk_lake_load(snapshot, reads, error);
    for (size_t i = 0; ok && i < needed.count; i++)
        ok = read_manifest(snapshot, &reads.items[i],
                           &(entry_reader){needed.items[i], filter, visit, context}, error);
    return ok;
}

const sk_avro_value *sk_iceberg_statistic(const sk_iceberg_entry *entry, const char *map, int64_t field_id) {
    const sk_avro_value *pairs = sk_avro_field(entry->file, map);
    for (size_t i = 0; i < sk_avro_count(pairs); i++) {
        const sk_avro_value *pair = &pairs->items[i];
        if (pair->type->kind == SK_AVRO_RECORD && pair->count == 2 &&
            sk_avro_integer(&pair->items[0], -1) == field_id)
            return &pair->items[1];
    }
    return NULL;
}
