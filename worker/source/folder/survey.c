#include "worker/source/folder/survey.h"

#include "skein/log.h"
#include "worker/source/folder/part.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    VERSION_LIMIT = 200000
};

/* Files, or one of sk_source_kinds. */
typedef struct {
    json_t *last; /* what it gave when it last succeeded, or NULL */
    bool failing;
} origin;

struct sk_survey {
    const sk_source_site *site;
    int watch;
    duckdb_connection connection;
    atomic_bool stopping;
    json_t *known;    /* by file name: `key`, which changes with the file and its options; `part`; `columns`;
                         `copy` */
    origin files;     /* `last` has `folder` and `written` */
    json_t *versions; /* by a file's name and all that DuckDB tells its versions by: the stamp last seen */
    origin *kinds;    /* `last` is a list of parts */
};

sk_survey *sk_survey_create(const sk_source_site *site, int watch, sk_error *error) {
    duckdb_connection connection;
    if (duckdb_connect(site->database, &connection) == DuckDBError) {
        sk_fail(error, SK_STATE_RESOURCES, "cannot connect to the engine");
        return NULL;
    }
    size_t kinds = 0;
    while (sk_source_kinds[kinds])
        kinds++;
    sk_survey *survey = sk_allocate(sizeof *survey);
    *survey = (sk_survey){site,
                          watch,
                          connection,
                          .known = json_object(),
                          .versions = json_object(),
                          .kinds = sk_allocate((kinds + 1) * sizeof(origin))};
    return survey;
}

void sk_survey_stop(sk_survey *survey) {
    survey->stopping = true;
    duckdb_interrupt(survey->connection);
}

void sk_survey_destroy(sk_survey *survey) {
    for (size_t i = 0; sk_source_kinds[i]; i++)
        json_decref(survey->kinds[i].last);
    json_decref(survey->files.last);
    json_decref(survey->known);
    json_decref(survey->versions);
    duckdb_disconnect(&survey->connection);
    free(survey->kinds);
    free(survey);
}

static const char *hash_json(sk_arena *arena, const json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    const char *hash = sk_hash_text(arena, text ? text : "");
    free(text);
    return hash;
}

/* Takes a part that has `columns`, and gives {part, columns} with the part's `shape` set. */
static json_t *separate_shape(sk_arena *arena, json_t *part) {
    json_t *columns = json_object_get(part, "columns");
    json_t *entry = json_pack("{so sO*}", "part", part, "columns", columns);
    if (columns) {
        json_object_set_new(part, "shape", json_string(hash_json(arena, columns)));
        json_object_del(part, "columns");
    }
    return entry;
}

