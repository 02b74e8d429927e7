#include "common/lake/delta/actions.h"

#include "common/lake/delta/checkpoint.h"
#include "common/lake/model/field.h"
#include "skein/lake.h"
#include "skein/report.h"
#include "skein/wire.h"

#include <ctype.h>
#include <event2/http.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    UUID_LETTERS = 20 /* in Z85 */
};

typedef struct {
    sk_arena *arena;
    sk_delta_actions *actions;
    json_t *names; /* the address of the one copy of each column's name */
    size_t bytes;
} action_reader;

static const char *keep_name(action_reader *reader, const char *name) {
    const char *kept = (const char *)(intptr_t)sk_member_count(reader->names, name);
    if (!kept) {
        kept = sk_arena_text(reader->arena, name);
        json_object_set_new(reader->names, name, json_integer((intptr_t)kept));
    }
    return kept;
}

static sk_bytes keep_string(action_reader *reader, const json_t *string) {
    size_t size = json_string_length(string);
    reader->bytes += size + sizeof(max_align_t);
    return (sk_bytes){sk_arena_copy(reader->arena, json_string_value(string), size), size};
}

static const char *keep_json(action_reader *reader, const json_t *json) {
    const char *kept = sk_json_dump(reader->arena, json);
    reader->bytes += strlen(kept);
    return kept;
}

/* The log holds URIs, so a path is percent-decoded, once. */
static const char *keep_path(action_reader *reader, const char *uri) {
    size_t size;
    char *decoded = uri ? evhttp_uridecode(uri, false, &size) : NULL;
    const char *path =
        decoded && size > 0 && strlen(decoded) == size ? sk_arena_text(reader->arena, decoded) : NULL;
    free(decoded);
    reader->bytes += path ? size : 0;
    return path;
}

/* ---- Deletion vectors ---- */

/* The text is a folder, which may be empty, and then a UUID in Z85. */
static const char *vector_location(sk_arena *arena, const char *text) {
    size_t length = strlen(text);
    uint8_t uuid[16];
    if (length < UUID_LETTERS || !sk_z85_decode(text + length - UUID_LETTERS, UUID_LETTERS, uuid))
        return NULL;
    char name[SK_WIRE_TEXT_SIZE + 1];
    *sk_print_uuid(name, uuid) = 0;
    int folder = (int)(length - UUID_LETTERS);
    return sk_arena_format(arena, "%.*s%sdeletion_vector_%s.bin", folder, text, folder ? "/" : "", name);
}

static const sk_delta_vector *read_vector(action_reader *reader, const json_t *json, sk_error *error) {
    const char *storage = sk_member_text(json, "storageType") ?: "",
               *text = sk_member_text(json, "pathOrInlineDv");
    const json_t *offset = json_object_get(json, "offset");
    sk_delta_vector *vector = SK_NEW(reader->arena, sk_delta_vector);
    /* A file of vectors begins with one byte, its version. */
    vector->offset = json_is_integer(offset) ? json_integer_value(offset) : 1;
    vector->length = (int64_t)sk_member_count(json, "sizeInBytes");
    vector->rows = (int64_t)sk_member_count(json, "cardinality");
    if (strcmp(storage, "i") == 0) {
        vector->inline_text = sk_arena_text(reader->arena, text);
    } else if (strcmp(storage, "p") == 0) {
        vector->location = keep_path(reader, text);
    } else if (strcmp(storage, "u") == 0) {
        vector->location = vector_location(reader->arena, text ?: "");
    } else {
        sk_fail(error, SK_STATE_UNSUPPORTED, "the deletion vector storageType \"%s\" is not supported",
                storage);
        return NULL;
    }
    if ((!vector->inline_text && !vector->location) || vector->offset < 0 || vector->length < 0) {
        sk_fail(error, SK_STATE_CORRUPT, "it has a malformed deletionVector");
        return NULL;
    }
    vector->id = sk_arena_format(reader->arena, "%s%s@%" PRId64, storage, text, vector->offset);
    reader->bytes += sizeof *vector + 2 * strlen(vector->id);
    return vector;
}

/* ---- Files ---- */

static sk_lake_value keep_bound(action_reader *reader, const json_t *bound) {
    if (json_is_string(bound))
        return (sk_lake_value){SK_LAKE_BYTES, .bytes = keep_string(reader, bound)};
    if (json_is_integer(bound))
        return sk_lake_integer(json_integer_value(bound));
    if (json_is_real(bound))
        return sk_lake_real(json_real_value(bound));
    return json_is_boolean(bound) ? sk_lake_integer(json_is_true(bound)) : (sk_lake_value){0};
}

