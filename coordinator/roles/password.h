/* Turns a password into what is stored for it. */
#ifndef SKEIN_ROLES_PASSWORD_H
#define SKEIN_ROLES_PASSWORD_H

#include "skein/error.h"

/* The text of a SCRAM verifier. One that a client has made itself, as psql's \password does, is kept as it
 * is. */
const char *sk_password_verifier(sk_arena *arena, const char *password, sk_error *error);
/* The same for text that is the password, whatever it looks like. */
const char *sk_password_hash(sk_arena *arena, const char *password, sk_error *error);

#endif
