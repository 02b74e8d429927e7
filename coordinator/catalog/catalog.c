/* The workers as the catalog knows them, and the notes that pass to and from them. */
#include "coordinator/catalog/internal.h"
#include "coordinator/cluster/membership.h"

#include <event2/event.h>
#include <stdlib.h>
#include <string.h>

/* A worker that is busy with a large file must not hold a client for ever. */
enum {
    REFRESH_SECONDS = 30
};

sk_known_worker *sk_catalog_worker(const sk_catalog *catalog, const char *name) {
    sk_known_worker *worker;
    TAILQ_FOREACH (worker, &catalog->workers, link)
        if (strcmp(worker->name, name) == 0)
            break;
    return worker;
}

static sk_known_worker *enrol(sk_catalog *catalog, const char *name, const char *address) {
    sk_known_worker *worker = sk_catalog_worker(catalog, name);
    if (!worker) {
        worker = sk_allocate(sizeof *worker);
        worker->name = sk_copy_text(name);
        sk_known_worker *next;
        TAILQ_FOREACH (next, &catalog->workers, link)
            if (strcmp(next->name, name) > 0)
                break;
        if (next)
            TAILQ_INSERT_BEFORE(next, worker, link);
        else
            TAILQ_INSERT_TAIL(&catalog->workers, worker, link);
    }
    free(worker->address);
    worker->address = sk_copy_text(address);
    return worker;
}

static void free_worker(sk_catalog *catalog, sk_known_worker *worker) {
    TAILQ_REMOVE(&catalog->workers, worker, link);
    json_decref(worker->latest);
    json_decref(worker->record);
    free(worker->name);
    free(worker->address);
    free(worker);
}

void sk_catalog_publish(sk_catalog *catalog, sk_census *census) {
    if (census) {
        if (catalog->census)
            sk_sweep_retire(catalog, catalog->census);
        catalog->census = census;
    }
    sk_texts names = catalog->census->workers;
    sk_member *members = sk_allocate((names.count + 1) * sizeof *members);
    const sk_known_worker *worker = TAILQ_FIRST(&catalog->workers);
    for (size_t i = 0; i < names.count; i++) {
        while (worker && strcmp(worker->name, names.items[i]) < 0)
            worker = TAILQ_NEXT(worker, link);
        bool known = worker && strcmp(worker->name, names.items[i]) == 0;
        members[i] = (sk_member){.address = known ? worker->address : "",
                                 .usable = known && worker->ready && !worker->draining};
    }
    sk_snapshot_release(catalog->snapshot);
    catalog->snapshot = sk_snapshot_create(catalog->census, members, ++catalog->version);
    free(members);
}

const sk_cluster *sk_catalog_snapshot(sk_catalog *catalog) {
    return sk_snapshot_retain(catalog->snapshot);
}

void sk_catalog_tell(sk_catalog *catalog, const sk_known_worker *worker, json_t *note) {
    json_object_set_new(note, "version", json_integer(SK_NOTE_VERSION));
    char *text = json_dumps(note, JSON_COMPACT);
    if (text)
        sk_membership_send_note(catalog->coordinator->membership, worker->name,
                                (sk_bytes){(const uint8_t *)text, strlen(text)});
    free(text);
    json_decref(note);
}

static void finish_refresh(sk_refresh *refresh) {
    TAILQ_REMOVE(&refresh->catalog->refreshes, refresh, link);
    sk_loop_post(refresh->catalog->coordinator->loop, refresh->done, refresh->context);
    event_free(refresh->deadline);
    free(refresh);
}

static void on_refresh_deadline(evutil_socket_t unused, short events, void *refresh) {
    (void)unused;
    (void)events;
    finish_refresh(refresh);
}

void sk_catalog_finish_refreshes(sk_catalog *catalog) {
    uint64_t settled = UINT64_MAX;
    const sk_known_worker *worker;
    TAILQ_FOREACH (worker, &catalog->workers, link)
        if (worker->reported)
            settled = SK_MIN(settled, worker->settled);
    while (!TAILQ_EMPTY(&catalog->refreshes) && TAILQ_FIRST(&catalog->refreshes)->look <= settled)
        finish_refresh(TAILQ_FIRST(&catalog->refreshes));
}

