#include "coordinator/roles/scram.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>
#include <stringprep.h>

enum {
    USUAL_ITERATIONS = 4096,
    MOST_ITERATIONS = 1000000,
    NONCE_SIZE = 18
};

static void sign(const uint8_t key[SK_DIGEST_SIZE], const char *text, uint8_t signature[SK_DIGEST_SIZE]) {
    HMAC(EVP_sha256(), key, SK_DIGEST_SIZE, (const uint8_t *)text, strlen(text), signature, NULL);
}

static const char *to_base64(sk_arena *arena, const void *bytes, size_t size) {
    unsigned char *text = sk_arena_allocate(arena, (size + 2) / 3 * 4 + 1);
    EVP_EncodeBlock(text, bytes, (int)size);
    return (const char *)text;
}

/* Reads exactly `size` bytes and then the character `end`. Returns what follows, or NULL; and passes NULL on.
 */
static const char *from_base64(const char *text, uint8_t *bytes, size_t size, char end) {
    uint8_t padded[SK_DIGEST_SIZE + 2];
    size_t length = (size + 2) / 3 * 4;
    if (text == NULL || strnlen(text, length) < length || text[length] != end ||
        EVP_DecodeBlock(padded, (const unsigned char *)text, (int)length) < (int)size) {
        return NULL;
    }
    memcpy(bytes, padded, size);
    return text + length + 1;
}

bool sk_verifier_parse(const char *text, sk_verifier *verifier) {
    static const char PREFIX[] = "SCRAM-SHA-256$";
    if (strncmp(text, PREFIX, strlen(PREFIX)) != 0) {
        return false;
    }
    char *colon;
    long iterations = strtol(text + strlen(PREFIX), &colon, 10);
    *verifier = (sk_verifier){.real = true, .iterations = (int)iterations};
    text = from_base64(*colon == ':' ? colon + 1 : NULL, verifier->salt, SK_SALT_SIZE, '$');
    text = from_base64(text, verifier->stored_key, SK_DIGEST_SIZE, ':');
    text = from_base64(text, verifier->server_key, SK_DIGEST_SIZE, '\0');
    return text != NULL && iterations > 0 && iterations <= MOST_ITERATIONS;
}

sk_verifier sk_verifier_decoy(const uint8_t key[SK_DIGEST_SIZE], const char *user) {
    sk_verifier verifier = {.iterations = USUAL_ITERATIONS};
    uint8_t signature[SK_DIGEST_SIZE];
    sign(key, user, signature);
    memcpy(verifier.salt, signature, SK_SALT_SIZE);
    return verifier;
}

static bool is_client_key(const sk_verifier *verifier, const uint8_t key[SK_DIGEST_SIZE]) {
    uint8_t digest[SK_DIGEST_SIZE];
    SHA256(key, SK_DIGEST_SIZE, digest);
    return CRYPTO_memcmp(digest, verifier->stored_key, SK_DIGEST_SIZE) == 0 && verifier->real;
}

bool sk_verifier_matches(const sk_verifier *verifier, const char *password) {
    uint8_t salted[SK_DIGEST_SIZE];
    uint8_t key[SK_DIGEST_SIZE];
    /* As in libpq, a password that SASLprep refuses is used as it is. */
    char *prepared = NULL;
    bool normal =
        stringprep_profile(password, &prepared, "SASLprep", STRINGPREP_NO_UNASSIGNED) == STRINGPREP_OK;
    bool hashed =
        PKCS5_PBKDF2_HMAC(normal && *prepared != '\0' ? prepared : password, -1, verifier->salt, SK_SALT_SIZE,
                          verifier->iterations, EVP_sha256(), SK_DIGEST_SIZE, salted) == 1;
    free(prepared);
    if (!hashed) {
        return false;
    }
    sign(salted, "Client Key", key);
    return is_client_key(verifier, key);
}

/* The message is n,,n=NAME,r=NONCE. The name is ignored, since the startup packet gave it. */
const char *sk_scram_challenge(sk_scram *scram, sk_arena *arena, const char *message, sk_error *error) {
    enum {
        HEADER = 3
    };
    bool plain = strncmp(message, "n,,n=", HEADER + 2) == 0 || strncmp(message, "y,,n=", HEADER + 2) == 0;
    const char *theirs = plain ? strchr(message + HEADER, ',') : NULL;
    uint8_t ours[NONCE_SIZE];
    if (theirs == NULL || strncmp(theirs, ",r=", 3) != 0) {
        sk_fail(error, SK_STATE_PROTOCOL, "malformed SCRAM message");
        return NULL;
    }
    if (RAND_bytes(ours, sizeof ours) != 1) {
        sk_fail(error, SK_STATE_INTERNAL, "no random numbers are available");
        return NULL;
    }
    const char *nonce = sk_arena_format(arena, "%.*s%s", (int)strcspn(theirs + 1, ","), theirs + 1,
                                        to_base64(arena, ours, sizeof ours));
    const char *challenge =
        sk_arena_format(arena, "%s,s=%s,i=%d", nonce, to_base64(arena, scram->verifier.salt, SK_SALT_SIZE),
                        scram->verifier.iterations);
    scram->expected = sk_arena_format(arena, "c=%s,%s,", to_base64(arena, message, HEADER), nonce);
    scram->transcript = sk_arena_format(arena, "%s,%s", message + HEADER, challenge);
    return challenge;
}

/* The message is c=HEADER,r=NONCE,p=PROOF, where the proof is the client's key masked with a signature. */
const char *sk_scram_verify(const sk_scram *scram, sk_arena *arena, const char *message) {
    const char *proof = strrchr(message, ',');
    uint8_t key[SK_DIGEST_SIZE];
    if (strncmp(message, scram->expected, strlen(scram->expected)) != 0 || strncmp(proof, ",p=", 3) != 0 ||
        from_base64(proof + 3, key, sizeof key, '\0') == NULL) {
        return NULL;
    }
    const char *whole = sk_arena_format(arena, "%s,%.*s", scram->transcript, (int)(proof - message), message);
    uint8_t signature[SK_DIGEST_SIZE];
    sign(scram->verifier.stored_key, whole, signature);
    for (size_t i = 0; i < SK_DIGEST_SIZE; i++) {
        key[i] ^= signature[i];
    }
    if (!is_client_key(&scram->verifier, key)) {
        return NULL;
    }
    sign(scram->verifier.server_key, whole, signature);
    return sk_arena_format(arena, "v=%s", to_base64(arena, signature, sizeof signature));
}
