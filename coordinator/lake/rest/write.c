#include "coordinator/lake/rest/write.h"

#include "common/lake/iceberg/append.h"
#include "common/lake/iceberg/schema.h"
#include "skein/report.h"
#include "skein/wire.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#define STATE_OUTCOME_UNKNOWN "08007"
#define STATE_CONFLICT "40001"
#define STATE_TABLE_EXISTS "42P07"

enum {
    STATUS_NOT_FOUND = 404,
    STATUS_CONFLICT = 409,
    STATUS_TOO_MANY_REQUESTS = 429,
    MOST_ATTEMPTS = 20,
    FIRST_PAUSE_MILLISECONDS = 20,
    LONGEST_PAUSE_MILLISECONDS = 2000,
};

struct sk_rest_write {
    sk_rest_client *client;
    sk_lake_cache *cache;
    sk_rest_name name;
    bool creates;
    sk_lake_snapshot *begun; /* the table as the files were written for it */
    sk_iceberg_append append;
    bool uncertain; /* an attempt to commit had no clear answer */
};

static const json_t *metadata_of(const sk_lake_snapshot *snapshot) {
    return ((const sk_iceberg_table *)snapshot->state)->metadata;
}

/* ---- Beginning ---- */

static json_t *partition_spec(const sk_rest_design *design) {
    json_t *fields = json_array();
    SK_EACH (position, design->partition)
        json_array_append_new(fields,
                              json_pack("{si si ss ss}", "source-id", (int)*position + 1, "field-id",
                                        SK_FIRST_PARTITION_FIELD_ID + (int)json_array_size(fields), "name",
                                        design->columns.items[*position].name, "transform", "identity"));
    return json_pack("{si so}", "spec-id", 0, "fields", fields);
}

static json_t *stage_table(sk_rest_write *write, const sk_rest_design *design, sk_error *error) {
    /* Some catalogs refuse a name that is taken only at the commit, when all the rows have been written. */
    json_t *existing = sk_rest_load(write->client, write->name, error);
    json_decref(existing);
    if (existing) {
        sk_fail(error, STATE_TABLE_EXISTS, "it already exists");
        return NULL;
    }
    json_t *schema = sk_iceberg_schema_make(design->columns, error);
    if (!schema)
        return NULL;
    SK_EACH (position, design->required)
        json_object_set_new(json_array_get(json_object_get(schema, "fields"), *position), "required",
                            json_true());
    json_t *request =
        json_pack("{ss so so sb s{ss}}", "name", write->name.name, "schema", schema, "partition-spec",
                  partition_spec(design), "stage-create", true, "properties", "format-version", "2");
    sk_rest_call call = {"POST", sk_rest_path(write->append.arena, (sk_rest_name){write->name.space}),
                         request};
    json_t *metadata = sk_rest_describe(write->client, &call, error);
    json_decref(request);
    if (call.status == STATUS_CONFLICT)
        sk_fail(error, STATE_TABLE_EXISTS, "it already exists");
    if (call.status == STATUS_NOT_FOUND)
        sk_fail(error, "3F000", "its schema does not exist, here or in the Iceberg catalog");
    return metadata;
}

static bool name_snapshot(sk_iceberg_append *append, sk_error *error) {
    struct {
        uint8_t uuid[16];
        int64_t id;
    } random;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        return sk_fail_system(error, "cannot get random bytes");
    char uuid[SK_WIRE_TEXT_SIZE + 1];
    *sk_print_uuid(uuid, random.uuid) = 0;
    append->uuid = sk_arena_text(append->arena, uuid);
    append->snapshot_id = (random.id & INT64_MAX) | 1;
    return true;
}

