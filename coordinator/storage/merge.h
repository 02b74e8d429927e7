/* Writes some of a table's files again as fewer, inside a transaction. On the loop. */
#ifndef SKEIN_STORAGE_MERGE_H
#define SKEIN_STORAGE_MERGE_H

#include "coordinator/catalog/transaction.h"
#include "coordinator/session/backend.h"

typedef struct {
    /* Small files are merged where one partition and bucket has this many. With 0, every file is written
     * again. */
    size_t least;
    const char *folder; /* if not NULL, only the files in it */
} sk_merge_rule;

typedef struct sk_merge sk_merge;

bool sk_merge_is_due(const sk_table_version *table, sk_merge_rule rule);
/* NULL if there is nothing to do. Otherwise `done` is called later, unless the merge is released first. */
sk_merge *sk_merge_start(const sk_backend *backend, sk_transaction *transaction, uint64_t table,
                         sk_merge_rule rule, sk_change_done done, void *context);
/* Clears the pointer. Takes NULL, and may be called from `done`. */
void sk_merge_release(sk_merge **owner);

#endif
