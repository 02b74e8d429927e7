#include "common/lake/delta/log.h"

#include "skein/lake.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum {
    VERSION_DIGITS = 20,
    PART_DIGITS = 10,
    UUID_LETTERS = 36
};

typedef struct {
    const sk_object *object;
    int64_t version;
    int64_t parts; /* of the checkpoint that it belongs to */
} log_file;
typedef SK_LIST(log_file) log_files;

/* Each in order of version. */
typedef struct {
    log_files commits;
    log_files checkpoints;
    int64_t newest; /* or -1 */
} log_listing;

static bool is_json(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, ".json") == 0;
}

/* Given what follows ".checkpoint": ".parquet", ".UUID.parquet", ".UUID.json" or ".PART.PARTS.parquet". */
static int64_t count_parts(const char *rest) {
    size_t length = strlen(rest);
    if (strcmp(rest, ".parquet") == 0)
        return 1;
    const char *tail = rest + SK_MIN(length, 1 + UUID_LETTERS);
    if (strcmp(tail, ".parquet") == 0 || strcmp(tail, ".json") == 0)
        return 1;
    tail = rest + SK_MIN(length, 2 + 2 * PART_DIGITS);
    return strcmp(tail, ".parquet") == 0 ? strtoll(tail - PART_DIGITS, NULL, 10) : 0;
}

static bool list_log(sk_lake_snapshot *snapshot, const char *after, log_listing *log, sk_error *error) {
    sk_object_listing *listing = SK_NEW(snapshot->arena, sk_object_listing);
    if (!sk_lake_list(snapshot, SK_DELTA_FOLDER, after, listing, error))
        return false;
    *log = (log_listing){.newest = -1};
    SK_EACH (object, listing->objects) {
        const char *name = sk_lake_file_name(object->url);
        if (strspn(name, DIGITS) != VERSION_DIGITS || strncmp(name, "00", 2) != 0)
            continue;
        const char *rest = name + VERSION_DIGITS;
        log_file file = {object, strtoll(name, NULL, 10)};
        if (strcmp(rest, ".json") == 0)
            SK_PUSH(snapshot->arena, log->commits, file);
        else if (strncmp(rest, ".checkpoint.", strlen(".checkpoint.")) == 0 && object->size > 0 &&
                 (file.parts = count_parts(rest + strlen(".checkpoint"))) > 0)
            SK_PUSH(snapshot->arena, log->checkpoints, file);
        else
            continue;
        log->newest = SK_MAX(log->newest, file.version);
    }
    return true;
}

/* The parts of the newest checkpoint up to a version that has all of them; none if there is none. */
static log_files find_checkpoint(sk_arena *arena, const log_listing *log, int64_t version) {
    const log_file *all = log->checkpoints.items;
    for (size_t last = log->checkpoints.count; last-- > 0;) {
        if (all[last].version > version)
            continue;
        log_files parts = {0};
        for (size_t i = last + 1; i-- > 0 && all[i].version == all[last].version;) {
            if (all[i].parts == all[last].parts)
                SK_PUSH(arena, parts, all[i]);
            if ((int64_t)parts.count == all[last].parts)
                return parts;
        }
    }
    return (log_files){0};
}

/*
 * A long log takes many pages to list, so the listing starts at the checkpoint that was used last time. If
 * that has gone, as when the table is made anew, all of the log is listed.
 */
static bool list_recent(sk_lake_snapshot *snapshot, log_listing *log, sk_error *error) {
    const char *key = sk_arena_format(snapshot->arena, "checkpoint\n%s\n%s", snapshot->storage.worker ?: "",
                                      snapshot->root);
    const sk_lake_cached *known = sk_lake_cache_get(snapshot->cache, key);
    const char *after = known ? sk_arena_text(snapshot->arena, known->value) : NULL;
    if (known)
        sk_lake_cache_release(snapshot->cache, known);
    if (!list_log(snapshot, after, log, error))
        return false;
    log_files parts = find_checkpoint(snapshot->arena, log, log->newest);
    if (parts.count == 0)
        return !after || list_log(snapshot, NULL, log, error);
    sk_lake_cached used = {sk_arena_create()};
    used.value = sk_arena_format(used.arena, "%0*" PRId64, VERSION_DIGITS, parts.items[0].version);
    sk_lake_cache_release(snapshot->cache, sk_lake_cache_put(snapshot->cache, key, used));
    return true;
}

static sk_lake_read read_of(sk_arena *arena, const log_file *file) {
    return sk_lake_read_of(arena, file->object,
                           is_json(file->object->url) ? sk_delta_decode_json : sk_delta_decode_parquet);
}

