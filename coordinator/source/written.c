#include "coordinator/source/written.h"

#include "coordinator/catalog/writes.h"
#include "skein/log.h"

#include <stdlib.h>
#include <string.h>

enum {
    REMOVALS_A_NOTE = 1000
};

typedef struct {
    sk_item item; /* the key is the file's name */
    uint64_t table;
    char name[];
} listed_file;

typedef struct {
    sk_item item; /* the key is the file's */
    const sk_file *file;
    uint64_t dropped_by; /* the commit that took it out of its table, or 0 if it has been in none */
} unlisted_file;

static sk_catalog_state *head_of(const sk_written_files *written) {
    return sk_catalog_head(written->peers->catalog);
}

void sk_written_clear(sk_written_files *written) {
    sk_map_clear(&written->tables);
    sk_map_clear(&written->listed);
    sk_map_clear(&written->unlisted);
    sk_map_clear(&written->strangers);
}

static void destroy_unlisted(void *item) {
    sk_item_release(((unlisted_file *)item)->file);
    free(item);
}

/* Takes over the file. One that nobody holds is forgotten. */
static void set_unlisted(sk_map *map, const sk_file *file, uint64_t dropped_by) {
    if (file->copies.items->holders.count == 0 && dropped_by == 0) {
        sk_map_remove(map, file->item.key);
        sk_item_release(file);
        return;
    }
    unlisted_file *entry = sk_allocate(sizeof *entry);
    *entry = (unlisted_file){{1, file->item.key, destroy_unlisted}, file, dropped_by};
    sk_map_put(map, entry);
}

static sk_table_version *edit_table(sk_written_files *written, uint64_t id) {
    sk_table_version *version = sk_map_own(&written->edited, sk_hex_key(id).text);
    if (!version) {
        version = sk_version_edit(sk_state_table_by_id(head_of(written), id));
        sk_map_put(&written->edited, version);
    }
    return version;
}

static void put_edited(sk_written_files *written) {
    SK_MAP_EACH(sk_table_version, version, written->edited)
    sk_state_put_table(head_of(written), sk_version_edit(version));
    sk_map_clear(&written->edited);
    sk_map_clear(&written->tables);
    written->tables = sk_map_copy(head_of(written)->tables);
}

static const sk_file *find_listed(const sk_written_files *written, const listed_file *entry) {
    const sk_table_version *version = sk_map_get(written->edited, sk_hex_key(entry->table).text);
    return sk_map_get((version ? version : sk_state_table_by_id(head_of(written), entry->table))->files,
                      entry->name);
}

/* ---- Following commits ---- */

typedef struct {
    sk_written_files *written;
    uint64_t table;
    bool removals; /* are followed first, since a file may move from one table to another */
} follower;

/* Workers mostly report a file before the commit that lists it. */
static void list_file(sk_written_files *written, uint64_t table, const sk_file *file) {
    const char *name = file->item.key;
    listed_file *entry = sk_allocate(sizeof *entry + strlen(name) + 1);
    *entry = (listed_file){{1, entry->name, free}, table};
    memcpy(entry->name, name, strlen(name) + 1);
    sk_map_put(&written->listed, entry);

    const unlisted_file *reported = sk_map_get(written->unlisted, name);
    if (!reported)
        return;
    sk_arena *arena = sk_arena_create();
    sk_file draft = sk_file_draft(arena, file);
    bool changed = false;
    SK_EACH (seen, reported->file->copies) {
        sk_copy copy = {seen->stamp, .size = seen->size, .description = file->copies.items->description};
        SK_EACH (holder, seen->holders) {
            if (seen->size == file->copies.items->size && !sk_file_holder(file, holder->worker, NULL)) {
                sk_file_add_holder(arena, &draft, &copy, *holder);
                changed = true;
            }
        }
    }
    if (changed)
        sk_version_set_file(edit_table(written, table), name, sk_file_create(&draft));
    sk_map_remove(&written->unlisted, name);
    sk_arena_destroy(arena);
}

static void follow_file(void *context, const void *before, const void *after) {
    const follower *self = context;
    sk_written_files *written = self->written;
    if (self->removals && !after) {
        sk_map_remove(&written->listed, ((const sk_item *)before)->key);
        set_unlisted(&written->unlisted, sk_item_retain(before),
                     sk_catalog_last_commit(written->peers->catalog));
    } else if (!self->removals && !before) {
        list_file(written, self->table, after);
    }
}

static void follow_table(void *context, const void *old, const void *new) {
    follower *self = context;
    const sk_table_version *before = old;
    const sk_table_version *after = new;
    self->table = (after ? after : before)->id;
    if (strcmp((after ? after : before)->definition->source, SK_SOURCE_WRITTEN) == 0)
        sk_map_compare(before ? before->files : (sk_map){0}, after ? after->files : (sk_map){0}, follow_file,
                       self);
}

