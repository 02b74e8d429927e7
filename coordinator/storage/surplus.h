/*
 * Copies that the catalog no longer counts, and that are removed once no query can be reading them. They are
 * not remembered across a restart: their workers then report them, and they count again until the next
 * REBALANCE.
 */
#ifndef SKEIN_STORAGE_SURPLUS_H
#define SKEIN_STORAGE_SURPLUS_H

#include "coordinator/session/backend.h"
#include "coordinator/storage/placement.h"

typedef struct {
    uint64_t table;
    const char *file;
    const char *worker;
} sk_surplus_copy;

/* All zeroes is none. */
typedef struct {
    sk_arena *arena;
    SK_LIST(sk_surplus_copy) copies;
    uint64_t commit; /* snapshots from this one on do not count them */
} sk_surplus;

/* Once the removals among the moves are in the newest snapshot. */
void sk_surplus_add(sk_surplus *surplus, const sk_backend *backend, sk_moves moves);
/* Removes them all if it is time. */
void sk_surplus_remove(sk_surplus *surplus, const sk_backend *backend);
void sk_surplus_clear(sk_surplus *surplus);

#endif
