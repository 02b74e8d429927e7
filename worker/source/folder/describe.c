#include "worker/source/folder/describe.h"

#include "skein/fault.h"
#include "skein/log.h"
#include "skein/paths.h"
#include "worker/source/folder/entries.h"
#include "worker/source/folder/formats.h"
#include "worker/source/folder/part.h"
#include "worker/source/lake/folder.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    SLOW_BYTES = 4 << 20,
    STALL_MICROSECONDS = 20000,
};

#define CHANGED "it changed while it was being read"

static const sk_file_format *format_of(sk_arena *arena, const char *name) {
    sk_path_meaning meaning = sk_classify_path(arena, name ? name : "", false);
    return meaning.role == SK_ROLE_DATA ? sk_file_format_named(meaning.format) : NULL;
}

bool sk_describe_is_slow(const json_t *request) {
    sk_arena *arena = sk_arena_create();
    uint64_t bytes = 0;
    size_t index;
    const json_t *entry;
    json_array_foreach (json_object_get(request, "files"), index, entry)
        if (sk_member_flag(entry, "digest") ||
            format_of(arena, sk_member_text(entry, "name")) != &sk_parquet_format)
            bytes += sk_member_count(entry, "size");
    sk_arena_destroy(arena);
    return bytes > SLOW_BYTES;
}

static bool is_as_listed(const sk_data_file *file, const json_t *entry, struct stat *status) {
    if (!file->path || stat(file->path, status) != 0)
        return false;
    json_t *version = sk_entry_version(file->arena, status, file->options);
    bool same = json_equal(json_object_get(version, "stamp"), json_object_get(entry, "stamp")) &&
                json_equal(json_object_get(version, "reading"), json_object_get(entry, "reading"));
    json_decref(version);
    return same;
}

static json_t *passing_problem(const char *problem) {
    return json_pack("{ss sb}", "problem", problem, "transient", true);
}

/* Takes over the part, which is NULL if the file needed no description. */
static json_t *finish(const sk_data_file *file, const json_t *entry, json_t *part) {
    part = part ? part : json_object();
    bool needs_digest = sk_member_flag(entry, "digest") && !sk_member_text(part, "problem");
    const char *digest = needs_digest ? sk_part_digest(file) : NULL;
    const char *problem = needs_digest && !digest ? strerror(errno) : NULL;
    struct stat status;
    problem = is_as_listed(file, entry, &status) ? problem : CHANGED;
    if (problem) {
        json_decref(part);
        return passing_problem(problem);
    }
    if (digest)
        json_object_set_new(part, "digest", json_string(digest));
    if (sk_member_text(part, "problem") && !*file->stopping)
        sk_log(SK_LOG_WARNING, 0, "cannot read %s: %s", file->path, sk_member_text(part, "problem"));
    return part;
}

typedef struct {
    sk_data_file *files;
    sk_found_file *found;
    size_t *positions; /* in the request */
    size_t count;
} readable_files;

static void describe_readable(sk_arena *arena, readable_files readable, json_t **all) {
    json_t **parts = SK_NEW_ARRAY(arena, json_t *, readable.count);
    bool *lasting = SK_NEW_ARRAY(arena, bool, readable.count);
    sk_part_describe_all(readable.files, readable.found, readable.count, parts, lasting);
    for (size_t i = 0; i < readable.count; i++) {
        if (!lasting[i])
            json_object_set_new(parts[i], "transient", json_true());
        all[readable.positions[i]] = parts[i];
    }
}

json_t *sk_describe_batch(const sk_folders *folders, duckdb_connection connection, const json_t *request,
                          const atomic_bool *stopping) {
    const json_t *entries = json_object_get(request, "files");
    const char *table = sk_member_text(request, "table");
    size_t count = table ? json_array_size(entries) : 0;
    sk_arena *arena = sk_arena_create();
    json_t *options = sk_options_load(folders);
    sk_data_file *files = SK_NEW_ARRAY(arena, sk_data_file, count);
    json_t **parts = SK_NEW_ARRAY(arena, json_t *, count);
    readable_files readable = {SK_NEW_ARRAY(arena, sk_data_file, count),
                               SK_NEW_ARRAY(arena, sk_found_file, count), SK_NEW_ARRAY(arena, size_t, count)};
    for (size_t i = 0; i < count; i++) {
        const json_t *entry = json_array_get(entries, i);
        sk_found_file found = {sk_member_text(entry, "name"), table,
                               format_of(arena, sk_member_text(entry, "name"))};
        files[i] =
            (sk_data_file){connection, arena, found.format ? sk_part_path(arena, folders, found.name) : NULL,
                           sk_table_options_find(options, table), stopping};
        if (!is_as_listed(&files[i], entry, &found.status)) {
            parts[i] = passing_problem(CHANGED);
        } else if (sk_member_flag(entry, "describe")) {
            readable.files[readable.count] = files[i];
            readable.found[readable.count] = found;
            readable.positions[readable.count++] = i;
        }
    }
    if (sk_describe_is_slow(request) && sk_fault("describe.slow"))
        while (!*stopping)
            usleep(STALL_MICROSECONDS);
    describe_readable(arena, readable, parts);
    json_t *answers = json_array();
    for (size_t i = 0; i < count; i++) {
        const json_t *entry = json_array_get(entries, i);
        json_array_append_new(answers, finish(&files[i], entry, parts[i]));
        /* A lake table's entry may change while it is read, since each query opens the table again. */
        if (sk_is_lake_entry(folders->data, sk_member_text(entry, "name")))
            json_array_set_new(answers, i, sk_lake_part(folders->data, sk_member_text(entry, "name")));
    }
    json_decref(options);
    sk_arena_destroy(arena);
    return answers;
}
