/*
 * Every name is looked up through a descriptor of its folder, once that is known to be the folder that was
 * listed before. A file system that goes away is thus seen as such, and never as the deletion of the files on
 * it.
 */
#include "worker/source/folder/walk.h"

#include "skein/paths.h"
#include "worker/source/lake/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define ZFS_MAGIC 0x2fc12fc1

static void visit(sk_tree *tree, sk_path_node *parent, int within, const char *name, sk_walk_depth depth);

static bool is_local(int folder) {
    static const unsigned long kinds[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,  BTRFS_SUPER_MAGIC,
                                          TMPFS_MAGIC,      F2FS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC,
                                          ZFS_MAGIC};
    struct statfs system;
    if (fstatfs(folder, &system) != 0)
        return false;
    for (size_t i = 0; i < SK_COUNT(kinds); i++)
        if ((unsigned long)system.f_type == kinds[i])
            return true;
    return false;
}

/* On the heap; NULL if the folder is no root, and is on its parent's mount. */
static char *name_file_system(const sk_path_node *node, int folder) {
    struct statx extended;
    struct statfs kind;
    struct statvfs system;
    bool is_mount = statx(folder, "", AT_EMPTY_PATH, 0, &extended) == 0 &&
                    (extended.stx_attributes & STATX_ATTR_MOUNT_ROOT);
    if (node->parent && !is_mount && node->parent->facts.device == node->facts.device)
        return NULL;
    if (fstatfs(folder, &kind) != 0 || fstatvfs(folder, &system) != 0)
        return sk_copy_text("unknown");
    return sk_format("%lx-%lx%s", (unsigned long)kind.f_type, system.f_fsid, is_mount ? " mounted" : "");
}

static bool is_same_folder(const sk_path_node *node, const struct stat *status) {
    return node->facts.device == status->st_dev && node->facts.inode == status->st_ino;
}

static const char *absolute_path(sk_arena *arena, const sk_path_node *node) {
    return sk_arena_format(arena, "%s/%s", node->folder->root, sk_node_path(arena, node));
}

static void adopt_folder(sk_tree *tree, sk_path_node *node, int folder, const struct stat *status) {
    bool is_new = node->facts.mode == 0;
    node->facts = sk_file_facts_of(status);
    char *before = node->folder->file_system;
    char *after = node->folder->file_system = name_file_system(node, folder);
    tree->mounts_changed |= before || after;
    tree->was_replaced |=
        !node->parent || (!is_new && (before && after ? strcmp(before, after) != 0 : before != after));
    free(before);
}

/* A lake table's data files are not listed. Its commits are in a folder that is not watched, so it is polled.
 */
static bool list_folder(sk_tree *tree, sk_path_node *node, int folder, sk_walk_depth depth) {
    const char *lake = node->folder->lake;
    sk_arena *arena = sk_arena_create();
    sk_tree_watch(tree, node->folder, absolute_path(arena, node), !lake && is_local(folder));
    sk_arena_destroy(arena);
    struct dirent **entries = NULL;
    int count = lake ? 0 : scandirat(folder, ".", &entries, NULL, NULL);
    if (count < 0)
        return errno == ENOENT;
    sk_path_node *child;
    TAILQ_FOREACH (child, &node->folder->children, sibling)
        child->is_listed = false;
    for (int i = 0; i < count; i++) {
        visit(tree, node, folder, entries[i]->d_name, depth);
        free(entries[i]);
    }
    free(entries);
    if (lake)
        visit(tree, node, folder, lake, depth);
    /* A listing may miss a name that is being renamed over, so each absence is confirmed. */
    for (sk_path_node *next = TAILQ_FIRST(&node->folder->children); (child = next) != NULL;) {
        next = TAILQ_NEXT(child, sibling);
        if (!child->is_listed)
            visit(tree, node, folder, child->name, depth);
    }
    return true;
}

