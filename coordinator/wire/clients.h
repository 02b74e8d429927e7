/* The PostgreSQL port. */
#ifndef SKEIN_COORDINATOR_CLIENTS_H
#define SKEIN_COORDINATOR_CLIENTS_H

#include "coordinator/coordinator.h"

typedef struct sk_clients sk_clients;

/* An sk_binder_setup whose context is the sk_coordinator: adds pg_catalog and the skein schema. */
bool sk_system_tables_setup(duckdb_connection connection, void *context, sk_error *error);

sk_clients *sk_clients_create(sk_coordinator *coordinator, sk_error *error);
const char *sk_clients_address(const sk_clients *clients);
/* Stops listening, tells each client, and cancels its query. */
void sk_clients_stop(sk_clients *clients);
/* After the scheduler has gone, and the pool has finished and the loop has been drained. */
void sk_clients_destroy(sk_clients *clients);

/* The access rules, which the status page shares. The first may block, and works on any thread. */
bool sk_clients_check_password(sk_clients *clients, const char *user, const char *password);
bool sk_clients_need_password(const sk_clients *clients);
struct ssl_ctx_st *sk_clients_tls(const sk_clients *clients); /* NULL without a certificate */

#endif