/* Statistics are optional, so those that do not parse are left out. */
static void read_statistics(action_reader *reader, const json_t *text, sk_delta_file *file) {
    json_t *statistics = json_loadb(json_string_value(text), json_string_length(text), JSON_ALLOW_NUL, NULL);
    const json_t *rows = json_object_get(statistics, "numRecords");
    json_t *least = json_object_get(statistics, "minValues"),
           *nulls = json_object_get(statistics, "nullCount");
    json_t *columns = json_object_size(nulls) > 0 ? nulls : least, *ignored;
    file->rows = json_is_integer(rows) ? json_integer_value(rows) : -1;
    file->statistics.items = SK_NEW_ARRAY(reader->arena, sk_delta_statistics, json_object_size(columns));
    reader->bytes += json_object_size(columns) * sizeof(sk_delta_statistics);
    const char *name;
    json_object_foreach (columns, name, ignored) {
        const json_t *count = json_object_get(nulls, name);
        file->statistics.items[file->statistics.count++] = (sk_delta_statistics){
            keep_bound(reader, json_object_get(least, name)),
            keep_bound(reader, json_object_get(json_object_get(statistics, "maxValues"), name)),
            keep_name(reader, name), json_is_integer(count) ? json_integer_value(count) : -1};
    }
    json_decref(statistics);
}

static bool read_file(action_reader *reader, const json_t *action, sk_delta_file *file, sk_error *error) {
    const json_t *vector = json_object_get(action, "deletionVector");
    *file = (sk_delta_file){keep_path(reader, sk_member_text(action, "path")),
                            .size = sk_member_count(action, "size")};
    reader->bytes += 3 * sizeof *file;
    if (!file->path)
        return sk_fail(error, SK_STATE_CORRUPT, "it has an action without a path");
    /* Some writers' checkpoints have a struct of empty fields where there is no vector. */
    bool has_vector = json_is_object(vector) && *(sk_member_text(vector, "storageType") ?: "");
    return !has_vector || (file->vector = read_vector(reader, vector, error));
}

static bool read_added(action_reader *reader, const json_t *action, sk_error *error) {
    sk_delta_file file;
    if (!read_file(reader, action, &file, error))
        return false;
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(action, "partitionValues"), name, value) {
        if (!json_is_string(value) && !json_is_null(value))
            return sk_fail(error, SK_STATE_CORRUPT, "the partition value of \"%s\" is not a string", name);
        SK_PUSH(reader->arena, file.partition,
                (sk_delta_partition_value){keep_name(reader, name), keep_string(reader, value)});
    }
    read_statistics(reader, json_object_get(action, "stats"), &file);
    SK_PUSH(reader->arena, reader->actions->added, file);
    return true;
}

/* ---- Actions ---- */

static const json_t *action_named(const json_t *line, const char *name) {
    const json_t *action = json_object_get(line, name);
    return json_is_object(action) ? action : NULL;
}

/* Other actions do not bear on the rows: the protocol would name a reader feature if they did. */
static bool read_action(action_reader *reader, const json_t *line, sk_error *error) {
    sk_delta_actions *actions = reader->actions;
    const json_t *action;
    if ((action = action_named(line, "metaData")))
        actions->metadata = keep_json(reader, action);
    if ((action = action_named(line, "protocol")))
        actions->protocol = keep_json(reader, action);
    if ((action = action_named(line, "commitInfo")))
        actions->timestamp = (int64_t)sk_member_count(action, "inCommitTimestamp");
    if ((action = action_named(line, "sidecar")))
        SK_PUSH(reader->arena, actions->sidecars, keep_path(reader, sk_member_text(action, "path")) ?: "");
    if ((action = action_named(line, "remove"))) {
        sk_delta_file file;
        if (!read_file(reader, action, &file, error))
            return false;
        SK_PUSH(reader->arena, actions->removed, file);
    }
    return !(action = action_named(line, "add")) || read_added(reader, action, error);
}

static bool read_line(void *context, sk_bytes line, sk_error *error) {
    json_error_t problem;
    json_t *json = json_loadb((const char *)line.data, line.size, JSON_ALLOW_NUL, &problem);
    bool ok = json_is_object(json) ? read_action(context, json, error)
                                   : sk_fail(error, SK_STATE_CORRUPT, "an action is not a JSON object: %s",
                                             json ? "" : problem.text);
    json_decref(json);
    return ok;
}

static bool each_line(sk_bytes content, sk_delta_line_reader read, void *context, sk_error *error) {
    const uint8_t *at = content.data, *end = at + content.size;
    bool any = false;
    while (at < end) {
        if (isspace(*at)) {
            at++;
            continue;
        }
        const uint8_t *next = memchr(at, '\n', (size_t)(end - at)) ?: end;
        if (!read(context, (sk_bytes){at, (size_t)(next - at)}, error))
            return false;
        at = next;
        any = true;
    }
    return any || sk_fail(error, SK_STATE_CORRUPT, "it has no actions");
}

static bool decode(bool (*each)(sk_bytes, sk_delta_line_reader, void *, sk_error *), sk_bytes content,
                   sk_lake_cached *decoded, sk_error *error) {
    action_reader reader = {decoded->arena, SK_NEW(decoded->arena, sk_delta_actions), json_object()};
    bool ok = each(content, read_line, &reader, error);
    json_decref(reader.names);
    decoded->value = reader.actions;
    decoded->bytes = reader.bytes;
    return ok;
}

bool sk_delta_decode_json(sk_bytes content, sk_lake_cached *decoded, sk_error *error) {
    return decode(each_line, content, decoded, error);
}

bool sk_delta_decode_parquet(sk_bytes content, sk_lake_cached *decoded, sk_error *error) {
    return decode(sk_delta_each_checkpoint_row, content, decoded, error);
}
