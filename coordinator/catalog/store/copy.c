/* skein backup and skein move-state: copies of a whole state, between folders and PostgreSQL. */
#include "coordinator/catalog/store/location.h"
#include "coordinator/catalog/store/postgres.h"
#include "coordinator/catalog/store/records.h"
#include "coordinator/catalog/store/users.h"
#include "skein/file.h"
#include "skein/services.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A state, with its catalog's store open. */
typedef struct {
    const char *location;
    sk_state_store *catalog;
} open_state;

static sk_user_file users_of(open_state state) {
    return sk_state_is_in_postgres(state.location) ? (sk_user_file){.store = state.catalog}
                                                   : (sk_user_file){state.location};
}

static bool open_source(open_state *state, sk_error *error) {
    if (!sk_state_has_store(state->location)) {
        sk_fail(error, SK_STATE_IO, "%s is not a state folder of this version: it has no catalog/catalog.db",
                state->location);
        return sk_hint(error, "Start a coordinator on it once.");
    }
    return (state->catalog = sk_state_open_store(state->location, error)) != NULL;
}

static void close_store(sk_state_store *store) {
    if (store)
        store->close(store);
}

static bool copy_row(void *context, sk_state_row row, sk_error *error) {
    sk_state_store *to = context;
    return strcmp(row.kind, SK_ROW_USER) == 0 || to->write(to, row, error);
}

static bool copy_rows(sk_state_store *from, sk_state_store *to, sk_error *error) {
    return sk_state_store_end(to, to->begin(to, error) && from->read(from, NULL, copy_row, to, error), error);
}

static bool copy_query_log(open_state from, open_state to, sk_error *error) {
    sk_state_store *source = sk_state_open_log(from.location, error);
    sk_state_store *copy = source ? sk_state_open_log(to.location, error) : NULL;
    bool ok = copy && copy_rows(source, copy, error);
    close_store(source);
    close_store(copy);
    return ok;
}

/* The catalog comes last, so that a copy which has one is whole. */
static bool copy_state(open_state from, open_state to, sk_error *error) {
    json_t *users = sk_user_file_read(users_of(from), error);
    bool ok = users != NULL;
    const char *user;
    const json_t *verifier;
    json_object_foreach (users, user, verifier)
        ok = ok && sk_user_file_set(users_of(to), user, json_string_value(verifier), error);
    json_decref(users);
    return ok && copy_query_log(from, to, error) && copy_rows(from.catalog, to.catalog, error);
}

/* ---- Backing up ---- */

/*
 * A write that is under way may commit after the copy is made. If the copy knew that the write had begun, it
 * would take its files for those of one that failed, and remove them.
 */
static bool forget_open_writes(sk_state_store *store, sk_error *error) {
    sk_records_head head = {0};
    sk_catalog_state before = {0};
    bool ok = sk_records_load(store, (sk_placement_rules){0}, &head, &before, error) &&
              (*head.owner ||
               sk_fail(error, SK_STATE_IO, "the state is empty: no coordinator has started on it yet"));
    sk_catalog_state after = sk_state_copy(&before);
    const sk_epoch *epoch = sk_map_get(before.epochs, sk_hex_key(head.epoch).text);
    if (ok && epoch) {
        sk_state_put_epoch(&after, epoch->item.key, epoch->settled, epoch->settled);
        ok = sk_records_save(store, &head, &before, &after, error);
    }
    sk_state_clear(&before);
    sk_state_clear(&after);
    return ok;
}

static bool fill(open_state from, const char *folder, sk_error *error) {
    open_state to = {folder, sk_state_open_store(folder, error)};
    bool ok = to.catalog && copy_state(from, to, error) && forget_open_writes(to.catalog, error);
    close_store(to.catalog);
    return ok;
}

/* The copy is made under another name, so that a folder of the given one is always a whole backup. */
static bool back_up(sk_arena *arena, open_state from, char *destination, sk_error *error) {
    for (size_t end = strlen(destination); end > 1 && destination[end - 1] == '/'; end--)
        destination[end - 1] = '\0';
    char *partial = sk_arena_format(arena, "%s.partial-XXXXXX", destination);
    const char *slash = strrchr(destination, '/');
    const char *parent = slash ? sk_arena_text_n(arena, destination, (size_t)(slash - destination) + 1) : ".";
    if (!sk_folder_create(parent, 0700, error))
        return false;
    if (!mkdtemp(partial))
        return sk_fail_system(error, "cannot make a folder beside %s", destination);
    bool ok = fill(from, partial, error);
    if (ok && rename(partial, destination) != 0) {
        ok = sk_fail_system(error, "cannot make the backup %s", destination);
        sk_hint(error, "Name a folder that is new or empty.");
    }
    if (!ok)
        sk_folder_remove(partial);
    return ok && sk_file_sync(parent, error);
}

bool sk_state_back_up(const char *state, const char *destination, sk_error *error) {
    if (sk_state_is_in_postgres(destination))
        return sk_fail(error, SK_STATE_BAD_VALUE,
                       "a backup goes to a folder; skein move-state moves a state to PostgreSQL");
    sk_arena *arena = sk_arena_create();
    open_state from = {state};
    bool ok = open_source(&from, error) && back_up(arena, from, sk_arena_text(arena, destination), error);
    close_store(from.catalog);
    sk_arena_destroy(arena);
    return ok;
}

/* ---- Moving ---- */

static bool refuse_head(void *context, sk_state_row row, sk_error *error) {
    (void)context, (void)row;
    return sk_fail(error, SK_STATE_BAD_VALUE, "the database already has a state, in its table skein_catalog");
}

static bool claim_database(open_state *to, sk_error *error) {
    bool leads;
    to->catalog = sk_state_open_store(to->location, error);
    return to->catalog && sk_postgres_store_lead(to->catalog, NULL, NULL, &leads, error) &&
           (leads || sk_fail(error, SK_STATE_RESOURCES, "a coordinator is running on that database")) &&
           to->catalog->read(to->catalog, "head", refuse_head, NULL, error);
}

bool sk_state_move(const char *folder, const char *url, sk_error *error) {
    if (sk_state_is_in_postgres(folder) || !sk_state_is_in_postgres(url))
        return sk_fail(error, SK_STATE_BAD_VALUE, "a state is moved from a folder to a postgresql:// URL");
    int lock = -1;
    open_state from = {folder};
    open_state to = {url};
    bool ok = open_source(&from, error) && sk_state_lock_folder(folder, &lock, error) &&
              claim_database(&to, error) && copy_state(from, to, error);
    close_store(from.catalog);
    close_store(to.catalog);
    if (lock >= 0)
        close(lock);
    return ok;
}
