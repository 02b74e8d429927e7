/* Takes in a worker's listing: its record, and then its files. */
#ifndef SKEIN_SOURCE_INTAKE_H
#define SKEIN_SOURCE_INTAKE_H

#include "coordinator/source/state.h"

/* `note` is the `listing` member that follows the peer's pages. */
bool sk_intake_listing(sk_worker_source *source, sk_source_peer *peer, const json_t *note,
                       sk_error *error) SK_CHECKED;
/* After a worker has left: has one with the same folder report the files on which the two did not yet agree.
 */
void sk_intake_hand_over(sk_worker_source *source, const sk_worker_record *absent);

#endif