/* Returns a descriptor of the folder; or -1 with errno set, if it cannot be listed. */
static int enter_folder(sk_tree *tree, sk_path_node *node, int within, const char *name,
                        sk_walk_depth depth) {
    int folder = openat(within, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    bool ok = folder >= 0 && fstat(folder, &status) == 0;
    bool is_other = ok && (!is_same_folder(node, &status) || node->was_deleted);
    bool is_stale = ok && node->folder->is_polled &&
                    memcmp(&node->facts.modified, &status.st_mtim, sizeof status.st_mtim) != 0;
    if (ok && node->parent && node->parent == tree->data) {
        const char *lake = sk_lake_metadata_folder(folder);
        is_stale |= lake || node->folder->lake;
        is_other |= lake != node->folder->lake;
        node->folder->lake = lake;
    }
    if (is_other)
        adopt_folder(tree, node, folder, &status);
    node->was_deleted = false;
    if (is_other || is_stale || (ok && depth == SK_WALK_SUBTREE)) {
        node->facts.modified = status.st_mtim;
        ok = list_folder(tree, node, folder, is_other ? SK_WALK_SUBTREE : depth);
    }
    if (ok || folder < 0)
        return folder;
    int cause = errno;
    close(folder);
    errno = cause;
    return -1;
}

/* ---- One name in a folder ---- */

typedef struct {
    bool counts;
    sk_path_kind kind;
    const char *problem;
} finding;

static bool leads_in_a_circle(const sk_path_node *parent, const struct stat *status) {
    for (; parent; parent = parent->parent)
        if (is_same_folder(parent, status))
            return true;
    return false;
}

static bool is_utf8(const char *text) {
    json_t *string = json_string(text);
    json_decref(string);
    return string != NULL;
}

/* It may have led to a folder, unless it lies in a table and has a name that no folder of rows would have. */
static finding judge_unreachable(sk_arena *arena, const char *path, const char *problem) {
    bool is_aside = strchr(path, '/') && !strchr(strrchr(path, '/'), '=') &&
                    sk_classify_path(arena, path, false).role == SK_ROLE_IGNORED;
    return (finding){!is_aside && sk_classify_path(arena, path, true).role != SK_ROLE_IGNORED,
                     SK_PATH_UNREACHABLE, problem};
}

static finding judge(sk_arena *arena, const sk_tree *tree, const sk_path_node *parent, int within,
                     const char *name, struct stat *status) {
    const char *path =
        parent->parent ? sk_arena_format(arena, "%s/%s", sk_node_path(arena, parent), name) : name;
    const char *own_root = parent == tree->scratch ? SK_ROOT_TEMPORARY : SK_ROOT_DURABLE;
    bool is_written = parent->parent ? sk_is_written_path(path) : strcmp(name, own_root) == 0;
    if ((is_written && *name == '.') || (parent == tree->scratch && !is_written))
        return (finding){false};
    if (parent->folder->lake) {
        bool counts = strcmp(name, parent->folder->lake) == 0 && fstatat(within, name, status, 0) == 0;
        status->st_size = 0; /* which copies of the folder need not agree on */
        return (finding){counts, SK_PATH_FILE};
    }
    if (fstatat(within, name, status, 0) != 0) {
        const char *cause = errno == ENOENT ? "it is a link to nothing" : strerror(errno);
        if (is_written || (errno == ENOENT && (fstatat(within, name, status, AT_SYMLINK_NOFOLLOW) != 0 ||
                                               !S_ISLNK(status->st_mode))))
            return (finding){false};
        return judge_unreachable(arena, path, cause);
    }
    bool is_folder = S_ISDIR(status->st_mode);
    sk_path_meaning meaning = sk_classify_path(arena, path, is_folder);
    if (!is_written && meaning.role == SK_ROLE_IGNORED)
        return (finding){false};
    if (meaning.role == SK_ROLE_LAKE)
        return (finding){true, SK_PATH_UNREADABLE, meaning.problem};
    if (is_folder)
        return (finding){!leads_in_a_circle(parent, status), SK_PATH_FOLDER};
    const char *problem = !S_ISREG(status->st_mode) ? "it is not a regular file"
                          : !is_utf8(path)          ? "its name is not UTF-8"
                                                    : NULL;
    return (finding){true, problem ? SK_PATH_UNREADABLE : SK_PATH_FILE, problem};
}

/* The name may be the old node's own. */
static sk_path_node *settle_kind(sk_tree *tree, sk_path_node *parent, const char *name, sk_path_kind kind) {
    sk_path_node *node = sk_node_child(parent, name);
    if (!node || node->kind != kind) {
        char *kept = sk_copy_text(name);
        if (node)
            sk_tree_remove(tree, node, kind == SK_PATH_UNREACHABLE && node->folder);
        node = sk_tree_add(tree, parent, kept, kind);
        free(kept);
    }
    node->is_listed = true;
    return node;
}

/* Returns a descriptor if the name is a folder's, and otherwise -1. */
static int enter(sk_tree *tree, sk_path_node *parent, int within, const char *given, sk_walk_depth depth) {
    sk_arena *arena = sk_arena_create();
    const char *name = sk_arena_text(arena, given);
    struct stat status;
    finding found = judge(arena, tree, parent, within, name, &status);
    int folder = -1;
    if (found.counts && found.kind == SK_PATH_FOLDER) {
        bool is_open = faccessat(within, name, R_OK | X_OK, AT_EACCESS) == 0;
        folder =
            is_open ? enter_folder(tree, settle_kind(tree, parent, name, SK_PATH_FOLDER), within, name, depth)
                    : -1;
        if (folder < 0)
            found = (finding){errno != ENOENT, SK_PATH_UNREACHABLE, strerror(errno)};
    }
    if (!found.counts && sk_node_child(parent, name)) {
        sk_tree_remove(tree, sk_node_child(parent, name), false);
    } else if (found.counts && found.kind != SK_PATH_FOLDER) {
        sk_path_node *node = settle_kind(tree, parent, name, found.kind);
        node->was_deleted = false;
        sk_tree_update(tree, node, found.kind == SK_PATH_UNREACHABLE ? &(struct stat){0} : &status,
                       found.problem);
    }
    sk_arena_destroy(arena);
    return folder;
}

static void visit(sk_tree *tree, sk_path_node *parent, int within, const char *name, sk_walk_depth depth) {
    int folder = enter(tree, parent, within, name, depth);
    if (folder >= 0)
        close(folder);
}

static int enter_root(sk_tree *tree, sk_path_node *root, sk_walk_depth depth) {
    int folder = enter_folder(tree, root, AT_FDCWD, root->folder->root, depth);
    if (folder < 0 && root->facts.mode != 0) {
        sk_tree_remove_children(tree, root, true);
        root->facts = (sk_file_facts){0};
        tree->was_replaced = true;
    }
    return folder;
}

void sk_walk(sk_tree *tree, sk_path_node *root, const char *path, sk_walk_depth depth) {
    char *names = sk_copy_text(path);
    char *rest = *names ? names : NULL;
    int folder = enter_root(tree, root, rest ? SK_WALK_ENTRY : depth);
    for (sk_path_node *node = root; rest && folder >= 0;) {
        const char *name = strsep(&rest, "/");
        int inner = enter(tree, node, folder, name, rest ? SK_WALK_ENTRY : depth);
        close(folder);
        folder = inner;
        node = sk_node_child(node, name);
    }
    if (folder >= 0)
        close(folder);
    free(names);
}

sk_path_node *sk_walk_find(sk_path_node *root, const char *path) {
    char *names = sk_copy_text(path);
    sk_path_node *node = root;
    for (char *rest = *names ? names : NULL; node && rest;)
        node = sk_node_child(node, strsep(&rest, "/"));
    free(names);
    return node;
}