void sk_catalog_refresh(sk_catalog *catalog, sk_callback done, void *context) {
    sk_refresh *refresh = sk_allocate(sizeof *refresh);
    *refresh = (sk_refresh){.catalog = catalog, .look = ++catalog->looks, .done = done, .context = context};
    refresh->deadline = evtimer_new(sk_loop_base(catalog->coordinator->loop), on_refresh_deadline, refresh);
    evtimer_add(refresh->deadline, &(struct timeval){REFRESH_SECONDS});
    TAILQ_INSERT_TAIL(&catalog->refreshes, refresh, link);
    const sk_known_worker *worker;
    TAILQ_FOREACH (worker, &catalog->workers, link)
        if (worker->connection)
            sk_catalog_tell(catalog, worker, json_pack("{sI}", "look", (json_int_t)catalog->looks));
    sk_catalog_finish_refreshes(catalog);
}

void sk_catalog_connected(sk_catalog *catalog, const char *worker, const char *address) {
    sk_catalog_disconnected(catalog, worker);
    sk_known_worker *known = enrol(catalog, worker, address);
    known->connection = ++catalog->connections;
    known->answered = known->settled = catalog->looks;
}

void sk_catalog_disconnected(sk_catalog *catalog, const char *worker) {
    sk_known_worker *known = sk_catalog_worker(catalog, worker);
    if (!known || !known->connection)
        return;
    known->connection = known->comparing = 0;
    known->reported = known->ready = false;
    if (!known->latest)
        free_worker(catalog, known);
    sk_catalog_publish(catalog, NULL);
    sk_catalog_finish_refreshes(catalog);
    sk_catalog_advance(catalog);
}

static bool accept_note(sk_catalog *catalog, sk_known_worker *worker, const json_t *note, sk_error *error) {
    json_t *report = json_object_get(note, "report");
    if (note && sk_member_count(note, "version") != SK_NOTE_VERSION)
        return sk_fail(error, SK_STATE_PROTOCOL,
                       "worker %s reports its tables in a format other than version %d", worker->name,
                       SK_NOTE_VERSION);
    if (!note || (report ? !sk_report_is_valid(report) : !worker->reported))
        return sk_fail(error, SK_STATE_PROTOCOL, "worker %s sent a malformed report of its tables",
                       worker->name);
    if (report) {
        json_decref(worker->latest);
        worker->latest = json_incref(report);
        worker->reported = catalog->fresh = true;
    }
    worker->answered = SK_MAX(worker->answered, sk_member_count(note, "answers"));
    if (worker->ready && worker->latest == json_object_get(worker->record, "report"))
        worker->settled = worker->answered;
    else
        catalog->behind = true;
    sk_catalog_finish_refreshes(catalog);
    sk_catalog_advance(catalog);
    return true;
}

bool sk_catalog_receive(sk_catalog *catalog, const char *worker, sk_bytes note, sk_error *error) {
    sk_known_worker *known = sk_catalog_worker(catalog, worker);
    if (!known || !known->connection)
        return sk_fail(error, SK_STATE_PROTOCOL, "worker %s reported its tables before it registered",
                       worker);
    json_t *parsed = json_loadb((const char *)note.data, note.size, 0, NULL);
    bool ok = accept_note(catalog, known, parsed, error);
    json_decref(parsed);
    return ok;
}

void sk_catalog_set_draining(sk_catalog *catalog, const char *worker, bool draining) {
    sk_known_worker *known = sk_catalog_worker(catalog, worker);
    if (!known)
        return;
    known->draining = draining;
    catalog->behind = true;
    sk_catalog_publish(catalog, NULL);
    sk_catalog_advance(catalog);
}

void sk_catalog_forget(sk_catalog *catalog, const char *worker) {
    sk_known_worker *known = sk_catalog_worker(catalog, worker);
    if (!known)
        return;
    json_object_set_new(catalog->forgotten, worker, json_true());
    free_worker(catalog, known);
    catalog->behind = true;
    sk_catalog_publish(catalog, sk_catalog_recount(catalog, catalog->census->saved));
    sk_catalog_advance(catalog);
}

