/* The steps by which a census makes one table: find the replicas, agree on a schema, list the splits. */
#ifndef SKEIN_COORDINATOR_CATALOG_DRAFT_H
#define SKEIN_COORDINATOR_CATALOG_DRAFT_H

#include "coordinator/catalog/census.h"
#include "coordinator/catalog/schema.h"

/* A part as one worker reports it. */
typedef struct {
    const char *table;
    const char *key; /* equal for parts that may be replicas: a file's name, or else the identity */
    bool is_file;
    uint32_t worker;
    const json_t *part;
    const json_t *columns;
} sk_holding;

/* A part that is read once, and all who can read it. */
typedef struct {
    const json_t *part;
    const json_t *columns;
    sk_numbers workers;
    json_t *stamps; /* owned; NULL unless it is a file */
} sk_replicas;

typedef struct {
    sk_census *census;
    sk_shares shares;
    sk_arena *scratch;
    sk_table table;
    SK_LIST(sk_replicas) parts;
    sk_schema schema; /* without mappings if the columns are given */
} sk_draft;

/* Makes every query on the table fail; the first problem stands. */
void sk_draft_fail(sk_draft *draft, const char *format, ...) SK_PRINTF(2, 3);
/* Such as: "t/a.csv" on w0 */
const char *sk_draft_mention(const sk_draft *draft, const json_t *part, uint32_t worker);

/* Adds to draft->parts, from all the holdings that have one key. */
void sk_draft_add_replicas(sk_draft *draft, const sk_holding *holdings, size_t count, sk_placement_mode mode);
/* Sets the table's columns. */
void sk_draft_agree_schema(sk_draft *draft);
void sk_draft_list_splits(sk_draft *draft);

#endif
