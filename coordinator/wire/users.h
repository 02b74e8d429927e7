/* Who can log in: the catalog's roles, and the users that `skein user add` lists, who are read at every
 * login. */
#ifndef SKEIN_WIRE_USERS_H
#define SKEIN_WIRE_USERS_H

#include "coordinator/catalog/store/users.h"
#include "coordinator/roles/scram.h"
#include "coordinator/session/backend.h"

/* Does not change after it is opened. A standby's backend has no catalog, and it lets nobody in. */
typedef struct sk_users {
    const sk_backend *backend;
    sk_user_file file;
    uint8_t decoy_key[SK_DIGEST_SIZE];
} sk_users;

/* Fails if the file is there and cannot be read. */
bool sk_users_open(sk_users *users, const sk_backend *backend, sk_error *error) SK_CHECKED;
/* Whether some administrator has a password. Until then, asking for passwords would lock everyone out. */
bool sk_users_exist(const sk_users *users);

typedef struct {
    uint32_t role;
    sk_verifier verifier; /* a decoy, if no password lets this name in */
} sk_user;

/* `found` always follows, later, on the loop. A file that cannot be read is logged, and lets nobody in. */
typedef void (*sk_user_found)(void *context, sk_user user);
void sk_users_find(const sk_users *users, const char *name, sk_user_found found, void *context);

#endif