void sk_written_catch_up(sk_written_files *written) {
    sk_map_compare(written->tables, head_of(written)->tables, follow_table,
                   &(follower){written, .removals = true});
    sk_map_compare(written->tables, head_of(written)->tables, follow_table, &(follower){written});
    put_edited(written);
}

/* ---- Listings ---- */

static bool is_last_holder(const sk_file *file, sk_numbers leaving) {
    SK_EACH (copy, file->copies)
        SK_EACH (holder, copy->holders)
            if (holder->state == SK_HOLDER_PRESENT && !sk_numbers_contain(leaving, holder->worker))
                return false;
    return true;
}

/* NULL if that changes nothing. `listed` is NULL if the workers do not have the file. */
static const sk_file *revise(const sk_file *file, sk_listing *listing, const sk_copy *listed,
                             bool is_needed) {
    sk_arena *arena = sk_arena_create();
    sk_file draft = sk_file_draft(arena, file);
    bool is_lost = !listed && is_needed && is_last_holder(file, listing->holders);
    bool changed = false;
    SK_EACH (worker, listing->holders) {
        const sk_copy *held;
        const sk_holder *holder = sk_file_holder(file, *worker, &held);
        listing->found_missing |= holder && is_lost;
        if (listed ? holder && holder->state == SK_HOLDER_PRESENT && sk_copies_are_one(held, listed)
                   : !holder || (is_lost && holder->state == SK_HOLDER_MISSING))
            continue;
        changed = true;
        if (is_lost) {
            sk_file_set_holder_state(&draft, *worker, SK_HOLDER_MISSING);
            continue;
        }
        sk_file_remove_holder(&draft, *worker);
        if (listed && draft.copies.count == 1 && draft.copies.items->holders.count == 0)
            draft.copies.count = 0;
        if (listed)
            sk_file_add_holder(arena, &draft, listed, (sk_holder){*worker});
    }
    const sk_file *revised = changed ? sk_file_create(&draft) : NULL;
    sk_arena_destroy(arena);
    return revised;
}

static void revise_listed(sk_written_files *written, sk_listing *listing, const listed_file *entry,
                          const sk_copy *seen) {
    const sk_file *file = find_listed(written, entry);
    sk_copy copy = seen ? *seen : (sk_copy){0};
    copy.description = file->copies.items->description;
    const sk_file *revised =
        revise(file, listing, seen && seen->size == file->copies.items->size ? &copy : NULL, true);
    if (revised)
        sk_version_set_file(edit_table(written, entry->table), entry->name, revised);
}

static void revise_unlisted(sk_map *map, sk_listing *listing, const char *name, const sk_copy *seen) {
    const unlisted_file *known = sk_map_get(*map, name);
    sk_file blank = sk_file_draft_new(name, SK_FILE_WRITTEN);
    const sk_file *revised = revise(known ? known->file : &blank, listing, seen, false);
    if (revised)
        set_unlisted(map, revised, known ? known->dropped_by : 0);
}

bool sk_written_take(sk_written_files *written, sk_listing *listing, const json_t *entry) {
    const char *name = sk_member_text(entry, "name");
    sk_copy copy = {sk_member_text(entry, "stamp"), .size = sk_member_count(entry, "size")};
    const sk_copy *seen = sk_member_flag(entry, "gone") ? NULL : &copy;
    if (seen && !copy.stamp)
        return false;
    const listed_file *listed = sk_map_get(written->listed, name);
    sk_write_status status = sk_write_status_of(written->peers->catalog, name);
    if (listed)
        revise_listed(written, listing, listed, seen);
    else if (status == SK_WRITE_UNKNOWN && !sk_map_get(written->unlisted, name))
        revise_unlisted(&written->strangers, listing, name, seen);
    else if (status != SK_WRITE_FOREIGN)
        revise_unlisted(&written->unlisted, listing, name, seen);
    return true;
}

static void drop_unseen(sk_map *map, sk_listing *listing) {
    sk_map before = sk_map_copy(*map);
    SK_MAP_EACH(unlisted_file, entry, before)
    if (!json_object_get(listing->seen, entry->item.key))
        revise_unlisted(map, listing, entry->item.key, NULL);
    sk_map_clear(&before);
}

void sk_written_end_listing(sk_written_files *written, sk_listing *listing, bool whole) {
    if (whole) {
        SK_MAP_EACH(listed_file, entry, written->listed)
        if (!json_object_get(listing->seen, entry->name))
            revise_listed(written, listing, entry, NULL);
        drop_unseen(&written->unlisted, listing);
        drop_unseen(&written->strangers, listing);
    }
    put_edited(written);
}

