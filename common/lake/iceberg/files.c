#include "common/lake/iceberg/files.h"

#include "common/lake/iceberg/manifest.h"
#include "common/lake/iceberg/schema.h"
#include "skein/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    DELETED_PATH_FIELD_ID = 2147483546,
    VECTOR_FRAME_BYTES = 8, /* a length before the bitmap, and a checksum after it */
};

typedef struct {
    sk_lake_snapshot *snapshot;
    sk_lake_scan *scan;
    json_t *vectors;      /* by the path of their data file */
    json_t *by_file;      /* lists of position delete files, likewise */
    json_t *by_partition; /* lists of the other delete files */
    json_t *used;         /* those of `by_partition` that apply to a file of the scan */
    json_t *keys;
} file_lister;

static bool check_parquet(const sk_iceberg_entry *entry, sk_error *error) {
    return strcasecmp(entry->format, "parquet") == 0 ||
           sk_fail(error, SK_STATE_UNSUPPORTED, "the file format %s, of \"%s\", is not supported",
                   entry->format, entry->path);
}

static const char *locate(const file_lister *lister, const sk_iceberg_entry *entry, sk_error *error) {
    const sk_iceberg_table *table = lister->snapshot->state;
    return sk_lake_locate(lister->snapshot, entry->scratch, table->origin, entry->path, error);
}

/* Equal for files of one spec with equal partition values, even if a column's type was widened between them.
 */
static const char *partition_key(const sk_iceberg_entry *entry) {
    if (!entry->spec->partitioned)
        return "";
    sk_buffer key = {0};
    sk_buffer_format(&key, "%" PRId64, entry->spec->id);
    for (size_t i = 0; i < entry->spec->fields.count; i++) {
        sk_lake_value value = entry->partition[i];
        const sk_type *type = sk_type_plain(value.kind == SK_LAKE_BYTES  ? SK_KIND_BLOB
                                            : value.kind == SK_LAKE_REAL ? SK_KIND_DOUBLE
                                                                         : SK_KIND_HUGEINT);
        sk_buffer_format(&key, "/%s", sk_lake_value_text(entry->scratch, type, value) ?: "null");
    }
    return sk_buffer_finish(&key, entry->scratch);
}

/* ---- Delete files ---- */

static void append_to(json_t *lists, const char *key, json_t *item) {
    if (!json_object_get(lists, key))
        json_object_set_new_nocheck(lists, key, json_array());
    json_array_append(json_object_get(lists, key), item);
}

/* The one data file that position deletes are for, if their entry tells; or NULL. */
static const char *referenced_path(const sk_iceberg_entry *entry) {
    const char *named = sk_avro_text(entry->scratch, sk_avro_field(entry->file, "referenced_data_file"));
    const char *lower =
        sk_avro_text(entry->scratch, sk_iceberg_statistic(entry, "lower_bounds", DELETED_PATH_FIELD_ID));
    const char *upper =
        sk_avro_text(entry->scratch, sk_iceberg_statistic(entry, "upper_bounds", DELETED_PATH_FIELD_ID));
    return named ?: lower && upper && strcmp(lower, upper) == 0 ? lower : NULL;
}

static bool add_vector(file_lister *lister, const sk_iceberg_entry *entry, json_t *vector, sk_error *error) {
    const char *path = referenced_path(entry);
    int64_t offset = sk_avro_integer(sk_avro_field(entry->file, "content_offset"), -1);
    int64_t size = sk_avro_integer(sk_avro_field(entry->file, "content_size_in_bytes"), -1);
    if (!path || offset < 0 || size < VECTOR_FRAME_BYTES)
        return sk_fail(error, SK_STATE_CORRUPT, "the entry of the deletion vector \"%s\" is malformed",
                       entry->path);
    if (json_object_get(lister->vectors, path))
        return sk_fail(error, SK_STATE_CORRUPT, "\"%s\" has two deletion vectors", path);
    json_object_set_new(vector, "offset", json_integer(offset));
    json_object_set_new(vector, "length", json_integer(size - VECTOR_FRAME_BYTES));
    json_object_set_new(vector, "rows", json_integer((json_int_t)entry->rows));
    json_object_set_nocheck(lister->vectors, path, vector);
    return true;
}

