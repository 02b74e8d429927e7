#include "worker/source/folder/removal.h"

#include "skein/fault.h"
#include "skein/log.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

void sk_written_remove(const sk_folders *folders, const char *name) {
    sk_written_name ignored;
    sk_arena *arena = sk_arena_create();
    char *path = sk_arena_text(
        arena, sk_written_name_parse(name, &ignored) ? sk_part_path(arena, folders, name) : NULL);
    if (path && !sk_fault("write.remove")) {
        if (unlink(path) == 0)
            sk_log(SK_LOG_INFO, 0, "removed %s, which no table has", path);
        else if (errno != ENOENT)
            sk_log(SK_LOG_WARNING, 0, "cannot remove %s: %s", path, strerror(errno));
        *strrchr(path, '/') = '\0';
        rmdir(path);
    }
    sk_arena_destroy(arena);
}
