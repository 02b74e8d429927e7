#include "coordinator/lake/rest/tables.h"

#include "common/lake/iceberg/files.h"
#include "skein/http.h"
#include "skein/object.h"
#include "skein/report.h"

#include <string.h>

#define NOT_THERE "it does not exist in the Iceberg catalog"

enum {
    STATUS_FORBIDDEN = 403,
    STATUS_NOT_FOUND = 404,
    MOST_PAGES = 100000,
    DEEPEST_NAMESPACE = 16
};

static const char *encoded(sk_arena *arena, const char *text) {
    sk_buffer url = {0};
    sk_buffer_add_url_encoded(&url, text);
    return sk_buffer_finish(&url, arena);
}

const char *sk_rest_path(sk_arena *arena, sk_rest_name name) {
    return sk_arena_format(arena, "namespaces/%s/tables%s%s", encoded(arena, name.space),
                           name.name ? "/" : "", encoded(arena, name.name ?: ""));
}

/* ---- Listing ---- */

/*
 * Appends the member `key` of every page. A namespace that was dropped a moment ago, or that this client may
 * not look into, is empty.
 */
static bool read_pages(sk_rest_client *client, sk_arena *arena, const char *path, const char *key,
                       json_t *items, sk_error *error) {
    const char *token = NULL;
    for (int page = 0; page < MOST_PAGES; page++) {
        sk_rest_call call = {.path =
                                 token ? sk_arena_format(arena, "%s%cpageToken=%s", path,
                                                         strchr(path, '?') ? '&' : '?', encoded(arena, token))
                                       : path};
        json_t *reply = sk_rest_send(client, &call, error);
        if (!reply)
            return !token && strcmp(path, "namespaces") != 0 &&
                   (call.status == STATUS_NOT_FOUND || call.status == STATUS_FORBIDDEN);
        json_array_extend(items, json_object_get(reply, key));
        const char *next = sk_arena_text(arena, sk_member_text(reply, "next-page-token"));
        json_decref(reply);
        if (!next || !*next)
            return true;
        if (token && strcmp(token, next) == 0)
            break;
        token = next;
    }
    return sk_fail(error, SK_STATE_IO, "a listing of the Iceberg catalog does not end");
}

static const char *join_levels(sk_arena *arena, const json_t *levels) {
    sk_buffer text = {0};
    size_t index;
    const json_t *level;
    json_array_foreach (levels, index, level)
        sk_buffer_format(&text, "%s%s", index ? SK_NAMESPACE_SEPARATOR : "", json_string_value(level) ?: "");
    return sk_buffer_finish(&text, arena);
}

static bool list_tables(sk_rest_client *client, sk_arena *arena, const char *space, sk_rest_listing *listing,
                        sk_error *error) {
    json_t *tables = json_array(), *table;
    size_t index;
    bool ok =
        read_pages(client, arena, sk_rest_path(arena, (sk_rest_name){space}), "identifiers", tables, error);
    json_array_foreach (tables, index, table)
        if (sk_member_text(table, "name"))
            SK_PUSH(arena, listing->tables,
                    (sk_rest_name){space, sk_arena_text(arena, sk_member_text(table, "name"))});
    json_decref(tables);
    return ok;
}

/* A server without nested namespaces ignores `parent`, and lists the top ones again. */
static bool list_below(sk_rest_client *client, sk_arena *arena, const char *parent, size_t depth,
                       sk_rest_listing *listing, sk_error *error) {
    const char *path =
        parent ? sk_arena_format(arena, "namespaces?parent=%s", encoded(arena, parent)) : "namespaces";
    const char *within = parent ? sk_arena_format(arena, "%s" SK_NAMESPACE_SEPARATOR, parent) : "";
    json_t *spaces = json_array();
    bool ok = read_pages(client, arena, path, "namespaces", spaces, error);
    for (size_t i = 0; ok && i < json_array_size(spaces); i++) {
        const json_t *levels = json_array_get(spaces, i);
        const char *space = join_levels(arena, levels);
        if (!*space || strncmp(space, within, strlen(within)) != 0 ||
            (parent && json_array_size(levels) != depth + 1))
            continue;
        SK_PUSH(arena, listing->spaces, space);
        ok = list_tables(client, arena, space, listing, error) &&
             (depth == DEEPEST_NAMESPACE || list_below(client, arena, space, depth + 1, listing, error));
    }
    json_decref(spaces);
    return ok;
}

