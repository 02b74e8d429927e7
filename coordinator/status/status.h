/* The HTTP port: the status page, its JSON API, metrics and health checks. */
#ifndef SKEIN_COORDINATOR_STATUS_H
#define SKEIN_COORDINATOR_STATUS_H

#include "coordinator/session/backend.h"
#include "coordinator/wire/access.h"

typedef struct sk_status sk_status;

sk_status *sk_status_create(const sk_backend *backend, const sk_access *access, sk_error *error);
/* Answers only /healthz. All else, /readyz included, is 503. */
sk_status *sk_status_create_standby(sk_loop *loop, const sk_coordinator_options *options, sk_error *error);
const char *sk_status_address(const sk_status *status);
/* From here on every request is refused, so none starts work on the pool. */
void sk_status_stop(sk_status *status);
/* After the pool has finished and the loop has been drained. */
void sk_status_destroy(sk_status *status);

#endif
