/* Users. The state holds each user's verifier, never a password. It is read at every login. */
#ifndef SKEIN_WIRE_USERS_H
#define SKEIN_WIRE_USERS_H

#include "coordinator/catalog/store/users.h"
#include "coordinator/wire/scram.h"
#include "skein/services.h"

/* Does not change after it is opened, so any thread may use it. */
typedef struct sk_users {
    sk_user_file file;
    uint8_t decoy_key[SK_DIGEST_SIZE];
} sk_users;

/* Fails if the file is there and cannot be read. */
bool sk_users_open(sk_users *users, const sk_coordinator_options *options, sk_error *error) SK_CHECKED;
bool sk_users_exist(const sk_users *users);
/* Blocks. A file that cannot be read is logged, and lets nobody in. */
sk_verifier sk_users_find(const sk_users *users, const char *user);

#endif
