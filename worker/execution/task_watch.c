/*
 * Each task of DuckDB 1.5 begins by constructing a TaskNotifier from its connection's ClientContext. DuckDB
 * finds that constructor by name when it is loaded, as it does those in common/allocation_guard.c, so the
 * one here sees each call and passes it on. With a DuckDB that does not, queries still run, but parallel work
 * is not counted as theirs.
 */
#include "worker/execution/task_watch.h"

#include <dlfcn.h>
#include <stdatomic.h>

#define CONSTRUCTOR "_ZN6duckdb12TaskNotifierC1ENS_12optional_ptrINS_13ClientContextELb1EEE"

typedef void constructor(void *notifier, const void *client_context);

static _Thread_local sk_task_watcher *watching;
static _Thread_local void *watching_context;

void sk_watch_next_task(sk_task_watcher *watcher, void *context) {
    watching = watcher;
    watching_context = context;
}

/* A Connection's first member is the shared pointer to its ClientContext. */
const void *sk_task_owner(duckdb_connection connection) {
    return connection->internal_ptr;
}

constructor sk_construct_task_notifier __asm__(CONSTRUCTOR);

void sk_construct_task_notifier(void *notifier, const void *client_context) {
    static constructor *_Atomic original;
    sk_task_watcher *watcher = watching;
    watching = NULL;
    if (watcher != NULL)
        watcher(watching_context, client_context);
    constructor *construct = atomic_load_explicit(&original, memory_order_relaxed);
    if (construct == NULL)
        original = construct = dlsym(RTLD_NEXT, CONSTRUCTOR);
    construct(notifier, client_context);
}
