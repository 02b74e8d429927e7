#include "worker/source/folder/part.h"

#include "skein/file.h"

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

static const struct {
    const char *name;
    json_type type;
    const char *expected;
    const char *choices[2];
} known_options[] = {
    {"date_order", JSON_STRING, "\"dmy\" or \"mdy\"", {"dmy", "mdy"}},
    {"decimal", JSON_STRING, "\".\" or \",\"", {".", ","}},
    {"delimiter", JSON_STRING, "one character"},
    {"encoding", JSON_STRING, "the name of an encoding"},
    {"footer", JSON_INTEGER, "a number of rows"},
    {"header", JSON_TRUE, "true or false"},
    {"null", JSON_STRING, "a string"},
    {"skip", JSON_INTEGER, "a number of rows"},
};

static bool is_valid_option(size_t option, const json_t *value) {
    const char *const *choices = known_options[option].choices;
    const char *text = json_string_value(value);
    if ((json_is_false(value) ? JSON_TRUE : json_typeof(value)) != known_options[option].type)
        return false;
    if (choices[0])
        return strcmp(text, choices[0]) == 0 || strcmp(text, choices[1]) == 0;
    if (strcmp(known_options[option].name, "delimiter") == 0)
        return strlen(text) == 1 && !strchr("\"\r\n", *text);
    return json_integer_value(value) >= 0;
}

bool sk_options_check(const json_t *options, sk_error *error) {
    if (json_is_string(options))
        return sk_fail(error, SK_STATE_BAD_VALUE, SK_OPTIONS_FILE " is malformed: %s",
                       json_string_value(options));
    if (options && !json_is_object(options))
        return sk_fail(error, SK_STATE_BAD_VALUE,
                       "the table's entry in " SK_OPTIONS_FILE " is not an object");
    const char *name;
    const json_t *value;
    json_object_foreach ((json_t *)options, name, value) {
        size_t option = 0;
        while (option < SK_COUNT(known_options) && strcmp(known_options[option].name, name) != 0)
            option++;
        if (option == SK_COUNT(known_options))
            return sk_fail(error, SK_STATE_BAD_VALUE, SK_OPTIONS_FILE " has the unknown option \"%s\"", name);
        if (!is_valid_option(option, value))
            return sk_fail(error, SK_STATE_BAD_VALUE, "\"%s\" in " SK_OPTIONS_FILE " must be %s", name,
                           known_options[option].expected);
    }
    return true;
}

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

/*
 * Two files agree in inode, size and time to the nanosecond only if they are one file, and that holds over a
 * network file system too. A time in whole seconds is too weak for that.
 */
static const char *content_identity(sk_arena *arena, const struct stat *status) {
    const char *stamp = sk_file_stamp(arena, status);
    return status->st_mtim.tv_nsec ? stamp
                                   : sk_arena_format(arena, "%s %s", stamp, sk_file_identity(arena, status));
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

static bool describe_content(const sk_data_file *file, const sk_found_file *found, json_t *part,
                             sk_error *error) {
    if (found->problem)
        return sk_fail(error, SK_STATE_IO, "%s", found->problem);
    if (strcmp(sk_member_text(part, "name"), found->name) != 0)
        return sk_fail(error, SK_STATE_DATA, "its name is not UTF-8");
    /* In a pattern, which is the only way to name such a file, DuckDB takes a backslash for a slash. */
    if (strchr(file->path, '\\') && strpbrk(file->path, "*?["))
        return sk_fail(error, SK_STATE_DATA, "its path has both a backslash and one of * ? [");
    if (found->format != &sk_parquet_format && !sk_options_check(file->options, error))
        return false;
    return found->format->describe(file, part, error);
}

/* With a column named file_index, DuckDB cannot say which file of several a row is from. */
static void mark_if_alone(json_t *part) {
    size_t index;
    const json_t *column;
    json_array_foreach (json_object_get(part, "columns"), index, column)
        if (strcasecmp(sk_member_text(column, "name"), "file_index") == 0)
            json_object_set_new(json_object_get(part, "detail"), "alone", json_true());
}

json_t *sk_part_describe(const sk_data_file *file, const sk_found_file *found, bool *lasting) {
    json_t *head = json_pack(
        "{so ss so ss sI ss}", "table", sk_part_text(found->table), "source",
        (found->format ? found->format : &sk_parquet_format)->name, "name", sk_part_text(found->name),
        "identity", content_identity(file->arena, &found->status), "size", (json_int_t)found->status.st_size,
        "stamp", sk_file_stamp(file->arena, &found->status));
    json_t *part = json_copy(head);
    sk_error error;
    *lasting = true;
    if (!describe_content(file, found, part, &error)) {
        *lasting =
            strcmp(error.sqlstate, SK_STATE_IO) != 0 && strncmp(error.sqlstate, SK_STATE_RESOURCES, 2) != 0;
        unlink(file->copy);
        json_object_set_new(head, "problem", sk_part_text(error.message));
        json_decref(part);
        return head;
    }
    json_decref(head);
    mark_if_alone(part);
    sk_part_add_folder_columns(file->arena, part);
    return part;
}
