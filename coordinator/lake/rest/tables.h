/* The tables of an Iceberg REST catalog. Every call blocks. */
#ifndef SKEIN_COORDINATOR_LAKE_REST_TABLES_H
#define SKEIN_COORDINATOR_LAKE_REST_TABLES_H

#include "common/lake/model/snapshot.h"
#include "coordinator/lake/rest/client.h"

/* The catalog's protocol puts this between the levels of a namespace. */
#define SK_NAMESPACE_SEPARATOR "\x1f"

typedef struct {
    const char *space;
    const char *name;
} sk_rest_name;

typedef struct {
    sk_texts spaces;
    SK_LIST(sk_rest_name) tables;
} sk_rest_listing;

/* Every namespace, at any depth, and every table; or an error. */
bool sk_rest_list(sk_rest_client *client, sk_arena *arena, sk_rest_listing *listing,
                  sk_error *error) SK_CHECKED;
/* namespaces/SPACE/tables, and /NAME if there is one. */
const char *sk_rest_path(sk_arena *arena, sk_rest_name name);
/*
 * Sends a call whose reply describes a table, and gives its metadata as a new reference. The credentials that
 * come with it are used for the table's files from then on.
 */
json_t *sk_rest_describe(sk_rest_client *client, sk_rest_call *call, sk_error *error);
/* That, for a table as it is now. */
json_t *sk_rest_load(sk_rest_client *client, sk_rest_name name, sk_error *error);
/* Takes the table out of the catalog, which decides what becomes of its files. */
bool sk_rest_drop(sk_rest_client *client, sk_rest_name name, sk_error *error) SK_CHECKED;
/* Opens a snapshot from such metadata, which it takes over. With NULL it gives NULL, and leaves the error. */
sk_lake_snapshot *sk_rest_snapshot(sk_lake_cache *cache, json_t *metadata, sk_lake_at at, sk_error *error);

#endif
