/*
 * Whose work a thread has taken from DuckDB's queue. All of a database's connections share that queue, and
 * the C API does not say which of them a task belongs to.
 */
#ifndef SKEIN_WORKER_EXECUTION_TASK_WATCH_H
#define SKEIN_WORKER_EXECUTION_TASK_WATCH_H

#include "skein/duckdb.h"

typedef void sk_task_watcher(void *context, const void *owner);

/* Calls `watcher` once, as the calling thread begins its next task, with no lock held. NULL stops watching.
 */
void sk_watch_next_task(sk_task_watcher *watcher, void *context);
/* What a watcher is told of this connection's tasks. It is only to be compared. */
const void *sk_task_owner(duckdb_connection connection);

#endif