static bool add_keys(file_lister *lister, const sk_iceberg_entry *entry, json_t *file, sk_error *error) {
    const sk_avro_value *ids = sk_avro_field(entry->file, "equality_ids");
    json_t *keys = json_array();
    json_object_set_new(file, "keys", keys);
    for (size_t i = 0; i < sk_avro_count(ids); i++) {
        int64_t id = sk_avro_integer(&ids->items[i], -1);
        const char *name = sk_arena_format(entry->scratch, "%" PRId64, id);
        json_array_append_new(keys, json_integer(id));
        if (json_object_get(lister->keys, name))
            continue;
        json_t *key = sk_lake_key_json(entry->scratch, sk_iceberg_schema_with(lister->snapshot, id), id);
        if (!key)
            return sk_fail(error, SK_STATE_UNSUPPORTED,
                           "\"%s\" deletes by the field %s, which is no primitive field of the table",
                           entry->path, name);
        json_object_set_new(lister->keys, name, key);
    }
    return sk_avro_count(ids) > 0 ||
           sk_fail(error, SK_STATE_CORRUPT, "\"%s\" has no equality_ids", entry->path);
}

static bool index_delete_file(file_lister *lister, const sk_iceberg_entry *entry, json_t *file,
                              sk_error *error) {
    bool positional = entry->content == SK_CONTENT_POSITION_DELETES;
    if (positional && strcasecmp(entry->format, "puffin") == 0)
        return add_vector(lister, entry, file, error);
    if (!check_parquet(entry, error) || (!positional && !add_keys(lister, entry, file, error)))
        return false;
    const char *path = positional ? referenced_path(entry) : NULL;
    append_to(path ? lister->by_file : lister->by_partition, path ?: partition_key(entry), file);
    return true;
}

static bool add_delete_file(void *context, const sk_iceberg_entry *entry, sk_error *error) {
    const char *location = locate(context, entry, error);
    if (!location)
        return false;
    json_t *file = json_pack("{sssIsI}", "location", location, "size", (json_int_t)entry->size, "sequence",
                             (json_int_t)entry->sequence);
    bool ok = file ? index_delete_file(context, entry, file, error)
                   : sk_fail(error, SK_STATE_CORRUPT, "the name of a delete file is not UTF-8");
    json_decref(file);
    return ok;
}

static bool use_partition(file_lister *lister, const char *key) {
    json_t *files = json_object_get(lister->by_partition, key);
    if (files)
        json_object_set(lister->used, key, files);
    return files != NULL;
}

static bool attach_deletes(file_lister *lister, const sk_iceberg_entry *entry, json_t *locator,
                           sk_error *error) {
    json_t *vector = json_object_get(lister->vectors, entry->path);
    if (vector && json_integer_value(json_object_get(vector, "sequence")) >= entry->sequence)
        json_object_set(locator, "vector", vector);
    json_t *own = json_object_get(lister->by_file, entry->path);
    if (!own && json_object_size(lister->by_partition) == 0)
        return true;
    const char *partition = partition_key(entry);
    bool shared = use_partition(lister, partition);
    if (!use_partition(lister, "") && !shared && !own)
        return true;
    if (own)
        json_object_set(locator, "deletes", own);
    json_object_set_new(locator, "partition", json_string(partition));
    json_object_set_new(locator, "sequence", json_integer(entry->sequence));
    return json_object_set_new(locator, "path", json_string(entry->path)) == 0 ||
           sk_fail(error, SK_STATE_CORRUPT, "the name of a data file is not UTF-8");
}

/* ---- Data files ---- */

