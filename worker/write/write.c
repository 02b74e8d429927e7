#include "worker/write/write.h"

#include "skein/fault.h"
#include "skein/file.h"
#include "skein/log.h"
#include "worker/source/sources.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/*
 * Parquet would lose something of these, wherever in a type they appear: HUGEINT becomes DOUBLE, for one. A
 * column that has one is stored as text, and a scan casts it back.
 */
static const char *const lossy_types[] = {"HUGEINT", "INTERVAL", "TIME WITH TIME ZONE",
                                          "TIMETZ",  "BIT",      "BIGNUM"};

static bool skip_text(const char **at, const char *text) {
    size_t length = strlen(text);
    bool found = strncmp(*at, text, length) == 0;
    *at += found ? length : 0;
    return found;
}

static bool skip_key(const char **at) {
    size_t length = strspn(*at, "0123456789abcdef-");
    *at += length;
    return length >= 16;
}

bool sk_is_written_name(const char *name) {
    return (skip_text(&name, SK_ROOT_DURABLE "/") || skip_text(&name, SK_ROOT_TEMPORARY "/")) &&
           skip_key(&name) && skip_text(&name, "/") && skip_key(&name) && skip_text(&name, "/") &&
           skip_key(&name) && strcmp(name, ".parquet") == 0;
}

/* Cuts the last part off a path. */
static char *parent(char *path) {
    *strrchr(path, '/') = '\0';
    return path;
}

void sk_written_remove(const sk_folders *folders, const char *name) {
    sk_arena *arena = sk_arena_create();
    char *path = sk_arena_text(arena, sk_is_written_name(name) ? sk_part_path(arena, folders, name) : NULL);
    if (path && !sk_fault("write.remove")) {
        if (unlink(path) != 0 && errno != ENOENT)
            sk_log(SK_LOG_WARNING, 0, "cannot remove %s: %s", path, strerror(errno));
        rmdir(parent(path));
    }
    sk_arena_destroy(arena);
}

/* A task that runs again has a new id, so no file is ever written twice. */
static const char *file_name(sk_arena *arena, const sk_task *task) {
    return sk_arena_format(arena, "%s/%016" PRIx64 "-%" PRIu32 ".parquet", task->output.destination,
                           task->query, task->id);
}

static const char *file_path(sk_arena *arena, const sk_source_site *site, const sk_task *task,
                             sk_error *error) {
    const char *name = file_name(arena, task);
    const char *path = sk_part_path(arena, &site->folders, name);
    if (!sk_is_written_name(name)) {
        sk_fail(error, SK_STATE_PROTOCOL, "\"%s\" is not a place for written tables",
                task->output.destination);
        return NULL;
    }
    if (!path)
        sk_fail(error, SK_STATE_IO, "worker %s cannot store a table: it was started without --data",
                site->worker);
    return path;
}

static bool is_lossy(const char *type) {
    for (size_t i = 0; i < SK_COUNT(lossy_types); i++)
        if (strstr(type, lossy_types[i]))
            return true;
    return false;
}

static void add_copy(const sk_task *task, const char *select, const char *path, sk_buffer *statement) {
    sk_columns columns = task->output.columns;
    for (size_t i = 0; i < columns.count; i++) {
        const char *type = columns.items[i].type;
        sk_buffer_add_text(statement, i ? ", " : "COPY (SELECT ");
        sk_buffer_format(statement, "CAST(#%zu AS %s)%s AS ", i + 1, type, is_lossy(type) ? "::VARCHAR" : "");
        sk_buffer_add_identifier(statement, columns.items[i].name);
    }
    sk_buffer_format(statement, " FROM (%s\n)) TO ", select);
    sk_buffer_add_literal(statement, path);
    sk_buffer_add_text(statement, " (FORMAT parquet, USE_TMP_FILE false)");
}

bool sk_sources_begin_write(sk_sources *sources, const sk_task *task, const char *select,
                            sk_buffer *statement, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    const char *path = file_path(arena, sk_sources_site(sources), task, error);
    bool ok = path && sk_folder_create(parent(sk_arena_text(arena, path)), 0777, error);
    if (ok && sk_fault("write.begin"))
        ok = sk_fail(error, SK_STATE_IO, "injected fault before a write");
    if (ok)
        add_copy(task, select, path, statement);
    sk_arena_destroy(arena);
    return ok;
}

/* The file, and each folder that may be new: the write's, the owner's, the root and the one that holds it. */
static bool make_durable(sk_arena *arena, const char *file, sk_error *error) {
    char *path = sk_arena_text(arena, file);
    if (sk_fault("write.sync"))
        return sk_fail(error, SK_STATE_IO, "injected fault before a written file was flushed");
    bool ok = sk_file_sync(path, error);
    for (int level = 0; ok && level < 4; level++)
        ok = sk_file_sync(*parent(path) ? path : "/", error);
    return ok;
}

static bool describe_written(sk_arena *arena, const sk_source_site *site, const char *path, json_t *part,
                             sk_error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return sk_fail_system(error, "cannot find %s", path);
    json_object_update_new(part,
                           json_pack("{ss sI ss}", "source", sk_parquet_format.name, "size",
                                     (json_int_t)status.st_size, "stamp", sk_file_stamp(arena, &status)));
    sk_data_file file = {.arena = arena, .path = path};
    if (duckdb_connect(site->database, &file.connection) == DuckDBError)
        return sk_fail(error, SK_STATE_RESOURCES, "cannot connect to the engine");
    bool ok = sk_parquet_format.describe(&file, part, error);
    duckdb_disconnect(&file.connection);
    return ok;
}

/* `written` is the file as a part, with its `columns` in place of a shape. */
bool sk_sources_finish_write(sk_sources *sources, const sk_task *task, sk_buffer *written, sk_error *error) {
    const sk_source_site *site = sk_sources_site(sources);
    sk_arena *arena = sk_arena_create();
    json_t *part = json_pack("{ss}", "name", file_name(arena, task));
    const char *path = file_path(arena, site, task, error);
    bool ok = path && make_durable(arena, path, error) && describe_written(arena, site, path, part, error);
    if (ok && sk_fault("write.finish"))
        ok = sk_fail(error, SK_STATE_IO, "injected fault after a write");
    if (ok) {
        size_t size = json_dumpb(part, NULL, 0, JSON_COMPACT);
        written->size += json_dumpb(part, sk_buffer_reserve(written, size), size, JSON_COMPACT);
    }
    json_decref(part);
    sk_arena_destroy(arena);
    return ok;
}
