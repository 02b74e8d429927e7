#include "coordinator/scheduler/peers.h"

#include "coordinator/cluster/membership.h"

#include <string.h>

void sk_peers_free(sk_peers *peers) {
    sk_arena_destroy(peers->arena);
}

static sk_peer *find_or_add(sk_peers *peers, const char *name) {
    size_t low = 0;
    for (size_t high = peers->by_name.count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = strcmp(peers->by_name.items[middle]->name, name);
        if (order == 0)
            return peers->by_name.items[middle];
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (!peers->arena)
        peers->arena = sk_arena_create();
    sk_peer *added = SK_NEW(peers->arena, sk_peer);
    added->name = sk_arena_text(peers->arena, name);
    SK_PUSH(peers->arena, peers->by_name, added);
    sk_peer **place = peers->by_name.items + low;
    memmove(place + 1, place, (peers->by_name.count - 1 - low) * sizeof(sk_peer *));
    return *place = added;
}

sk_peer *sk_peers_find(sk_peers *peers, const char *name) {
    sk_peer *peer = find_or_add(peers, name);
    sk_link *link = sk_membership_link(peers->membership, name); /* also sends any new vended credentials */
    if (peer->link)
        return peer;
    peer->link = link;
    sk_worker_status status = {name};
    sk_membership_measure(peers->membership, &status);
    peer->threads = status.threads;
    return peer;
}

void sk_peers_lose_link(sk_peers *peers, const sk_link *link) {
    SK_EACH (peer, peers->by_name)
        if ((*peer)->link == link)
            **peer = (sk_peer){(*peer)->name};
}

void sk_peers_add_slow(const sk_peers *peers, uint64_t now, sk_texts *names, sk_arena *arena) {
    size_t connected = 0;
    SK_EACH (peer, peers->by_name)
        connected += (*peer)->link != NULL;
    size_t most = names->count + connected / 3;
    SK_EACH (peer, peers->by_name)
        if (names->count < most && sk_pace_is_slow(&(*peer)->pace, now))
            SK_PUSH(arena, *names, (*peer)->name);
}