static sk_lake_range column_range(void *context, const sk_lake_field *column) {
    const sk_iceberg_entry *entry = context;
    for (size_t i = 0; i < entry->spec->fields.count; i++) {
        const sk_partition_field *field = &entry->spec->fields.items[i];
        if (field->source_id == column->id && field->transform.kind == SK_TRANSFORM_IDENTITY)
            return sk_lake_range_of(entry->partition[i]);
    }
    if (column->children.count > 0)
        return (sk_lake_range){0};
    int64_t nulls = sk_avro_integer(sk_iceberg_statistic(entry, "null_value_counts", column->id), -1);
    return (sk_lake_range){
        sk_iceberg_value_decode(column->type,
                                sk_avro_bytes(sk_iceberg_statistic(entry, "lower_bounds", column->id))),
        sk_iceberg_value_decode(column->type,
                                sk_avro_bytes(sk_iceberg_statistic(entry, "upper_bounds", column->id))),
        .no_nulls = nulls == 0,
        .only_nulls = nulls > 0 && (uint64_t)nulls == entry->rows,
        .no_nans = sk_avro_integer(sk_iceberg_statistic(entry, "nan_value_counts", column->id), -1) == 0,
    };
}

static bool judge_file(void *context, const sk_lake_test *test) {
    sk_lake_range range = column_range(context, test->field);
    return sk_lake_range_may_pass(&range, test);
}

/* A table that was migrated from Hive has its partition columns in no file. */
static bool attach_constants(const sk_iceberg_entry *entry, json_t *locator, sk_error *error) {
    for (size_t i = 0; i < entry->spec->fields.count; i++) {
        const sk_partition_field *field = &entry->spec->fields.items[i];
        if (field->transform.kind == SK_TRANSFORM_IDENTITY && field->source &&
            !sk_lake_set_constant(entry->scratch, locator, field->source, entry->partition[i], error))
            return false;
    }
    return true;
}

static bool add_data_file(void *context, const sk_iceberg_entry *entry, sk_error *error) {
    file_lister *lister = context;
    if (!sk_lake_filter_may_pass(lister->scan->filter, judge_file, (void *)entry))
        return true;
    sk_lake_file file = {locate(lister, entry, error), .size = entry->size, .rows = entry->rows};
    json_t *locator = json_object();
    if (file.location && check_parquet(entry, error) && attach_constants(entry, locator, error) &&
        attach_deletes(lister, entry, locator, error))
        return sk_lake_scan_add(lister->snapshot, lister->scan, file, locator, column_range, (void *)entry,
                                error);
    json_decref(locator);
    return false;
}

static bool list_files(sk_lake_snapshot *snapshot, sk_lake_scan *scan, sk_error *error) {
    file_lister lister = {snapshot,      scan,          json_object(), json_object(),
                          json_object(), json_object(), json_object()};
    json_object_set_new(scan->detail, "deletes", lister.used);
    json_object_set_new(scan->detail, "keys", lister.keys);
    sk_manifest_files manifests = {0};
    bool ok =
        sk_iceberg_manifests(snapshot, &manifests, error) &&
        sk_iceberg_each_entry(snapshot, manifests, true, scan->filter, add_delete_file, &lister, error) &&
        sk_iceberg_each_entry(snapshot, manifests, false, scan->filter, add_data_file, &lister, error);
    json_decref(lister.vectors);
    json_decref(lister.by_file);
    json_decref(lister.by_partition);
    return ok;
}

static bool estimate_rows(sk_lake_snapshot *snapshot, sk_error *error) {
    const sk_iceberg_table *table = snapshot->state;
    const char *total = sk_member_text(json_object_get(table->snapshot, "summary"), "total-records");
    sk_manifest_files manifests = {0};
    if (total)
        snapshot->rows = strtoull(total, NULL, 10);
    else if (!sk_iceberg_manifests(snapshot, &manifests, error))
        return false;
    SK_EACH (manifest, manifests)
        snapshot->rows += manifest->deletes ? 0 : manifest->live_rows;
    return true;
}

bool sk_iceberg_open(sk_lake_snapshot *snapshot, json_t *metadata, sk_lake_at at, sk_error *error) {
    snapshot->list = list_files;
    return sk_iceberg_table_open(snapshot, metadata, at, error) && estimate_rows(snapshot, error);
}