bool sk_catalog_ready(const sk_catalog *catalog, const char *worker) {
    const sk_known_worker *known = sk_catalog_worker(catalog, worker);
    return known && known->ready;
}

static bool load_state(sk_catalog *catalog, sk_error *error) {
    const char *folder = catalog->coordinator->options->state;
    catalog->state = folder ? sk_state_open(folder, error) : NULL;
    json_t *records = !folder || catalog->state ? sk_state_load_workers(catalog->state, error) : NULL;
    json_t *saved = records ? sk_state_load_saved(catalog->state, error) : NULL;
    size_t index;
    json_t *record;
    json_array_foreach (records, index, record) {
        if (sk_catalog_worker(catalog, sk_member_text(record, "name")))
            continue;
        sk_known_worker *worker =
            enrol(catalog, sk_member_text(record, "name"), sk_member_text(record, "address"));
        json_object_del(record, "version");
        worker->draining = sk_member_flag(record, "draining");
        worker->record = json_incref(record);
        worker->latest = json_incref(json_object_get(record, "report"));
    }
    if (saved)
        sk_catalog_publish(catalog, sk_catalog_recount(catalog, saved));
    json_decref(records);
    json_decref(saved);
    return catalog->census != NULL;
}

static void on_retry(evutil_socket_t unused, short events, void *catalog) {
    (void)unused;
    (void)events;
    sk_catalog_advance(catalog);
}

static void on_sweep(evutil_socket_t unused, short events, void *catalog) {
    (void)unused;
    (void)events;
    sk_sweep(catalog);
}

sk_catalog *sk_catalog_create(sk_coordinator *coordinator, sk_error *error) {
    sk_catalog *catalog = sk_allocate(sizeof *catalog);
    *catalog = (sk_catalog){coordinator,
                            sk_arena_create(),
                            .pool = sk_pool_create(coordinator->loop, 1),
                            .forgotten = json_object(),
                            .retry_timer = evtimer_new(sk_loop_base(coordinator->loop), on_retry, catalog),
                            .sweep_timer = evtimer_new(sk_loop_base(coordinator->loop), on_sweep, catalog)};
    TAILQ_INIT(&catalog->workers);
    TAILQ_INIT(&catalog->refreshes);
    TAILQ_INIT(&catalog->changes);
    TAILQ_INIT(&catalog->writes);
    TAILQ_INIT(&catalog->old_censuses);
    if (sk_placement_rules_parse(catalog->arena, coordinator->options->placements, &catalog->rules, error) &&
        load_state(catalog, error))
        return catalog;
    sk_catalog_destroy(catalog);
    return NULL;
}

/* Lets the updates that are under way or queued finish, so that a clean shutdown loses nothing. */
static void finish_updates(sk_catalog *catalog) {
    sk_loop *loop = catalog->coordinator->loop;
    sk_known_worker *worker;
    TAILQ_FOREACH (worker, &catalog->workers, link) {
        worker->connection = worker->comparing = 0;
        worker->reported = worker->ready = false;
    }
    sk_catalog_finish_refreshes(catalog);
    sk_catalog_advance(catalog);
    do {
        sk_pool_destroy(catalog->pool);
        catalog->pool = sk_pool_create(loop, 1);
        sk_loop_drain(loop);
    } while (catalog->updating);
    sk_pool_destroy(catalog->pool);
}

void sk_catalog_destroy(sk_catalog *catalog) {
    if (!catalog)
        return;
    finish_updates(catalog);
    while (!TAILQ_EMPTY(&catalog->writes))
        sk_saved_abort(catalog, &TAILQ_FIRST(&catalog->writes)->write);
    while (!TAILQ_EMPTY(&catalog->workers))
        free_worker(catalog, TAILQ_FIRST(&catalog->workers));
    for (sk_old_census *old = TAILQ_FIRST(&catalog->old_censuses), *next; old; old = next) {
        next = TAILQ_NEXT(old, link);
        sk_census_release(old->census);
        free(old);
    }
    sk_snapshot_release(catalog->snapshot);
    sk_census_release(catalog->census);
    event_free(catalog->retry_timer);
    event_free(catalog->sweep_timer);
    json_decref(catalog->forgotten);
    sk_state_close(catalog->state);
    sk_arena_destroy(catalog->arena);
    free(catalog);
}
