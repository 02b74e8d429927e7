/* One piece of work on copies: rounds of placing files, having workers fetch them, and recording who holds
 * them. */
#ifndef SKEIN_STORAGE_COPYING_H
#define SKEIN_STORAGE_COPYING_H

#include "coordinator/catalog/transaction.h"
#include "coordinator/storage/requests.h"
#include "coordinator/storage/surplus.h"

typedef struct {
    const sk_backend *backend;
    sk_transaction *transaction; /* whose files it is about; NULL for the catalog's */
    const sk_cluster *snapshot;  /* the newest when it began, into which the volumes point */
    sk_catalog_state state;      /* the files, with the copies made so far */

    /* Its creator finishes the volumes, and may set the other two. */
    sk_placer placer;
    sk_map settled;      /* tables whose files need nothing, as far as they are unchanged; it is taken over */
    sk_surplus *surplus; /* if not NULL, the files are evened out, and this gets the copies to remove */

    sk_file_calls calls; /* one for each move that is a copy, in order */
    unsigned rounds;
    sk_error error; /* of the last copy that failed */
    sk_change_done done;
    void *context;
} sk_copying;

sk_copying *sk_copying_create(const sk_backend *backend, sk_transaction *transaction);
/* Either of these ends it. */
void sk_copying_start(sk_copying *copying, sk_change_done done, void *context);
void sk_copying_destroy(sk_copying *copying);

#endif
