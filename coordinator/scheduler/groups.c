#include "coordinator/scheduler/groups.h"

#include "coordinator/catalog/catalog.h"

#include <inttypes.h>
#include <strings.h>

sk_group_load *sk_group_load_of(sk_group_loads *groups, const char *name) {
    SK_EACH (load, groups->loads)
        if (strcasecmp((*load)->limits.name, name) == 0)
            return *load;
    sk_group_load *added = SK_NEW(groups->arena, sk_group_load);
    added->limits = sk_resource_group_new(name);
    SK_PUSH(groups->arena, groups->loads, added);
    groups->version = UINT64_MAX;
    return added;
}

void sk_group_loads_refresh(sk_group_loads *groups) {
    const sk_cluster *snapshot = sk_catalog_snapshot(groups->catalog);
    sk_error dropped;
    for (size_t i = 0; snapshot->version != groups->version && i < groups->loads.count; i++) {
        sk_resource_group *limits = &groups->loads.items[i]->limits;
        sk_resource_group_find(sk_snapshot_state(snapshot), limits->name, limits, &dropped);
    }
    groups->version = snapshot->version;
    sk_snapshot_release(snapshot);
}

bool sk_group_may_run(const sk_group_load *group) {
    return group->limits.max_running == SK_NO_LIMIT || group->running < group->limits.max_running;
}

bool sk_group_check_queue(const sk_group_load *group, sk_error *error) {
    const sk_resource_group *limits = &group->limits;
    if (limits->max_queued == SK_NO_LIMIT || group->queued <= limits->max_queued)
        return true;
    sk_fail(error, "53400", "the queue of resource group \"%s\" is full: its max_queued is %" PRId64,
            limits->name, limits->max_queued);
    return sk_hint(error, "Run the query again once others have ended.");
}
