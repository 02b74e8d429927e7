/* Adds a table function to DuckDB. */
#ifndef SKEIN_TABLE_FUNCTION_H
#define SKEIN_TABLE_FUNCTION_H

#include "skein/duckdb.h"

typedef struct {
    const char *name;
    duckdb_type parameters[2]; /* those that are not needed are left out */
    duckdb_table_function_bind_t bind;
    duckdb_table_function_init_t begin_scan;
    duckdb_table_function_init_t begin_thread; /* or NULL */
    duckdb_table_function_t scan;
    bool projects; /* it is told which columns a query needs, and gives only those */
    void *context; /* what DuckDB calls its extra info */
    duckdb_delete_callback_t free_context;
} sk_table_function;

/* Every connection to the same database can then call it. */
bool sk_table_function_register(duckdb_connection connection, const sk_table_function *definition);

#endif
