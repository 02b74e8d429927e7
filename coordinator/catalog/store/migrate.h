/*
 * Reads the state folder of the first release, whose files are JSON of version 1:
 *
 *   catalog/saved.json          owner, tables{} (name, columns[], files[]: parts with their `worker`),
 * views{} catalog/workers/NAME.json   name, address, draining, report (folder, shapes{}, parts[], written{})
 *
 * They are never changed. The result is the new store's first commit, so a migration that is killed starts
 * again.
 */
#ifndef SKEIN_CATALOG_STORE_MIGRATE_H
#define SKEIN_CATALOG_STORE_MIGRATE_H

#include "coordinator/catalog/store/records.h"

/* An object of this kind, named "first release", says that the state was migrated. */
#define SK_OBJECT_ORIGIN "origin"

/* Leaves the head's owner empty if the folder has no such files. */
bool sk_migrate_first_release(const char *folder, sk_placement_rules placements, sk_records_head *head,
                              sk_catalog_state *state, sk_error *error) SK_CHECKED;

#endif
