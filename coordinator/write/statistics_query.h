/* The two queries that ANALYZE runs on some of a table's columns, and what their results say. */
#ifndef SKEIN_COORDINATOR_WRITE_STATISTICS_QUERY_H
#define SKEIN_COORDINATOR_WRITE_STATISTICS_QUERY_H

#include "skein/statistics.h"

/* Over all the rows: their number, and each column's NULLs, bounds, width and rough distinct count. */
const char *sk_totals_query(sk_arena *arena, const sk_table *table, sk_columns columns);
/* Fills in one of `found` for each column, from the cells of the result. */
void sk_read_totals(sk_arena *arena, sk_columns columns, sk_texts cells, sk_column_statistics *found);

/* Over a sample of the rows: the heavy keys, and a better count of few values. NULL if there is no use. */
const char *sk_sample_query(sk_arena *arena, const sk_table *table, sk_columns columns, double rows);
void sk_read_sample(sk_arena *arena, sk_columns columns, sk_texts cells, sk_column_statistics *found);

#endif
