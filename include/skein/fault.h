/*
 * Fault hooks for tests. The environment variable SKEIN_FAULTS holds a comma-separated list of
 * POINT=ACTION[@N]: on the Nth time (the first by default; `*` for every time) that a process passes POINT,
 * it does ACTION: `kill` (SIGKILL itself), `stop` (SIGSTOP itself) or `fail` (sk_fault returns true).
 */
#ifndef SKEIN_FAULT_H
#define SKEIN_FAULT_H

#include "skein/error.h"

bool sk_fault(const char *point);

/* For work that may run again: when the point fails, also fills in an SK_ERROR_LOST. */
static inline bool sk_fault_lost(const char *point, sk_error *error) {
    return sk_fault(point) &&
           !sk_fail_as(error, SK_ERROR_LOST, SK_STATE_CONNECTION, "injected fault at %s", point);
}

#endif
