/*
 * The scalar functions that give PostgreSQL's results where the engine has none, or another. Their names
 * start with postgres_. The dialect's rules call them, so every engine that binds or runs a query has them.
 */
#ifndef SKEIN_FUNCTIONS_H
#define SKEIN_FUNCTIONS_H

#include "skein/buffer.h"
#include "skein/duckdb.h"
#include "skein/error.h"

/* What stands for a numeric of no stated precision, where its operands do not give it a scale. */
#define SK_NUMERIC_SQL "DECIMAL(38,18)"
enum {
    SK_NUMERIC_SCALE = 18
};

/*
 * DuckDB assumes that an added function cannot fail, and may call it on a Parquet dictionary's values that a
 * filter has removed. So an engine that `scans_files` is told that those which can fail are volatile.
 */
bool sk_functions_register(duckdb_connection connection, bool scans_files, sk_error *error) SK_CHECKED;

/* Appends an array literal such as {1,"a b",NULL} as a list in SQL: ['1', 'a b', NULL]. */
bool sk_array_literal_to_sql(const char *literal, sk_buffer *sql, sk_error *error) SK_CHECKED;

#endif
