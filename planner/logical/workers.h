/* Sets of workers, as indexes of sk_cluster.workers. Only a set that is still being built may be added to. */
#ifndef SKEIN_PLANNER_LOGICAL_WORKERS_H
#define SKEIN_PLANNER_LOGICAL_WORKERS_H

#include "skein/arena.h"

typedef struct {
    uint64_t *words;
    size_t word_count;
} sk_workers;

/* An empty set with room for a cluster of `size` workers. */
sk_workers sk_workers_none(sk_arena *arena, size_t size);
void sk_workers_add(sk_workers set, uint32_t worker);
bool sk_workers_has(sk_workers set, uint32_t worker);
size_t sk_workers_count(sk_workers set);
sk_numbers sk_workers_list(sk_arena *arena, sk_workers set);

sk_workers sk_workers_both(sk_arena *arena, sk_workers left, sk_workers right);
sk_workers sk_workers_either(sk_arena *arena, sk_workers left, sk_workers right);
bool sk_workers_cover(sk_workers set, sk_workers subset);
bool sk_workers_meet(sk_workers left, sk_workers right);

#endif
