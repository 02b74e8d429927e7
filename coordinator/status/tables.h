/* A table as /api/tables gives it. */
#ifndef SKEIN_COORDINATOR_STATUS_TABLES_H
#define SKEIN_COORDINATOR_STATUS_TABLES_H

#include "skein/table.h"

#include <jansson.h>

/* A new reference. It takes time in proportion to the table's files and their holders. */
json_t *sk_describe_table(const sk_cluster *snapshot, const sk_table *table);

#endif
