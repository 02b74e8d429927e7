/* A coordinator whose state is in PostgreSQL is a standby until it is elected. It then has only its HTTP port
 * open. */
#ifndef SKEIN_COORDINATOR_ELECTION_H
#define SKEIN_COORDINATOR_ELECTION_H

#include "coordinator/catalog/store/store.h"
#include "skein/loop.h"
#include "skein/services.h"

/*
 * Runs the loop until this process leads, and returns the catalog's store; `lost` is called, on another
 * thread, if it stops leading. Returns NULL with no error if something else ends the loop first.
 */
sk_state_store *sk_await_election(sk_loop *loop, const sk_coordinator_options *options, sk_callback lost,
                                  void *context, sk_error *error);

#endif
