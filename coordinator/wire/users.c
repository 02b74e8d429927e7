#include "coordinator/wire/users.h"

#include "coordinator/catalog/store/location.h"
#include "skein/lexer.h"
#include "skein/log.h"

#include <libpq-fe.h>
#include <openssl/rand.h>
#include <string.h>

enum {
    LONGEST_NAME = 63
};

bool sk_users_open(sk_users *users, const sk_coordinator_options *options, sk_error *error) {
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
    return sk_user_file_may_have_users(users->file);
}

sk_verifier sk_users_find(const sk_users *users, const char *user) {
    sk_error error;
    json_t *all = sk_user_file_read(users->file, &error);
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
static bool add_user(sk_user_file file, const char *user, const char *password, sk_error *error) {
    if (user[0] == '\0' || strlen(user) > LONGEST_NAME || !sk_is_utf8(user, strlen(user))) {
        return sk_fail(error, SK_STATE_BAD_VALUE, "a user's name must be 1 to %d bytes of UTF-8",
                       LONGEST_NAME);
    }
    if (password[0] == '\0') {
        return sk_fail(error, SK_STATE_BAD_VALUE, "the password is empty");
    }
    PGconn *unopened = PQconnectStart("unparsable");
    char *verifier = PQencryptPasswordConn(unopened, password, user, "scram-sha-256");
    bool ok = verifier != NULL ? sk_user_file_set(file, user, verifier, error)
                               : sk_fail(error, SK_STATE_INTERNAL, "the password could not be hashed");
    PQfreemem(verifier);
    PQfinish(unopened);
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
