/*
 * A CSV file of text alone does not show whether its first row is a header, and is presumed to have one. The
 * table's other files can refute that: "bo,Paris" is no header if the next file begins with "cy,Rome".
 */
#ifndef SKEIN_CATALOG_SCHEMA_HEADERS_H
#define SKEIN_CATALOG_SCHEMA_HEADERS_H

#include "coordinator/catalog/schema/conventions.h"

/* The occurrences point into `shapes`. Returns NULL, or the problem. */
const char *sk_headers_check(sk_arena *arena, const sk_table_shape *shapes, size_t shape_count,
                             const sk_occurrences *columns, size_t column_count);

#endif
