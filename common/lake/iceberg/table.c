#include "common/lake/iceberg/table.h"

#include "common/lake/iceberg/schema.h"
#include "skein/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    NEWEST_FORMAT = 3
};

static void free_table(void *state) {
    sk_iceberg_table *table = state;
    json_decref(table->metadata);
    json_decref(table->mapping);
}

static json_t *find_by_id(const json_t *list, const char *key, int64_t id) {
    size_t index;
    json_t *item;
    json_array_foreach (list, index, item)
        if (json_is_integer(json_object_get(item, key)) && (int64_t)sk_member_count(item, key) == id)
            return item;
    return NULL;
}

static bool check_features(const json_t *metadata, sk_error *error) {
    json_int_t format = json_integer_value(json_object_get(metadata, "format-version"));
    if (format < 1 || !sk_member_text(metadata, "location"))
        return sk_fail(error, SK_STATE_CORRUPT, "its metadata has no format-version or no location");
    if (format > NEWEST_FORMAT)
        return sk_fail(error, SK_STATE_UNSUPPORTED, "Iceberg format-version %lld is not supported", format);
    if (json_array_size(json_object_get(metadata, "encryption-keys")) > 0 ||
        json_object_get(json_object_get(metadata, "properties"), "encryption.key-id"))
        return sk_fail(error, SK_STATE_UNSUPPORTED, "Iceberg's table encryption is not supported");
    return true;
}

/* ---- Choosing the snapshot ---- */

/* The log, unlike the snapshots' own times, knows of rollbacks and leaves out other branches. */
static const json_t *id_at_time(sk_arena *arena, const json_t *metadata, int64_t microseconds,
                                sk_error *error) {
    const json_t *id = NULL, *entry;
    size_t index;
    json_array_foreach (json_object_get(metadata, "snapshot-log"), index, entry)
        if (json_integer_value(json_object_get(entry, "timestamp-ms")) <= sk_divide_down(microseconds, 1000))
            id = json_object_get(entry, "snapshot-id");
    if (!id)
        sk_fail(error, SK_STATE_BAD_VALUE, "it has no snapshot from %s or before",
                sk_lake_time_text(arena, microseconds));
    return id;
}

static bool choose_snapshot(sk_arena *arena, sk_iceberg_table *table, sk_lake_at at, sk_error *error) {
    const json_t *metadata = table->metadata, *id = json_object_get(metadata, "current-snapshot-id");
    if (at.kind == SK_AT_TIMESTAMP && !(id = id_at_time(arena, metadata, at.number, error)))
        return false;
    if (at.kind == SK_AT_REFERENCE && strcmp(at.name, "main") != 0) {
        id = json_object_get(json_object_get(json_object_get(metadata, "refs"), at.name), "snapshot-id");
        if (!id)
            return sk_fail(error, SK_STATE_BAD_VALUE, "it has no branch or tag named \"%s\"", at.name);
    }
    if (at.kind != SK_AT_VERSION && (!id || json_is_null(id) || json_integer_value(id) == -1))
        return true;
    int64_t wanted = at.kind == SK_AT_VERSION ? at.number : json_integer_value(id);
    table->snapshot = find_by_id(json_object_get(metadata, "snapshots"), "snapshot-id", wanted);
    if (table->snapshot)
        return true;
    sk_fail(error, SK_STATE_BAD_VALUE, "it has no snapshot with the id %" PRId64, wanted);
    return sk_hint(error,
                   "The version of an Iceberg table is a snapshot id, or the name of a branch or a tag.");
}

/* ---- Schemas ---- */

/* The past is read with the schema that it had, and the head of a branch with today's. */
static json_t *choose_schema(const sk_iceberg_table *table, sk_lake_at at) {
    const json_t *metadata = table->metadata, *id = json_object_get(table->snapshot, "schema-id");
    bool past = at.kind != SK_AT_NEWEST;
    if (at.kind == SK_AT_REFERENCE) {
        const char *kind =
            sk_member_text(json_object_get(json_object_get(metadata, "refs"), at.name), "type");
        past = kind && strcmp(kind, "tag") == 0;
    }
    if (!past || !json_is_integer(id))
        id = json_object_get(metadata, "current-schema-id");
    const json_t *schemas = json_object_get(metadata, "schemas");
    return schemas && id ? find_by_id(schemas, "schema-id", json_integer_value(id))
                         : json_object_get(metadata, "schema");
}

