#include "common/lake/model/snapshot.h"

#include "skein/lake.h"

#include <inttypes.h>
#include <string.h>

enum {
    PARALLEL_READS = 16
};

static bool list_store(const sk_lake_storage *storage, sk_arena *arena, const char *folder, const char *after,
                       sk_object_listing *listing, sk_error *error) {
    (void)storage;
    return sk_object_list(arena, folder, false, after, listing, error);
}

static bool read_store(const sk_lake_storage *storage, const char *location, sk_buffer *content,
                       sk_error *error) {
    (void)storage;
    return sk_object_read(location, SK_LAKE_FILE_LIMIT, content, error);
}

const sk_lake_storage sk_lake_store = {.list = list_store, .read = read_store};

sk_lake_snapshot *sk_lake_snapshot_create(sk_lake_cache *cache, const sk_lake_storage *storage,
                                          const char *root) {
    size_t length = strlen(root);
    while (length > 0 && root[length - 1] == '/')
        length--;
    sk_arena *arena = sk_arena_create();
    sk_lake_snapshot *snapshot = SK_NEW(arena, sk_lake_snapshot);
    *snapshot = (sk_lake_snapshot){arena, cache, *storage, sk_arena_text_n(arena, root, length)};
    snapshot->storage.worker = sk_arena_text(arena, storage->worker);
    return snapshot;
}

void sk_lake_snapshot_destroy(sk_lake_snapshot *snapshot) {
    if (!snapshot)
        return;
    if (snapshot->free_state)
        snapshot->free_state(snapshot->state);
    SK_EACH (held, snapshot->held)
        sk_lake_cache_release(snapshot->cache, *held);
    sk_arena_destroy(snapshot->arena);
}

/* ---- Metadata files ---- */

typedef struct {
    sk_lake_read *read;
    const char *key;
    const sk_lake_cached *loaded;
} missing_file;

typedef struct {
    const sk_lake_snapshot *snapshot;
    SK_LIST(missing_file) files;
} loader;

bool sk_lake_keep_bytes(sk_bytes content, sk_lake_cached *decoded, sk_error *error) {
    (void)error;
    content.data = sk_arena_copy(decoded->arena, content.data, content.size);
    decoded->value = sk_arena_copy(decoded->arena, &content, sizeof content);
    decoded->bytes = content.size;
    return true;
}

static bool load_one(void *context, size_t index, sk_error *error) {
    const loader *loading = context;
    const sk_lake_storage *storage = &loading->snapshot->storage;
    missing_file *file = &loading->files.items[index];
    sk_lake_decoder decode = file->read->decode ? file->read->decode : sk_lake_keep_bytes;
    sk_lake_cached decoded = {sk_arena_create()};
    sk_buffer content = {0};
    bool ok = storage->read(storage, file->read->location, &content, error) &&
              (content.size >= file->read->size ||
               sk_fail(error, SK_STATE_CORRUPT, "%s has %zu of its %" PRIu64 " bytes", file->read->location,
                       content.size, file->read->size)) &&
              (decode((sk_bytes){(const uint8_t *)sk_buffer_text(&content), content.size}, &decoded, error) ||
               sk_fail(error, error->sqlstate, "%s: %s", file->read->location, error->message));
    sk_buffer_free(&content);
    if (ok)
        file->loaded = sk_lake_cache_put(loading->snapshot->cache, file->key, decoded);
    else
        sk_arena_destroy(decoded.arena);
    return ok;
}

static void hold(sk_lake_snapshot *snapshot, sk_lake_read *read, const sk_lake_cached *cached) {
    SK_PUSH(snapshot->arena, snapshot->held, cached);
    read->value = cached->value;
}

bool sk_lake_load(sk_lake_snapshot *snapshot, sk_lake_reads reads, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    loader loading = {snapshot};
    SK_EACH (read, reads) {
        const char *key = sk_arena_format(arena, "%s\n%" PRIxPTR "\n%s\n%s", snapshot->storage.worker ?: "",
                                          (uintptr_t)read->decode, read->stamp, read->location);
        const sk_lake_cached *cached = sk_lake_cache_get(snapshot->cache, key);
        if (cached)
            hold(snapshot, read, cached);
        else
            SK_PUSH(arena, loading.files, (missing_file){read, key});
    }
    bool ok = sk_in_parallel(loading.files.count, PARALLEL_READS, load_one, &loading, error);
    SK_EACH (file, loading.files)
        if (file->loaded)
            hold(snapshot, file->read, file->loaded);
    sk_arena_destroy(arena);
    return ok;
}

sk_lake_read sk_lake_read_of(sk_arena *arena, const sk_object *object, sk_lake_decoder decode) {
    const char *stamp = sk_arena_format(arena, "%" PRIu64 " %" PRId64 " %s", object->size, object->modified,
                                        object->etag ?: "");
    return (sk_lake_read){object->url, stamp, decode, object->size};
}

bool sk_lake_list(sk_lake_snapshot *snapshot, const char *subfolder, const char *after,
                  sk_object_listing *listing, sk_error *error) {
    *listing = (sk_object_listing){0};
    const char *folder = sk_arena_format(snapshot->arena, "%s/%s", snapshot->root, subfolder);
    return snapshot->storage.list(&snapshot->storage, snapshot->arena, folder, after, listing, error);
}

