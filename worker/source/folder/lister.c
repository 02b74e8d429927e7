#include "worker/source/folder/lister.h"

#include "skein/paths.h"
#include "worker/source/folder/part.h"
#include "worker/source/folder/walk.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/inotify.h>
#include <unistd.h>

enum {
    PATHS_A_POLL = 200, /* for changes that come with no notice, as through a link or another hard link */
    NOTICE_BYTES = 1 << 16,
};

struct sk_lister {
    sk_tree tree;
    char *options_stamp;
    bool options_changed;
};

static sk_path_node *add_root(sk_tree *tree, const char *path) {
    sk_path_node *root = sk_tree_add(tree, NULL, "", SK_PATH_FOLDER);
    root->folder->root = path;
    return root;
}

sk_lister *sk_lister_create(const sk_folders *folders, int notices) {
    sk_lister *lister = sk_allocate(sizeof *lister);
    sk_tree *tree = &lister->tree;
    *tree = (sk_tree){*folders, .notices = notices, .retired = json_object()};
    TAILQ_INIT(&tree->turns);
    tree->data = folders->data ? add_root(tree, folders->data) : NULL;
    tree->scratch = add_root(tree, folders->scratch);
    return lister;
}

void sk_lister_destroy(sk_lister *lister) {
    sk_tree *tree = &lister->tree;
    tree->is_closing = true;
    if (tree->data)
        sk_tree_remove(tree, tree->data, false);
    sk_tree_remove(tree, tree->scratch, false);
    sk_entries_clear(&tree->changes);
    json_decref(tree->options);
    json_decref(tree->retired);
    free(lister->options_stamp);
    free(lister);
}

/* ---- Paths to look at. They are gathered first, since looking at one may free the nodes of others. ---- */

static sk_path_node *root_of(const sk_tree *tree, const char *path) {
    return sk_is_written_path(path) && strncmp(path, SK_ROOT_TEMPORARY, strlen(SK_ROOT_TEMPORARY)) == 0
               ? tree->scratch
               : tree->data;
}

static void add_path(json_t *paths, const sk_path_node *node, const char *child) {
    sk_arena *arena = sk_arena_create();
    const char *path = sk_node_path(arena, node);
    if (child)
        path = *path ? sk_arena_format(arena, "%s/%s", path, child) : child;
    json_object_set_new_nocheck(paths, path, json_true());
    sk_arena_destroy(arena);
}

/* Takes over the paths. */
static void walk_paths(sk_tree *tree, json_t *paths, sk_walk_depth depth) {
    const char *path;
    const json_t *unused;
    json_object_foreach (paths, path, unused) {
        if (root_of(tree, path))
            sk_walk(tree, root_of(tree, path), path, depth);
        if (!*path)
            sk_walk(tree, tree->scratch, path, depth);
    }
    json_decref(paths);
}

static void walk_roots(sk_tree *tree, sk_walk_depth depth) {
    walk_paths(tree, json_pack("{sb}", "", true), depth);
}

/* ---- Notices ---- */

static void take_notice(const sk_tree *tree, const struct inotify_event *notice, json_t *paths) {
    const char *name = notice->len ? notice->name : NULL;
    for (sk_folder_node *folder = sk_tree_watched(tree, notice->wd); folder;
         folder = LIST_NEXT(folder, of_watch)) {
        sk_path_node *child = name ? sk_node_child(folder->node, name) : NULL;
        if (child && notice->mask & (IN_DELETE | IN_MOVED_FROM))
            child->was_deleted = true;
        /* A new folder may have the inode of the old, so it is not enough to compare those. */
        if (notice->mask & IN_IGNORED)
            folder->node->facts.inode = 0;
        add_path(paths, folder->node, name);
    }
}

/* Returns false if the kernel has dropped some. */
static bool read_notices(const sk_tree *tree, json_t *paths) {
    alignas(struct inotify_event) char bytes[NOTICE_BYTES];
    bool is_whole = true;
    for (ssize_t size; tree->notices >= 0 && (size = read(tree->notices, bytes, sizeof bytes)) > 0;) {
        for (const char *at = bytes; at < bytes + size;) {
            const struct inotify_event *notice = (const struct inotify_event *)at;
            is_whole &= !(notice->mask & IN_Q_OVERFLOW);
            take_notice(tree, notice, paths);
            at += sizeof *notice + notice->len;
        }
    }
    return is_whole;
}

static void follow_options(sk_lister *lister) {
    sk_tree *tree = &lister->tree;
    sk_arena *arena = sk_arena_create();
    const char *path = sk_part_path(arena, &tree->folders, SK_OPTIONS_FILE);
    struct stat status;
    const char *stamp = path && stat(path, &status) == 0 ? sk_file_stamp(arena, &status) : "";
    if (!lister->options_stamp || strcmp(stamp, lister->options_stamp) != 0) {
        free(lister->options_stamp);
        lister->options_stamp = sk_copy_text(stamp);
        json_decref(tree->options);
        tree->options = sk_options_load(&tree->folders);
        lister->options_changed = true;
    }
    sk_arena_destroy(arena);
}

