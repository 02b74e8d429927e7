#include "coordinator/scheduler/run/manifests.h"

#include "skein/fault.h"

#include <string.h>

static void outdate(sk_run *run, uint32_t worker) {
    sk_run_worker *holder = &run->workers.items[worker];
    if (holder->manifest_version > 0 && !holder->manifest_stale) {
        holder->manifest_stale = true;
        SK_PUSH(run->arena, run->stale_manifests, worker);
    }
}

static void add_presence(sk_run *run, const sk_batch *batch, int change) {
    uint32_t *presence = batch->task->fragment->presence;
    uint32_t workers[] = {batch->attempt ? batch->attempt->worker : batch->task->home,
                          batch->copy ? batch->copy->worker : UINT32_MAX};
    for (size_t i = 0; presence && i < SK_COUNT(workers) && workers[i] != UINT32_MAX; i++) {
        presence[workers[i]] += (uint32_t)change;
        if (presence[workers[i]] == (change > 0))
            outdate(run, workers[i]);
    }
}

void sk_manifests_leave(sk_run *run, const sk_batch *batch) {
    add_presence(run, batch, -1);
}

void sk_manifests_enter(sk_run *run, const sk_batch *batch) {
    add_presence(run, batch, 1);
}

void sk_manifests_outdate(sk_run *run) {
    for (uint32_t worker = 0; worker < run->workers.count; worker++)
        outdate(run, worker);
}

static sk_fragments present_on(const sk_run *run, uint32_t worker) {
    sk_fragments present = {0};
    SK_EACH (fragment, run->cte_fragments)
        if ((*fragment)->presence[worker] > 0)
            SK_PUSH(run->scratch, present, (*fragment)->planned);
    sk_stages held = sk_plan_held(run->plan);
    SK_EACH (stage, held)
        SK_EACH (fragment, (*stage)->fragments)
            if (sk_fragment_uses_cte(*fragment) && sk_find_task(*fragment, worker) >= 0)
                SK_PUSH(run->scratch, present, *fragment);
    return present;
}

static bool same_fragments(sk_fragments left, sk_fragments right) {
    return left.count == right.count &&
           (left.count == 0 || memcmp(left.items, right.items, left.count * sizeof *left.items) == 0);
}

const sk_manifest *sk_manifest_for(sk_run *run, uint32_t worker) {
    sk_run_worker *holder = &run->workers.items[worker];
    if (holder->manifest_version > 0 && !holder->manifest_stale)
        return &holder->manifest;
    holder->manifest_stale = false;
    sk_fragments present = present_on(run, worker);
    if (holder->manifest_version > 0 && same_fragments(present, holder->present))
        return &holder->manifest;
    holder->present = SK_CLONE(run->arena, present);
    holder->manifest = sk_count_ctes(present, run->arena);
    holder->manifest.query = run->options.id;
    /* The planted fault leaves the worker with stale counts, which it must notice. */
    if (holder->manifest_version > 0 && sk_fault("scheduler.stale_count"))
        return &holder->manifest;
    holder->manifest.version = ++holder->manifest_version;
    sk_run_send(run, worker, (sk_message){.kind = SK_MESSAGE_MANIFEST, .manifest = holder->manifest});
    return &holder->manifest;
}

void sk_manifests_renew(sk_run *run) {
    SK_EACH (worker, run->stale_manifests)
        if (run->workers.items[*worker].member.up)
            sk_manifest_for(run, *worker);
    run->stale_manifests.count = 0;
}