bool sk_rest_list(sk_rest_client *client, sk_arena *arena, sk_rest_listing *listing, sk_error *error) {
    return list_below(client, arena, NULL, 0, listing, error);
}

/* ---- Loading ---- */

static const char *setting(const json_t *specific, const json_t *general, const char *key) {
    return sk_member_text(specific, key) ?: sk_member_text(general, key);
}

static void grant(const char *prefix, const json_t *specific, const json_t *general) {
    const char *by_path = setting(specific, general, "s3.path-style-access");
    sk_grant vended = {
        .prefix = prefix,
        .access_key = setting(specific, general, "s3.access-key-id"),
        .secret_key = setting(specific, general, "s3.secret-access-key"),
        .session_token = setting(specific, general, "s3.session-token"),
        .endpoint = setting(specific, general, "s3.endpoint"),
        .region = setting(specific, general, "s3.region") ?: setting(specific, general, "client.region"),
        .addressing = !by_path                       ? NULL
                      : strcmp(by_path, "true") == 0 ? "path"
                                                     : "virtual",
    };
    if (prefix && (vended.access_key || vended.endpoint || vended.region))
        sk_object_grant(&vended);
}

/* A credential's prefix may be as wide as "s3", but it was vended for one table and is kept to that table's
 * folders. */
static void grant_for(const char *folder, const json_t *reply) {
    const json_t *best = NULL, *credential;
    size_t index, longest = 0;
    json_array_foreach (json_object_get(reply, "storage-credentials"), index, credential) {
        const char *prefix = sk_member_text(credential, "prefix") ?: "";
        size_t shared = SK_MIN(strlen(prefix), strlen(folder ?: ""));
        if (folder && strncmp(prefix, folder, shared) == 0 && shared >= longest) {
            best = json_object_get(credential, "config");
            longest = shared;
        }
    }
    grant(folder, best, json_object_get(reply, "config"));
}

json_t *sk_rest_describe(sk_rest_client *client, sk_rest_call *call, sk_error *error) {
    json_t *reply = sk_rest_send(client, call, error);
    if (!reply)
        return NULL;
    json_t *metadata = json_object_get(reply, "metadata");
    const json_t *properties = json_object_get(metadata, "properties");
    const char *location = sk_member_text(metadata, "location");
    if (!location || strncmp(location, "s3", 2) != 0) {
        sk_fail(error, SK_STATE_UNSUPPORTED, "its location, \"%s\", is not in an S3 store", location ?: "");
        json_decref(reply);
        return NULL;
    }
    grant_for(location, reply);
    grant_for(sk_member_text(properties, "write.data.path"), reply);
    grant_for(sk_member_text(properties, "write.metadata.path"), reply);
    json_incref(metadata);
    json_decref(reply);
    return metadata;
}

json_t *sk_rest_load(sk_rest_client *client, sk_rest_name name, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    sk_rest_call call = {.path = sk_rest_path(arena, name)};
    json_t *metadata = sk_rest_describe(client, &call, error);
    if (call.status == STATUS_NOT_FOUND)
        sk_fail(error, SK_STATE_NO_TABLE, NOT_THERE);
    sk_arena_destroy(arena);
    return metadata;
}

bool sk_rest_drop(sk_rest_client *client, sk_rest_name name, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    sk_rest_call call = {"DELETE", sk_rest_path(arena, name)};
    json_decref(sk_rest_send(client, &call, error));
    sk_arena_destroy(arena);
    return call.status / 100 == 2 ||
           (call.status == STATUS_NOT_FOUND && sk_fail(error, SK_STATE_NO_TABLE, NOT_THERE));
}

sk_lake_snapshot *sk_rest_snapshot(sk_lake_cache *cache, json_t *metadata, sk_lake_at at, sk_error *error) {
    if (!metadata)
        return NULL;
    sk_lake_snapshot *snapshot =
        sk_lake_snapshot_create(cache, &sk_lake_store, sk_member_text(metadata, "location"));
    bool ok = sk_iceberg_open(snapshot, metadata, at, error);
    json_decref(metadata);
    if (ok)
        return snapshot;
    sk_lake_snapshot_destroy(snapshot);
    return NULL;
}