void sk_lister_catch_up(sk_lister *lister) {
    sk_tree *tree = &lister->tree;
    json_t *paths = json_object();
    bool is_whole = read_notices(tree, paths);
    follow_options(lister);
    walk_roots(tree, is_whole ? SK_WALK_ENTRY : SK_WALK_SUBTREE);
    walk_paths(tree, paths, SK_WALK_ENTRY);
}

void sk_lister_poll(sk_lister *lister) {
    sk_tree *tree = &lister->tree;
    json_t *paths = json_object();
    const sk_folder_node *folder;
    LIST_FOREACH (folder, &tree->polled, of_polled)
        add_path(paths, folder->node, NULL);
    const sk_path_node *first = TAILQ_FIRST(&tree->turns);
    for (size_t i = 0; i < PATHS_A_POLL && (i == 0 || TAILQ_FIRST(&tree->turns) != first); i++) {
        sk_path_node *node = TAILQ_FIRST(&tree->turns);
        TAILQ_REMOVE(&tree->turns, node, turn);
        TAILQ_INSERT_TAIL(&tree->turns, node, turn);
        add_path(paths, node, NULL);
    }
    walk_paths(tree, paths, SK_WALK_ENTRY);
}

/* ---- Looks ---- */

static void add_table_paths(const sk_tree *tree, const json_t *tables, json_t *paths) {
    sk_arena *arena = sk_arena_create();
    const sk_path_node *child;
    TAILQ_FOREACH (child, &tree->data->folder->children, sibling) {
        const char *table = sk_classify_path(arena, child->name, true).table;
        for (size_t i = 0; table && i < json_array_size(tables); i++)
            if (json_is_string(json_array_get(tables, i)) &&
                strcasecmp(table, json_string_value(json_array_get(tables, i))) == 0)
                add_path(paths, child, NULL);
    }
    sk_arena_destroy(arena);
}

/* The catalog may know this file from another worker with the same folder, so it is told even if nothing
 * changed. */
static void report_file(sk_tree *tree, const json_t *file) {
    const char *name = sk_member_text(file, "name");
    if (!name || !*name || *name == '/' || !tree->data)
        return;
    char *path = sk_copy_text(name);
    bool is_unreachable = path[strlen(path) - 1] == '/';
    path[strlen(path) - is_unreachable] = '\0';
    sk_walk(tree, tree->data, path, SK_WALK_ENTRY);
    const sk_path_node *node = sk_walk_find(tree->data, path);
    if (node && !node->folder && (node->kind == SK_PATH_UNREACHABLE) == is_unreachable)
        sk_tree_list(tree, node);
    else if (!strchr(name, '?')) /* which stands for any byte of a name that is not UTF-8 */
        sk_entries_add(&tree->changes, json_pack("{ss? ss sb}", "table", sk_member_text(file, "table"),
                                                 "name", name, "gone", true));
    free(path);
}

void sk_lister_look(sk_lister *lister, const json_t *look) {
    sk_tree *tree = &lister->tree;
    json_t *paths = sk_member_flag(look, "written")
                        ? json_pack("{sb sb}", SK_ROOT_DURABLE, true, SK_ROOT_TEMPORARY, true)
                        : json_object();
    if (tree->data && json_array_size(json_object_get(look, "tables")) > 0)
        add_table_paths(tree, json_object_get(look, "tables"), paths);
    walk_paths(tree, paths, SK_WALK_SUBTREE);
    size_t index;
    const json_t *file;
    json_array_foreach (json_object_get(look, "files"), index, file)
        report_file(tree, file);
}

/* ---- Reporting ---- */

static void add_mounts(sk_arena *arena, const sk_path_node *node, json_t *mounts) {
    const sk_path_node *child;
    if (node->folder->file_system)
        json_object_set_new(mounts, sk_node_path(arena, node), json_string(node->folder->file_system));
    TAILQ_FOREACH (child, &node->folder->children, sibling)
        if (child->folder)
            add_mounts(arena, child, mounts);
}

static json_t *describe_folder(const sk_tree *tree) {
    sk_arena *arena = sk_arena_create();
    struct stat status = sk_file_facts_status(&tree->data->facts);
    json_t *mounts = json_object();
    add_mounts(arena, tree->data, mounts);
    json_t *folder = json_pack("{so ss* so}", "path", sk_part_text(tree->folders.data), "volume",
                               status.st_mode ? sk_file_identity(arena, &status) : NULL, "mounts", mounts);
    sk_arena_destroy(arena);
    return folder;
}

void sk_lister_report(sk_lister *lister, bool complete, sk_entries *entries, json_t *listing) {
    sk_tree *tree = &lister->tree;
    complete |= tree->was_replaced;
    if (complete) {
        sk_entries_clear(&tree->changes);
        sk_tree_list(tree, tree->scratch);
        json_object_set_new(listing, "complete", json_true());
    }
    if (tree->data && (complete || lister->options_changed))
        sk_tree_list(tree, tree->data);
    if (tree->data && (complete || tree->mounts_changed))
        json_object_set_new(listing, "folder", describe_folder(tree));
    *entries = tree->changes;
    tree->changes = (sk_entries){0};
    tree->was_replaced = tree->mounts_changed = lister->options_changed = false;
}
