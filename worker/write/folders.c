#include "worker/write/folders.h"

#include "skein/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Cuts the last part off a path. */
static char *parent(char *path) {
    *strrchr(path, '/') = '\0';
    return path;
}

/* Workers that share a data folder each have their own. */
const char *sk_incoming_folder(sk_arena *arena, const sk_source_site *site, const char *name) {
    const char *folder = sk_arena_format(arena, "%.*s/.incoming-%s", (int)strcspn(name, "/"), name,
                                         sk_hash_text(arena, site->worker));
    return sk_part_path(arena, &site->folders, folder);
}

const char *sk_written_path(sk_arena *arena, const sk_source_site *site, const char *name, sk_error *error) {
    sk_written_name parts;
    if (!sk_written_name_parse(name, &parts)) {
        sk_fail(error, SK_STATE_PROTOCOL, "\"%s\" is not a place for written tables", name);
        return NULL;
    }
    const char *path = sk_part_path(arena, &site->folders, name);
    if (path == NULL)
        sk_fail(error, SK_STATE_IO, "worker %s cannot store a table: it was started without --data",
                site->worker);
    return path;
}

/* Removing a write's last file removes its folder, which may happen between making that and the move. */
const char *sk_written_move_in(sk_arena *arena, const char *from, const char *path, uint64_t *size,
                               sk_error *error) {
    struct stat status;
    bool ok = stat(from, &status) == 0 || sk_fail_system(error, "cannot find %s", from);
    for (int attempt = 0; ok && rename(from, path) != 0; attempt++)
        ok = errno == ENOENT && attempt < 3
                 ? sk_folder_create(parent(sk_arena_text(arena, path)), 0777, error)
                 : sk_fail_system(error, "cannot move a written file to %s", path);
    *size = ok ? (uint64_t)status.st_size : 0;
    return ok ? sk_file_stamp(arena, &status) : NULL;
}

/* The write's, the owner's, the root and the one that holds it. */
bool sk_written_sync_folders(sk_arena *arena, const char *path, sk_error *error) {
    char *folder = sk_arena_text(arena, path);
    bool ok = true;
    for (int level = 0; ok && level < 4; level++)
        ok = sk_file_sync(*parent(folder) ? folder : "/", error);
    return ok;
}
