/* The rows and the time of each of a task's operators, from DuckDB's profiler, for EXPLAIN ANALYZE. */
#ifndef SKEIN_WORKER_EXECUTION_PROFILE_H
#define SKEIN_WORKER_EXECUTION_PROFILE_H

#include "worker/execution/engine.h"

bool sk_profiler_start(sk_connection *connection, sk_error *error) SK_CHECKED;
/*
 * Stops profiling, and gives the profile of the statement that has just run to its end, as
 * sk_task_report.profile describes it. NULL on failure.
 */
const char *sk_profiler_finish(sk_connection *connection, sk_arena *arena, sk_error *error);

#endif
