#include "coordinator/source/peers.h"

#include <stdlib.h>

void sk_source_peer_drop_pages(sk_source_peer *peer) {
    SK_EACH (page, peer->pages)
        free((void *)page->data);
    peer->pages.count = 0;
}

static void destroy_peer(void *item) {
    sk_source_peer_drop_pages(item);
    sk_arena_destroy(((sk_source_peer *)item)->arena);
}

void sk_source_peers_add(sk_source_peers *peers, const char *name, const char *address, uint64_t connection) {
    sk_arena *arena = sk_arena_create();
    sk_source_peer *peer = SK_NEW(arena, sk_source_peer);
    *peer = (sk_source_peer){
        {1, sk_arena_text(arena, name), destroy_peer}, arena, sk_arena_text(arena, address), connection};
    sk_map_put(&peers->all, peer);
}

sk_source_peer *sk_source_peers_find(const sk_source_peers *peers, const char *name) {
    return (sk_source_peer *)sk_map_get(peers->all, name);
}

sk_source_peer *sk_source_peers_find_id(const sk_source_peers *peers, uint32_t id) {
    SK_MAP_EACH(sk_source_peer, peer, peers->all)
    if (peer->id == id && id != 0)
        return (sk_source_peer *)peer;
    return NULL;
}

void sk_source_peer_tell(const sk_source_peers *peers, const sk_source_peer *peer, json_t *note) {
    sk_catalog_tell(peers->catalog, peer->item.key, peer->connection, note);
}

uint64_t sk_source_peer_look(sk_source_peers *peers, sk_source_peer *peer, json_t *look) {
    SK_PUSH(peer->arena, peer->unanswered, ++peers->last_look);
    json_object_set_new(look, "number", json_integer((json_int_t)peers->last_look));
    sk_source_peer_tell(peers, peer, json_pack("{so}", "look", look));
    return peers->last_look;
}

void sk_source_peer_note_answer(sk_source_peer *peer, uint64_t look) {
    size_t kept = 0;
    SK_EACH (number, peer->unanswered)
        if (*number != look)
            peer->unanswered.items[kept++] = *number;
    peer->unanswered.count = kept;
}

bool sk_source_peers_have_looked(const sk_source_peers *peers, uint64_t first, uint64_t last) {
    SK_MAP_EACH(sk_source_peer, peer, peers->all)
    SK_EACH (number, peer->unanswered)
        if (first <= *number && *number <= last)
            return false;
    return true;
}
