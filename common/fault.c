#include "skein/fault.h"

#include "skein/log.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char point[64];
    char action[8];
    unsigned long due; /* 0 for every time */
    atomic_ulong passes;
} hook;

static hook hooks[32];
static size_t hook_count;

static void read_hooks(void) {
    for (const char *at = getenv("SKEIN_FAULTS"); at != NULL && hook_count < SK_COUNT(hooks);) {
        hook *next = &hooks[hook_count];
        int length = 0;
        if (sscanf(at, "%63[^=,]=%7[a-z]%n", next->point, next->action, &length) == 2) {
            next->due = at[length] == '@' ? strtoul(at + length + 1, NULL, 10) : 1;
            hook_count++;
        }
        at = strchr(at, ',');
        at = at == NULL ? NULL : at + 1;
    }
}

bool sk_fault(const char *point) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_hooks);
    for (hook *each = hooks; each < hooks + hook_count; each++) {
        if (strcmp(each->point, point) != 0 || (++each->passes != each->due && each->due != 0))
            continue;
        sk_log(SK_LOG_WARNING, 0, "fault hook %s: %s", point, each->action);
        if (strcmp(each->action, "fail") == 0)
            return true;
        (void)raise(strcmp(each->action, "stop") == 0 ? SIGSTOP : SIGKILL);
    }
    return false;
}
