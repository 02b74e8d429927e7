/* A table's decimal mark and date order. What one file proves settles the values that another leaves open. */
#ifndef SKEIN_CATALOG_SCHEMA_CONVENTIONS_H
#define SKEIN_CATALOG_SCHEMA_CONVENTIONS_H

#include "coordinator/catalog/schema/shape.h"

/* A column as one shape has it. */
typedef struct {
    const sk_table_shape *shape;
    const sk_shape_column *column;
    sk_reading reading; /* column->reading, or one of column->either */
} sk_occurrence;
typedef SK_LIST(sk_occurrence) sk_occurrences;

/* Chooses the reading of each occurrence of each of the table's columns. Returns NULL, or the problem. */
const char *sk_conventions_settle(sk_arena *arena, const char *table, const sk_occurrences *columns,
                                  size_t count);

#endif
