#include "coordinator/source/roster.h"

#include "coordinator/catalog/model/pack.h"
#include "skein/log.h"
#include "skein/units.h"

enum {
    GATHERING_MICROSECONDS = 5000000 /* workers try to connect twice a second */
};

static sk_map *workers_of(const sk_roster *roster) {
    return &sk_catalog_head(roster->peers->catalog)->workers;
}

void sk_roster_clear(sk_roster *roster) {
    sk_map_clear(&roster->told);
    json_decref(roster->forgotten);
}

/* A member on the very folder that another has listed holds nothing that is not known. */
static bool is_listed_volume(sk_map workers, const char *volume) {
    SK_MAP_EACH(sk_worker_record, worker, workers)
    if (!worker->awaited && sk_texts_equal(worker->volume, volume))
        return true;
    return false;
}

static void await_member(sk_roster *roster, const char *name, const json_t *member, const char *witness) {
    sk_map *workers = workers_of(roster);
    const char *volume = sk_member_text(member, "volume");
    if (sk_map_get(*workers, name) || json_object_get(roster->forgotten, name) ||
        (volume && is_listed_volume(*workers, volume)))
        return;
    sk_worker_record record = sk_workers_draft(*workers, name);
    record.awaited = true;
    sk_workers_put(workers, &record);
    roster->awaited_since = sk_monotonic_microseconds();
    sk_log(SK_LOG_INFO, 0, "waiting for worker %s, which %s knows as a member", name, witness);
}

/* A database may hold rows that the folder does not show, so a worker that serves one has no volume here. */
static json_t *print_member(const sk_worker_record *worker) {
    return worker ? json_pack("{ss*}", "volume", worker->has_databases ? NULL : worker->volume) : json_null();
}

static void tell(const sk_roster *roster, const sk_source_peer *peer, json_t *members, bool complete) {
    sk_source_peer_tell(roster->peers, peer,
                        json_pack("{s{ss sI sb sO}}", "roster", "owner",
                                  sk_catalog_owner(roster->peers->catalog), "epoch",
                                  (json_int_t)sk_catalog_epoch(roster->peers->catalog), "complete", complete,
                                  "members", members));
}

void sk_roster_take(sk_roster *roster, const sk_source_peer *peer, const json_t *remembered) {
    sk_catalog *catalog = roster->peers->catalog;
    const char *name;
    const json_t *member;
    if (!sk_texts_equal(sk_member_text(remembered, "owner"), sk_catalog_owner(catalog)))
        json_object_foreach (json_object_get(remembered, "members"), name, member)
            await_member(roster, name, member, peer->item.key);
    json_t *members = json_object();
    if (!sk_catalog_is_durable(catalog))
        SK_MAP_EACH(sk_worker_record, worker, *workers_of(roster))
    json_object_set_new(members, worker->item.key, print_member(worker));
    tell(roster, peer, members, true);
    json_decref(members);
}

void sk_roster_forget(sk_roster *roster, const char *worker) {
    roster->forgotten = roster->forgotten ? roster->forgotten : json_object();
    json_object_set_new(roster->forgotten, worker, json_true());
}

static void note_change(void *changes, const void *before, const void *after) {
    json_t *old = print_member(before);
    json_t *new = print_member(after);
    if (!json_equal(old, new))
        json_object_set(changes, ((const sk_item *)(after ? after : before))->key, new);
    json_decref(old);
    json_decref(new);
}

void sk_roster_announce(sk_roster *roster) {
    if (sk_catalog_is_durable(roster->peers->catalog) || roster->told.root == workers_of(roster)->root)
        return;
    json_t *changes = json_object();
    sk_map_compare(roster->told, *workers_of(roster), note_change, changes);
    SK_MAP_EACH(sk_source_peer, peer, roster->peers->all)
    if (peer->id != 0 && json_object_size(changes) > 0)
        tell(roster, peer, changes, false);
    json_decref(changes);
    sk_map_clear(&roster->told);
    roster->told = sk_map_copy(*workers_of(roster));
}

bool sk_roster_is_gathering(const sk_roster *roster) {
    if (!roster->awaited_since ||
        sk_monotonic_microseconds() - roster->awaited_since > GATHERING_MICROSECONDS)
        return false;
    SK_MAP_EACH(sk_worker_record, worker, *workers_of(roster))
    if (worker->awaited)
        return true;
    return false;
}
