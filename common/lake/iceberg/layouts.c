#include "common/lake/iceberg/layouts.h"

#include "common/lake/avro/avro.h"
#include "common/lake/iceberg/schema.h"

#include <math.h>

static json_t *required(int id, const char *name, json_t *type) {
    return json_pack("{ss so si}", "name", name, "type", type, "field-id", id);
}

static json_t *optional(int id, const char *name, json_t *type) {
    return json_pack("{ss s[so] sn si}", "name", name, "type", "null", type, "default", "field-id", id);
}

static json_t *plain(int id, const char *name, const char *type) {
    return required(id, name, json_string(type));
}

static json_t *record(const char *name, json_t *const *fields, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, fields[i]);
    return json_pack("{ss ss so}", "type", "record", "name", name, "fields", list);
}

/* Avro's maps have text for keys, so one by field id is a list of pairs. */
static json_t *by_field(int id, const char *name, int key_id, const char *value_type) {
    json_t *pair[] = {plain(key_id, "key", "int"), plain(key_id + 1, "value", value_type)};
    json_t *pair_name = json_sprintf("k%d_v%d", key_id, key_id + 1);
    json_t *pairs = json_pack("{ss ss so}", "type", "array", "logicalType", "map", "items",
                              record(json_string_value(pair_name), pair, SK_COUNT(pair)));
    json_decref(pair_name);
    return optional(id, name, pairs);
}

static int decimal_bytes(const sk_type *type) {
    return (int)ceil((type->precision * log2(10) + 1) / 8);
}

static json_t *logical(const char *stored, const char *meaning) {
    return json_pack("{ss ss}", "type", stored, "logicalType", meaning);
}

static json_t *partition_type(const sk_partition_field *field) {
    const sk_type *type = sk_transform_type(field->transform, field->source->type);
    json_t *json;
    switch (field->transform.kind == SK_TRANSFORM_DAY ? SK_KIND_DATE : type->kind) {
    case SK_KIND_BOOLEAN:
        return json_string("boolean");
    case SK_KIND_INTEGER:
        return json_string("int");
    case SK_KIND_BIGINT:
        return json_string("long");
    case SK_KIND_FLOAT:
        return json_string("float");
    case SK_KIND_DOUBLE:
        return json_string("double");
    case SK_KIND_VARCHAR:
        return json_string("string");
    case SK_KIND_DATE:
        return logical("int", "date");
    case SK_KIND_TIME:
        return logical("long", "time-micros");
    case SK_KIND_TIMESTAMP:
    case SK_KIND_TIMESTAMP_TZ:
        json = logical("long", "timestamp-micros");
        json_object_set_new(json, "adjust-to-utc", json_boolean(type->kind == SK_KIND_TIMESTAMP_TZ));
        return json;
    case SK_KIND_UUID:
        return json_pack("{ss ss so si}", "type", "fixed", "logicalType", "uuid", "name",
                         json_sprintf("fixed%d", (int)field->id), "size", 16);
    case SK_KIND_DECIMAL:
        return json_pack("{ss ss so si si si}", "type", "fixed", "logicalType", "decimal", "name",
                         json_sprintf("fixed%d", (int)field->id), "size", decimal_bytes(type), "precision",
                         type->precision, "scale", type->scale);
    default:
        return json_string("bytes");
    }
}

void sk_add_partition_value(sk_buffer *out, const sk_type *type, sk_lake_value value) {
    sk_avro_add_long(out, value.kind != SK_LAKE_NULL);
    if (value.kind == SK_LAKE_NULL)
        return;
    if (type->kind == SK_KIND_DECIMAL) {
        for (int byte = decimal_bytes(type) - 1; byte >= 0; byte--)
            sk_buffer_add(out, &(uint8_t){(uint8_t)(value.integer >> 8 * byte)}, 1);
    } else if (value.kind == SK_LAKE_REAL || type->kind == SK_KIND_BOOLEAN || type->kind == SK_KIND_UUID) {
        sk_iceberg_value_encode(out, type, value);
    } else if (value.kind == SK_LAKE_BYTES) {
        sk_avro_add_bytes(out, value.bytes);
    } else {
        sk_avro_add_long(out, (int64_t)value.integer);
    }
}

/* Readers find fields by id, which spares making an Avro name of each partition field's own. */
static json_t *partition_record(const sk_partition_spec *spec) {
    json_t *partition = record("r102", NULL, 0);
    SK_EACH (field, spec->fields) {
        json_t *name = json_sprintf("field%d", (int)field->id);
        json_array_append_new(json_object_get(partition, "fields"),
                              optional((int)field->id, json_string_value(name), partition_type(field)));
        json_decref(name);
    }
    return partition;
}

json_t *sk_manifest_layout(const sk_partition_spec *spec) {
    json_t *file[] = {
        plain(134, "content", "int"),
        plain(100, "file_path", "string"),
        plain(101, "file_format", "string"),
        required(102, "partition", partition_record(spec)),
        plain(103, "record_count", "long"),
        plain(104, "file_size_in_bytes", "long"),
        by_field(109, "value_counts", 119, "long"),
        by_field(110, "null_value_counts", 121, "long"),
        by_field(125, "lower_bounds", 126, "bytes"),
        by_field(128, "upper_bounds", 129, "bytes"),
    };
    json_t *entry[] = {
        plain(0, "status", "int"),
        optional(1, "snapshot_id", json_string("long")),
        optional(3, "sequence_number", json_string("long")),
        optional(4, "file_sequence_number", json_string("long")),
        required(2, "data_file", record("r2", file, SK_COUNT(file))),
    };
    return record("manifest_entry", entry, SK_COUNT(entry));
}

json_t *sk_manifest_list_layout(void) {
    json_t *summary[] = {
        plain(509, "contains_null", "boolean"),
        optional(518, "contains_nan", json_string("boolean")),
        optional(510, "lower_bound", json_string("bytes")),
        optional(511, "upper_bound", json_string("bytes")),
    };
    json_t *manifest[] = {
        plain(500, "manifest_path", "string"),
        plain(501, "manifest_length", "long"),
        plain(502, "partition_spec_id", "int"),
        plain(517, "content", "int"),
        plain(515, "sequence_number", "long"),
        plain(516, "min_sequence_number", "long"),
        plain(503, "added_snapshot_id", "long"),
        plain(504, "added_files_count", "int"),
        plain(505, "existing_files_count", "int"),
        plain(506, "deleted_files_count", "int"),
        plain(512, "added_rows_count", "long"),
        plain(513, "existing_rows_count", "long"),
        plain(514, "deleted_rows_count", "long"),
        optional(507, "partitions",
                 json_pack("{ss si so}", "type", "array", "element-id", 508, "items",
                           record("r508", summary, SK_COUNT(summary)))),
    };
    return record("manifest_file", manifest, SK_COUNT(manifest));
}
