/* What --state names: a folder, or a PostgreSQL database. */
#ifndef SKEIN_CATALOG_STORE_LOCATION_H
#define SKEIN_CATALOG_STORE_LOCATION_H

#include "coordinator/catalog/store/store.h"

bool sk_state_is_in_postgres(const char *state);
/* Whether a folder has a store already. A database is taken to. */
bool sk_state_has_store(const char *state);
sk_state_store *sk_state_open_store(const char *state, sk_error *error);
/* The query log's store, which is apart from the catalog's so that neither waits for the other. With a NULL
 * state it is in memory. */
sk_state_store *sk_state_open_log(const char *state, sk_error *error);
/* Keeps coordinators out of a folder until the descriptor, which is -1 or open even after a failure, is
 * closed. */
bool sk_state_lock_folder(const char *folder, int *descriptor, sk_error *error) SK_CHECKED;

#endif
