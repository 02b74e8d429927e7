/* What a listener needs of links. */
#ifndef SKEIN_COMMON_RPC_LINK_H
#define SKEIN_COMMON_RPC_LINK_H

#include "common/rpc/address.h"
#include "skein/rpc.h"

#include <sys/queue.h>

/* A link takes itself out of its set when it is closed. */
typedef struct {
    LIST_HEAD(, sk_link) links;
    size_t count;
} sk_link_set;

void sk_link_accept(sk_loop *loop, const sk_credentials *credentials, int descriptor, const sk_endpoint *peer,
                    const sk_link_handlers *handlers, void *context, sk_link_set *set);
/* Closes the link through its `closed` handler, now. */
void sk_link_fail(sk_link *link, const sk_error *error);

#endif
