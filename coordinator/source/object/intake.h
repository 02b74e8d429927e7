/*
 * Brings the catalog's tables into line with what listing a store has found. On the catalog's thread.
 *
 * Their source is the store's URL. A file is named relative to it, any worker holds it, its stamp is its ETag
 * and its identity is its own URL. The table's `properties` are its options, for the workers that describe
 * its files.
 */
#ifndef SKEIN_SOURCE_OBJECT_INTAKE_H
#define SKEIN_SOURCE_OBJECT_INTAKE_H

#include "coordinator/source/listed.h"
#include "coordinator/source/object/lister.h"

typedef struct {
    sk_listed_tables *tables;
    const char *url;
    const char *schema;
} sk_store_place;

/* A table that could not be listed keeps its files, and has one more that says so. */
void sk_store_take_table(const sk_store_place *store, const sk_store_table *table, bool urgent);
void sk_store_fail_tables(const sk_store_place *store, const char *failure);
/* Drops each table whose name, in lower case, is not a key of `names`. */
void sk_store_keep_tables(const sk_store_place *store, const json_t *names);

#endif
