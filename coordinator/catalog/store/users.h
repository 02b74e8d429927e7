/*
 * The users that `skein user add` makes, with their verifiers. In a state folder they are the file
 * users.json, of version 1, which exists only while there is one. In PostgreSQL they are rows of the
 * catalog's store. All of it blocks.
 */
#ifndef SKEIN_CATALOG_STORE_USERS_H
#define SKEIN_CATALOG_STORE_USERS_H

#include "coordinator/catalog/store/store.h"

#include <jansson.h>

typedef struct {
    const char *folder;    /* NULL without a state folder */
    sk_state_store *store; /* NULL unless the state is in PostgreSQL */
} sk_user_file;

/* When in doubt there are users, so that a fault never opens the door. For a store that leads, it does not
 * block. */
bool sk_user_file_may_have_users(sk_user_file file);
/* A new object of verifiers by name. */
json_t *sk_user_file_read(sk_user_file file, sk_error *error);
/* With a NULL verifier, removes the user. */
bool sk_user_file_set(sk_user_file file, const char *user, const char *verifier, sk_error *error) SK_CHECKED;

#endif
