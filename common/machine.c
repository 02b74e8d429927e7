#include "skein/machine.h"

#include "skein/file.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGEST_FILE = 1 << 16
};

/* ---- Control groups ---- */

/* A limit is the number in a file, over a period that follows it there or is in a second file. */
typedef struct {
    const char *controller; /* in version 1, which mounts each apart; empty in version 2 */
    const char *file;
    const char *period_file;
} limit_source;

/* Zero stands for a missing file or number, and for "max" and -1, which mean no limit. */
static void read_numbers(const char *folder, const char *file, int64_t *first, int64_t *second) {
    char *path = sk_format("%s/%s", folder, file);
    sk_buffer content = {0};
    sk_error ignored;
    char *rest = "";
    *first = sk_file_read(path, LARGEST_FILE, &content, &ignored)
                 ? strtoll(sk_buffer_text(&content), &rest, 10)
                 : 0;
    *second = strtoll(rest, NULL, 10);
    sk_buffer_free(&content);
    free(path);
}

static uint64_t read_limit(const char *root, const char *group, limit_source source) {
    char *folder = sk_format("%s/sys/fs/cgroup/%s%s", root, source.controller, group);
    int64_t amount, period, unused;
    read_numbers(folder, source.file, &amount, &period);
    if (source.period_file != NULL)
        read_numbers(folder, source.period_file, &period, &unused);
    free(folder);
    return amount <= 0 ? UINT64_MAX : (uint64_t)(period > 0 ? (amount - 1) / period + 1 : amount);
}

/* Each line of /proc/self/cgroup is ID:CONTROLLER,...:GROUP. This cuts the text up. */
static char *find_group(char *lines, const char *controller) {
    for (char *line; (line = strsep(&lines, "\n")) != NULL;) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        for (const char *each; line != NULL && (each = strsep(&controllers, ",")) != NULL;) {
            if (strcmp(each, controller) == 0)
                return line;
        }
    }
    return NULL;
}

/* The tightest limit from the process's own group up to the root, which in a container is its own group. */
static uint64_t tightest_limit(const char *root, limit_source source) {
    char *path = sk_format("%s/proc/self/cgroup", root);
    sk_buffer content = {0};
    sk_error ignored;
    bool listed = sk_file_read(path, LARGEST_FILE, &content, &ignored) && *sk_buffer_text(&content) != '\0';
    char *group = listed ? find_group(content.data, source.controller) : NULL;
    uint64_t limit = read_limit(root, "", source);
    for (char *end = group != NULL ? strchr(group, '\0') : NULL; end != NULL; end = strrchr(group, '/')) {
        *end = '\0';
        uint64_t own = read_limit(root, group, source);
        limit = SK_MIN(limit, own);
    }
    sk_buffer_free(&content);
    free(path);
    return limit;
}

static uint64_t either_version(const char *root, limit_source first, limit_source second) {
    uint64_t limits[] = {tightest_limit(root, first), tightest_limit(root, second)};
    return SK_MIN(limits[0], limits[1]);
}

sk_cgroup_limits sk_cgroup_read(const char *root) {
    return (sk_cgroup_limits){
        .cores = either_version(root, (limit_source){"cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"},
                                (limit_source){"", "cpu.max"}),
        .memory = either_version(root, (limit_source){"memory", "memory.limit_in_bytes"},
                                 (limit_source){"", "memory.max"}),
    };
}

uint32_t sk_machine_threads(void) {
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                     : sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t quota = sk_cgroup_read("").cores;
    return (uint32_t)SK_MIN((uint64_t)SK_MAX(cores, 1), quota);
}

uint64_t sk_machine_memory_budget(void) {
    uint64_t limit = sk_cgroup_read("").memory;
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    /* Resident memory may reach one and a half budgets, and that too must fit. */
    return SK_MIN(memory, limit) / 5 * 3;
}

/* ---- This process ---- */

static int page_counts;

static void open_page_counts(void) {
    page_counts = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
}

uint64_t sk_process_resident_bytes(void) {
    static pthread_once_t opened = PTHREAD_ONCE_INIT;
    pthread_once(&opened, open_page_counts);
    char text[128] = {0};
    const char *second = pread(page_counts, text, sizeof text - 1, 0) > 0 ? strchr(text, ' ') : NULL;
    return second == NULL ? 0 : strtoull(second, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
}
