/* Who may connect, and how. The status page shares these rules with the PostgreSQL port. */
#ifndef SKEIN_WIRE_ACCESS_H
#define SKEIN_WIRE_ACCESS_H

#include "coordinator/wire/throttle.h"
#include "coordinator/wire/users.h"
#include "skein/services.h"

typedef struct {
    struct ssl_ctx_st *tls; /* NULL without a certificate */
    sk_users users;
    sk_throttle *throttle;
    bool allow_insecure;
    bool exposed; /* the port is beyond loopback, and the risk was not accepted */
} sk_access;

/* Loads the users and the certificate. Close it even if this fails. */
bool sk_access_open(sk_access *access, const sk_backend *backend, sk_error *error) SK_CHECKED;
void sk_access_close(sk_access *access);
/* Notes where the port listens, and fails if that needs TLS or a password that is missing. */
bool sk_access_check_port(sk_access *access, const char *address, bool loopback, sk_error *error) SK_CHECKED;

bool sk_access_needs_tls(const sk_access *access);
bool sk_access_needs_password(const sk_access *access);

#endif
