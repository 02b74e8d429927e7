/*
 * Tables whose files somebody lists: a worker its folder, or the coordinator a store. A listing gives only
 * names and stamps. A table with files that have yet to be described or compared is held back, so that
 * queries go on with the version before. It delays no other table.
 */
#ifndef SKEIN_SOURCE_LISTED_H
#define SKEIN_SOURCE_LISTED_H

#include "coordinator/catalog/source.h"

/* A table that is being changed. It is closed, and freed, once it has been published as it stands. */
typedef struct {
    sk_item item; /* the key is sk_name_key's */
    sk_arena *arena;
    sk_table_version *working;
    /*
     * NULL, or the table as it was when it began to be held back. That is published as soon as its own files
     * are described, so that a steady stream of new ones does not hold the table back for ever.
     */
    sk_table_version *interim;
    size_t shown_troubled; /* the files that keep the published version from being read, if it was urgent */
    bool changed;
    bool urgent;        /* publish it even with files pending, so that queries wait or fail */
    sk_numbers joining; /* the workers that are not up until it is published */

    /* For describer.c. */
    json_t *doubted; /* as keys, the files whose fault may be only that a worker has yet to see a change */
    json_t *cursors; /* by worker: the last pending file that it was considered for */
    json_t *asked;   /* as keys, the copies that some worker is reading */
    json_t *busy;    /* as keys, the workers that are doing so */
    uint64_t first_look;
    uint64_t last_look;
} sk_listed_table;

typedef struct {
    sk_catalog *catalog;
    sk_map open;
} sk_listed_tables;

/* The table as it has been listed, published or not; or NULL. It is valid until the table next changes. */
const sk_table_version *sk_listed_version(const sk_listed_tables *tables, const char *source,
                                          const char *schema, const char *name);
/* A new map of all such versions of one source. */
sk_map sk_listed_versions(const sk_listed_tables *tables, const char *source);
/* NULL if it is not open. */
sk_listed_table *sk_listed_find(const sk_listed_tables *tables, const char *source, const char *schema,
                                const char *name);
/* Makes the table if there is none. One that is left with no files is dropped. */
sk_listed_table *sk_listed_open(sk_listed_tables *tables, const char *source, const char *schema,
                                const char *name);

/* As sk_version_set_file: for what a listing says, and for what a worker has read. */
void sk_listed_set_file(sk_listed_table *table, const char *name, const sk_file *file);
void sk_listed_complete_file(sk_listed_table *table, const sk_file *file);
/* The worker is not up until what it has listed of the table is published. */
void sk_listed_hold_worker(sk_listed_table *table, uint32_t worker);

/* Puts into the catalog's head what can be shown of the table. With nothing to wait for, it is closed. */
void sk_listed_publish(sk_listed_tables *tables, sk_listed_table *table, bool waiting);

#endif
