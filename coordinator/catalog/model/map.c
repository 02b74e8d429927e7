/*
 * A treap whose priorities are hashes of the keys. Its shape thus depends on the keys alone, and not on the
 * order of the changes, which is what lets a comparison skip the subtrees that two maps share.
 */
#include "coordinator/catalog/model/map.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

typedef struct sk_map_node {
    atomic_uint references;
    uint32_t priority;
    const sk_item *item;
    struct sk_map_node *children[2];
} node;

void *sk_item_retain(const void *item) {
    if (item)
        ((sk_item *)item)->references++;
    return (void *)item;
}

void sk_item_release(const void *item) {
    sk_item *counted = (sk_item *)item;
    if (counted && --counted->references == 0)
        counted->destroy(counted);
}

bool sk_item_is_shared(const void *item) {
    return ((sk_item *)item)->references > 1;
}

static node *retain(node *tree) {
    if (tree)
        tree->references++;
    return tree;
}

static void release(node *tree) {
    if (!tree || --tree->references > 0)
        return;
    release(tree->children[0]);
    release(tree->children[1]);
    sk_item_release(tree->item);
    free(tree);
}

/* Makes the node in a slot safe to change, by copying it if another tree has it too. */
static node *unshare(node **slot) {
    node *old = *slot;
    if (old->references == 1)
        return old;
    *slot = sk_allocate(sizeof(node));
    **slot = (node){
        1, old->priority, sk_item_retain(old->item), {retain(old->children[0]), retain(old->children[1])}};
    release(old);
    return *slot;
}

static bool is_above(const node *a, const node *b) {
    return a->priority != b->priority ? a->priority > b->priority : strcmp(a->item->key, b->item->key) < 0;
}

sk_map sk_map_copy(sk_map map) {
    retain(map.root);
    return map;
}

void sk_map_clear(sk_map *map) {
    release(map->root);
    *map = (sk_map){0};
}

const void *sk_map_get(sk_map map, const char *key) {
    for (const node *at = map.root; at;) {
        int order = strcmp(key, at->item->key);
        if (order == 0)
            return at->item;
        at = at->children[order > 0];
    }
    return NULL;
}

const void *sk_map_after(sk_map map, const char *key) {
    const sk_item *found = NULL;
    for (const node *at = map.root; at;) {
        bool greater = !key || strcmp(at->item->key, key) > 0;
        found = greater ? at->item : found;
        at = at->children[!greater];
    }
    return found;
}

/* Returns whether the key is new. */
static bool insert(node **slot, const sk_item *item) {
    if (!*slot) {
        *slot = sk_allocate(sizeof(node));
        **slot = (node){1, (uint32_t)XXH3_64bits(item->key, strlen(item->key)), item};
        return true;
    }
    node *at = unshare(slot);
    int order = strcmp(item->key, at->item->key);
    if (order == 0) {
        sk_item_release(at->item);
        at->item = item;
        return false;
    }
    int side = order > 0;
    bool added = insert(&at->children[side], item);
    node *child = at->children[side];
    if (added && is_above(child, at)) {
        at->children[side] = child->children[!side];
        child->children[!side] = at;
        *slot = child;
    }
    return added;
}

void sk_map_put(sk_map *map, const void *item) {
    map->count += insert(&map->root, item);
}

/* The slot of a key that is in the tree. It and the path to it are made safe to change. */
static node **unshare_path(node **slot, const char *key) {
    for (int order; (order = strcmp(key, unshare(slot)->item->key)) != 0;)
        slot = &(*slot)->children[order > 0];
    return slot;
}

/* Takes over two trees, of which the first has only lesser keys. */
static node *join(node *lesser, node *greater) {
    if (!lesser || !greater)
        return lesser ? lesser : greater;
    if (is_above(lesser, greater)) {
        node *top = unshare(&lesser);
        top->children[1] = join(top->children[1], greater);
        return top;
    }
    node *top = unshare(&greater);
    top->children[0] = join(lesser, top->children[0]);
    return top;
}

void sk_map_remove(sk_map *map, const char *key) {
    if (!sk_map_get(*map, key))
        return;
    node **slot = unshare_path(&map->root, key);
    node *removed = *slot;
    *slot = join(removed->children[0], removed->children[1]);
    sk_item_release(removed->item);
    free(removed);
    map->count--;
}

void *sk_map_own(sk_map *map, const char *key) {
    const sk_item *item = sk_map_get(*map, key) ? (*unshare_path(&map->root, key))->item : NULL;
    return item && !sk_item_is_shared(item) ? (void *)item : NULL;
}

static void visit_tree(const node *tree, void (*visit)(void *context, const void *item), void *context) {
    for (; tree; tree = tree->children[1]) {
        visit_tree(tree->children[0], visit, context);
        visit(context, tree->item);
    }
}

void sk_map_visit(sk_map map, void (*visit)(void *context, const void *item), void *context) {
    visit_tree(map.root, visit, context);
}

/* The highest node whose key lies strictly between the two, of which either may be NULL for no limit. */
static const node *top_between(const node *tree, const char *low, const char *high) {
    while (tree) {
        if (low && strcmp(tree->item->key, low) <= 0)
            tree = tree->children[1];
        else if (high && strcmp(tree->item->key, high) >= 0)
            tree = tree->children[0];
        else
            break;
    }
    return tree;
}

static void compare_between(const node *before, const node *after, const char *low, const char *high,
                            sk_map_change changed, void *context) {
    before = top_between(before, low, high);
    after = top_between(after, low, high);
    if (before == after)
        return;
    /* If the two tops differ, the higher one's key is not in the other tree: it would be the top there too.
     */
    const sk_item *old = before && (!after || !is_above(after, before)) ? before->item : NULL;
    const sk_item *new = after && (!before || !is_above(before, after)) ? after->item : NULL;
    const char *key = (old ? old : new)->key;
    compare_between(before, after, low, key, changed, context);
    if (old != new)
        changed(context, old, new);
    compare_between(before, after, key, high, changed, context);
}

void sk_map_compare(sk_map before, sk_map after, sk_map_change changed, void *context) {
    compare_between(before.root, after.root, NULL, NULL, changed, context);
}
