/* The relations of pg_catalog and information_schema. Each has all of PostgreSQL 15's columns, in its order.
 */
#ifndef SKEIN_SYSTEM_RELATIONS_H
#define SKEIN_SYSTEM_RELATIONS_H

#include "coordinator/system/state.h"

#define SK_BASE(name) " " SK_CATALOG_SCHEMA ".base_" name " "

enum {
    SK_FIRST_VIEW_OID = 12000
};

typedef struct {
    const char *name;
    uint32_t oid;        /* PostgreSQL's own, for a table; 0 for a view */
    const char *columns; /* "name type, ...", with the types as pg_type names them */
    /*
     * NULL for a relation that has no rows. Otherwise a query that gives some of the columns, each as `AS
     * name`. The others are NULL; but in a table, whose columns of fixed size cannot be, those are false, 0
     * or ''.
     */
    const char *rows;
} sk_catalog_relation;

/* Each ends with a NULL name. */
extern const sk_catalog_relation sk_pg_catalog_relations[];
extern const sk_catalog_relation sk_pg_catalog_empty_relations[];
extern const sk_catalog_relation sk_information_relations[];

/* All of them in turn, with the schema as clients name it; NULL past the last. */
const sk_catalog_relation *sk_catalog_relation_at(size_t index, const char **schema);
/* The schema is SK_CATALOG_SCHEMA or SK_INFORMATION_SCHEMA. */
bool sk_pg_catalog_has_table(const char *schema, const char *name);
/* Appends the CREATE VIEW statement of each. */
void sk_catalog_relations_sql(sk_buffer *sql);

#endif
