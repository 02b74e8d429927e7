/* The relations of pg_catalog and information_schema. Each has all of PostgreSQL 15's columns, in its order.
 */
#ifndef SKEIN_SYSTEM_RELATIONS_H
#define SKEIN_SYSTEM_RELATIONS_H

#include "coordinator/system/definitions.h"

/* All of them in turn, with the schema as clients name it; NULL past the last. */
const sk_catalog_relation *sk_catalog_relation_at(size_t index, const char **schema);
/* The schema is SK_CATALOG_SCHEMA or SK_INFORMATION_SCHEMA. */
bool sk_pg_catalog_has_table(const char *schema, const char *name);
/* Appends the CREATE VIEW statement of each. */
void sk_catalog_relations_sql(sk_buffer *sql);

#endif
