#include "worker/source/lake/folder.h"

#include "common/lake/lake.h"
#include "skein/lake.h"
#include "worker/source/file/format.h"
#include "worker/source/lake/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *sk_lake_metadata_folder(int table) {
    static const char delta[] = SK_DELTA_FOLDER, iceberg[] = SK_ICEBERG_FOLDER;
    struct stat status;
    if (fstatat(table, delta, &status, 0) == 0 && S_ISDIR(status.st_mode))
        return delta;
    int descriptor = openat(table, iceberg, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = descriptor >= 0 ? fdopendir(descriptor) : NULL;
    if (!folder) {
        if (descriptor >= 0)
            close(descriptor);
        return NULL;
    }
    const struct dirent *entry;
    while ((entry = readdir(folder)) && !sk_is_iceberg_metadata(entry->d_name))
        continue;
    closedir(folder);
    return entry ? iceberg : NULL;
}

bool sk_is_lake_entry(const char *data, const char *name) {
    const char *last = data && name ? strchr(name, '/') : NULL;
    if (!last || (strcmp(last + 1, SK_DELTA_FOLDER) != 0 && strcmp(last + 1, SK_ICEBERG_FOLDER) != 0))
        return false;
    char *path = sk_format("%s/%s", data, name);
    struct stat status;
    bool is_plain_file = stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
    free(path);
    return !is_plain_file;
}

/* ---- The data folder as a storage ---- */

static const char *local_path(sk_arena *arena, const char *data, const char *location, sk_error *error) {
    const char *path = sk_lake_url(arena, data, location, error);
    return !path || path[0] == '/' || sk_fail(error, SK_STATE_PROTOCOL, "\"%s\" is not a path", location)
               ? path
               : NULL;
}

static bool list_folder(const sk_lake_storage *storage, sk_arena *arena, const char *folder,
                        const char *after, sk_object_listing *listing, sk_error *error) {
    const char *path = local_path(arena, storage->context, folder, error);
    return path && sk_object_list(arena, path, false, after, listing, error);
}

static bool read_file(const sk_lake_storage *storage, const char *location, sk_buffer *content,
                      sk_error *error) {
    sk_arena *arena = sk_arena_create();
    const char *path = local_path(arena, storage->context, location, error);
    bool ok = path && sk_object_read(path, SK_LAKE_FILE_LIMIT, content, error);
    sk_arena_destroy(arena);
    return ok;
}

/* A table that cannot be opened is described all the same, and each query on it finds out why for itself. */
json_t *sk_lake_part(const char *data, const char *location) {
    bool in_store = sk_local_path(location) == NULL;
    sk_lake_storage folder = {"this", list_folder, read_file, (void *)data};
    sk_lake_cache *cache = sk_lake_cache_create(0);
    sk_error ignored;
    sk_lake_snapshot *snapshot =
        sk_lake_open(cache, in_store ? &sk_lake_store : &folder, location, (sk_lake_at){0}, &ignored);
    sk_arena *arena = sk_arena_create();
    json_t *part = sk_lake_describe(snapshot);
    json_object_set_new(part, "digest", json_string(sk_hash_text(arena, snapshot ? snapshot->identity : "")));
    json_object_set_new(part, "detail", json_pack("{ss*}", "url", in_store ? location : NULL));
    sk_arena_destroy(arena);
    sk_lake_snapshot_destroy(snapshot);
    sk_lake_cache_destroy(cache);
    return part;
}

/* ---- For the coordinator ---- */

static bool serve_listing(sk_arena *arena, const char *path, const char *after, sk_buffer *content,
                          sk_error *error) {
    sk_object_listing listing = {0};
    if (!sk_object_list(arena, path, false, after, &listing, error))
        return false;
    json_t *files = json_array();
    SK_EACH (object, listing.objects)
        json_array_append_new(files, json_pack("{ss sI ss* sI}", "name", sk_lake_file_name(object->url),
                                               "size", (json_int_t)object->size, "etag", object->etag,
                                               "modified", (json_int_t)object->modified));
    sk_json_add(content, files);
    return true;
}

static bool serve_piece(sk_arena *arena, const char *path, uint64_t offset, sk_buffer *content,
                        sk_error *error) {
    sk_object file;
    return sk_object_stat(arena, path, &file, error) &&
           (offset >= file.size ||
            sk_object_read_range(path, NULL, offset, SK_MIN(file.size - offset, SK_READ_PIECE), content,
                                 error));
}

bool sk_lake_serve(const char *data, const sk_message *request, sk_buffer *content, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    const char *path = local_path(arena, data, request->read.path, error);
    bool ok = path && (request->read.list ? serve_listing(arena, path, request->read.after, content, error)
                                          : serve_piece(arena, path, request->read.offset, content, error));
    sk_arena_destroy(arena);
    return ok;
}
