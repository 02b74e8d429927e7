/* Compares a worker's folders with what it last saw of them, and brings the tree up to date. */
#ifndef SKEIN_WORKER_SOURCE_FOLDER_WALK_H
#define SKEIN_WORKER_SOURCE_FOLDER_WALK_H

#include "worker/source/folder/tree.h"

typedef enum {
    SK_WALK_ENTRY,   /* a folder is listed only if it is new, or polled and changed */
    SK_WALK_SUBTREE, /* everything below is looked at */
} sk_walk_depth;

/* Looks at one path, relative to a root of the tree; "" is the root itself. Any node but a root may be freed.
 */
void sk_walk(sk_tree *tree, sk_path_node *root, const char *path, sk_walk_depth depth);
/* The node of such a path, or NULL. */
sk_path_node *sk_walk_find(sk_path_node *root, const char *path);

#endif
