#include "skein/machine.h"

#include "skein/file.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGEST_FILE = 1 << 16
};

/* The first number in a cgroup file, over the second if it has two; UINT64_MAX for no limit or no such file.
 */
static uint64_t read_limit(const char *group, const char *name) {
    char *path = sk_format("/sys/fs/cgroup%s/%s", group, name);
    sk_buffer content = {0};
    sk_error ignored;
    uint64_t limit = UINT64_MAX;
    if (sk_file_read(path, LARGEST_FILE, &content, &ignored)) {
        char *rest;
        uint64_t amount = strtoull(sk_buffer_text(&content), &rest, 10);
        uint64_t period = strtoull(rest, NULL, 10);
        if (amount)
            limit = period ? (amount + period - 1) / period : amount;
    }
    sk_buffer_free(&content);
    free(path);
    return limit;
}

/* The tightest limit from this process's own group up to the root. */
static uint64_t cgroup_limit(const char *name) {
    sk_buffer content = {0};
    sk_error ignored;
    uint64_t limit = read_limit("", name);
    char *group = NULL;
    if (sk_file_read("/proc/self/cgroup", LARGEST_FILE, &content, &ignored) && *sk_buffer_text(&content))
        group = strstr(content.data, "0::/");
    if (group) {
        group += strlen("0::");
        for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
            *end = '\0';
            uint64_t own = read_limit(group, name);
            limit = SK_MIN(limit, own);
        }
    }
    sk_buffer_free(&content);
    return limit;
}

uint32_t sk_machine_threads(void) {
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                     : sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t quota = cgroup_limit("cpu.max");
    return (uint32_t)SK_MIN((uint64_t)SK_MAX(cores, 1), quota);
}

uint64_t sk_machine_memory_budget(void) {
    uint64_t limits[] = {cgroup_limit("memory.max"), read_limit("/memory", "memory.limit_in_bytes")};
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < SK_COUNT(limits); i++)
        memory = SK_MIN(memory, limits[i]);
    /* Resident memory may reach one and a half budgets, and that too must fit. */
    return memory / 5 * 3;
}
