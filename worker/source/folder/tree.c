#include "worker/source/folder/tree.h"

#include "skein/paths.h"
#include "worker/source/folder/part.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>

enum {
    WATCHED_EVENTS =
        IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF,
    RETIRED_LIMIT = 200000,
};

/* Several links may lead to one folder, and the kernel has one watch for it. */
typedef struct sk_watch {
    int number;
    LIST_HEAD(, sk_folder_node) folders;
} sk_watch;

sk_file_facts sk_file_facts_of(const struct stat *status) {
    return (sk_file_facts){status->st_dev,  status->st_ino, status->st_size, status->st_mtim,
                           status->st_mode, status->st_uid, status->st_gid};
}

struct stat sk_file_facts_status(const sk_file_facts *facts) {
    return (struct stat){.st_dev = facts->device,
                         .st_ino = facts->inode,
                         .st_size = facts->size,
                         .st_mtim = facts->modified,
                         .st_mode = facts->mode,
                         .st_uid = facts->user,
                         .st_gid = facts->group};
}

const char *sk_node_path(sk_arena *arena, const sk_path_node *node) {
    if (!node->parent || !node->parent->parent)
        return node->name;
    return sk_arena_format(arena, "%s/%s", sk_node_path(arena, node->parent), node->name);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

sk_path_node *sk_node_child(const sk_path_node *parent, const char *name) {
    sk_path_node **found = parent->folder ? tfind(&name, &parent->folder->by_name, compare_names) : NULL;
    return found ? *found : NULL;
}

bool sk_is_written_path(const char *path) {
    size_t length = strcspn(path, "/");
    return (length == strlen(SK_ROOT_DURABLE) && strncmp(path, SK_ROOT_DURABLE, length) == 0) ||
           (length == strlen(SK_ROOT_TEMPORARY) && strncmp(path, SK_ROOT_TEMPORARY, length) == 0);
}

/* ---- Watches ---- */

static int compare_watches(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static void unwatch(sk_tree *tree, sk_folder_node *folder) {
    sk_watch *watch = folder->watch;
    if (folder->is_polled)
        LIST_REMOVE(folder, of_polled);
    folder->is_polled = false;
    folder->watch = NULL;
    if (!watch)
        return;
    LIST_REMOVE(folder, of_watch);
    if (LIST_EMPTY(&watch->folders)) {
        inotify_rm_watch(tree->notices, watch->number);
        tdelete(watch, &tree->watches, compare_watches);
        free(watch);
    }
}

void sk_tree_watch(sk_tree *tree, sk_folder_node *folder, const char *path, bool is_local) {
    int number = tree->notices >= 0 ? inotify_add_watch(tree->notices, path, WATCHED_EVENTS) : -1;
    if (folder->watch && folder->watch->number == number)
        return;
    unwatch(tree, folder);
    /* Past the system's limit on watches, a folder is polled like a remote one. */
    folder->is_polled = number < 0 || !is_local;
    if (folder->is_polled)
        LIST_INSERT_HEAD(&tree->polled, folder, of_polled);
    if (number < 0)
        return;
    sk_watch **known = tfind(&number, &tree->watches, compare_watches);
    folder->watch = known ? *known : sk_allocate(sizeof(sk_watch));
    folder->watch->number = number;
    tsearch(folder->watch, &tree->watches, compare_watches);
    LIST_INSERT_HEAD(&folder->watch->folders, folder, of_watch);
}

sk_folder_node *sk_tree_watched(const sk_tree *tree, int watch) {
    sk_watch **known = tfind(&watch, &tree->watches, compare_watches);
    return known ? LIST_FIRST(&(*known)->folders) : NULL;
}

/* ---- Entries ---- */

/* NULL for what is under Skein's own folder and is not a written file. */
static json_t *begin_entry(sk_arena *arena, const sk_path_node *node, const char **table) {
    sk_written_name ignored;
    const char *path = sk_node_path(arena, node);
    if (sk_is_written_path(path))
        return node->kind == SK_PATH_FILE && sk_written_name_parse(path, &ignored)
                   ? json_pack("{ss}", "name", path)
                   : NULL;
    *table = sk_classify_path(arena, path, true).table;
    if (node->kind == SK_PATH_UNREACHABLE)
        path = sk_arena_format(arena, "%s/", path);
    return json_pack("{so so}", "table", sk_part_text(*table), "name", sk_part_text(path));
}

static void note_present(sk_tree *tree, const sk_path_node *node) {
    sk_arena *arena = sk_arena_create();
    const char *table = NULL;
    json_t *entry = begin_entry(arena, node, &table);
    struct stat status = sk_file_facts_status(&node->facts);
    if (entry && node->kind == SK_PATH_UNREACHABLE)
        json_object_update_new(entry, json_pack("{ss ss s{ss so}}", "kind", "unreachable", "stamp", "",
                                                "description", "problem", node->problem, "label",
                                                sk_part_text(sk_node_path(arena, node))));
    else if (entry)
        json_object_update_new(
            entry,
            sk_entry_version(arena, &status, table ? sk_table_options_find(tree->options, table) : NULL));
    if (entry && node->kind == SK_PATH_UNREADABLE)
        json_object_set_new(entry, "description", json_pack("{ss}", "problem", node->problem));
    if (entry)
        sk_entries_add(&tree->changes, entry);
    sk_arena_destroy(arena);
}

static void note_gone(sk_tree *tree, const sk_path_node *node, bool lost) {
    sk_arena *arena = sk_arena_create();
    const char *table = NULL;
    json_t *entry = begin_entry(arena, node, &table);
    if (entry) {
        json_object_set_new(entry, "gone", json_true());
        if (lost)
            json_object_set_new(entry, "lost", json_true());
        sk_entries_add(&tree->changes, entry);
    }
    sk_arena_destroy(arena);
}

void sk_tree_list(sk_tree *tree, const sk_path_node *node) {
    const sk_path_node *child;
    if (node->folder)
        TAILQ_FOREACH (child, &node->folder->children, sibling)
            sk_tree_list(tree, child);
    else
        note_present(tree, node);
}

/* ---- Changing the tree ---- */

/* DuckDB would take a file for an earlier one of the same name, inode, size and second. */
static void check_version(sk_tree *tree, const sk_path_node *node, bool retiring) {
    if (node->kind != SK_PATH_FILE || !node->facts.mode ||
        (!retiring && json_object_size(tree->retired) == 0))
        return;
    sk_arena *arena = sk_arena_create();
    struct stat status = sk_file_facts_status(&node->facts);
    const char *stamp = sk_file_stamp(arena, &status);
    const char *path = sk_node_path(arena, node);
    const char *key = sk_arena_format(arena, "%.*s %s", (int)strcspn(stamp, "."), stamp, path);
    const char *earlier = sk_member_text(tree->retired, key);
    if (!retiring && earlier && strcmp(earlier, stamp) != 0)
        sk_respell_paths();
    if (json_object_size(tree->retired) > RETIRED_LIMIT)
        json_object_clear(tree->retired);
    if (retiring && !sk_is_written_path(path))
        json_object_set_new_nocheck(tree->retired, key, json_string(stamp));
    sk_arena_destroy(arena);
}

sk_path_node *sk_tree_add(sk_tree *tree, sk_path_node *parent, const char *name, sk_path_kind kind) {
    size_t size = strlen(name) + 1;
    sk_path_node *node = sk_allocate(sizeof *node + size);
    *node = (sk_path_node){memcpy(node + 1, name, size), parent, .kind = kind};
    TAILQ_INSERT_TAIL(&tree->turns, node, turn);
    if (parent) {
        TAILQ_INSERT_TAIL(&parent->folder->children, node, sibling);
        tsearch(node, &parent->folder->by_name, compare_names);
    }
    if (kind == SK_PATH_FOLDER) {
        node->folder = sk_allocate(sizeof *node->folder);
        *node->folder = (sk_folder_node){node, parent ? parent->folder->root : NULL};
        TAILQ_INIT(&node->folder->children);
    }
    return node;
}

void sk_tree_remove_children(sk_tree *tree, sk_path_node *node, bool lost) {
    while (!TAILQ_EMPTY(&node->folder->children))
        sk_tree_remove(tree, TAILQ_FIRST(&node->folder->children), lost);
}

void sk_tree_remove(sk_tree *tree, sk_path_node *node, bool lost) {
    lost &= !node->was_deleted;
    if (node->folder) {
        sk_tree_remove_children(tree, node, lost);
        unwatch(tree, node->folder);
        tree->mounts_changed |= node->folder->file_system != NULL;
        free(node->folder->file_system);
        free(node->folder);
    } else if (!tree->is_closing) {
        note_gone(tree, node, lost);
        check_version(tree, node, true);
    }
    TAILQ_REMOVE(&tree->turns, node, turn);
    if (node->parent) {
        TAILQ_REMOVE(&node->parent->folder->children, node, sibling);
        tdelete(node, &node->parent->folder->by_name, compare_names);
    }
    free(node->problem);
    free(node);
}

static bool is_unchanged(const sk_file_facts *old, const struct stat *status) {
    return old->device == status->st_dev && old->inode == status->st_ino && old->size == status->st_size &&
           old->modified.tv_sec == status->st_mtim.tv_sec &&
           old->modified.tv_nsec == status->st_mtim.tv_nsec && old->mode == status->st_mode &&
           old->user == status->st_uid && old->group == status->st_gid;
}

void sk_tree_update(sk_tree *tree, sk_path_node *node, const struct stat *status, const char *problem) {
    bool same_problem =
        problem && node->problem ? strcmp(problem, node->problem) == 0 : problem == node->problem;
    if (same_problem && is_unchanged(&node->facts, status))
        return;
    check_version(tree, node, true);
    node->facts = sk_file_facts_of(status);
    check_version(tree, node, false);
    free(node->problem);
    node->problem = sk_copy_text(problem);
    note_present(tree, node);
}
