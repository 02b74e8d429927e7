/* The PostgreSQL port. */
#ifndef SKEIN_WIRE_CLIENTS_H
#define SKEIN_WIRE_CLIENTS_H

#include "coordinator/session/backend.h"
#include "coordinator/wire/access.h"

typedef struct sk_clients sk_clients;

sk_clients *sk_clients_create(const sk_backend *backend, sk_error *error);
const char *sk_clients_address(const sk_clients *clients);
const sk_access *sk_clients_access(const sk_clients *clients);
/* Serves a socket that is already connected. */
void sk_clients_adopt(sk_clients *clients, int descriptor);
/* Stops listening, tells each client, and cancels its query. */
void sk_clients_stop(sk_clients *clients);
/* After the scheduler has gone, and the pool has finished and the loop has been drained. */
void sk_clients_destroy(sk_clients *clients);

#endif
