/* The workers that belong to the cluster, and the links to them. */
#ifndef SKEIN_COORDINATOR_MEMBERSHIP_H
#define SKEIN_COORDINATOR_MEMBERSHIP_H

#include "coordinator/coordinator.h"
#include "skein/rpc.h"

typedef struct sk_membership sk_membership;

sk_membership *sk_membership_create(sk_coordinator *coordinator, sk_error *error);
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

sk_worker_statuses sk_membership_list(const sk_membership *membership, sk_arena *arena);

/* NULL if the worker is not connected. It is valid until sk_scheduler_lose_link names it. */
sk_link *sk_membership_link(const sk_membership *membership, const char *worker);

/* Does nothing if the worker is not connected. */
void sk_membership_send_note(sk_membership *membership, const char *worker, sk_bytes note);

/* A draining worker finishes its tasks and gets no more. Only a worker that is down can be forgotten. */
bool sk_membership_drain(sk_membership *membership, const char *worker, bool draining,
                         sk_error *error) SK_CHECKED;
bool sk_membership_forget(sk_membership *membership, const char *worker, sk_error *error) SK_CHECKED;

#endif
