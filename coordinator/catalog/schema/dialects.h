/* Some of a CSV file's dialect is only presumed, and the table's other files can put that in doubt. */
#ifndef SKEIN_CATALOG_SCHEMA_DIALECTS_H
#define SKEIN_CATALOG_SCHEMA_DIALECTS_H

#include "coordinator/catalog/schema/conventions.h"

/* The occurrences point into `shapes`. Returns NULL, or the problem. */
const char *sk_dialects_check(sk_arena *arena, const sk_table_shape *shapes, size_t shape_count,
                              const sk_occurrences *columns, size_t column_count);

#endif
