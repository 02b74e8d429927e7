/* A statement reads one version of each Iceberg or Delta table that it names, however often it names it. */
#ifndef SKEIN_COORDINATOR_LAKE_PIN_H
#define SKEIN_COORDINATOR_LAKE_PIN_H

#include "coordinator/catalog/transaction.h"
#include "coordinator/lake/lakes.h"
#include "skein/binder.h"

typedef struct {
    const sk_table *table; /* the catalog's */
    const char *name;      /* what the statement calls this version of it */
    sk_lake_at at;
} sk_lake_pin;
typedef SK_LIST(sk_lake_pin) sk_lake_pins;

/* The versions that a query reads, also through views and macros. It works out the values of AT clauses. */
bool sk_lake_find_pins(sk_binding *binding, const sk_cluster *cluster, const sk_qualified *query,
                       sk_arena *arena, sk_lake_pins *pins, sk_error *error) SK_CHECKED;
/*
 * Blocks, so hold no binding meanwhile. Gives a new reference to a snapshot that has those versions. Where no
 * AT clause says otherwise, a table that is open in one of the `kept` snapshots stays at that version.
 */
const sk_cluster *sk_lake_pin_all(const sk_lakes *lakes, const sk_cluster *cluster, sk_lake_pins pins,
                                  sk_snapshots kept, sk_error *error);
/* Has the transaction keep a snapshot from that function, unless it already has all of its versions. */
void sk_lake_keep_versions(sk_transaction *transaction, const sk_cluster *pinned);

#endif
