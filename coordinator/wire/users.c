#include "coordinator/wire/users.h"

#include "coordinator/catalog/catalog.h"
#include "coordinator/catalog/store/location.h"
#include "coordinator/roles/listed.h"
#include "coordinator/roles/password.h"
#include "skein/lexer.h"
#include "skein/log.h"

#include <openssl/rand.h>
#include <string.h>

bool sk_users_open(sk_users *users, const sk_backend *backend, sk_error *error) {
    const sk_coordinator_options *options = backend->options;
    users->backend = backend;
    users->file =
        (sk_user_file){sk_state_is_in_postgres(options->state) ? NULL : options->state, options->elected};
    if (RAND_bytes(users->decoy_key, sizeof users->decoy_key) != 1) {
        return sk_fail(error, SK_STATE_INTERNAL, "no random numbers are available");
    }
    json_t *all = sk_user_file_read(users->file, error);
    json_decref(all);
    return all != NULL;
}

bool sk_users_exist(const sk_users *users) {
    if (sk_user_file_may_have_users(users->file)) {
        return true;
    }
    const sk_cluster *snapshot = sk_catalog_snapshot(users->backend->catalog);
    bool exist = sk_some_administrator_has_password(sk_snapshot_state(snapshot), false);
    sk_snapshot_release(snapshot);
    return exist;
}

/* ---- Finding one ---- */

typedef struct {
    sk_arena *arena;
    const sk_users *users;
    const char *name;
    sk_catalog_state state; /* with the listed users adopted */
    bool outdated;          /* the catalog has not adopted them */
    sk_user user;
    sk_user_found found;
    void *context;
} user_search;

static void choose_user(user_search *self, const sk_catalog_state *state, const json_t *listed) {
    const sk_role *role = listed != NULL ? sk_role_named(self->arena, state, self->name) : NULL;
    const char *verifier = sk_login_verifier(role, listed);
    self->user.role = role != NULL ? role->id : SK_ROLE_PUBLIC;
    if (verifier == NULL || !sk_verifier_parse(verifier, &self->user.verifier)) {
        self->user.verifier = sk_verifier_decoy(self->users->decoy_key, self->name);
    }
}

static bool adopt_and_choose(void *context, sk_catalog_state *state, sk_error *error) {
    user_search *self = context;
    json_t *listed = sk_user_file_read(self->users->file, error);
    if (listed != NULL) {
        sk_adopt_listed_users(state, listed);
    }
    choose_user(self, state, listed);
    json_decref(listed);
    return listed != NULL;
}

static void search(void *context) {
    user_search *self = context;
    sk_catalog_state adopted = sk_state_copy(&self->state);
    sk_error error;
    if (!adopt_and_choose(self, &adopted, &error)) {
        sk_log(SK_LOG_ERROR, 0, "%s", error.message);
    }
    self->outdated = !sk_states_are_one(&adopted, &self->state);
    sk_state_clear(&adopted);
}

/* A listed user whose role could not be stored is an administrator all the same, and may be needed to mend
 * that. */
static void end_search(void *context, const sk_error *error) {
    user_search *self = context;
    if (error != NULL) {
        sk_log(SK_LOG_ERROR, 0, "cannot give the listed users their roles: %s", error->message);
    }
    if (error != NULL && self->user.verifier.real &&
        sk_role_with_id(self->arena, &self->state, self->user.role) == NULL) {
        self->user.role = SK_ROLE_DATABASE_OWNER;
    }
    self->found(self->context, self->user);
    sk_state_clear(&self->state);
    sk_arena_destroy(self->arena);
}

/* The catalog's thread reads the list again, so that an older reading never undoes a newer. */
static void on_searched(void *context) {
    user_search *self = context;
    if (self->outdated) {
        sk_catalog_change(self->users->backend->catalog, adopt_and_choose, end_search, self);
    } else {
        end_search(self, NULL);
    }
}

void sk_users_find(const sk_users *users, const char *name, sk_user_found found, void *context) {
    const sk_cluster *snapshot = sk_catalog_snapshot(users->backend->catalog);
    sk_arena *arena = sk_arena_create();
    user_search *self = SK_NEW(arena, user_search);
    *self = (user_search){
        arena,          users,  sk_arena_text(arena, name), sk_state_copy(sk_snapshot_state(snapshot)),
        .found = found, context};
    sk_snapshot_release(snapshot);
    sk_pool_submit(users->backend->pool, search, on_searched, self);
}

/* ---- The list ---- */

static bool add_user(sk_user_file file, const char *user, const char *password, sk_error *error) {
    if (user[0] == '\0' || strlen(user) > SK_LONGEST_ROLE_NAME || !sk_is_utf8(user, strlen(user))) {
        return sk_fail(error, SK_STATE_BAD_VALUE, "a user's name must be 1 to %d bytes of UTF-8",
                       SK_LONGEST_ROLE_NAME);
    }
    if (password[0] == '\0') {
        return sk_fail(error, SK_STATE_BAD_VALUE, "the password is empty");
    }
    sk_arena *arena = sk_arena_create();
    const char *verifier = sk_password_hash(arena, password, error);
    bool ok = verifier != NULL && sk_user_file_set(file, user, verifier, error);
    sk_arena_destroy(arena);
    return ok;
}

bool sk_users_set(const char *state, const char *user, const char *password, sk_error *error) {
    sk_user_file file = {state};
    if (sk_state_is_in_postgres(state)) {
        file = (sk_user_file){.store = sk_state_open_store(state, error)};
        if (file.store == NULL) {
            return false;
        }
    }
    bool ok =
        password != NULL ? add_user(file, user, password, error) : sk_user_file_set(file, user, NULL, error);
    if (file.store != NULL) {
        file.store->close(file.store);
    }
    return ok;
}
