/* The coordinator's and the workers' figures, for Prometheus. */
#ifndef SKEIN_COORDINATOR_STATUS_METRICS_H
#define SKEIN_COORDINATOR_STATUS_METRICS_H

#include "coordinator/session/backend.h"

/* Appends every metric, in Prometheus's text format. */
void sk_metrics_write(const sk_backend *backend, sk_buffer *text);

#endif
