/*
 * Takes a worker's listing into the tables that workers hold, and tells a file that is missing from one that
 * was deleted. A file that a worker no longer lists is missing if
 * - the worker has come back, or its folder has, with none of the files that it held of that table; or
 * - the place where the file lay is now on another file system, or cannot be reached.
 */
#ifndef SKEIN_SOURCE_HOLDINGS_H
#define SKEIN_SOURCE_HOLDINGS_H

#include "coordinator/source/listed.h"
#include "coordinator/source/listing.h"
#include "coordinator/source/peers.h"

typedef struct {
    sk_listing *listing;
    sk_listed_tables *tables;
    const sk_source_peers *peers;
    json_t *old_mounts; /* both NULL if the file systems are as they were */
    json_t *new_mounts;
    json_t *evidence; /* by a table's id: what the listing has shown of it */
} sk_holdings;

sk_holdings sk_holdings_begin(sk_listing *listing, sk_listed_tables *tables, const sk_source_peers *peers,
                              sk_mounts recorded, json_t *mounts);
/* Fails on an entry that is malformed. */
bool sk_holdings_take(sk_holdings *holdings, const json_t *entry, sk_error *error) SK_CHECKED;
/* With `whole`, deals with the files that a complete listing did not name. */
void sk_holdings_end(sk_holdings *self, bool whole);

/* Gives up what the worker should hold and does not; or, with `all`, everything. Returns how many files that
 * is. */
size_t sk_holdings_give_up(sk_listed_tables *tables, uint32_t worker, bool all);
/* As `files` of a look: those that one of two workers holds and the other does not, or not in the same copy.
 */
json_t *sk_holdings_compare(const sk_listed_tables *tables, uint32_t first, uint32_t second);

#endif