sk_rest_write *sk_rest_write_begin(sk_rest_client *client, sk_lake_cache *cache, sk_rest_name name,
                                   const sk_rest_design *design, sk_rest_target *target, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    sk_rest_write *write = SK_NEW(arena, sk_rest_write);
    *write = (sk_rest_write){client,
                             cache,
                             {sk_arena_text(arena, name.space), sk_arena_text(arena, name.name)},
                             design->columns.count > 0,
                             .append = {arena}};
    json_t *metadata = write->creates ? stage_table(write, design, error) : sk_rest_load(client, name, error);
    if ((write->begun = sk_rest_snapshot(cache, metadata, (sk_lake_at){0}, error)) &&
        (target->detail = sk_iceberg_writer_detail(write->begun, arena, &target->folder, error)) &&
        name_snapshot(&write->append, error)) {
        target->folder = sk_arena_format(arena, "%s/%s", target->folder, write->append.uuid);
        target->columns = write->begun->columns;
        return write;
    }
    sk_rest_write_destroy(write);
    return NULL;
}

void sk_rest_write_destroy(sk_rest_write *write) {
    if (!write)
        return;
    sk_lake_snapshot_destroy(write->begun);
    sk_arena_destroy(write->append.arena);
}

/* ---- Committing ---- */

static json_t *first_of(const json_t *metadata, const char *list) {
    return json_array_get(json_object_get(metadata, list), 0);
}

/* A staged table exists only in the reply that staged it, so its commit says all of that again. */
static json_t *creation_request(const json_t *staged) {
    json_t *updates = json_array();
    json_t *const steps[] = {
        json_pack("{ss sO}", "action", "assign-uuid", "uuid", json_object_get(staged, "table-uuid")),
        json_pack("{ss sO}", "action", "upgrade-format-version", "format-version",
                  json_object_get(staged, "format-version")),
        json_pack("{ss sO sO*}", "action", "add-schema", "schema", first_of(staged, "schemas"),
                  "last-column-id", json_object_get(staged, "last-column-id")),
        json_pack("{ss si}", "action", "set-current-schema", "schema-id", -1),
        json_pack("{ss sO}", "action", "add-spec", "spec", first_of(staged, "partition-specs")),
        json_pack("{ss si}", "action", "set-default-spec", "spec-id", -1),
        json_pack("{ss s{si s[]}}", "action", "add-sort-order", "sort-order", "order-id", 0, "fields"),
        json_pack("{ss si}", "action", "set-default-sort-order", "sort-order-id", -1),
        json_pack("{ss sO}", "action", "set-location", "location", json_object_get(staged, "location")),
        json_pack("{ss sO}", "action", "set-properties", "updates", json_object_get(staged, "properties")),
    };
    for (size_t i = 0; i < SK_COUNT(steps); i++)
        json_array_append_new(updates, steps[i]);
    return json_pack("{s[{ss}] so}", "requirements", "type", "assert-create", "updates", updates);
}

static json_t *append_request(const sk_lake_snapshot *parent) {
    const sk_iceberg_table *table = parent->state;
    return json_pack("{s[{ss sO?} {ss ss sO?}] s[]}", "requirements", "type", "assert-table-uuid", "uuid",
                     json_object_get(table->metadata, "table-uuid"), "type", "assert-ref-snapshot-id", "ref",
                     "main", "snapshot-id", json_object_get(table->snapshot, "snapshot-id"), "updates");
}

typedef enum {
    COMMITTED,
    FAILED,
    TRY_AGAIN,
} outcome;

static outcome try_commit(sk_rest_write *write, sk_lake_snapshot *parent, unsigned attempt, sk_error *error) {
    sk_iceberg_append *append = &write->append;
    json_t *snapshot = append->files ? sk_iceberg_write_snapshot(append, parent, attempt, error) : NULL;
    if (append->files && !snapshot)
        return FAILED;
    json_t *request = write->creates ? creation_request(metadata_of(parent)) : append_request(parent);
    json_t *updates = json_object_get(request, "updates");
    if (snapshot) {
        json_array_append_new(updates, json_pack("{ss so}", "action", "add-snapshot", "snapshot", snapshot));
        json_array_append_new(updates,
                              json_pack("{ss ss ss sI}", "action", "set-snapshot-ref", "ref-name", "main",
                                        "type", "branch", "snapshot-id", (json_int_t)append->snapshot_id));
    }
    sk_rest_call call = {"POST", sk_rest_path(append->arena, write->name), request};
    json_t *reply = sk_rest_send(write->client, &call, error);
    json_decref(request);
    json_decref(reply);
    if (call.status / 100 == 2)
        return COMMITTED;
    if (call.status == STATUS_CONFLICT)
        sk_fail(error, STATE_CONFLICT, "other writers kept committing first");
    bool refused = call.status / 100 == 4;
    write->uncertain |= !refused;
    return !refused || call.status == STATUS_CONFLICT || call.status == STATUS_TOO_MANY_REQUESTS ? TRY_AGAIN
                                                                                                 : FAILED;
}

