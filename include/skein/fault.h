/*
 * Fault hooks for tests. The environment variable SKEIN_FAULTS holds a comma-separated list of
 * POINT=ACTION[@N]: on the Nth time (the first by default; `*` for every time) that a process passes POINT,
 * it does ACTION: `kill` (SIGKILL itself), `stop` (SIGSTOP itself) or `fail` (sk_fault returns true).
 */
#ifndef SKEIN_FAULT_H
#define SKEIN_FAULT_H

#include <stdbool.h>

bool sk_fault(const char *point);

#endif
