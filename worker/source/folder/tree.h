/* What a worker last saw under its folders, for the files that keep that up to date. */
#ifndef SKEIN_WORKER_SOURCE_FOLDER_TREE_H
#define SKEIN_WORKER_SOURCE_FOLDER_TREE_H

#include "worker/source/folder/entries.h"

#include <sys/queue.h>

/* The little of a struct stat that matters, since there may be millions. */
typedef struct {
    dev_t device;
    ino_t inode;
    off_t size;
    struct timespec modified;
    mode_t mode;
    uid_t user;
    gid_t group;
} sk_file_facts;

typedef enum {
    SK_PATH_FILE,
    SK_PATH_FOLDER,
    SK_PATH_UNREADABLE,  /* a file that `problem` keeps from being read */
    SK_PATH_UNREACHABLE, /* a link to nothing, or a folder that cannot be listed */
} sk_path_kind;

typedef struct sk_path_node {
    const char *name; /* within its folder; first, as the key of the search tree */
    struct sk_path_node *parent;
    TAILQ_ENTRY(sk_path_node) sibling;
    TAILQ_ENTRY(sk_path_node) turn; /* to be looked at again */
    sk_path_kind kind;
    bool was_deleted; /* the kernel has said so */
    bool is_listed;
    sk_file_facts facts;
    char *problem;
    struct sk_folder_node *folder; /* if it is one */
} sk_path_node;

typedef struct sk_folder_node {
    sk_path_node *node;
    const char *root; /* the absolute path that names are relative to */
    void *by_name;
    TAILQ_HEAD(, sk_path_node) children;
    char *file_system; /* NULL if it is on its parent's */
    const char *lake;  /* NULL, or the one name in it that counts: the folder of a lake table's metadata */
    struct sk_watch *watch; /* or NULL */
    LIST_ENTRY(sk_folder_node) of_watch;
    bool is_polled; /* the kernel will not tell of every change in it */
    LIST_ENTRY(sk_folder_node) of_polled;
} sk_folder_node;

typedef struct {
    sk_folders folders;
    sk_path_node *data; /* NULL without a data folder */
    sk_path_node *scratch;
    json_t *options;
    int notices;   /* an inotify descriptor, or -1 */
    void *watches; /* by the kernel's number */
    LIST_HEAD(, sk_folder_node) polled;
    TAILQ_HEAD(, sk_path_node) turns;
    bool is_closing;
    json_t *retired; /* by all that DuckDB tells a file's versions by: the stamp of one that is gone */

    /* What the catalog has yet to be told. */
    sk_entries changes;
    bool mounts_changed;
    bool was_replaced; /* the data folder or a file system, so that a file's absence need not be its deletion
                        */
} sk_tree;

sk_file_facts sk_file_facts_of(const struct stat *status);
struct stat sk_file_facts_status(const sk_file_facts *facts);

/* The path relative to the node's root, which for the root is empty. */
const char *sk_node_path(sk_arena *arena, const sk_path_node *node);
sk_path_node *sk_node_child(const sk_path_node *parent, const char *name);
bool sk_is_written_path(const char *path);

/* Adds a node with no facts; with a NULL parent, a root. */
sk_path_node *sk_tree_add(sk_tree *tree, sk_path_node *parent, const char *name, sk_path_kind kind);
/* Removes a node with all below it, and notes that they are gone; or `lost`, if they may only be out of
 * reach. */
void sk_tree_remove(sk_tree *tree, sk_path_node *node, bool lost);
void sk_tree_remove_children(sk_tree *tree, sk_path_node *node, bool lost);
/* Gives a file its facts and its problem, which may be NULL, and notes that if it is news. */
void sk_tree_update(sk_tree *tree, sk_path_node *node, const struct stat *status, const char *problem);
/* Notes a node, and all below it, as they are. */
void sk_tree_list(sk_tree *tree, const sk_path_node *node);

/* Watches a folder, in place of whatever was watched for it. `is_local`: all of its changes pass through this
 * kernel. */
void sk_tree_watch(sk_tree *tree, sk_folder_node *folder, const char *path, bool is_local);
/* The first of the folders that have the kernel's watch, or NULL; `of_watch` leads to the rest. */
sk_folder_node *sk_tree_watched(const sk_tree *tree, int watch);

#endif
