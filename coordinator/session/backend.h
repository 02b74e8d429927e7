/* The parts of the coordinator that clients' statements and the status page use. All outlive every session.
 */
#ifndef SKEIN_SESSION_BACKEND_H
#define SKEIN_SESSION_BACKEND_H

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
    struct sk_scheduler *scheduler;
    struct sk_worker_source *workers;
    struct sk_file_client *files;
    struct sk_copies *copies;
    struct sk_storage *storage;
    bool transactions; /* the default of skein.transactions */
    struct sk_lakes *lakes;
    struct sk_query_log *query_log;
} sk_backend;

#endif
