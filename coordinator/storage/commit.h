/* What a transaction's files go through before the catalog lists them. On the loop. */
#ifndef SKEIN_STORAGE_COMMIT_H
#define SKEIN_STORAGE_COMMIT_H

#include "coordinator/catalog/transaction.h"
#include "coordinator/session/backend.h"

/*
 * Drops the tables that are ON COMMIT DROP, and merges the small files of many small INSERTs. `done` is
 * called later, and the transaction is then the caller's to commit or abort.
 */
void sk_prepare_commit(const sk_backend *backend, sk_transaction *transaction, sk_change_done done,
                       void *context);

#endif
