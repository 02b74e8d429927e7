/* Opens a TCP connection without blocking the loop, not even to look up a name. */
#ifndef SKEIN_COMMON_RPC_DIAL_H
#define SKEIN_COMMON_RPC_DIAL_H

#include "skein/error.h"
#include "skein/loop.h"

typedef struct sk_dial sk_dial;

/* Gets a connected, non-blocking socket, or -1 and an error. The dial is gone by then. */
typedef void (*sk_dial_done)(void *context, int descriptor, const sk_error *error);

/* Tries each of the host's addresses in turn. `done` is called later, on the loop. */
sk_dial *sk_dial_start(sk_loop *loop, const char *address, sk_dial_done done, void *context);
void sk_dial_cancel(sk_dial *dial);

#endif
