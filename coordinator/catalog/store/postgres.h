/* A store in a table of PostgreSQL 14 or later, which also elects one coordinator of several. Any thread may
 * use it. */
#ifndef SKEIN_CATALOG_STORE_POSTGRES_H
#define SKEIN_CATALOG_STORE_POSTGRES_H

#include "coordinator/catalog/store/store.h"
#include "skein/loop.h"

bool sk_postgres_store_check_url(const char *url, sk_error *error) SK_CHECKED;
/* Makes the table skein_catalog if it is not there. */
sk_state_store *sk_postgres_store_open(const char *url, sk_error *error);
/* The same for the table skein_query_log. It gives up sooner on a silent server, and cannot lead. */
sk_state_store *sk_postgres_log_open(const char *url, sk_error *error);
/*
 * Tries once to become the only writer. The store then keeps that up until it is closed, or until it calls
 * `lost`, if not NULL, on a thread of its own.
 */
bool sk_postgres_store_lead(sk_state_store *store, sk_callback lost, void *context, bool *leads,
                            sk_error *error) SK_CHECKED;
/* Of a store that leads, as of a moment ago. It does not block. */
bool sk_postgres_store_has_users(const sk_state_store *store);

#endif
