/*
 * A catalog state as a store's rows. Version 2 has:
 *
 *   kind     key                 value
 *   head     (empty)             version, owner, epoch, commit
 *   epoch    its number, in hex  begun, settled
 *   worker   its name            id, address, folder, volume, mounts{}, draining, lacks_files,
 *                                displaced, awaited
 *   object   see sk_name_key     kind, schema, name, sql, reads[], properties
 *   table    its id, in hex      source, schema, name, columns[] (name, type, stored_name, fill), properties
 *   shape    TABLE/HASH          the columns, as in skein/report.h
 *   file     TABLE/NAME          kind, copies[]: stamp, identity, reading, digest, size, holders[],
 * missing[], accepted[], and description, which is a part that names its shape
 */
#ifndef SKEIN_CATALOG_STORE_RECORDS_H
#define SKEIN_CATALOG_STORE_RECORDS_H

#include "coordinator/catalog/model/state.h"
#include "coordinator/catalog/store/store.h"

/* A store of any other version is refused. */
enum {
    SK_RECORDS_VERSION = 2
};

typedef struct {
    char owner[17]; /* names this catalog's folder on the workers; empty if the store is new */
    uint64_t
        epoch; /* of the coordinator that made the last commit; each has a greater one than those before */
    uint64_t commit; /* the number of that commit */
} sk_records_head;

bool sk_records_load(sk_state_store *store, sk_placement_rules placements, sk_records_head *head,
                     sk_catalog_state *state, sk_error *error) SK_CHECKED;
/* Stores, in one transaction, the delta between two states. The store holds `before`. */
bool sk_records_save(sk_state_store *store, const sk_records_head *head, const sk_catalog_state *before,
                     const sk_catalog_state *after, sk_error *error) SK_CHECKED;

#endif
