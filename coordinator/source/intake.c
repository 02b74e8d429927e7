#include "coordinator/source/intake.h"

#include "coordinator/catalog/model/pack.h"
#include "coordinator/source/holdings.h"
#include "skein/log.h"

#include <malloc.h>

enum {
    MANY_PAGES = 8
};

static bool shares_folder(const sk_worker_record *a, const sk_worker_record *b) {
    return a->id != b->id && a->volume && sk_texts_equal(a->volume, b->volume);
}

static void enrol(sk_worker_source *source, sk_source_peer *peer, const json_t *note) {
    sk_map *workers = &sk_catalog_head(source->catalog)->workers;
    const json_t *folder = json_object_get(note, "folder");
    sk_worker_record record = sk_workers_draft(*workers, peer->item.key);
    record.address = peer->address;
    record.folder = sk_member_text(folder, "path");
    record.displaced |= !sk_texts_equal(record.volume, sk_member_text(folder, "volume"));
    record.volume = sk_member_text(folder, "volume");
    record.has_databases = sk_member_flag(note, "databases");
    record.listed_on = peer->connection;
    record.awaited = false;
    sk_workers_put(workers, &record);
    bool is_first = peer->id == 0;
    peer->id = record.id;
    if (is_first)
        sk_roster_take(&source->roster, peer, json_object_get(note, "roster"));
}

static sk_numbers list_holders(const sk_worker_source *source, sk_arena *arena,
                               const sk_worker_record *record) {
    sk_numbers holders = {0};
    SK_PUSH(arena, holders, record->id);
    SK_MAP_EACH(sk_worker_record, other, sk_catalog_head(source->catalog)->workers) {
        const sk_source_peer *peer = sk_source_peers_find(&source->peers, other->item.key);
        if (shares_folder(record, other) && (!peer || peer->id == 0))
            SK_PUSH(arena, holders, other->id);
    }
    return holders;
}

static bool take_page(sk_worker_source *source, sk_holdings *holdings, sk_bytes page, sk_error *error) {
    sk_listing *listing = holdings->listing;
    json_t *entries = json_loadb((const char *)page.data, page.size, 0, NULL);
    bool ok = json_is_array(entries);
    for (size_t i = 0; ok && i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const char *name = sk_member_text(entry, "name");
        ok = name && (sk_member_text(entry, "table") ? sk_holdings_take(holdings, entry, error)
                                                     : sk_written_take(&source->written, listing, entry));
        if (ok && listing->seen && !sk_member_flag(entry, "gone"))
            json_object_set_new_nocheck(listing->seen, name, json_true());
    }
    json_decref(entries);
    return ok;
}

/* The file systems are remembered as they were for as long as files are missing, since those are the right
 * ones. */
static void record_outcome(sk_worker_source *source, const sk_source_peer *peer, const sk_listing *listing,
                           json_t *mounts) {
    sk_map *workers = &sk_catalog_head(source->catalog)->workers;
    sk_worker_record record = sk_workers_draft(*workers, peer->item.key);
    bool lacked = record.lacks_files;
    record.lacks_files = listing->found_missing || (lacked && !listing->seen);
    record.displaced &= record.lacks_files;
    if (listing->found_missing && (!lacked || listing->seen))
        sk_log(SK_LOG_WARNING, 0,
               "worker %s lacks files that it should have in %s. Bring them back, or give them up with "
               "ACCEPT WORKER %s",
               peer->item.key, record.folder ? record.folder : "its data folder", peer->item.key);
    if (mounts && !record.lacks_files)
        record.mounts = sk_mounts_parse(listing->arena, mounts);
    if (listing->seen || mounts || lacked != record.lacks_files)
        sk_workers_put(workers, &record);
}

bool sk_intake_listing(sk_worker_source *source, sk_source_peer *peer, const json_t *note, sk_error *error) {
    const sk_map *workers = &sk_catalog_head(source->catalog)->workers;
    json_t *mounts = json_object_get(json_object_get(note, "folder"), "mounts");
    bool complete = sk_member_flag(note, "complete");
    if (!complete && peer->id == 0)
        return sk_fail(error, SK_STATE_PROTOCOL, "worker %s reported a change before it listed its files",
                       peer->item.key);
    bool was_awaited = sk_workers_draft(*workers, peer->item.key).awaited;
    sk_written_catch_up(&source->written);
    if (complete)
        enrol(source, peer, note);

    const sk_worker_record *record = sk_map_get(*workers, peer->item.key);
    sk_listing listing = {sk_arena_create(), .seen = complete ? json_object() : NULL};
    listing.holders = list_holders(source, listing.arena, record);
    sk_holdings holdings =
        sk_holdings_begin(&listing, &source->tables, &source->peers, record->mounts, mounts);
    bool ok = true;
    SK_EACH (page, peer->pages)
        ok = ok && take_page(source, &holdings, *page, error);
    sk_holdings_end(&holdings, ok && complete);
    sk_written_end_listing(&source->written, &listing, ok && complete);
    record_outcome(source, peer, &listing, mounts);
    /* Its rows were part of these tables before, so they must not be shown without them meanwhile. */
    SK_MAP_EACH(sk_listed_table, table, source->tables.open)
    ((sk_listed_table *)table)->urgent |= was_awaited;

    bool was_large = peer->pages.count > MANY_PAGES;
    sk_source_peer_drop_pages(peer);
    json_decref(listing.seen);
    sk_arena_destroy(listing.arena);
    if (was_large)
        malloc_trim(0);
    return ok || sk_fail(error, SK_STATE_PROTOCOL, "worker %s sent a malformed listing of its files",
                         peer->item.key);
}

void sk_intake_hand_over(sk_worker_source *source, const sk_worker_record *absent) {
    SK_MAP_EACH(sk_worker_record, other, sk_catalog_head(source->catalog)->workers) {
        sk_source_peer *peer = sk_source_peers_find(&source->peers, other->item.key);
        if (!peer || peer->id == 0 || !shares_folder(absent, other))
            continue;
        json_t *files = sk_holdings_compare(&source->tables, absent->id, other->id);
        if (json_array_size(files) > 0)
            sk_source_peer_look(&source->peers, peer, json_pack("{sO}", "files", files));
        json_decref(files);
        return;
    }
}