static bool read_columns(sk_lake_snapshot *snapshot, sk_lake_at at, sk_error *error) {
    sk_iceberg_table *table = snapshot->state;
    const char *mapping =
        sk_member_text(json_object_get(table->metadata, "properties"), "schema.name-mapping.default");
    if (mapping && !(table->mapping = json_loads(mapping, 0, NULL)))
        return sk_fail(error, SK_STATE_CORRUPT, "its property schema.name-mapping.default is not JSON");
    snapshot->match = mapping ? "mapping" : "id";
    const json_t *schema = table->schema = choose_schema(table, at);
    if (!schema)
        return sk_fail(error, SK_STATE_CORRUPT, "its metadata lacks the schema that it refers to");
    if (!sk_iceberg_schema_parse(snapshot->arena, schema, table->mapping, &snapshot->columns, error))
        return false;
    SK_PUSH(snapshot->arena, table->schemas, snapshot->columns);
    table->unparsed_schemas = json_array_size(json_object_get(table->metadata, "schemas"));
    return true;
}

sk_lake_fields sk_iceberg_schema_with(sk_lake_snapshot *snapshot, int64_t field_id) {
    sk_iceberg_table *table = snapshot->state;
    SK_EACH (schema, table->schemas)
        if (sk_lake_field_find(*schema, field_id))
            return *schema;
    while (table->unparsed_schemas > 0) {
        const json_t *json =
            json_array_get(json_object_get(table->metadata, "schemas"), --table->unparsed_schemas);
        sk_lake_fields schema;
        sk_error ignored;
        if (!sk_iceberg_schema_parse(snapshot->arena, json, table->mapping, &schema, &ignored))
            continue;
        SK_PUSH(snapshot->arena, table->schemas, schema);
        if (sk_lake_field_find(schema, field_id))
            return schema;
    }
    return (sk_lake_fields){0};
}

/* ---- Partition specs ---- */

static void add_spec(sk_lake_snapshot *snapshot, int64_t id, json_t *fields) {
    sk_iceberg_table *table = snapshot->state;
    sk_partition_spec spec = {id, .json = fields};
    size_t index;
    const json_t *item;
    json_array_foreach (fields, index, item) {
        const json_t *field_id = json_object_get(item, "field-id"),
                     *source = json_object_get(item, "source-id");
        sk_partition_field field = {field_id ? json_integer_value(field_id)
                                             : SK_FIRST_PARTITION_FIELD_ID + (int64_t)index,
                                    source ? json_integer_value(source) : -1,
                                    sk_transform_parse(sk_member_text(item, "transform") ?: "")};
        field.source = sk_lake_field_find(sk_iceberg_schema_with(snapshot, field.source_id), field.source_id);
        spec.partitioned |= field.transform.kind != SK_TRANSFORM_VOID;
        SK_PUSH(snapshot->arena, spec.fields, field);
    }
    SK_PUSH(snapshot->arena, table->specs, spec);
}

const sk_partition_spec *sk_iceberg_spec(const sk_iceberg_table *table, int64_t id, sk_error *error) {
    SK_EACH (spec, table->specs)
        if (spec->id == id)
            return spec;
    sk_fail(error, SK_STATE_CORRUPT, "its metadata lacks the partition spec %" PRId64, id);
    return NULL;
}

bool sk_iceberg_table_open(sk_lake_snapshot *snapshot, json_t *metadata, sk_lake_at at, sk_error *error) {
    sk_iceberg_table *table = snapshot->state = SK_NEW(snapshot->arena, sk_iceberg_table);
    snapshot->free_state = free_table;
    table->metadata = json_incref(metadata);
    table->origin = sk_member_text(metadata, "location");
    if (!check_features(metadata, error) || !choose_snapshot(snapshot->arena, table, at, error) ||
        !read_columns(snapshot, at, error))
        return false;

    const json_t *specs = json_object_get(metadata, "partition-specs"), *spec;
    size_t index;
    json_array_foreach (specs, index, spec)
        add_spec(snapshot, (int64_t)sk_member_count(spec, "spec-id"), json_object_get(spec, "fields"));
    if (!specs)
        add_spec(snapshot, 0, json_object_get(metadata, "partition-spec"));

    snapshot->identity = sk_arena_format(snapshot->arena, "snapshot %" PRIu64 " of table %s, as of %" PRIu64,
                                         sk_member_count(table->snapshot, "snapshot-id"),
                                         sk_member_text(metadata, "table-uuid") ?: table->origin,
                                         sk_member_count(metadata, "last-updated-ms"));
    return true;
}
