/* Answers the coordinator's requests for the metadata of Iceberg and Delta tables in the data folder. */
#ifndef SKEIN_WORKER_READS_H
#define SKEIN_WORKER_READS_H

#include "worker/state.h"

/* On the loop. */
void sk_reads_receive(sk_worker *worker, const sk_message *message);

#endif
