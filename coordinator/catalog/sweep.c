/*
 * Removes written files that nothing needs: those of failed writes, of repeated tasks and of dropped tables.
 * Workers report what they hold, so no list of garbage has to survive a crash.
 */
#include "coordinator/catalog/internal.h"

#include <event2/event.h>
#include <stdlib.h>
#include <string.h>

enum {
    RECHECK_MICROSECONDS = 500000
};

const char *sk_written_folder(sk_arena *arena, const sk_catalog *catalog) {
    return sk_arena_format(arena, "%s/%s", catalog->state ? SK_ROOT_DURABLE : SK_ROOT_TEMPORARY,
                           sk_member_text(catalog->census->saved, "owner"));
}

static void recheck_later(sk_catalog *catalog) {
    if (!evtimer_pending(catalog->sweep_timer, NULL))
        evtimer_add(catalog->sweep_timer, &(struct timeval){.tv_usec = RECHECK_MICROSECONDS});
}

void sk_sweep_retire(sk_catalog *catalog, sk_census *census) {
    if (json_object_size(census->written) == 0) {
        sk_census_release(census);
        return;
    }
    sk_old_census *old = sk_allocate(sizeof *old);
    old->census = census;
    TAILQ_INSERT_TAIL(&catalog->old_censuses, old, link);
    recheck_later(catalog);
}

/* Snapshots are released on any thread, so the catalog has to look whether it is the last holder. */
static void release_unread(sk_catalog *catalog) {
    for (sk_old_census *old = TAILQ_FIRST(&catalog->old_censuses), *next; old; old = next) {
        next = TAILQ_NEXT(old, link);
        if (old->census->references > 1) {
            recheck_later(catalog);
            continue;
        }
        TAILQ_REMOVE(&catalog->old_censuses, old, link);
        sk_census_release(old->census);
        free(old);
    }
}

static bool is_under(const char *name, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(name, folder, length) == 0 && name[length] == '/';
}

static bool is_needed(const sk_catalog *catalog, const char *name) {
    const sk_old_census *old;
    TAILQ_FOREACH (old, &catalog->old_censuses, link)
        if (json_object_get(old->census->written, name))
            return true;
    const sk_open_write *open;
    TAILQ_FOREACH (open, &catalog->writes, link)
        if (is_under(name, open->folder))
            return true;
    return json_object_get(catalog->census->written, name) != NULL;
}

/* Another cluster may keep tables in the same data folder, but a scratch folder serves this one alone. */
static void sweep_worker(sk_catalog *catalog, const sk_known_worker *worker, const char *own_folder) {
    json_t *garbage = json_array();
    const char *name;
    const json_t *unused;
    json_object_foreach (json_object_get(worker->latest, "written"), name, unused)
        if ((is_under(name, own_folder) || is_under(name, SK_ROOT_TEMPORARY)) && !is_needed(catalog, name))
            json_array_append_new(garbage, json_string(name));
    if (json_array_size(garbage))
        sk_catalog_tell(catalog, worker, json_pack("{sO}", "remove", garbage));
    json_decref(garbage);
}

void sk_sweep(sk_catalog *catalog) {
    release_unread(catalog);
    if (catalog->state_unsure)
        return;
    sk_arena *arena = sk_arena_create();
    const char *own_folder = sk_written_folder(arena, catalog);
    const sk_known_worker *worker;
    TAILQ_FOREACH (worker, &catalog->workers, link)
        if (worker->ready)
            sweep_worker(catalog, worker, own_folder);
    sk_arena_destroy(arena);
}
