/* The parts of the coordinator that the scheduler uses. They outlive it. */
#ifndef SKEIN_COORDINATOR_SCHEDULER_PARTS_H
#define SKEIN_COORDINATOR_SCHEDULER_PARTS_H

#include "skein/binder.h"
#include "skein/loop.h"
#include "skein/services.h"

typedef struct {
    const sk_coordinator_options *options;
    sk_loop *loop;
    sk_pool *pool;
    sk_binder *binder;
    struct sk_catalog *catalog;
    struct sk_membership *membership;
} sk_scheduler_parts;

#endif