/* An object by table name, or a string that says what is wrong with the file, or NULL if there is none. */
static json_t *load_options(sk_arena *arena, const sk_folders *folders) {
    const char *path = sk_part_path(arena, folders, SK_OPTIONS_FILE);
    struct stat status;
    if (!path || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    json_error_t problem;
    json_t *options = json_load_file(path, JSON_REJECT_DUPLICATES, &problem);
    if (json_is_object(options))
        return options;
    const char *cause =
        options ? "it is not an object" : sk_arena_format(arena, "line %d: %s", problem.line, problem.text);
    json_decref(options);
    return sk_part_text(cause);
}

static const json_t *table_options(json_t *options, const char *table) {
    const char *name;
    const json_t *entry;
    json_object_foreach (options, name, entry)
        if (strcasecmp(name, table) == 0)
            return entry;
    return json_is_string(options) ? options : NULL;
}

/* `old` is the file's last entry, or NULL. */
static json_t *describe_file(const sk_data_file *file, const sk_found_file *found, const char *key,
                             const json_t *old) {
    bool lasting;
    json_t *part = sk_part_describe(file, found, &lasting);
    const json_t *problem = json_object_get(part, "problem");
    if (problem && !json_equal(problem, json_object_get(json_object_get(old, "part"), "problem")) &&
        !*file->stopping)
        sk_log(SK_LOG_WARNING, 0, "cannot read %s: %s", file->path, json_string_value(problem));
    json_t *entry = separate_shape(file->arena, part);
    json_object_set_new(entry, "key", json_string(lasting ? key : ""));
    return entry;
}

static void note_version(sk_survey *survey, sk_arena *arena, const sk_found_file *found, const char *stamp) {
    const char *version = sk_arena_format(arena, "%.*s %s", (int)strcspn(stamp, "."), stamp, found->name);
    const char *earlier = sk_member_text(survey->versions, version);
    if (earlier && strcmp(earlier, stamp) != 0)
        sk_respell_paths();
    if (json_object_size(survey->versions) > VERSION_LIMIT)
        json_object_clear(survey->versions);
    json_object_set_new_nocheck(survey->versions, version, json_string(stamp));
}

static void add_digest(const sk_data_file *file, json_t *part) {
    const char *digest = json_object_get(part, "digest") ? NULL : sk_part_digest(file);
    if (digest)
        json_object_set_new(part, "digest", json_string(digest));
}

/* Moves the file's entry from survey->known to `current`, made anew if need be. */
static void survey_file(sk_survey *survey, const sk_found_file *found, json_t *options, const json_t *digests,
                        json_t *current) {
    const sk_folders *folders = &survey->site->folders;
    sk_arena *arena = sk_arena_create();
    const char *stamp = sk_file_stamp(arena, &found->status);
    sk_data_file file = {survey->connection, arena, sk_part_path(arena, folders, found->name),
                         table_options(options, found->table), &survey->stopping};
    const char *key =
        sk_arena_format(arena, "%s %o %u %u %s", stamp, found->status.st_mode, found->status.st_uid,
                        found->status.st_gid, file.options ? hash_json(arena, file.options) : "");
    json_t *entry = json_object_get(survey->known, found->name);
    if (entry && !found->problem && strcmp(sk_member_text(entry, "key"), key) == 0) {
        json_incref(entry);
    } else {
        note_version(survey, arena, found, stamp);
        entry = describe_file(&file, found, key, entry);
    }
    if (json_object_get(digests, found->name) && !found->problem)
        add_digest(&file, json_object_get(entry, "part"));
    json_object_del(survey->known, found->name);
    json_object_set_new_nocheck(current, found->name, entry);
    sk_arena_destroy(arena);
}

static json_t *survey_files(sk_survey *survey, sk_arena *arena, const json_t *digests, sk_error *error) {
    const sk_folders *folders = &survey->site->folders;
    sk_found_files files = {0};
    if (!sk_walk(arena, folders, survey->watch, &files, error))
        return NULL;
    json_t *options = load_options(arena, folders);
    json_t *current = json_object();
    json_t *written = json_object();
    for (size_t i = 0; i < files.count && !survey->stopping; i++) {
        const sk_found_file *found = &files.items[i];
        if (found->table)
            survey_file(survey, found, options, digests, current);
        else
            json_object_set_new(written, found->name,
                                json_pack("{sI ss}", "size", (json_int_t)found->status.st_size, "stamp",
                                          sk_file_stamp(arena, &found->status)));
    }
    json_decref(survey->known);
    survey->known = current;
    json_decref(options);

    struct stat status;
    bool has_folder = folders->data && stat(folders->data, &status) == 0;
    return json_pack("{ss* so}", "folder", has_folder ? sk_file_identity(arena, &status) : NULL, "written",
                     written);
}

static json_t *survey_kind(sk_survey *survey, sk_arena *arena, size_t kind, sk_error *error) {
    json_t *parts = json_array();
    json_t *entries = NULL;
    if (sk_source_kinds[kind]->describe(survey->site->kind_states[kind], parts, error)) {
        entries = json_array();
        size_t index;
        json_t *part;
        json_array_foreach (parts, index, part) {
            json_t *own = json_copy(part);
            json_object_set_new(own, "source", json_string(sk_source_kinds[kind]->name));
            json_array_append_new(entries, separate_shape(arena, own));
        }
    }
    json_decref(parts);
    return entries;
}

/* A source that cannot be reached keeps its last parts: leaving them out would give partial answers. */
static bool update_origin(origin *source, json_t *fresh, const sk_error *error) {
    if (fresh) {
        json_decref(source->last);
        source->last = fresh;
    } else if (!source->failing) {
        sk_log(SK_LOG_WARNING, 0, "%s", error->message);
    }
    source->failing = fresh == NULL;
    return source->last != NULL;
}

static void add_entry(json_t *report, const json_t *entry) {
    json_t *part = json_object_get(entry, "part");
    json_array_append(json_object_get(report, "parts"), part);
    if (sk_member_text(part, "shape"))
        json_object_set(json_object_get(report, "shapes"), sk_member_text(part, "shape"),
                        json_object_get(entry, "columns"));
}

static json_t *assemble(const sk_survey *survey) {
    json_t *report = json_pack("{s{} s[]}", "shapes", "parts");
    json_object_update(report, survey->files.last);
    const char *name;
    size_t index;
    json_t *entry;
    json_object_foreach (survey->known, name, entry)
        add_entry(report, entry);
    for (size_t kind = 0; sk_source_kinds[kind]; kind++)
        json_array_foreach (survey->kinds[kind].last, index, entry)
            add_entry(report, entry);
    return report;
}

json_t *sk_survey_run(sk_survey *survey, const json_t *digests) {
    sk_arena *arena = sk_arena_create();
    sk_error error;
    bool complete = update_origin(&survey->files, survey_files(survey, arena, digests, &error), &error);
    for (size_t kind = 0; sk_source_kinds[kind] && !survey->stopping; kind++)
        complete &= update_origin(&survey->kinds[kind], survey_kind(survey, arena, kind, &error), &error);
    sk_arena_destroy(arena);
    return complete && !survey->stopping ? assemble(survey) : NULL;
}