static bool has_snapshot(const json_t *metadata, int64_t id) {
    size_t index;
    const json_t *snapshot;
    json_array_foreach (json_object_get(metadata, "snapshots"), index, snapshot)
        if (json_integer_value(json_object_get(snapshot, "snapshot-id")) == id)
            return true;
    return false;
}

/* An attempt whose answer was lost may have landed. If it lands later still, it or the next one is refused.
 */
static outcome look_again(sk_rest_write *write, sk_lake_snapshot **newest, sk_error *error) {
    sk_error cause;
    *newest = sk_rest_snapshot(write->cache, sk_rest_load(write->client, write->name, &cause),
                               (sk_lake_at){0}, &cause);
    if (!*newest && write->creates && strcmp(cause.sqlstate, SK_STATE_NO_TABLE) == 0)
        return TRY_AGAIN;
    if (!*newest) {
        *error = cause;
        return FAILED;
    }
    const json_t *metadata = metadata_of(*newest);
    bool same = json_equal(json_object_get(metadata, "table-uuid"),
                           json_object_get(metadata_of(write->begun), "table-uuid"));
    if (has_snapshot(metadata, write->append.snapshot_id) ||
        (write->creates && same && write->append.files == 0))
        return COMMITTED;
    if (same && !write->creates)
        return TRY_AGAIN;
    sk_fail(error, write->creates ? STATE_TABLE_EXISTS : STATE_CONFLICT,
            write->creates ? "it already exists" : "it was replaced while the rows were written");
    return FAILED;
}

/* For a random part of a time that doubles, so that writers who collided do not meet again. */
static void pause_after(const sk_rest_write *write, unsigned attempt) {
    uint64_t longest = SK_MIN((uint64_t)FIRST_PAUSE_MILLISECONDS << attempt, LONGEST_PAUSE_MILLISECONDS);
    uint64_t milliseconds = ((uint64_t)write->append.snapshot_id >> 2 * attempt) % longest;
    struct timespec left = {(time_t)(milliseconds / 1000), (long)(milliseconds % 1000 * 1000000)};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

static bool commit(sk_rest_write *write, sk_error *error) {
    sk_lake_snapshot *newest = NULL;
    outcome result = TRY_AGAIN;
    for (unsigned attempt = 0; result == TRY_AGAIN && attempt < MOST_ATTEMPTS; attempt++) {
        result = try_commit(write, newest ?: write->begun, attempt, error);
        sk_lake_snapshot_destroy(newest);
        newest = NULL;
        if (result == TRY_AGAIN) {
            pause_after(write, attempt);
            result = look_again(write, &newest, error);
        }
    }
    sk_lake_snapshot_destroy(newest);
    return result == COMMITTED;
}

static void remove_files(const sk_rest_write *write, const json_t *files) {
    sk_error ignored;
    bool reachable = !write->append.manifest || sk_object_remove(write->append.manifest, &ignored);
    for (size_t i = 0; reachable && i < json_array_size(files); i++)
        reachable = sk_object_remove(sk_member_text(json_array_get(files, i), "name") ?: "", &ignored);
}

bool sk_rest_write_commit(sk_rest_write *write, const json_t *files, sk_error *error) {
    bool empty = json_array_size(files) == 0;
    if (empty && !write->creates)
        return true;
    if ((empty || sk_iceberg_write_manifest(&write->append, write->begun, files, error)) &&
        commit(write, error))
        return true;
    if (!write->uncertain) {
        remove_files(write, files);
        return false;
    }
    sk_fail(error, STATE_OUTCOME_UNKNOWN, "the commit may or may not have taken effect: %s", error->message);
    return sk_hint(error, "Look at the table before you run the statement again.");
}
