/* Checks a password that was sent as it is, as HTTP's are: in its turn, and off the loop. */
#ifndef SKEIN_WIRE_PASSWORD_CHECK_H
#define SKEIN_WIRE_PASSWORD_CHECK_H

#include "coordinator/wire/access.h"

/* On the loop. `error` is NULL if the role may log in. Its SQLSTATE is 53300 if it was not even tried. */
typedef void (*sk_password_checked)(void *context, uint32_t role, const sk_error *error);

typedef struct sk_password_checks sk_password_checks;

sk_password_checks *sk_password_checks_create(const sk_access *access);
/* Copies the texts. `done` is called exactly once, perhaps before this returns. */
void sk_password_check(sk_password_checks *checks, sk_login_source source, const char *password,
                       sk_password_checked done, void *context);
/* Fails those that are waiting for their turns. Destroy it, with free(), once the pool has finished. */
void sk_password_checks_stop(sk_password_checks *checks);

#endif
