#include "worker/source/lake/source.h"

#include "skein/lake.h"
#include "worker/source/lake/scan.h"

#include <stdlib.h>

typedef struct {
    duckdb_database database;
    sk_objects *objects;
    sk_masks *masks;
    char *data;
} lake_source;

static void destroy(void *state) {
    lake_source *source = state;
    sk_masks_destroy(source->masks);
    free(source->data);
    free(source);
}

static void *create(duckdb_database database, const sk_source_options *options, sk_error *error) {
    lake_source *source = sk_allocate(sizeof *source);
    *source = (lake_source){database, options->objects, sk_masks_create(database, error),
                            options->data ? realpath(options->data, NULL) : NULL};
    if (source->masks)
        return source;
    destroy(source);
    return NULL;
}

/* They are found among the files. */
static bool describe(void *state, json_t *parts, sk_error *error) {
    (void)state;
    (void)parts;
    (void)error;
    return true;
}

static bool scan(void *state, uint64_t query, const json_t *detail, const sk_relation *relation,
                 sk_buffer *sql, sk_error *error) {
    const lake_source *source = state;
    if (!relation->detail)
        return sk_fail(error, SK_STATE_UNSUPPORTED,
                       "table \"%s\" is an Iceberg or a Delta table, and cannot also have other files, nor "
                       "be read by this kind of statement",
                       relation->table);
    sk_lake_site site = {source->database, source->masks, sk_lease_of(source->objects, query, relation),
                         source->data, query};
    return sk_lake_add_scan(&site, detail, relation, sql, error);
}

static void end_query(void *state, uint64_t query) {
    sk_masks_end_query(((lake_source *)state)->masks, query);
}

const sk_source_kind sk_lake_source = {SK_LAKE_SOURCE, create, destroy, describe, scan, end_query};
