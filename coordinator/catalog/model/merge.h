/* Moves a transaction's changes onto a newer state. transaction.h has the rules. */
#ifndef SKEIN_CATALOG_MODEL_MERGE_H
#define SKEIN_CATALOG_MODEL_MERGE_H

#include "coordinator/catalog/model/state.h"

#define SK_STATE_SERIALIZATION "40001"

/* A table whose rows a transaction has read, and its revision at the time. */
typedef struct {
    uint64_t table;
    uint64_t revision;
    bool strict; /* any change to the table conflicts, whatever the transaction does with it */
} sk_table_read;
typedef SK_LIST(sk_table_read) sk_table_reads;

/* Applies to `target` what leads from `base` to `changed`. After a failure `target` is fit only to be
 * cleared. */
bool sk_state_merge(sk_catalog_state *target, const sk_catalog_state *base, const sk_catalog_state *changed,
                    sk_table_reads reads, sk_error *error) SK_CHECKED;

#endif
