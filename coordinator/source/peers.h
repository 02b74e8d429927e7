/* The connected workers, as the catalog's thread knows them, and the looks that they are asked to take. */
#ifndef SKEIN_SOURCE_PEERS_H
#define SKEIN_SOURCE_PEERS_H

#include "coordinator/catalog/source.h"

typedef struct {
    sk_item item; /* the key is its name */
    sk_arena *arena;
    const char *address;
    uint64_t connection;
    uint32_t id;             /* of its record; 0 until it has listed its files on this connection */
    sk_counts unanswered;    /* the numbers of looks, in order */
    SK_LIST(sk_bytes) pages; /* of a listing that is still arriving; each is on the heap */
} sk_source_peer;

typedef struct {
    sk_catalog *catalog;
    sk_map all;
    uint64_t last_look;
} sk_source_peers;

void sk_source_peers_add(sk_source_peers *peers, const char *name, const char *address, uint64_t connection);
/* NULL if it is not connected. */
sk_source_peer *sk_source_peers_find(const sk_source_peers *peers, const char *name);
/* NULL unless it is connected and has listed its files. */
sk_source_peer *sk_source_peers_find_id(const sk_source_peers *peers, uint32_t id);
void sk_source_peer_drop_pages(sk_source_peer *peer);

/* These take over the note. A look is described in skein/report.h; its number is returned. */
void sk_source_peer_tell(const sk_source_peers *peers, const sk_source_peer *peer, json_t *note);
uint64_t sk_source_peer_look(sk_source_peers *peers, sk_source_peer *peer, json_t *look);
void sk_source_peer_note_answer(sk_source_peer *peer, uint64_t look);
/* Whether each worker that was asked for one of these looks has answered it, or has left. */
bool sk_source_peers_have_looked(const sk_source_peers *peers, uint64_t first, uint64_t last);

#endif
