/*
 * A persistent ordered map. A copy costs nothing, a change costs the logarithm of the size and shares the
 * rest with the copies, and two maps that descend from one another are compared at the cost of what differs.
 *
 * One thread uses an sk_map at a time, but its copies may go to any thread.
 */
#ifndef SKEIN_CATALOG_MODEL_MAP_H
#define SKEIN_CATALOG_MODEL_MAP_H

#include "skein/arena.h"

#include <stdatomic.h>

/* The first member of whatever a map holds. An item never changes once it has a second reference. */
typedef struct {
    atomic_uint references;
    const char *key;
    void (*destroy)(void *item);
} sk_item;

/* Both take NULL. */
void *sk_item_retain(const void *item);
void sk_item_release(const void *item);
bool sk_item_is_shared(const void *item);

/* All zeroes is the empty map. */
typedef struct {
    struct sk_map_node *root;
    size_t count;
} sk_map;

sk_map sk_map_copy(sk_map map);
void sk_map_clear(sk_map *map);

/* The item, which lives as long as the map holds it; or NULL. */
const void *sk_map_get(sk_map map, const char *key);
/* The first item whose key is greater, in the order of strcmp; with a NULL key, the first of all. */
const void *sk_map_after(sk_map map, const char *key);
/* Takes over the caller's reference, and replaces any item of the same key. */
void sk_map_put(sk_map *map, const void *item);
void sk_map_remove(sk_map *map, const char *key);
/* The item, if no other map or caller can see it, so that it may be changed in place; otherwise NULL. */
void *sk_map_own(sk_map *map, const char *key);

/* Loops in key order. The map must not change meanwhile, but a copy of it may. */
#define SK_MAP_EACH(type, item, map)                                                                         \
    for (const type *item = sk_map_after(map, NULL); (item) != NULL;                                         \
         (item) = sk_map_after(map, ((const sk_item *)(item))->key))

/* The same without a search at each step, for large maps. */
void sk_map_visit(sk_map map, void (*visit)(void *context, const void *item), void *context);

/* Calls `changed`, in key order, for each key whose item differs. A side that lacks the key gives NULL. */
typedef void (*sk_map_change)(void *context, const void *before, const void *after);
void sk_map_compare(sk_map before, sk_map after, sk_map_change changed, void *context);

#endif
