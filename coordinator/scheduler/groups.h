/* The resource groups that have had queries: their limits as the catalog has them, and their present load. */
#ifndef SKEIN_COORDINATOR_SCHEDULER_GROUPS_H
#define SKEIN_COORDINATOR_SCHEDULER_GROUPS_H

#include "coordinator/roles/resource_group.h"

typedef struct {
    sk_resource_group limits; /* one that has been dropped keeps its last */
    int64_t running;          /* queries that have a place */
    int64_t queued;
} sk_group_load;
typedef SK_LIST(sk_group_load) sk_group_load_list;

typedef struct {
    struct sk_catalog *catalog;
    sk_arena *arena;
    SK_LIST(sk_group_load *) loads;
    uint64_t version; /* of the snapshot that the limits are from */
} sk_group_loads;

/* It lives as long as the arena. */
sk_group_load *sk_group_load_of(sk_group_loads *groups, const char *name);
/* Takes up what ALTER RESOURCE GROUP has changed. */
void sk_group_loads_refresh(sk_group_loads *groups);
bool sk_group_may_run(const sk_group_load *group);
/* Fails if more of its queries are queued than may be. */
bool sk_group_check_queue(const sk_group_load *group, sk_error *error) SK_CHECKED;

#endif
