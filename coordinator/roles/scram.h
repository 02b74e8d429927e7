/* SCRAM-SHA-256 (RFC 5802 and 7677): verifiers, and the exchange that checks a password against one. */
#ifndef SKEIN_ROLES_SCRAM_H
#define SKEIN_ROLES_SCRAM_H

#include "skein/buffer.h"
#include "skein/services.h"

enum {
    SK_DIGEST_SIZE = 32,
    SK_SALT_SIZE = 16
};

typedef struct {
    bool real; /* an unknown user gets a steady decoy that nothing matches, so that names cannot be probed */
    int iterations;
    uint8_t salt[SK_SALT_SIZE];
    uint8_t stored_key[SK_DIGEST_SIZE];
    uint8_t server_key[SK_DIGEST_SIZE];
} sk_verifier;

/* The text of a verifier is PostgreSQL's: SCRAM-SHA-256$iterations:salt$stored:server. */
bool sk_verifier_parse(const char *text, sk_verifier *verifier);
sk_verifier sk_verifier_decoy(const uint8_t key[SK_DIGEST_SIZE], const char *user);
/* Slow on purpose. */
bool sk_verifier_matches(const sk_verifier *verifier, const char *password);

/* The server's side of one exchange. */
typedef struct {
    sk_verifier verifier;
    const char *expected;   /* how the client's last message must begin */
    const char *transcript; /* the first two messages, as both sides sign them */
} sk_scram;

/* Each takes the client's message and returns the answer, or NULL. */
const char *sk_scram_challenge(sk_scram *scram, sk_arena *arena, const char *message, sk_error *error);
const char *sk_scram_verify(const sk_scram *scram, sk_arena *arena, const char *message);

#endif
