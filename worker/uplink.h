/* A worker's connection to the coordinator. */
#ifndef SKEIN_WORKER_UPLINK_H
#define SKEIN_WORKER_UPLINK_H

#include "worker/state.h"

typedef struct sk_uplink sk_uplink;

/* Registers, and again whenever the link is lost. A final refusal breaks the loop and is put in `refusal`. */
sk_uplink *sk_uplink_create(sk_worker *worker, sk_error *refusal);
void sk_uplink_destroy(sk_uplink *uplink);

#endif
