/* Makes the copies of written files, and makes lost ones again. All on the loop; each `done` follows later.
 */
#ifndef SKEIN_STORAGE_COPIES_H
#define SKEIN_STORAGE_COPIES_H

#include "coordinator/catalog/transaction.h"
#include "coordinator/session/backend.h"

typedef struct sk_copies sk_copies;

sk_copies *sk_copies_create(const sk_backend *backend);
void sk_copies_stop(sk_copies *copies);
void sk_copies_destroy(sk_copies *copies);

/* Of the files that a transaction has written, before it commits. */
void sk_copies_secure(sk_copies *copies, sk_transaction *transaction, sk_change_done done, void *context);
/* Of all files, as if this worker had left. */
void sk_copies_evacuate(sk_copies *copies, const char *worker, sk_change_done done, void *context);
/* Moves files to the workers that have too few. The old copies go once no query can be reading them. */
void sk_copies_rebalance(sk_copies *copies, sk_change_done done, void *context);

#endif
