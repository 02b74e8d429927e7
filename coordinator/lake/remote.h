/* Reading a table's metadata in a worker's data folder, which the coordinator cannot see for itself. */
#ifndef SKEIN_COORDINATOR_LAKE_REMOTE_H
#define SKEIN_COORDINATOR_LAKE_REMOTE_H

#include "common/lake/model/snapshot.h"
#include "coordinator/cluster/membership.h"

typedef struct sk_remote_reads sk_remote_reads;

/* On the loop. It is destroyed once membership has stopped and nothing reads. */
sk_remote_reads *sk_remote_reads_create(sk_loop *loop, sk_membership *membership);
/* After membership has stopped. From then on no read needs the loop, which may so wait for the pool. */
void sk_remote_reads_stop(sk_remote_reads *reads);
void sk_remote_reads_destroy(sk_remote_reads *reads);

/* Asks the first of the workers, of which there is at least one, that is connected. Never use it on the loop.
 */
sk_lake_storage sk_remote_storage(sk_remote_reads *reads, sk_arena *arena, sk_texts workers);

#endif