size_t sk_written_give_up(sk_written_files *written, uint32_t worker, bool all) {
    size_t count = 0;
    sk_arena *arena = sk_arena_create();
    SK_MAP_EACH(listed_file, entry, written->listed) {
        const sk_file *file = find_listed(written, entry);
        const sk_holder *holder = sk_file_holder(file, worker, NULL);
        if (!holder || !(all || holder->state == SK_HOLDER_MISSING))
            continue;
        sk_file draft = sk_file_draft(arena, file);
        sk_file_remove_holder(&draft, worker);
        sk_version_set_file(edit_table(written, entry->table), entry->name, sk_file_create(&draft));
        count++;
    }
    if (all) {
        sk_listing nothing = {arena, {&worker, 1}, json_object()};
        drop_unseen(&written->strangers, &nothing);
        json_decref(nothing.seen);
    }
    sk_arena_destroy(arena);
    put_edited(written);
    return count;
}

/* ---- Sweeping ---- */

static void warn_of_old_state(sk_written_files *written) {
    const unlisted_file *first = sk_map_after(written->strangers, NULL);
    if (first && !written->has_warned) {
        uint32_t holder = first->file->copies.items->holders.items->worker;
        sk_log(SK_LOG_WARNING, 0,
               "this coordinator's state is old: %s %s has %s, from a write that the state has never seen. "
               "Rows written since the state was copied are not in its tables. Their files are kept, and no "
               "file from before this start is removed. Stop the coordinator and start it on the newest "
               "--state; or, to go on from this copy, move the files that it has never seen out of the data "
               "folders",
               holder == SK_ANY_WORKER ? "the" : "worker",
               holder == SK_ANY_WORKER ? "warehouse" : sk_workers_name(head_of(written)->workers, holder),
               first->item.key);
    }
    written->has_warned = first != NULL;
}

/* A worker that has not been heard from may be the one to show that the state is old. */
static bool has_heard_from_all(const sk_written_files *written) {
    SK_MAP_EACH(sk_worker_record, worker, head_of(written)->workers)
    if (worker->listed_on == 0)
        return false;
    return !written->store.is_unlisted;
}

static void send_removals(const sk_written_files *written, const sk_source_peer *peer, json_t *names) {
    sk_catalog *catalog = written->peers->catalog;
    if (json_array_size(names) == 0)
        return;
    sk_log(SK_LOG_INFO, 0, "removing %s and %zu more written files from worker %s, since no table has them",
           json_string_value(json_array_get(names, 0)), json_array_size(names) - 1, peer->item.key);
    sk_source_peer_tell(written->peers, peer,
                        json_pack("{s{ss sI sO}}", "remove", "owner", sk_catalog_owner(catalog), "epoch",
                                  (json_int_t)sk_catalog_epoch(catalog), "files", names));
    json_array_clear(names);
}

/* A holder that is away lists the file again when it returns. */
static void remove_garbage(const sk_written_files *written, sk_map garbage) {
    json_t *names = json_array();
    SK_MAP_EACH(sk_source_peer, peer, written->peers->all) {
        SK_MAP_EACH(unlisted_file, entry, garbage) {
            if (peer->id != 0 && sk_file_holder(entry->file, peer->id, NULL))
                json_array_append_new(names, json_string(entry->item.key));
            if (json_array_size(names) == REMOVALS_A_NOTE)
                send_removals(written, peer, names);
        }
        send_removals(written, peer, names);
    }
    json_decref(names);
    SK_MAP_EACH(unlisted_file, entry, garbage) {
        if (written->store.remove && sk_file_holder(entry->file, SK_ANY_WORKER, NULL))
            written->store.remove(written->store.context, entry->item.key);
    }
}

void sk_written_sweep(sk_written_files *written) {
    sk_catalog *catalog = written->peers->catalog;
    warn_of_old_state(written);
    uint64_t oldest = sk_catalog_oldest_commit(catalog);
    bool knows_all = written->unlisted.count > 0 && has_heard_from_all(written);
    bool is_pinned = false;
    sk_map garbage = {0};
    SK_MAP_EACH(unlisted_file, entry, written->unlisted) {
        sk_write_status status = sk_write_status_of(catalog, entry->item.key);
        bool is_doubtful =
            status != SK_WRITE_CLOSED && (written->strangers.count > 0 || (!entry->dropped_by && !knows_all));
        if (status == SK_WRITE_OPEN || is_doubtful)
            continue;
        if (oldest == 0 || oldest < entry->dropped_by)
            is_pinned = true;
        else
            sk_map_put(&garbage, sk_item_retain(entry));
    }
    if (garbage.count > 0)
        remove_garbage(written, garbage);
    SK_MAP_EACH(unlisted_file, entry, garbage)
    sk_map_remove(&written->unlisted, entry->item.key);
    sk_map_clear(&garbage);
    if (is_pinned)
        sk_catalog_advance_later(catalog);
}
