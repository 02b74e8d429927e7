/* The workers that are connected, and the links to them. It tells its listeners, and knows nothing of them.
 */
#ifndef SKEIN_COORDINATOR_MEMBERSHIP_H
#define SKEIN_COORDINATOR_MEMBERSHIP_H

#include "skein/rpc.h"

typedef struct sk_membership sk_membership;

sk_membership *sk_membership_create(sk_loop *loop, const sk_coordinator_options *options, sk_error *error);
const char *sk_membership_address(const sk_membership *membership);
/* Stops listening and disconnects every worker. */
void sk_membership_stop(sk_membership *membership);
void sk_membership_destroy(sk_membership *membership);

typedef struct {
    const char *name;
    const char *address;
    const char *state; /* up, down or draining */
    uint32_t threads;
    uint64_t memory;
    sk_usage usage;
} sk_worker_status;
typedef SK_LIST(sk_worker_status) sk_worker_statuses;

/* Fills in the threads, memory and usage of the worker that it names, if that is connected. */
void sk_membership_measure(const sk_membership *membership, sk_worker_status *status);

typedef struct {
    /* May be NULL. Each connection has a number of its own. */
    void (*joined)(void *context, const char *worker, const char *address, uint64_t connection);
    /* The link is freed when this returns. */
    void (*left)(void *context, const char *worker, const sk_link *link, const sk_error *cause);
    /* Returns whether the message was for this listener. One that is for none disconnects the worker. */
    bool (*message)(void *context, const char *worker, sk_link *link, const sk_message *message,
                    struct evbuffer *payload);
} sk_membership_listener;

/* Listeners are told in the order in which they began to listen. */
void sk_membership_listen(sk_membership *membership, const sk_membership_listener *listener, void *context);

/* NULL or 0 if the worker is not connected. The link is valid until the listeners hear that it has left. */
sk_link *sk_membership_link(const sk_membership *membership, const char *worker);
uint64_t sk_membership_connection(const sk_membership *membership, const char *worker);
/* Disconnects a worker that is connected, and tells it why. */
void sk_membership_refuse(sk_membership *membership, const char *worker, const sk_error *error);

#endif
