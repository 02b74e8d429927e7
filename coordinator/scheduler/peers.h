/* What the scheduler remembers of each worker from one query to the next. */
#ifndef SKEIN_COORDINATOR_SCHEDULER_PEERS_H
#define SKEIN_COORDINATOR_SCHEDULER_PEERS_H

#include "coordinator/scheduler/run/pace.h"
#include "skein/rpc.h"

typedef struct {
    const char *name;
    sk_link *link; /* NULL until a query uses the worker, and after it has left */
    uint32_t threads;
    uint64_t roster; /* a digest of the last one sent on the link, or 0 */
    sk_pace pace;
} sk_peer;

/* It begins as all zeroes but for `membership`. */
typedef struct {
    sk_arena *arena;
    SK_LIST(sk_peer *) by_name;
    struct sk_membership *membership;
} sk_peers;

void sk_peers_free(sk_peers *peers);
/* With its link, if it is connected. It lives as long as `peers`. */
sk_peer *sk_peers_find(sk_peers *peers, const char *name);
void sk_peers_lose_link(sk_peers *peers, const sk_link *link);
/* Adds the names of the workers that are slow for now, but of no more than a third of them all. */
void sk_peers_add_slow(const sk_peers *peers, uint64_t now, sk_texts *names, sk_arena *arena);

#endif