static bool load_files(sk_lake_snapshot *snapshot, sk_lake_reads reads, sk_delta_segment *segment,
                       sk_error *error) {
    if (!sk_lake_load(snapshot, reads, error))
        return false;
    SK_EACH (read, reads)
        SK_PUSH(snapshot->arena, segment->files, read->value);
    return true;
}

static bool load_sidecars(sk_lake_snapshot *snapshot, const char *stamp, sk_delta_segment *segment,
                          sk_error *error) {
    sk_lake_reads reads = {0};
    for (size_t i = segment->commits; i < segment->files.count; i++) {
        SK_EACH (path, segment->files.items[i]->sidecars) {
            const char *location = sk_arena_format(snapshot->arena, "%s/" SK_DELTA_FOLDER "/_sidecars/%s",
                                                   snapshot->root, sk_lake_file_name(*path));
            SK_PUSH(snapshot->arena, reads, (sk_lake_read){location, stamp, sk_delta_decode_parquet});
        }
    }
    return load_files(snapshot, reads, segment, error);
}

bool sk_delta_read_segment(sk_lake_snapshot *snapshot, int64_t version, sk_delta_segment *segment,
                           sk_error *error) {
    sk_arena *arena = snapshot->arena;
    log_listing log;
    if (!(version < 0 ? list_recent(snapshot, &log, error) : list_log(snapshot, NULL, &log, error)))
        return false;
    if (log.newest < 0)
        return sk_fail(error, SK_STATE_IO, "%s/" SK_DELTA_FOLDER " has no commits", snapshot->root);
    if (version > log.newest)
        return sk_fail(error, SK_STATE_BAD_VALUE, "it has no version %" PRId64 "; the newest is %" PRId64,
                       version, log.newest);
    *segment = (sk_delta_segment){version < 0 ? log.newest : version};
    log_files parts = find_checkpoint(arena, &log, segment->version);
    int64_t base = parts.count ? parts.items[0].version : -1, wanted = segment->version;

    sk_lake_reads reads = {0};
    for (size_t i = log.commits.count; i-- > 0 && wanted > base;) {
        if (log.commits.items[i].version != wanted)
            continue;
        SK_PUSH(arena, reads, read_of(arena, &log.commits.items[i]));
        wanted--;
    }
    if (wanted > base)
        return sk_fail(error, SK_STATE_IO,
                       "version %" PRId64 " cannot be rebuilt, since commit %" PRId64
                       " is not in %s/" SK_DELTA_FOLDER,
                       segment->version, wanted, snapshot->root);
    segment->commits = reads.count;
    SK_EACH (part, parts)
        SK_PUSH(arena, reads, read_of(arena, part));
    return load_files(snapshot, reads, segment, error) &&
           (parts.count == 0 || load_sidecars(snapshot, reads.items[segment->commits].stamp, segment, error));
}

/* ---- Times ---- */

/* How many of the commits, whose own times only rise, are at or before a time. */
static bool count_stamped(sk_lake_snapshot *snapshot, log_files commits, int64_t milliseconds, size_t *count,
                          sk_error *error) {
    size_t low = 0, high = commits.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        sk_lake_read read = read_of(snapshot->arena, &commits.items[middle]);
        if (!sk_lake_load(snapshot, (sk_lake_reads){&read, 1}, error))
            return false;
        int64_t stamp = ((const sk_delta_actions *)read.value)->timestamp;
        if (stamp == 0)
            return sk_fail(error, SK_STATE_CORRUPT, "%s has no inCommitTimestamp", read.location);
        if (stamp <= milliseconds)
            low = middle + 1;
        else
            high = middle;
    }
    *count = low;
    return true;
}

bool sk_delta_version_at(sk_lake_snapshot *snapshot, int64_t microseconds, int64_t stamped_from,
                         int64_t *version, sk_error *error) {
    log_listing log;
    if (!list_log(snapshot, NULL, &log, error))
        return false;
    log_files stamped = {0};
    int64_t milliseconds = (int64_t)sk_divide_down(microseconds, 1000);
    bool past = false;
    *version = -1;
    SK_EACH (commit, log.commits) {
        past |= commit->object->modified / 1000 > milliseconds;
        if (commit->version >= stamped_from)
            SK_PUSH(snapshot->arena, stamped, *commit);
        else if (!past)
            *version = commit->version;
    }
    size_t count = 0;
    if (!count_stamped(snapshot, stamped, milliseconds, &count, error))
        return false;
    if (count > 0)
        *version = stamped.items[count - 1].version;
    return *version >= 0 || sk_fail(error, SK_STATE_BAD_VALUE, "it has no version from %s or before",
                                    sk_lake_time_text(snapshot->arena, microseconds));
}
