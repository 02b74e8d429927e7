/*
 * The upkeep of written tables: commits, and the merging of small files in the background. All on the loop.
 *
 * A merge removes files, so it would conflict with a statement that changes their rows. It always gives way:
 * a transaction guards the tables that it changes, and a merge of a guarded table is dropped.
 */
#ifndef SKEIN_STORAGE_STORAGE_H
#define SKEIN_STORAGE_STORAGE_H

#include "coordinator/storage/merge.h"

typedef struct sk_storage sk_storage;

/* Drops the temporary tables of the sessions of an earlier run. */
sk_storage *sk_storage_create(const sk_backend *backend);
/* Starts no more work. What has begun ends as the scheduler and the workers' links stop. */
void sk_storage_stop(sk_storage *storage);
void sk_storage_destroy(sk_storage *storage);

/* A transaction that has been given to sk_storage_guard, or that has files, must end through one of these. */
void sk_storage_commit(sk_storage *storage, sk_transaction *transaction, sk_change_done done, void *context);
void sk_storage_abort(sk_storage *storage, sk_transaction *transaction);

/* Returns false if it is too late, since a merge is being committed. The table is guarded from then on
 * anyway. */
bool sk_storage_guard(sk_storage *storage, const sk_transaction *transaction, uint64_t table);
/* After that: calls `done` once the merge has ended. */
void sk_storage_await_merge(sk_storage *storage, sk_change_done done, void *context);

/* Merges a table in a transaction of its own, after those asked for earlier. Fails with 55P03 if it is
 * guarded. */
void sk_storage_merge(sk_storage *storage, uint64_t table, sk_merge_rule rule, sk_change_done done,
                      void *context);
#define SK_STATE_GUARDED "55P03"

#endif
