/* From the first packet to the first ReadyForQuery: TLS, cancel requests, the password and the first
 * settings. */
#ifndef SKEIN_WIRE_LOGIN_H
#define SKEIN_WIRE_LOGIN_H

#include "coordinator/wire/connection.h"

struct sk_login *sk_login_create(void);
void sk_login_destroy(struct sk_login *login);
/* Only the first message has no type. */
bool sk_login_has_begun(const struct sk_login *login);
sk_handler sk_handle_login;

#endif
