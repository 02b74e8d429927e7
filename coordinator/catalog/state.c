#include "coordinator/catalog/state.h"

#include "coordinator/catalog/census.h"
#include "skein/fault.h"
#include "skein/file.h"

#include <dirent.h>
#include <errno.h>
#include <event2/http.h>
#include <event2/util.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    STATE_VERSION = 1
};

struct sk_state {
    char *saved;
    char *workers;
    int lock;
};

const char *sk_random_key(sk_arena *arena) {
    uint64_t key;
    evutil_secure_rng_get_bytes(&key, sizeof key);
    return sk_arena_format(arena, "%016" PRIx64, key);
}

static bool lock_folder(sk_state *state, const char *folder, sk_error *error) {
    state->lock = open(state->workers, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (state->lock < 0)
        return sk_fail_system(error, "cannot open %s", state->workers);
    /* A file system that has no locks is no reason to refuse. */
    if (flock(state->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return sk_fail(error, SK_STATE_IO, "another coordinator is using the state folder %s", folder);
    return true;
}

sk_state *sk_state_open(const char *folder, sk_error *error) {
    sk_state *state = sk_allocate(sizeof *state);
    *state =
        (sk_state){sk_format("%s/catalog/saved.json", folder), sk_format("%s/catalog/workers", folder), -1};
    if (sk_folder_create(state->workers, 0700, error) && sk_file_sync(folder, error) &&
        lock_folder(state, folder, error))
        return state;
    sk_state_close(state);
    return NULL;
}

void sk_state_close(sk_state *state) {
    if (!state)
        return;
    if (state->lock >= 0)
        close(state->lock);
    free(state->saved);
    free(state->workers);
    free(state);
}

static bool store(const char *path, const json_t *content, sk_error *error) {
    json_t *versioned = json_pack("{si}", "version", STATE_VERSION);
    json_object_update(versioned, (json_t *)content);
    char *text = json_dumps(versioned, JSON_COMPACT);
    bool ok = text ? sk_file_replace(path, text, strlen(text), 0600, error)
                   : sk_fail(error, SK_STATE_RESOURCES, "out of memory while writing %s", path);
    free(text);
    json_decref(versioned);
    return ok;
}

/* Starting without a file that is damaged would give partial answers, or sweep written tables away. */
static json_t *load(const char *path, bool (*is_valid)(json_t *content), sk_error *error) {
    json_error_t problem;
    json_t *content = json_load_file(path, 0, &problem);
    uint64_t version = sk_member_count(content, "version");
    if (version == STATE_VERSION && is_valid(content))
        return content;
    if (version && version != STATE_VERSION)
        sk_fail(error, SK_STATE_UNSUPPORTED,
                "%s has format version %" PRIu64 ", and this Skein reads version %d", path, version,
                STATE_VERSION);
    else
        sk_fail(error, SK_STATE_CORRUPT, "%s is damaged: %s", path,
                content ? "a field is missing" : problem.text);
    json_decref(content);
    return NULL;
}

bool sk_written_file_is_valid(const json_t *file) {
    return sk_member_text(file, "name") && sk_member_text(file, "worker") && sk_member_text(file, "shape") &&
           sk_shape_is_valid(json_object_get(file, "columns"));
}

static bool is_valid_table(const json_t *table) {
    const json_t *files = json_object_get(table, "files");
    for (size_t i = 0; i < json_array_size(files); i++)
        if (!sk_written_file_is_valid(json_array_get(files, i)))
            return false;
    return json_is_array(files) && sk_member_text(table, "name") && sk_member_text(table, "id") &&
           sk_shape_is_valid(json_object_get(table, "columns"));
}

static bool is_valid_saved(json_t *saved) {
    json_t *tables = json_object_get(saved, "tables");
    json_t *views = json_object_get(saved, "views");
    bool valid = sk_member_text(saved, "owner") && json_is_object(tables) && json_is_object(views);
    const char *key;
    const json_t *item;
    json_object_foreach (tables, key, item)
        valid &= is_valid_table(item);
    json_object_foreach (views, key, item)
        valid &= sk_member_text(item, "name") && sk_member_text(item, "sql");
    return valid;
}

json_t *sk_state_load_saved(sk_state *state, sk_error *error) {
    if (state && (access(state->saved, F_OK) == 0 || errno != ENOENT))
        return load(state->saved, is_valid_saved, error);
    sk_arena *arena = sk_arena_create();
    json_t *saved = json_pack("{ss s{} s{}}", "owner", sk_random_key(arena), "tables", "views");
    sk_arena_destroy(arena);
    if (sk_state_store_saved(state, saved, error))
        return saved;
    json_decref(saved);
    return NULL;
}

static bool is_valid_worker(json_t *record) {
    return sk_member_text(record, "name") && sk_member_text(record, "address") &&
           sk_report_is_valid(json_object_get(record, "report"));
}

static int is_record(const struct dirent *entry) {
    const char *extension = strrchr(entry->d_name, '.');
    return extension && strcmp(extension, ".json") == 0;
}

json_t *sk_state_load_workers(sk_state *state, sk_error *error) {
    struct dirent **entries = NULL;
    int count = state ? scandir(state->workers, &entries, is_record, NULL) : 0;
    bool ok = count >= 0 || sk_fail_system(error, "cannot read %s", state->workers);
    json_t *records = json_array();
    for (int i = 0; i < count; i++) {
        char *path = sk_format("%s/%s", state->workers, entries[i]->d_name);
        ok = ok && json_array_append_new(records, load(path, is_valid_worker, error)) == 0;
        free(path);
        free(entries[i]);
    }
    free(entries);
    if (ok)
        return records;
    json_decref(records);
    return NULL;
}

bool sk_state_store_saved(sk_state *state, const json_t *saved, sk_error *error) {
    return !state || store(state->saved, saved, error);
}

bool sk_state_store_worker(sk_state *state, const char *name, const json_t *record, sk_error *error) {
    if (!state)
        return true;
    if (sk_fault("catalog.remember"))
        return sk_fail(error, SK_STATE_IO, "injected fault while remembering a worker");
    char *encoded = evhttp_uriencode(name, -1, false);
    char *path = sk_format("%s/%s.json", state->workers, encoded);
    bool ok;
    if (record)
        ok = store(path, record, error);
    else if (unlink(path) != 0 && errno != ENOENT)
        ok = sk_fail_system(error, "cannot remove %s", path);
    else
        ok = sk_file_sync(state->workers, error);
    free(path);
    free(encoded);
    return ok;
}
