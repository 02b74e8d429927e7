/* What the coordinator's messages do to the queries of a worker. */
#ifndef SKEIN_WORKER_QUERIES_H
#define SKEIN_WORKER_QUERIES_H

#include "worker/state.h"

void sk_queries_receive(sk_worker *worker, const sk_message *message);
/* Tells the coordinator how far each running task is. */
void sk_queries_report_progress(const sk_worker *worker);
/* Stops and frees all work, as when the coordinator is gone. */
void sk_queries_drop(sk_worker *worker);

#endif
