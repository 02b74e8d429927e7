/*
 * Has workers read what a listed table still lacks: the descriptions of new files, the digests of copies, and
 * a second look at a fault. The holders of a file share this work, in batches, and each file is read once for
 * the cluster.
 */
#ifndef SKEIN_SOURCE_DESCRIBER_H
#define SKEIN_SOURCE_DESCRIBER_H

#include "coordinator/source/listed.h"
#include "coordinator/source/peers.h"

/* Gives each idle holder a batch. Returns whether the table is waiting for any worker. */
bool sk_describer_advance(sk_source_peers *peers, sk_listed_table *table);
/* Takes a worker's `described` note. */
bool sk_describer_receive(sk_listed_tables *tables, const sk_source_peer *peer, const json_t *described,
                          sk_error *error) SK_CHECKED;
/* Takes back the batches of a worker that has left. */
void sk_describer_recall(sk_listed_tables *tables, const char *worker);
/* Has the files that could not be read, for a reason that may have passed, read again. */
void sk_describer_retry(sk_listed_tables *tables, const sk_table_version *version);

#endif
