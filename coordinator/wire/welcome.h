/* What a role brings to a session that has logged in as it. */
#ifndef SKEIN_WIRE_WELCOME_H
#define SKEIN_WIRE_WELCOME_H

#include "coordinator/wire/connection.h"

/* The role of this name; or, as a login that needs no password may have any name, the built-in administrator.
 */
uint32_t sk_trusted_role(const sk_backend *backend, const char *name);
/* Fails unless the role may have one more session. */
bool sk_check_welcome(const sk_connection *connection, uint32_t role, sk_error *error) SK_CHECKED;
/* The coordinator's settings, under the role's, under those that the client has `chosen`: names and values.
 */
bool sk_first_variables(const sk_backend *backend, uint32_t role, sk_texts chosen, sk_variables *variables,
                        sk_error *error) SK_CHECKED;

#endif
