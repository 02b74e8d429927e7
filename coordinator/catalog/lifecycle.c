/* Opens the catalog on its store, and closes it. */
#include "coordinator/catalog/internal.h"
#include "coordinator/catalog/store/location.h"
#include "coordinator/catalog/store/migrate.h"
#include "skein/fault.h"
#include "skein/units.h"

#include <event2/event.h>
#include <event2/util.h>
#include <stdlib.h>
#include <string.h>

static void on_release_timer(evutil_socket_t unused, short events, void *catalog) {
    (void)unused, (void)events;
    sk_catalog_release_snapshots(catalog);
}

static void on_advance_timer(evutil_socket_t unused, short events, void *catalog) {
    (void)unused, (void)events;
    sk_catalog_submit(catalog, NULL, NULL);
}

static bool load(sk_catalog *catalog, const sk_coordinator_options *options, sk_error *error) {
    catalog->owns_store = !options->elected;
    catalog->store = options->elected ? options->elected : sk_state_open_store(options->state, error);
    if (!catalog->store ||
        !sk_records_load(catalog->store, catalog->placements, &catalog->head, &catalog->stored, error))
        return false;
    catalog->newest = sk_state_copy(&catalog->stored);
    return *catalog->head.owner || options->elected ||
           sk_migrate_first_release(options->state, catalog->placements, &catalog->head, &catalog->newest,
                                    error);
}

/* An epoch is at least the time, so that two runs from copies of one state never have the same. */
static bool begin_epoch(sk_catalog *catalog, sk_error *error) {
    sk_records_head *head = &catalog->head;
    if (!*head->owner) {
        uint64_t owner;
        evutil_secure_rng_get_bytes(&owner, sizeof owner);
        memcpy(head->owner, sk_hex_key(owner).text, sizeof head->owner);
    }
    head->epoch = SK_MAX(head->epoch + 1, sk_epoch_microseconds());
    head->commit++;
    if (catalog->store && !sk_records_save(catalog->store, head, &catalog->stored, &catalog->newest, error))
        return false;
    sk_state_assign(&catalog->stored, &catalog->newest);
    return !sk_fault("catalog.opened") ||
           sk_fail(error, SK_STATE_IO, "injected fault after the state was opened");
}

sk_catalog *sk_catalog_create(sk_loop *loop, const sk_coordinator_options *options, sk_membership *membership,
                              sk_error *error) {
    sk_catalog *catalog = sk_allocate(sizeof *catalog);
    *catalog = (sk_catalog){sk_arena_create(),
                            loop,
                            membership,
                            sk_pool_create(loop, 1),
                            .release_timer = evtimer_new(sk_loop_base(loop), on_release_timer, catalog),
                            .advance_timer = evtimer_new(sk_loop_base(loop), on_advance_timer, catalog)};
    catalog->warehouse = options->warehouse;
    TAILQ_INIT(&catalog->publications);
    if (!sk_placement_rules_parse(catalog->arena, options->placements, &catalog->placements, error) ||
        (options->state && !load(catalog, options, error)) || !begin_epoch(catalog, error)) {
        sk_catalog_destroy(catalog);
        return NULL;
    }
    sk_catalog_publish(catalog, &catalog->newest, catalog->head.commit);
    sk_loop_drain(loop);
    sk_catalog_listen(catalog);
    return catalog;
}

void sk_catalog_add_source(sk_catalog *catalog, const sk_source_handlers *handlers, void *source) {
    sk_pool_wait(catalog->thread); /* a job that is under way reads the list */
    SK_PUSH(catalog->arena, catalog->sources, (sk_registered_source){handlers, source});
}

bool sk_catalog_wait(sk_catalog *catalog) {
    catalog->stopping = true;
    evtimer_del(catalog->advance_timer);
    return sk_pool_wait(catalog->thread);
}

void sk_catalog_destroy(sk_catalog *catalog) {
    do
        sk_loop_drain(catalog->loop);
    while (sk_catalog_wait(catalog));
    sk_pool_destroy(catalog->thread);
    SK_EACH (entry, catalog->sources)
        if (entry->handlers->destroy)
            entry->handlers->destroy(entry->source);
    sk_loop_drain(catalog->loop);
    for (sk_publication *old = TAILQ_FIRST(&catalog->publications), *next; old; old = next) {
        next = TAILQ_NEXT(old, link);
        sk_snapshot_release(old->snapshot);
        free(old);
    }
    event_free(catalog->release_timer);
    event_free(catalog->advance_timer);
    sk_map_clear(&catalog->open_writes);
    sk_state_clear(&catalog->newest);
    sk_state_clear(&catalog->stored);
    if (catalog->store && catalog->owns_store)
        catalog->store->close(catalog->store);
    sk_arena_destroy(catalog->arena);
    free(catalog);
}
