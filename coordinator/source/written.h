/*
 * The files of written tables, on the workers: who holds each, and which of them no table needs. Workers list
 * what they have, so no list of garbage has to survive a crash.
 *
 * A file is removed only if this state has seen its write begin and end, no snapshot that lists it is in use,
 * and nothing shows that the state is an old copy.
 */
#ifndef SKEIN_SOURCE_WRITTEN_H
#define SKEIN_SOURCE_WRITTEN_H

#include "coordinator/source/listing.h"
#include "coordinator/source/peers.h"

/* A warehouse, which holds its files as SK_ANY_WORKER. All zeroes if there is none. */
typedef struct {
    void (*remove)(void *context, const char *url);
    void *context;
    bool is_unlisted; /* so far */
} sk_written_store;

typedef struct {
    sk_source_peers *peers;
    sk_written_store store;
    sk_map tables;    /* the catalog's, when `listed` was last brought up to date */
    sk_map listed;    /* which table lists each file */
    sk_map unlisted;  /* the files that workers have and no table lists */
    sk_map strangers; /* those of writes that the state has never seen */
    sk_map edited;    /* table versions that are yet to be put into the catalog's head */
    bool has_warned;
} sk_written_files;

void sk_written_clear(sk_written_files *written);
/* Follows the commits since the last call. Call it before any of the others. */
void sk_written_catch_up(sk_written_files *written);

/* An entry of a listing that has no table; and the end of a listing. */
bool sk_written_take(sk_written_files *written, sk_listing *listing, const json_t *entry) SK_CHECKED;
void sk_written_end_listing(sk_written_files *written, sk_listing *listing, bool whole);
/* As sk_holdings_give_up. The files stay listed, so their rows are back if a worker ever reports them. */
size_t sk_written_give_up(sk_written_files *written, uint32_t worker, bool all);

/* Has workers remove what nothing needs. */
void sk_written_sweep(sk_written_files *written);

#endif
