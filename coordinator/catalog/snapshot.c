/* A snapshot is a census with the workers' present addresses and states, so one costs little to make. */
#include "coordinator/catalog/catalog.h"
#include "coordinator/catalog/census.h"

typedef struct {
    sk_cluster cluster;
    atomic_uint references;
    sk_arena *arena;
    sk_census *census;
} counted_snapshot;

const sk_cluster *sk_snapshot_create(sk_census *census, const sk_member *members, uint64_t version) {
    sk_arena *arena = sk_arena_create();
    counted_snapshot *made = SK_NEW(arena, counted_snapshot);
    *made = (counted_snapshot){census->content, 1, arena, sk_census_retain(census)};
    made->cluster.version = version;
    for (size_t i = 0; i < census->workers.count; i++)
        SK_PUSH(arena, made->cluster.workers,
                (sk_member){census->workers.items[i], sk_arena_text(arena, members[i].address),
                            members[i].usable});
    return &made->cluster;
}

const sk_cluster *sk_snapshot_retain(const sk_cluster *snapshot) {
    ((counted_snapshot *)snapshot)->references++;
    return snapshot;
}

void sk_snapshot_release(const sk_cluster *snapshot) {
    counted_snapshot *counted = (counted_snapshot *)snapshot;
    if (!counted || --counted->references > 0)
        return;
    sk_census_release(counted->census);
    sk_arena_destroy(counted->arena);
}
