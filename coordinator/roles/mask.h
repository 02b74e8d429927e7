/* Keeps passwords out of whatever records a statement's text. */
#ifndef SKEIN_ROLES_MASK_H
#define SKEIN_ROLES_MASK_H

#include "skein/arena.h"

/*
 * The text itself if it can hold no password, and otherwise a copy in the arena with '********' for each. It
 * may be several statements, and need not parse: a mistyped CREATE USER holds a password all the same.
 */
const char *sk_mask_passwords(sk_arena *arena, const char *sql);

#endif
