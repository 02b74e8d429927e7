#include "worker/source/folder/part.h"
#include "worker/source/folder/partition.h"

#include "skein/file.h"
#include "worker/source/parquet/parquet.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/random.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    DIGEST_BLOCK = 1 << 18
};

json_t *sk_part_text(const char *text) {
    json_t *string = json_string(text);
    if (string)
        return string;
    char *plain = sk_copy_text(text);
    for (char *at = plain; *at; at++)
        if (*at & 0x80)
            *at = '?';
    string = json_string(plain);
    free(plain);
    return string;
}

static char boot_key[40];

static void find_boot_key(void) {
    sk_buffer content = {0};
    sk_error ignored;
    uint64_t chance = (uint64_t)getpid();
    if (sk_file_read("/proc/sys/kernel/random/boot_id", 100, &content, &ignored) && content.size >= 36)
        snprintf(boot_key, sizeof boot_key, "%.36s", content.data);
    else if (getrandom(&chance, sizeof chance, 0) >= 0)
        snprintf(boot_key, sizeof boot_key, "%" PRIx64, chance);
    sk_buffer_free(&content);
}

const char *sk_file_identity(sk_arena *arena, const struct stat *status) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_boot_key);
    return sk_arena_format(arena, "%s %jx %jx", boot_key, (uintmax_t)status->st_dev,
                           (uintmax_t)status->st_ino);
}

const char *sk_part_digest(const sk_data_file *file) {
    int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return NULL;
    XXH3_state_t *state = XXH3_createState();
    void *block = sk_allocate(DIGEST_BLOCK);
    XXH3_128bits_reset(state);
    ssize_t size;
    while ((size = read(descriptor, block, DIGEST_BLOCK)) > 0 && !*file->stopping)
        XXH3_128bits_update(state, block, (size_t)size);
    XXH128_hash_t hash = XXH3_128bits_digest(state);
    XXH3_freeState(state);
    free(block);
    close(descriptor);
    return size == 0 ? sk_arena_format(file->arena, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64)
                     : NULL;
}

static bool check_file(const sk_data_file *file, const sk_found_file *found, sk_error *error) {
    /* In a pattern, which is the only way to name such a file, DuckDB takes a backslash for a slash. */
    if (strchr(file->path, '\\') && strpbrk(file->path, "*?["))
        return sk_fail(error, SK_STATE_DATA, "its path has both a backslash and one of * ? [");
    /* A table of Parquet files stays readable while the options file is malformed. */
    return (found->format == &sk_parquet_format && json_is_string(file->options)) ||
           sk_options_check(file->options, error);
}

/* With a column named file_index, DuckDB cannot say which file of several a row is from. */
static void mark_if_alone(json_t *part) {
    size_t index;
    const json_t *column;
    json_array_foreach (json_object_get(part, "columns"), index, column)
        if (strcasecmp(sk_member_text(column, "name"), "file_index") == 0)
            json_object_set_new(json_object_get(part, "detail"), "alone", json_true());
}

static json_t *begin_part(const sk_found_file *found) {
    return json_pack("{ss ss sI}", "source", found->format->name, "name", found->name, "size",
                     (json_int_t)found->status.st_size);
}

static json_t *finish_part(const sk_data_file *file, json_t *part) {
    mark_if_alone(part);
    sk_part_add_folder_columns(file->arena, file->options, part);
    sk_declare_columns(file->options, json_object_get(part, "columns"));
    return part;
}

json_t *sk_part_describe(const sk_data_file *file, const sk_found_file *found, bool *lasting) {
    json_t *part = begin_part(found);
    sk_error error;
    *lasting = true;
    if (check_file(file, found, &error) && found->format->describe(file, part, &error))
        return finish_part(file, part);
    *lasting =
        strcmp(error.sqlstate, SK_STATE_IO) != 0 && strncmp(error.sqlstate, SK_STATE_RESOURCES, 2) != 0;
    json_decref(part);
    part = begin_part(found);
    json_object_set_new(part, "problem", sk_part_text(error.message));
    return part;
}

void sk_part_describe_all(const sk_data_file *files, const sk_found_file *found, size_t count, json_t **parts,
                          bool *lasting) {
    sk_arena *arena = sk_arena_create();
    SK_LIST(const sk_data_file *) batch = {0};
    SK_LIST(json_t *) batch_parts = {0};
    sk_error ignored;
    for (size_t i = 0; i < count; i++) {
        parts[i] = NULL;
        json_t *part = begin_part(&found[i]);
        if (found[i].format == &sk_parquet_format && check_file(&files[i], &found[i], &ignored)) {
            SK_PUSH(arena, batch, &files[i]);
            SK_PUSH(arena, batch_parts, parts[i] = json_incref(part));
        }
        json_decref(part);
    }
    bool described =
        batch.count > 1 && sk_parquet_describe_all(batch.items, batch_parts.items, batch.count, &ignored);
    for (size_t i = 0; i < count; i++) {
        lasting[i] = true;
        if (described && parts[i]) {
            finish_part(&files[i], parts[i]);
        } else {
            json_decref(parts[i]);
            parts[i] = sk_part_describe(&files[i], &found[i], &lasting[i]);
        }
    }
    sk_arena_destroy(arena);
}
