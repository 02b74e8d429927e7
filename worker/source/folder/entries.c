#include "worker/source/folder/entries.h"

#include "skein/file.h"
#include "skein/paths.h"
#include "worker/source/folder/part.h"

#include <stdlib.h>

enum {
    PAGE_BYTES = 256 << 10,
    OPTIONS_LIMIT = 64 << 20,
    READING_DIGITS = 12,
};

void sk_entries_add(sk_entries *entries, json_t *entry) {
    if (entries->count == 0 || entries->pages[entries->count - 1].size > PAGE_BYTES) {
        entries->pages = sk_reallocate(entries->pages, (entries->count + 1) * sizeof *entries->pages);
        entries->pages[entries->count++] = (sk_buffer){0};
    }
    sk_buffer *page = &entries->pages[entries->count - 1];
    if (page->size == 0)
        sk_buffer_add_text(page, "[");
    else
        page->data[page->size - 1] = ',';
    sk_json_add(page, entry);
    sk_buffer_add_text(page, "]");
}

void sk_entries_clear(sk_entries *entries) {
    for (size_t i = 0; i < entries->count; i++)
        sk_buffer_free(&entries->pages[i]);
    free(entries->pages);
    *entries = (sk_entries){0};
}

json_t *sk_options_load(const sk_folders *folders) {
    sk_arena *arena = sk_arena_create();
    const char *path = sk_part_path(arena, folders, SK_OPTIONS_FILE);
    struct stat status;
    sk_buffer text = {0};
    sk_error error;
    json_t *options = NULL;
    if (path && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        options = sk_file_read(path, OPTIONS_LIMIT, &text, &error)
                      ? sk_table_options_parse((sk_bytes){(const uint8_t *)sk_buffer_text(&text), text.size})
                      : sk_part_text(error.message);
    sk_buffer_free(&text);
    sk_arena_destroy(arena);
    return options;
}

/*
 * Two files agree in inode, size and time to the nanosecond only if they are one file, and that holds over a
 * network file system too. A time in whole seconds is too weak for that. Permissions decide whether a file
 * can be read.
 */
json_t *sk_entry_version(sk_arena *arena, const struct stat *status, const json_t *table_options) {
    const char *reading =
        sk_hash_text(arena, sk_arena_format(arena, "%d %o %u %u %s", SK_DESCRIPTION_VERSION, status->st_mode,
                                            status->st_uid, status->st_gid,
                                            table_options ? sk_json_dump(arena, table_options) : ""));
    return json_pack("{sI ss ss* ss#}", "size", (json_int_t)status->st_size, "stamp",
                     sk_file_stamp(arena, status), "identity",
                     status->st_mtim.tv_nsec ? NULL : sk_file_identity(arena, status), "reading", reading,
                     (int)READING_DIGITS);
}
