#include "coordinator/roles/password.h"

#include "coordinator/roles/scram.h"

#include <libpq-fe.h>
#include <string.h>

enum {
    MD5_DIGITS = 32,
    LONGEST_PASSWORD = 1024,
};

/*
 * libpq makes the verifier, because it normalises a password (SASLprep) as clients will. It wants a
 * connection only to hold an error message, so it is given one whose options do not parse and which is never
 * opened.
 */
const char *sk_password_hash(sk_arena *arena, const char *password, sk_error *error) {
    PGconn *unopened = PQconnectStart("unparsable");
    char *made = PQencryptPasswordConn(unopened, password, "", "scram-sha-256");
    const char *verifier = sk_arena_text(arena, made);
    PQfreemem(made);
    PQfinish(unopened);
    if (verifier == NULL)
        sk_fail(error, SK_STATE_INTERNAL, "the password could not be hashed");
    return verifier;
}

static bool is_md5(const char *password) {
    return strncmp(password, "md5", 3) == 0 && strlen(password + 3) == MD5_DIGITS &&
           strspn(password + 3, "0123456789abcdef") == MD5_DIGITS;
}

const char *sk_password_verifier(sk_arena *arena, const char *password, sk_error *error) {
    if (sk_verifier_parse(password, &(sk_verifier){0}))
        return password;
    if (is_md5(password) || strncmp(password, "SCRAM-SHA-256$", strlen("SCRAM-SHA-256$")) == 0) {
        sk_fail(error, SK_STATE_UNSUPPORTED,
                "a hashed password must be SCRAM-SHA-256, with a salt of %d bytes", SK_SALT_SIZE);
        return NULL;
    }
    if (strlen(password) <= LONGEST_PASSWORD)
        return sk_password_hash(arena, password, error);
    sk_fail(error, SK_STATE_LIMIT, "a password can have at most %d bytes", LONGEST_PASSWORD);
    return NULL;
}
