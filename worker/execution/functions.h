/*
 * The SQL functions that the planner's rules call, where DuckDB has none that gives the same bits or is fast.
 *
 *   skein_mean(sum, count, long)  avg() from the exact sum of integers or decimals
 *   skein_bucket(x)               an INTEGER that never falls as x grows, and is one for about 0.4% around x
 *   skein_range_of(bounds, key)   how many of the sorted BLOBs are below the key; 0 for a NULL list
 *   skein_quotient(x, divisor)    x // divisor, of a HUGEINT and a positive BIGINT
 *   skein_remainder(x, divisor)   x % divisor, likewise
 *   skein_moments(y, x)           [count, mean x, mean y, central sums of squares of x, of y, of products]
 *   skein_merge_moments(moments)  the same, from those of disjoint sets of rows
 */
#ifndef SKEIN_WORKER_EXECUTION_FUNCTIONS_H
#define SKEIN_WORKER_EXECUTION_FUNCTIONS_H

#include "skein/duckdb.h"

bool sk_register_plan_functions(duckdb_connection connection);

#endif
