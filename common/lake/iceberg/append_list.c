/* The manifest list and the snapshot of an append, which are made again for each attempt to commit it. */
#include "common/lake/iceberg/append.h"

#include "common/lake/avro/avro.h"
#include "common/lake/iceberg/layouts.h"
#include "common/lake/iceberg/manifest.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    sk_buffer records;
    size_t count;
} list_writer;

static void copy_optional(sk_buffer *out, const sk_avro_value *value) {
    sk_avro_add_long(out, value != NULL);
    if (value && value->type->kind == SK_AVRO_BOOLEAN)
        sk_buffer_add(out, &(bool){value->integer != 0}, 1);
    else if (value)
        sk_avro_add_bytes(out, sk_avro_bytes(value));
}

static void copy_summaries(sk_buffer *out, const sk_avro_value *summaries) {
    sk_avro_add_long(out, summaries != NULL);
    for (size_t i = 0; i < sk_avro_count(summaries); i++) {
        const sk_avro_value *summary = &summaries->items[i];
        sk_avro_add_long(out, 1);
        sk_buffer_add(out, &(bool){sk_avro_integer(sk_avro_field(summary, "contains_null"), true) != 0}, 1);
        copy_optional(out, sk_avro_field(summary, "contains_nan"));
        copy_optional(out, sk_avro_field(summary, "lower_bound"));
        copy_optional(out, sk_avro_field(summary, "upper_bound"));
    }
    if (summaries)
        sk_avro_add_long(out, 0);
}

/* Readers skip a manifest whose counts are 0, so a count that an old list lacks is never made up. */
static bool copy_manifest(void *context, sk_arena *scratch, const sk_avro_value *record, sk_error *error) {
    static const struct {
        const char *name;
        const char *former_name;
        int64_t missing;
    } numbers[] = {
        {"manifest_length", "", -1},
        {"partition_spec_id", "", -1},
        {"content", "", 0},
        {"sequence_number", "", 0},
        {"min_sequence_number", "", 0},
        {"added_snapshot_id", "", -1},
        {"added_files_count", "added_data_files_count", -1},
        {"existing_files_count", "existing_data_files_count", -1},
        {"deleted_files_count", "deleted_data_files_count", -1},
        {"added_rows_count", "", -1},
        {"existing_rows_count", "", -1},
        {"deleted_rows_count", "", -1},
    };
    list_writer *writer = context;
    const char *path = sk_avro_text(scratch, sk_avro_field(record, "manifest_path"));
    if (!path || sk_avro_field(record, "key_metadata"))
        return sk_fail(error, SK_STATE_UNSUPPORTED, "it has a manifest that is encrypted or has no path");
    sk_avro_add_text(&writer->records, path);
    for (size_t i = 0; i < SK_COUNT(numbers); i++) {
        int64_t number = sk_avro_integer(sk_avro_field(record, numbers[i].name)
                                             ?: sk_avro_field(record, numbers[i].former_name),
                                         numbers[i].missing);
        if (number == -1)
            return sk_fail(error, SK_STATE_UNSUPPORTED, "it has a manifest without %s", numbers[i].name);
        sk_avro_add_long(&writer->records, number);
    }
    copy_summaries(&writer->records, sk_avro_field(record, "partitions"));
    writer->count++;
    return true;
}

static void add_own_manifest(list_writer *writer, const sk_iceberg_append *append, int64_t sequence) {
    const int64_t numbers[] = {(int64_t)append->manifest_size,
                               append->spec_id,
                               SK_CONTENT_DATA,
                               sequence,
                               sequence,
                               append->snapshot_id,
                               (int64_t)append->files,
                               0,
                               0,
                               (int64_t)append->rows,
                               0,
                               0};
    sk_avro_add_text(&writer->records, append->manifest);
    for (size_t i = 0; i < SK_COUNT(numbers); i++)
        sk_avro_add_long(&writer->records, numbers[i]);
    sk_buffer_add(&writer->records, append->summaries.data, append->summaries.size);
    writer->count++;
}

static json_t *summarise(const sk_iceberg_append *append, const json_t *parent) {
    const struct {
        const char *added;
        const char *total;
        uint64_t count;
    } counts[] = {
        {"added-data-files", "total-data-files", append->files},
        {"added-records", "total-records", append->rows},
        {"added-files-size", "total-files-size", append->bytes},
        {NULL, "total-delete-files"},
        {NULL, "total-position-deletes"},
        {NULL, "total-equality-deletes"},
    };
    json_t *summary = json_pack("{ss ss}", "operation", "append", "engine-name", "skein");
    for (size_t i = 0; i < SK_COUNT(counts); i++) {
        const char *before =
            parent ? sk_member_text(json_object_get(parent, "summary"), counts[i].total) : "0";
        if (counts[i].added)
            json_object_set_new(summary, counts[i].added, json_sprintf("%" PRIu64, counts[i].count));
        if (before)
            json_object_set_new(summary, counts[i].total,
                                json_sprintf("%llu", strtoull(before, NULL, 10) + counts[i].count));
    }
    return summary;
}

json_t *sk_iceberg_write_snapshot(sk_iceberg_append *append, sk_lake_snapshot *parent, unsigned attempt,
                                  sk_error *error) {
    const sk_iceberg_table *table = parent->state;
    json_int_t sequence = (json_int_t)sk_member_count(table->metadata, "last-sequence-number") + 1;
    json_t *parent_id = json_object_get(table->snapshot, "snapshot-id");
    const char *location = sk_arena_format(append->arena, "%s/snap-%" PRId64 "-%u-%s.avro",
                                           sk_iceberg_folder(append->arena, parent, "metadata"),
                                           append->snapshot_id, attempt, append->uuid);
    json_t *header = json_pack("{so sI sO? sI si}", "avro.schema", sk_manifest_list_layout(), "snapshot-id",
                               (json_int_t)append->snapshot_id, "parent-snapshot-id", parent_id,
                               "sequence-number", sequence, "format-version", SK_WRITTEN_FORMAT);
    list_writer writer = {0};
    add_own_manifest(&writer, append, sequence);
    size_t size;
    bool ok = (!table->snapshot || sk_iceberg_each_manifest(parent, copy_manifest, &writer, error)) &&
              sk_avro_write(location, header, &writer.records, writer.count, &size, error);
    json_decref(header);
    sk_buffer_free(&writer.records);
    if (!ok)
        return NULL;
    /* Catalogs refuse a snapshot that is older than its parent, as it would be if this clock were behind. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    json_int_t milliseconds = SK_MAX(now.tv_sec * 1000 + now.tv_nsec / 1000000,
                                     (json_int_t)sk_member_count(table->snapshot, "timestamp-ms") + 1);
    return json_pack("{sI sO* sI sI ss so sI}", "snapshot-id", (json_int_t)append->snapshot_id,
                     "parent-snapshot-id", parent_id, "sequence-number", sequence, "timestamp-ms",
                     milliseconds, "manifest-list", location, "summary", summarise(append, table->snapshot),
                     "schema-id", (json_int_t)sk_member_count(table->schema, "schema-id"));
}
