#include "coordinator/wire/users.h"

#include "skein/file.h"
#include "skein/lexer.h"
#include "skein/log.h"
#include "skein/services.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <libpq-fe.h>
#include <openssl/rand.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    FILE_VERSION = 1,
    LONGEST_NAME = 63
};

static char *path_in(const char *state) {
    return sk_format("%s/users.json", state);
}

/* When in doubt there are users, so that a fault never opens the door. */
static bool may_exist(const char *path) {
    return path != NULL && (access(path, F_OK) == 0 || errno != ENOENT);
}

/* A new reference to an object of names and verifiers. */
static json_t *load(const char *path, sk_error *error) {
    if (!may_exist(path)) {
        return json_object();
    }
    json_error_t problem;
    json_t *file = json_load_file(path, 0, &problem);
    json_t *users = json_object_get(file, "users");
    if (file == NULL) {
        sk_fail(error, SK_STATE_CORRUPT, "cannot read %s: %s", path, problem.text);
    } else if (json_integer_value(json_object_get(file, "version")) != FILE_VERSION ||
               !json_is_object(users)) {
        sk_fail(error, SK_STATE_CORRUPT, "%s is not a users file of version %d", path, FILE_VERSION);
        users = NULL;
    }
    json_incref(users);
    json_decref(file);
    return users;
}

bool sk_users_open(sk_users *users, const char *state, sk_error *error) {
    users->path = state == NULL ? NULL : path_in(state);
    if (RAND_bytes(users->decoy_key, sizeof users->decoy_key) != 1) {
        return sk_fail(error, SK_STATE_INTERNAL, "no random numbers are available");
    }
    json_t *all = load(users->path, error);
    json_decref(all);
    return all != NULL;
}

void sk_users_close(sk_users *users) {
    free(users->path);
}

bool sk_users_exist(const sk_users *users) {
    return may_exist(users->path);
}

sk_verifier sk_users_find(const sk_users *users, const char *user) {
    sk_error error;
    json_t *all = load(users->path, &error);
    if (all == NULL) {
        sk_log(SK_LOG_ERROR, 0, "%s", error.message);
    }
    const char *text = json_string_value(json_object_get(all, user));
    sk_verifier verifier;
    if (text == NULL || !sk_verifier_parse(text, &verifier)) {
        verifier = sk_verifier_decoy(users->decoy_key, user);
    }
    json_decref(all);
    return verifier;
}

/*
 * libpq makes the verifier, because it normalises a password (SASLprep) as clients will. It wants a
 * connection only to hold an error message, so it is given one whose options do not parse and which is never
 * opened.
 */
static bool add_user(json_t *users, const char *user, const char *password, sk_error *error) {
    if (user[0] == '\0' || strlen(user) > LONGEST_NAME || !sk_is_utf8(user, strlen(user))) {
        return sk_fail(error, SK_STATE_BAD_VALUE, "a user's name must be 1 to %d bytes of UTF-8",
                       LONGEST_NAME);
    }
    if (password[0] == '\0') {
        return sk_fail(error, SK_STATE_BAD_VALUE, "the password is empty");
    }
    PGconn *unopened = PQconnectStart("unparsable");
    char *verifier = PQencryptPasswordConn(unopened, password, user, "scram-sha-256");
    bool ok = (verifier != NULL && json_object_set_new(users, user, json_string(verifier)) == 0) ||
              sk_fail(error, SK_STATE_INTERNAL, "the password could not be hashed");
    PQfreemem(verifier);
    PQfinish(unopened);
    return ok;
}

static bool save(const char *state, const char *path, json_t *users, sk_error *error) {
    if (json_object_size(users) == 0) {
        return unlink(path) == 0 ? sk_file_sync(state, error)
                                 : sk_fail_system(error, "cannot remove %s", path);
    }
    json_t *file = json_pack("{si sO}", "version", FILE_VERSION, "users", users);
    char *text = json_dumps(file, JSON_INDENT(2));
    bool ok = sk_file_replace(path, text, strlen(text), 0600, error);
    free(text);
    json_decref(file);
    return ok;
}

static bool change(const char *state, const char *user, const char *password, sk_error *error) {
    char *path = path_in(state);
    json_t *users = load(path, error);
    bool ok = users != NULL;
    if (ok && password != NULL) {
        ok = add_user(users, user, password, error);
    } else if (ok && json_object_del(users, user) != 0) {
        ok = sk_fail(error, "42704", "there is no user \"%s\" in %s", user, state);
    }
    ok = ok && save(state, path, users, error);
    json_decref(users);
    free(path);
    return ok;
}

bool sk_users_set(const char *state, const char *user, const char *password, sk_error *error) {
    if (!sk_folder_create(state, 0700, error)) {
        return false;
    }
    /* Two commands at once must not lose each other's change. */
    char *path = sk_format("%s/users.lock", state);
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    bool ok = lock >= 0 && flock(lock, LOCK_EX) == 0 ? change(state, user, password, error)
                                                     : sk_fail_system(error, "cannot lock %s", path);
    if (lock >= 0) {
        close(lock);
    }
    free(path);
    return ok;
}
