#include "worker/source/folder/walk.h"

#include "worker/source/file/names.h"
#include "worker/source/folder/formats.h"
#include "worker/write/write.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>

enum {
    WATCHED_EVENTS = IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_DELETE_SELF
};

typedef struct {
    sk_arena *arena;
    const char *root;
    int watch;
    sk_found_files *found;
} walker;

/* A folder being listed. The chain of them shows a link that leads in a circle. */
typedef struct folder {
    const struct folder *parent;
    const char *prefix; /* its relative path, with a final slash unless it is empty */
    const char *table;
    bool written; /* it is under one of Skein's own roots */
    struct stat status;
} folder;

static bool list_folder(const walker *walk, const folder *place);

static bool is_ancestor(const folder *place, const struct stat *status) {
    for (; place; place = place->parent)
        if (place->status.st_dev == status->st_dev && place->status.st_ino == status->st_ino)
            return true;
    return false;
}

static void add_problem(const walker *walk, sk_found_file file, const char *problem) {
    file.problem = sk_arena_text(walk->arena, problem);
    if (file.table)
        SK_PUSH(walk->arena, *walk->found, file);
}

static void visit(const walker *walk, const folder *place, const char *entry) {
    bool written = place->written || (!place->parent && strcmp(entry, SK_ROOT_DURABLE) == 0);
    sk_found_file file = {sk_arena_format(walk->arena, "%s%s", place->prefix, entry)};
    const char *path = sk_arena_format(walk->arena, "%s/%s", walk->root, file.name);
    bool exists = stat(path, &file.status) == 0;
    int failure = errno;
    sk_path_meaning meaning =
        sk_classify_path(walk->arena, file.name, exists && S_ISDIR(file.status.st_mode));
    if (written ? *entry == '.' : meaning.role == SK_ROLE_IGNORED)
        return;
    file.table = meaning.table;
    file.format = written                        ? &sk_parquet_format
                  : meaning.role == SK_ROLE_DATA ? sk_file_format_named(meaning.format)
                                                 : NULL;
    errno = failure;
    if (meaning.role == SK_ROLE_LAKE) {
        add_problem(walk, file, meaning.problem);
    } else if (!exists) {
        const char *cause = errno == ENOENT ? "it is a link to nothing" : strerror(errno);
        if ((file.format || errno != ENOENT) && (errno != ENOENT || lstat(path, &file.status) == 0))
            add_problem(walk, file, cause);
    } else if (S_ISDIR(file.status.st_mode)) {
        folder inner = {place, sk_arena_format(walk->arena, "%s/", file.name), file.table, written,
                        file.status};
        if (!is_ancestor(place, &file.status) && !list_folder(walk, &inner) && errno != ENOENT)
            add_problem(walk, file, strerror(errno));
    } else if (file.format && !S_ISREG(file.status.st_mode)) {
        add_problem(walk, file, "it is not a regular file");
    } else if (file.format && (!written || sk_is_written_name(file.name))) {
        SK_PUSH(walk->arena, *walk->found, file);
    }
}

static int compare_entries(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool list_folder(const walker *walk, const folder *place) {
    const char *path = sk_arena_format(walk->arena, "%s/%s", walk->root, place->prefix);
    /* Past the system's limit on watches, the slow rescan still finds changes. */
    if (walk->watch >= 0)
        inotify_add_watch(walk->watch, path, WATCHED_EVENTS);
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, compare_entries);
    if (count < 0)
        return false;
    for (int i = 0; i < count; i++) {
        visit(walk, place, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return true;
}

bool sk_walk(sk_arena *arena, const sk_folders *folders, int watch, sk_found_files *found, sk_error *error) {
    folder data = {.prefix = ""};
    if (folders->data && (stat(folders->data, &data.status) != 0 ||
                          !list_folder(&(walker){arena, folders->data, watch, found}, &data)))
        return sk_fail_system(error, "cannot read the data folder %s", folders->data);
    /* It exists only once a temporary table has been written. */
    list_folder(&(walker){arena, folders->scratch, watch, found},
                &(folder){.prefix = SK_ROOT_TEMPORARY "/", .written = true});
    return true;
}
