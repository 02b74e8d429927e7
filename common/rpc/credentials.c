#include "common/rpc/credentials.h"

#include "skein/log.h"

#include <ctype.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/hmac.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LEAST_SECRET = 16,
    GREATEST_SECRET = 4096
};
static const char IDENTITY[] = "skein cluster";

static unsigned give_key(SSL *session, unsigned char *key, unsigned room) {
    const sk_credentials *credentials = SSL_CTX_get_app_data(SSL_get_SSL_CTX(session));
    if (room < sizeof credentials->key)
        return 0;
    memcpy(key, credentials->key, sizeof credentials->key);
    return sizeof credentials->key;
}

static unsigned give_client_key(SSL *session, const char *hint, char *identity, unsigned identity_room,
                                unsigned char *key, unsigned room) {
    (void)hint;
    snprintf(identity, identity_room, "%s", IDENTITY);
    return give_key(session, key, room);
}

static unsigned give_server_key(SSL *session, const char *identity, unsigned char *key, unsigned room) {
    return identity && strcmp(identity, IDENTITY) == 0 ? give_key(session, key, room) : 0;
}

/* `secret` has room for one byte more than a secret may have. */
static bool read_secret(const char *path, unsigned char *secret, size_t *size, sk_error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor < 0 ? -1 : read(descriptor, secret, GREATEST_SECRET + 1);
    struct stat status;
    if (length < 0)
        sk_fail_system(error, "cannot read the secret file %s", path);
    else if (fstat(descriptor, &status) == 0 && (status.st_mode & S_IROTH))
        sk_log(SK_LOG_WARNING, 0, "every user of this machine can read the secret file %s", path);
    if (descriptor >= 0)
        close(descriptor);
    if (length < 0)
        return false;

    /* Editors disagree about the last newline, and that should not split a cluster. */
    for (*size = length; *size > 0 && isspace(secret[*size - 1]);)
        --*size;
    if (*size >= LEAST_SECRET && length <= GREATEST_SECRET)
        return true;
    sk_fail(error, SK_STATE_BAD_VALUE, "the secret in %s must be %d to %d bytes long", path, LEAST_SECRET,
            GREATEST_SECRET);
    return sk_hint(error, "Make one with: openssl rand -hex 32");
}

static bool fail_tls(sk_error *error) {
    const char *reason = ERR_reason_error_string(ERR_get_error());
    return sk_fail(error, SK_STATE_INTERNAL, "cannot set up TLS: %s", reason ? reason : "no reason given");
}

static bool derive_key(sk_credentials *credentials, const char *path, sk_error *error) {
    unsigned char secret[GREATEST_SECRET + 1];
    size_t size = 0;
    bool derived = read_secret(path, secret, &size, error) &&
                   (HMAC(EVP_sha256(), secret, (int)size, (const unsigned char *)IDENTITY, strlen(IDENTITY),
                         credentials->key, NULL) ||
                    fail_tls(error));
    OPENSSL_cleanse(secret, sizeof secret);
    return derived;
}

static bool create_context(sk_credentials *credentials, sk_error *error) {
    SSL_CTX *tls = credentials->tls = SSL_CTX_new(TLS_method());
    /* A key that is given through these callbacks belongs to the suites that use SHA-256. */
    if (!tls || !SSL_CTX_set_min_proto_version(tls, TLS1_3_VERSION) ||
        !SSL_CTX_set_ciphersuites(tls, "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256"))
        return fail_tls(error);
    SSL_CTX_set_app_data(tls, credentials);
    SSL_CTX_set_psk_client_callback(tls, give_client_key);
    SSL_CTX_set_psk_server_callback(tls, give_server_key);
    SSL_CTX_set_num_tickets(tls, 0);
    /* Frames carry their length, so a connection that is cut short cannot pass for a whole message. */
    SSL_CTX_set_options(tls, SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(tls, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    return true;
}

sk_credentials *sk_credentials_load(const sk_security_options *options, sk_error *error) {
    sk_credentials *credentials = sk_allocate(sizeof *credentials);
    credentials->allow_insecure = options->allow_insecure;
    if (!options->secret_file ||
        (derive_key(credentials, options->secret_file, error) && create_context(credentials, error)))
        return credentials;
    sk_credentials_destroy(credentials);
    return NULL;
}

void sk_credentials_destroy(sk_credentials *credentials) {
    if (!credentials)
        return;
    SSL_CTX_free(credentials->tls);
    OPENSSL_cleanse(credentials->key, sizeof credentials->key);
    free(credentials);
}
