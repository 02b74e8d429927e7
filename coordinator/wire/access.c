#include "coordinator/wire/access.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>

/* The status page shares the certificate; only a connection to the SQL port has application data. */
static int choose_protocol(SSL *tls, const unsigned char **chosen, unsigned char *size,
                           const unsigned char *offered, unsigned offered_size, void *context) {
    static const unsigned char OWN[] = "\12postgresql";
    (void)context;
    if (SSL_get_app_data(tls) == NULL || offered_size == 0) {
        return SSL_TLSEXT_ERR_NOACK;
    }
    return SSL_select_next_proto((unsigned char **)chosen, size, OWN, sizeof OWN - 1, offered,
                                 offered_size) == OPENSSL_NPN_NEGOTIATED
               ? SSL_TLSEXT_ERR_OK
               : SSL_TLSEXT_ERR_ALERT_FATAL;
}

static bool load_certificate(sk_access *access, const sk_security_options *security, sk_error *error) {
    if (security->certificate == NULL && security->key == NULL) {
        return true;
    }
    if (security->certificate == NULL || security->key == NULL) {
        return sk_fail(error, SK_STATE_BAD_VALUE, "--tls-cert and --tls-key must be given together");
    }
    SSL_CTX *tls = access->tls = SSL_CTX_new(TLS_server_method());
    const char *bad = NULL;
    if (tls == NULL || SSL_CTX_use_certificate_chain_file(tls, security->certificate) != 1) {
        bad = security->certificate;
    } else {
        SSL_CTX_set_default_passwd_cb_userdata(tls, ""); /* fail on an encrypted key instead of prompting */
        if (SSL_CTX_use_PrivateKey_file(tls, security->key, SSL_FILETYPE_PEM) != 1 ||
            SSL_CTX_check_private_key(tls) != 1) {
            bad = security->key;
        }
    }
    if (bad != NULL) {
        unsigned long code = ERR_get_error();
        const char *reason =
            ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
        return sk_fail(error, SK_STATE_BAD_VALUE, "cannot use %s for TLS: %s", bad,
                       reason != NULL ? reason : "it is not in PEM format");
    }
    SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_alpn_select_cb(tls, choose_protocol, NULL);
    SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF);
    return true;
}

bool sk_access_open(sk_access *access, const sk_backend *backend, sk_error *error) {
    const sk_security_options *security = &backend->options->security;
    *access = (sk_access){.throttle = sk_throttle_create(), .allow_insecure = security->allow_insecure};
    return sk_users_open(&access->users, backend, error) && load_certificate(access, security, error);
}

void sk_access_close(sk_access *access) {
    SSL_CTX_free(access->tls);
    free(access->throttle);
}

bool sk_access_check_port(sk_access *access, const char *address, bool loopback, sk_error *error) {
    access->exposed = !loopback && !access->allow_insecure;
    if (!access->exposed || (access->tls != NULL && sk_users_exist(&access->users))) {
        return true;
    }
    sk_fail(error, SK_STATE_FORBIDDEN, "refusing to listen for clients on %s, beyond loopback, without %s",
            address, access->tls == NULL ? "TLS" : "a user and a password");
    return sk_hint(error,
                   "Give --tls-cert and --tls-key and add a user with `skein user add`, or accept the risk "
                   "with --allow-insecure-network.");
}

bool sk_access_needs_tls(const sk_access *access) {
    return access->tls != NULL && !access->allow_insecure;
}

/* Removing the last user must not open a port that others can reach. */
bool sk_access_needs_password(const sk_access *access) {
    return access->exposed || sk_users_exist(&access->users);
}
