/* skein backup: a copy of a state folder that is consistent although its coordinator runs. */
#include "coordinator/catalog/store/records.h"
#include "skein/file.h"
#include "skein/services.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    USERS_LIMIT = 64 << 20
};

/*
 * A write that is under way may commit after the copy is made. If the copy knew that the write had begun, it
 * would take its files for those of one that failed, and remove them.
 */
static bool forget_open_writes(const char *folder, sk_error *error) {
    sk_state_store *store = sk_sqlite_store_open(folder, error);
    sk_records_head head = {0};
    sk_catalog_state before = {0};
    bool ok = store && sk_records_load(store, (sk_placement_rules){0}, &head, &before, error) &&
              (*head.owner ||
               sk_fail(error, SK_STATE_IO, "the state is empty: no coordinator has started on it yet"));
    sk_catalog_state after = sk_state_copy(&before);
    const sk_epoch *epoch = sk_map_get(before.epochs, sk_hex_key(head.epoch).text);
    if (ok && epoch) {
        sk_state_put_epoch(&after, epoch->item.key, epoch->settled, epoch->settled);
        ok = sk_records_save(store, &head, &before, &after, error);
    }
    sk_state_clear(&before);
    sk_state_clear(&after);
    if (store)
        store->close(store);
    return ok;
}

static bool copy_users(sk_arena *arena, const char *state, const char *destination, sk_error *error) {
    const char *path = sk_arena_format(arena, "%s/users.json", state);
    sk_buffer content = {0};
    bool ok = !sk_file_exists(path) || (sk_file_read(path, USERS_LIMIT, &content, error) &&
                                        sk_file_replace(sk_arena_format(arena, "%s/users.json", destination),
                                                        content.data, content.size, 0600, error));
    sk_buffer_free(&content);
    return ok;
}

static bool fill(sk_arena *arena, const char *state, const char *folder, sk_error *error) {
    return sk_sqlite_store_copy(state, folder, error) && forget_open_writes(folder, error) &&
           copy_users(arena, state, folder, error) &&
           sk_file_sync(sk_arena_format(arena, "%s/catalog", folder), error);
}

/* The copy is made under another name, so that a folder of the given one is always a whole backup. */
static bool back_up(sk_arena *arena, const char *state, char *destination, sk_error *error) {
    for (size_t end = strlen(destination); end > 1 && destination[end - 1] == '/'; end--)
        destination[end - 1] = '\0';
    char *partial = sk_arena_format(arena, "%s.partial-XXXXXX", destination);
    const char *parent =
        strchr(destination, '/')
            ? sk_arena_text_n(arena, destination, (size_t)(strrchr(destination, '/') - destination) + 1)
            : ".";
    if (!sk_folder_create(parent, 0700, error))
        return false;
    if (!mkdtemp(partial))
        return sk_fail_system(error, "cannot make a folder beside %s", destination);
    bool ok = fill(arena, state, partial, error);
    if (ok && rename(partial, destination) != 0) {
        ok = sk_fail_system(error, "cannot make the backup %s", destination);
        sk_hint(error, "Name a folder that is new or empty.");
    }
    if (!ok)
        sk_folder_remove(partial);
    return ok && sk_file_sync(parent, error);
}

bool sk_state_back_up(const char *state, const char *destination, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    bool ok = back_up(arena, state, sk_arena_text(arena, destination), error);
    sk_arena_destroy(arena);
    return ok;
}
