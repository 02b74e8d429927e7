/* The state of the source that workers are, for its own files. It belongs to the catalog's thread. */
#ifndef SKEIN_SOURCE_STATE_H
#define SKEIN_SOURCE_STATE_H

#include "coordinator/source/listed.h"
#include "coordinator/source/roster.h"
#include "coordinator/source/written.h"

#include <sys/queue.h>

/* What waits until workers have answered its looks and their news is published: a refresh, or a statement. */
typedef struct sk_waiter {
    TAILQ_ENTRY(sk_waiter) link;
    uint64_t first_look;
    uint64_t last_look;
    const sk_look_request *refresh; /* NULL for a statement */
    uint32_t worker;                /* 0, or one whose tables must have been published too */
    void (*finish)(struct sk_waiter *waiter, const sk_error *error);
} sk_waiter;

typedef struct sk_worker_source {
    sk_catalog *catalog;
    sk_loop *loop;
    sk_source_peers peers;
    sk_listed_tables tables;
    sk_written_files written;
    sk_roster roster;
    TAILQ_HEAD(, sk_waiter) waiters;
    size_t described; /* files, since free memory was last given back */
} sk_worker_source;

#endif
