/* What this process may use of the machine, given its CPU affinity and its cgroup. */
#ifndef SKEIN_MACHINE_H
#define SKEIN_MACHINE_H

#include <stdint.h>

/* At least 1. */
uint32_t sk_machine_threads(void);
/* The default --memory of a worker that is alone here. */
uint64_t sk_machine_memory_budget(void);

#endif
