/*
 * Without --state the workers are the cluster's only memory. Each is told who the members are, and tells a
 * new coordinator, which then does not take the first worker that returns for the whole cluster.
 */
#ifndef SKEIN_SOURCE_ROSTER_H
#define SKEIN_SOURCE_ROSTER_H

#include "coordinator/source/peers.h"

typedef struct {
    sk_source_peers *peers;
    sk_map told;            /* the workers' records, when the peers were last told */
    json_t *forgotten;      /* as keys; NULL if none */
    uint64_t awaited_since; /* microseconds */
} sk_roster;

void sk_roster_clear(sk_roster *roster);
/* From the first listing of a worker whose own record is already in the head: adds the members that are not
 * known. */
void sk_roster_take(sk_roster *roster, const sk_source_peer *peer, const json_t *remembered);
void sk_roster_forget(sk_roster *roster, const char *worker);
/* Tells the workers what has changed. */
void sk_roster_announce(sk_roster *roster);
/* Whether a member is awaited that has had too little time to return. */
bool sk_roster_is_gathering(const sk_roster *roster);

#endif
