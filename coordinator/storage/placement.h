/*
 * Where the copies of written files belong. A volume is a data folder, with all the workers that were given
 * it, and only copies on different volumes count. Bucket b of every table belongs on volume b modulo their
 * number, and on those after it, so that tables with equal buckets can be joined in place.
 */
#ifndef SKEIN_STORAGE_PLACEMENT_H
#define SKEIN_STORAGE_PLACEMENT_H

#include "coordinator/catalog/model/state.h"

typedef struct {
    SK_LIST(const sk_worker_record *) workers;
    const sk_worker_record *reachable; /* NULL, or one of them that is connected */
    bool leaving;   /* its copies do not count: it is draining, or has been down for long */
    bool no_source; /* a copy from it has failed */
    bool no_target; /* a copy to it has */
    uint64_t bytes;
} sk_volume;
typedef SK_LIST(sk_volume) sk_volumes;

/* A copy to make; or, with no source, one to remove. */
typedef struct {
    uint64_t table;
    const sk_file *file;
    sk_volume *source;
    sk_volume *target;
} sk_move;
typedef SK_LIST(sk_move) sk_moves;

typedef struct {
    sk_arena *arena;
    sk_volumes volumes;
    sk_moves moves;
    const sk_file *stranded; /* NULL, or a file that lacks a copy which cannot be made */
} sk_placer;

/* In the order of their first workers' names, with only `workers` set. They point into the state. */
sk_volumes sk_list_volumes(sk_arena *arena, const sk_catalog_state *state);
bool sk_volume_holds(const sk_volume *volume, const sk_file *file);
/* Whether a table's files get copies. */
bool sk_is_copied(const sk_table_version *table);

/* Adds the copies that a file lacks. */
void sk_place_file(sk_placer *placer, uint64_t table, const sk_file *file);
/* Adds the copies and removals that put each bucket where it belongs, and even out the other files. */
void sk_place_evenly(sk_placer *placer, const sk_catalog_state *state);

#endif
