/*
 * What ANALYZE found in a table. It only guides estimates, so it may be out of date.
 *
 * sk_table.statistics, which the catalog stores as it is, has a line of JSON for each column, so that one can
 * be read without the others. The first line is {"version":1}, and text of any other version says nothing.
 */
#ifndef SKEIN_STATISTICS_H
#define SKEIN_STATISTICS_H

#include "skein/buffer.h"
#include "skein/table.h"

typedef struct {
    const char *text;
    double share; /* of all the rows */
} sk_heavy_key;

typedef struct {
    double rows;       /* of the table, at the time */
    double nulls;      /* as a share of the rows */
    double distinct;   /* without NULL; 0 if the values were not counted */
    double width;      /* the mean bytes of a string, or 0 */
    const char *least; /* of numbers, dates and timestamps, as text; or NULL */
    const char *greatest;
    SK_LIST(sk_heavy_key) heavy; /* the most frequent first */
} sk_column_statistics;

/* NULL unless the text, which may be NULL, has a column of that name and type. */
const sk_column_statistics *sk_statistics_read(sk_arena *arena, const char *text, sk_column column);
/* Adds a column to a text, which may be empty. */
void sk_statistics_write(sk_buffer *text, sk_column column, const sk_column_statistics *statistics);
/* Whether a column has so many values that more rows would bring more. */
bool sk_statistics_grow(const sk_column_statistics *statistics);

#endif
