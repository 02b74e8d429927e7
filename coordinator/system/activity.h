/* The system tables and functions that show statements and stop them. */
#ifndef SKEIN_SYSTEM_ACTIVITY_H
#define SKEIN_SYSTEM_ACTIVITY_H

#include "coordinator/system/base.h"

/* skein.query_log, and the base table of pg_stat_activity. */
extern const sk_base_table sk_activity_tables[];

/* Adds skein_signal(pid, terminate), which pg_cancel_backend and pg_terminate_backend call. */
bool sk_signal_function_register(duckdb_connection connection, sk_error *error) SK_CHECKED;

#endif