/* ---- Locations ---- */

const char *sk_lake_file_name(const char *location) {
    const char *slash = strrchr(location, '/');
    return slash ? slash + 1 : location;
}

/* Writers differ in how they spell the scheme of one place: file:/a, file:///a and /a; s3a://b and s3://b. */
static const char *without_scheme(const char *path) {
    static const char *const schemes[] = {"s3:", "s3a:", "s3n:", "file://", "file:", "./"};
    for (size_t i = 0; i < SK_COUNT(schemes); i++)
        if (strncmp(path, schemes[i], strlen(schemes[i])) == 0)
            return path + strlen(schemes[i]);
    return path;
}

static const char *path_below(const char *origin, const char *path) {
    origin = without_scheme(origin);
    path = without_scheme(path);
    size_t length = strlen(origin);
    while (length > 0 && origin[length - 1] == '/')
        length--;
    return strncmp(origin, path, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

const char *sk_lake_locate(const sk_lake_snapshot *snapshot, sk_arena *arena, const char *origin,
                           const char *path, sk_error *error) {
    const char *relative = origin ? path_below(origin, path) : NULL;
    if (relative)
        return sk_arena_format(arena, "%s/%s", snapshot->root, relative);
    const char *rest = without_scheme(path);
    bool in_store = strncmp(path, "s3", 2) == 0 && rest != path;
    if (in_store && !snapshot->storage.worker)
        return sk_arena_format(arena, "s3:%s", rest);
    if (!in_store && snapshot->storage.worker && rest[0] == '/')
        return sk_arena_text(arena, rest);
    sk_fail(error, SK_STATE_UNSUPPORTED, "it names the file \"%s\", which is not in %s", path,
            snapshot->storage.worker ? "the worker's data folder" : "an S3 store");
    return NULL;
}

/* ---- Scans ---- */

bool sk_lake_snapshot_list(sk_lake_snapshot *snapshot, sk_lake_scan *scan, sk_error *error) {
    json_t *columns = json_object();
    SK_EACH (column, snapshot->columns)
        json_object_set_new(columns, column->name, sk_lake_field_json(column));
    scan->detail =
        json_pack("{ssssso}", "source", SK_LAKE_SOURCE, "match", snapshot->match, "columns", columns);
    return snapshot->list(snapshot, scan, error);
}

static bool fits_bound(sk_lake_value value) {
    return value.kind == SK_LAKE_INTEGER && value.integer == (int64_t)value.integer;
}

static const sk_bounds *find_bounds(sk_arena *arena, sk_lake_fields columns, sk_lake_ranger ranger,
                                    void *context) {
    sk_bounds *bounds = SK_NEW_ARRAY(arena, sk_bounds, columns.count);
    for (size_t i = 0; i < columns.count; i++) {
        bounds[i].has_nulls = true;
        sk_type_kind kind = columns.items[i].type->kind;
        if (!sk_kind_is_integer(kind) && kind != SK_KIND_DATE)
            continue;
        sk_lake_range range = ranger(context, &columns.items[i]);
        if (fits_bound(range.lower) && fits_bound(range.upper) && range.lower.integer <= range.upper.integer)
            bounds[i] = (sk_bounds){.known = true,
                                    .has_nulls = !range.no_nulls,
                                    .least = (int64_t)range.lower.integer,
                                    .greatest = (int64_t)range.upper.integer};
    }
    return bounds;
}

bool sk_lake_scan_add(const sk_lake_snapshot *snapshot, sk_lake_scan *scan, sk_lake_file file,
                      json_t *locator, sk_lake_ranger ranger, void *context, sk_error *error) {
    file.rows = SK_MAX(file.rows, 1);
    json_object_set_new(locator, "source", json_string(SK_LAKE_SOURCE));
    json_object_set_new(locator, "size", json_integer((json_int_t)file.size));
    json_object_set_new(locator, "rows", json_integer((json_int_t)file.rows));
    bool named = json_object_set_new(locator, "location", json_string(file.location)) == 0;
    file.locator = sk_json_dump(scan->arena, locator);
    json_decref(locator);
    if (!named)
        return sk_fail(error, SK_STATE_CORRUPT, "the name of one of its data files is not UTF-8");
    file.location = sk_arena_text(scan->arena, file.location);
    file.bounds = find_bounds(scan->arena, snapshot->columns, ranger, context);
    SK_PUSH(scan->arena, scan->files, file);
    return true;
}

bool sk_lake_set_constant(sk_arena *arena, json_t *locator, const sk_lake_field *field, sk_lake_value value,
                          sk_error *error) {
    json_t *json =
        value.kind == SK_LAKE_NULL ? json_null() : json_string(sk_lake_value_text(arena, field->type, value));
    if (!json)
        return sk_fail(error, SK_STATE_DATA, "a partition value of column \"%s\" cannot be read as %s",
                       field->name, field->type->sql);
    if (!json_object_get(locator, "values"))
        json_object_set_new(locator, "values", json_object());
    json_object_set_new(json_object_get(locator, "values"), sk_arena_format(arena, "%" PRId64, field->id),
                        json);
    return true;
}

const char *sk_lake_time_text(sk_arena *arena, int64_t microseconds) {
    return sk_lake_value_text(arena, sk_type_plain(SK_KIND_TIMESTAMP_TZ), sk_lake_integer(microseconds));
}
