/* One statement's write to a table of an Iceberg REST catalog. Every call but the last blocks. */
#ifndef SKEIN_COORDINATOR_LAKE_REST_WRITE_H
#define SKEIN_COORDINATOR_LAKE_REST_WRITE_H

#include "common/lake/model/snapshot.h"
#include "coordinator/lake/rest/tables.h"

typedef struct sk_rest_write sk_rest_write;

/* What the tasks that write its files need to know. It lasts as long as the write. */
typedef struct {
    const char *folder;
    const char *detail; /* for sk_destination.iceberg */
    sk_lake_fields columns;
} sk_rest_target;

/* Each number is a column's position. */
typedef struct {
    sk_type_children columns;
    sk_numbers required;
    sk_numbers partition;
} sk_rest_design;

/* If the design has columns, the table is to be made, and nobody sees it before the commit. Otherwise it
 * exists. */
sk_rest_write *sk_rest_write_begin(sk_rest_client *client, sk_lake_cache *cache, sk_rest_name name,
                                   const sk_rest_design *design, sk_rest_target *target, sk_error *error);
/*
 * Commits the files that the tasks reported, again on top of any commit that came first. After a failure the
 * files are removed, unless the SQLSTATE is 08007: then nobody knows whether the table has them.
 */
bool sk_rest_write_commit(sk_rest_write *write, const json_t *files, sk_error *error) SK_CHECKED;
void sk_rest_write_destroy(sk_rest_write *write);

#endif
