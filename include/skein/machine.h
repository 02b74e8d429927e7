/* What this process may use of the machine, given its CPU affinity and its cgroup, and what it does use. */
#ifndef SKEIN_MACHINE_H
#define SKEIN_MACHINE_H

#include <stdint.h>

/* UINT64_MAX where there is no limit. */
typedef struct {
    uint64_t cores;
    uint64_t memory;
} sk_cgroup_limits;

/* This process's limits in cgroup version 1 or 2. `root` is put before /proc and /sys. */
sk_cgroup_limits sk_cgroup_read(const char *root);

/* At least 1. */
uint32_t sk_machine_threads(void);
/* The default --memory of a worker that is alone here. */
uint64_t sk_machine_memory_budget(void);

/* One system call, and no allocation. */
uint64_t sk_process_resident_bytes(void);

#endif
