/*
 * Result rows on their way to the client. An attempt gets credit for what the client has taken, so a slow
 * client costs one window for each of them. The start of a result is held back, because rows that the client
 * has seen cannot be taken away: until then, any loss can be made good.
 */
#ifndef SKEIN_COORDINATOR_SCHEDULER_RUN_RESULTS_H
#define SKEIN_COORDINATOR_SCHEDULER_RUN_RESULTS_H

#include "coordinator/scheduler/run/state.h"

void sk_results_add(sk_run *run, sk_attempt *attempt, struct evbuffer *rows, uint64_t count);
/* Forgets an attempt's rows. Returns false if the client already has some. */
bool sk_results_discard(sk_run *run, sk_attempt *attempt);

#endif
