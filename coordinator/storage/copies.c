#include "coordinator/storage/copies.h"

#include "coordinator/storage/copying.h"
#include "skein/log.h"
#include "skein/units.h"

#include <event2/event.h>
#include <stdlib.h>
#include <string.h>

enum {
    LOOK_SECONDS = 1,
    RETRY_LOOKS = 10,
    /* A worker that is down for less is taken to be restarting. */
    GRACE_SECONDS = 300,
};

struct sk_copies {
    const sk_backend *backend;
    struct event *timer;
    json_t *down_since; /* by worker, in microseconds */
    char *standing;     /* the volumes as they were at the last look, as text */
    sk_map seen;        /* the tables, then */
    bool repairing;
    unsigned looks_to_skip;
    sk_surplus surplus;
};

static bool is_lost(sk_copies *copies, const char *worker, bool connected) {
    json_int_t now = (json_int_t)sk_monotonic_microseconds();
    if (connected)
        json_object_del(copies->down_since, worker);
    else if (json_object_get(copies->down_since, worker) == NULL)
        json_object_set_new(copies->down_since, worker, json_integer(now));
    return !connected &&
           now - json_integer_value(json_object_get(copies->down_since, worker)) > GRACE_SECONDS * 1000000LL;
}

static void judge_volume(sk_copies *copies, sk_volume *volume, const char *leaver) {
    volume->leaving = true;
    SK_EACH (each, volume->workers) {
        const sk_worker_record *worker = *each;
        const char *name = worker->item.key;
        uint64_t connection = sk_membership_connection(copies->backend->membership, name);
        bool lost = is_lost(copies, name, connection != 0);
        if (connection != 0 && connection == worker->listed_on)
            volume->reachable = worker;
        volume->leaving &=
            lost || worker->draining || worker->displaced || (leaver != NULL && strcmp(name, leaver) == 0);
    }
}

static sk_copying *begin_copying(sk_copies *copies, sk_transaction *transaction, const char *leaver) {
    sk_copying *copying = sk_copying_create(copies->backend, transaction);
    SK_EACH (volume, copying->placer.volumes)
        judge_volume(copies, volume, leaver);
    return copying;
}

void sk_copies_secure(sk_copies *copies, sk_transaction *transaction, sk_change_done done, void *context) {
    sk_copying *copying = begin_copying(copies, transaction, NULL);
    copying->settled = sk_map_copy(sk_transaction_base(transaction)->tables);
    sk_copying_start(copying, done, context);
}

void sk_copies_evacuate(sk_copies *copies, const char *worker, sk_change_done done, void *context) {
    sk_copying_start(begin_copying(copies, NULL, worker), done, context);
}

void sk_copies_rebalance(sk_copies *copies, sk_change_done done, void *context) {
    sk_copying *copying = begin_copying(copies, NULL, NULL);
    copying->surplus = &copies->surplus;
    sk_copying_start(copying, done, context);
}

/* ---- In the background ---- */

static void on_repaired(void *context, const sk_error *error) {
    sk_copies *copies = context;
    copies->repairing = false;
    if (error == NULL)
        return;
    sk_log(SK_LOG_WARNING, 0, "a written file has too few copies: %s", error->message);
    sk_map_clear(&copies->seen);
    copies->looks_to_skip = RETRY_LOOKS;
}

/* Only the files that have changed are looked at, unless the volumes have. */
static void forget_if_volumes_changed(sk_copies *copies, sk_volumes volumes) {
    sk_buffer text = {0};
    SK_EACH (volume, volumes)
        sk_buffer_format(&text, "%s %d %d,", volume->workers.items[0]->volume, volume->reachable != NULL,
                         volume->leaving);
    if (copies->standing == NULL || strcmp(copies->standing, sk_buffer_text(&text)) != 0) {
        sk_map_clear(&copies->seen);
        copies->looks_to_skip = 0;
    }
    free(copies->standing);
    copies->standing = sk_buffer_take(&text);
}

static void look(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor;
    (void)what;
    sk_copies *copies = context;
    if (copies->repairing)
        return;
    sk_surplus_remove(&copies->surplus, copies->backend);
    sk_copying *copying = begin_copying(copies, NULL, NULL);
    forget_if_volumes_changed(copies, copying->placer.volumes);
    if (copies->looks_to_skip > 0 || copying->placer.volumes.count < 2) {
        copies->looks_to_skip -= copies->looks_to_skip > 0;
        sk_copying_destroy(copying);
        return;
    }
    copying->settled = copies->seen;
    copies->seen = sk_map_copy(copying->state.tables);
    copies->repairing = true;
    sk_copying_start(copying, on_repaired, copies);
}

sk_copies *sk_copies_create(const sk_backend *backend) {
    sk_copies *copies = sk_allocate(sizeof *copies);
    *copies = (sk_copies){backend, event_new(sk_loop_base(backend->loop), -1, EV_PERSIST, look, copies),
                          json_object()};
    evtimer_add(copies->timer, &(struct timeval){.tv_sec = LOOK_SECONDS});
    return copies;
}

void sk_copies_stop(sk_copies *copies) {
    evtimer_del(copies->timer);
}

void sk_copies_destroy(sk_copies *copies) {
    event_free(copies->timer);
    json_decref(copies->down_since);
    free(copies->standing);
    sk_map_clear(&copies->seen);
    sk_surplus_clear(&copies->surplus);
    free(copies);
}
