/*
 * Gives a run its sockets, its clock and its threads. A step that plans again or starts a large stage is
 * taken on the pool, messages and all; what arrives meanwhile waits for it. Call all of this on the loop.
 */
#ifndef SKEIN_COORDINATOR_SCHEDULER_HOST_H
#define SKEIN_COORDINATOR_SCHEDULER_HOST_H

#include "coordinator/roles/resource_group.h"
#include "coordinator/scheduler/history.h"
#include "coordinator/scheduler/peers.h"

typedef struct sk_host sk_host;

typedef struct {
    const sk_scheduler_parts *parts;
    sk_peers *peers;
    sk_record *record; /* has the plan, and gets the run and its progress */
    uint64_t run;
    sk_settings settings;
    sk_texts avoided; /* workers that the run must not take on later */
    sk_callback wake; /* asks for a call to sk_host_step */
    void *context;
    const sk_resource_group *group; /* whose weight may change on the loop */
} sk_host_options;

sk_host *sk_host_create(const sk_host_options *options);
/* Ends the run, which stays in the record. Not while the record is `stepping`. */
void sk_host_destroy(sk_host *host);

void sk_host_receive(sk_host *host, const sk_link *link, const sk_message *message, struct evbuffer *payload);
void sk_host_lose_link(sk_host *host, const sk_link *link, const sk_error *cause);
void sk_host_resume(sk_host *host);

/* As sk_run_step. Returns false if the record is now `stepping`: the run must be left alone until the next
 * wake. */
bool sk_host_step(sk_host *host, bool crowded);
/* As sk_run_deliver. */
bool sk_host_deliver(sk_host *host, const sk_result_reader *reader);

#endif
