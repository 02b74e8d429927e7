/*
 * Slows down repeated failed logins, on both ports. It counts for each name from each address, so that nobody
 * can hold up a user who logs in from elsewhere, or the other users of one machine. Use it on the loop.
 */
#ifndef SKEIN_WIRE_THROTTLE_H
#define SKEIN_WIRE_THROTTLE_H

#include "skein/error.h"

typedef struct sk_throttle sk_throttle;

typedef struct {
    const char *address;
    const char *user;
} sk_login_source;

/* Release it with free(). */
sk_throttle *sk_throttle_create(void);
/*
 * Gives an attempt its turn: how long it must wait before its password is looked at. Attempts made at once
 * get turns one after another. Fails with 53300 if too many are waiting. `now` is monotonic microseconds.
 */
bool sk_throttle_take_turn(sk_throttle *throttle, sk_login_source source, uint64_t now,
                           uint64_t *microseconds, sk_error *error) SK_CHECKED;
void sk_throttle_note(sk_throttle *throttle, sk_login_source source, uint64_t now, bool succeeded);

#endif
