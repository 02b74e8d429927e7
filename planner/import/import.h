/* Turns the plan that DuckDB exports into Skein's own. No other folder knows the export's format. */
#ifndef SKEIN_PLANNER_IMPORT_H
#define SKEIN_PLANNER_IMPORT_H

#include "planner/import/lifted.h"
#include "skein/error.h"

#include <jansson.h>

/* The DuckDB releases whose export is understood. */
#define SK_IMPORT_ENGINE "v1.5."

/* Exports the plan of the statement $1. */
#define SK_IMPORT_QUERY "SELECT json_serialize_plan($1::VARCHAR, optimize := true, skip_default := true)"

/* Optimisers whose work is tied to one process, or that the workers do better. */
#define SK_IMPORT_DISABLED_OPTIMIZERS                                                                        \
    "column_lifetime,compressed_materialization,late_materialization,top_n_window_elimination,"              \
    "common_aggregate,join_filter_pushdown,row_group_pruner,in_clause,regex_range"

/* The table function that stands for a table. Its argument is the table's name. */
#define SK_IMPORT_STAND_IN "skein_table"

/*
 * Reads what DuckDB's json_serialize functions write, which is not quite JSON: NaN, the infinities and
 * integers past 63 bits become strings. NULL if it is malformed or nested too deeply.
 */
json_t *sk_import_parse(const char *text, size_t size);

/*
 * Imports a parsed export, whose scans point into `cluster`. Anything that is not understood exactly fails as
 * SK_ERROR_UNSUPPORTED, with the reason as the message.
 */
sk_logical *sk_import(sk_arena *arena, const sk_cluster *cluster, const json_t *export, sk_lifts lifts,
                      sk_error *error);

/* Makes sk_statement.gathered. With no export, or one that is not understood, it has the whole tables. */
sk_logical *sk_import_gathered(sk_arena *arena, const sk_cluster *cluster, const json_t *export,
                               const sk_table *const *tables, size_t count);

/* Whether two calls of this function with the same arguments may give different values. */
bool sk_import_is_volatile(const char *function);

#endif
