/*
 * What Skein does only because DuckDB 1.5 has a fault. tests/gates/test_workarounds.py shows that DuckDB
 * still has each one. A pattern is SQL with a ? for each operand, and NULL says that the plain SQL is safe.
 */
#ifndef SKEIN_WORKAROUNDS_H
#define SKEIN_WORKAROUNDS_H

#include <stdbool.h>

/* For `a = b`, where one is a constant of this type and text. Its operands are a, b, a, b. */
const char *sk_workaround_equality(const char *type, const char *literal);
/* A key to sort by before the first one of a top-N. `padded`: a right or full join is below it. */
const char *sk_workaround_first_key(bool padded, bool nulls_first);
/* For the argument of an aggregate with no GROUP BY. */
const char *sk_workaround_extreme(const char *function, const char *type);
/* A clause for each side of an ASOF join. */
const char *sk_workaround_asof_side(bool has_predicate);

/* SET statements for an engine whose join order optimiser is off. */
extern const char sk_workaround_settings[];
/* More arguments for read_parquet. */
extern const char sk_workaround_parquet_options[];

#endif
