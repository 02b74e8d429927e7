/* The parts of a running coordinator. Unless a header says otherwise, each is used on the loop's thread only.
 */
#ifndef SKEIN_COORDINATOR_COORDINATOR_H
#define SKEIN_COORDINATOR_COORDINATOR_H

#include "coordinator/session/backend.h"

typedef struct {
    const sk_coordinator_options *options;
    sk_loop *loop;
    sk_pool *pool; /* for binding, first plans and the state folder */
    sk_binder *binder;
    struct sk_catalog *catalog;       /* catalog/catalog.h */
    struct sk_membership *membership; /* cluster/membership.h */
    struct sk_scheduler *scheduler;   /* scheduler/query.h */
    struct sk_stores *stores;         /* source/object/stores.h */
    struct sk_warehouse *warehouse;   /* source/object/warehouse.h; NULL without --warehouse */
    struct sk_clients *clients;       /* wire/clients.h */
    struct sk_status *status;         /* status/status.h */
    sk_backend backend;
} sk_coordinator;

/* Makes the other parts, given the options, the loop and the pool. */
bool sk_coordinator_build(sk_coordinator *self, sk_error *error) SK_CHECKED;

#endif
