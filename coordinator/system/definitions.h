/* How a relation of pg_catalog or information_schema is defined. */
#ifndef SKEIN_SYSTEM_DEFINITIONS_H
#define SKEIN_SYSTEM_DEFINITIONS_H

#include "coordinator/system/state.h"

#define SK_BASE(name) " " SK_CATALOG_SCHEMA ".base_" name " "

/* As SQL, of the thing with that OID, through privileges.c. A column is given by its number. */
#define SK_ACCESS(property, oid) "skein_access(" property ", " oid "::UINTEGER)"
#define SK_OWNER_OF(oid) SK_ACCESS("'owner'", oid) "::BIGINT"
#define SK_OWNER_NAME_OF(oid) SK_ACCESS("'role'", SK_OWNER_OF(oid))
#define SK_ACL_OF(oid) SK_ACCESS("'acl'", oid) "::JSON::TEXT[]"
#define SK_COLUMN_ACL_OF(oid, column) SK_ACCESS("'acl ' || " column, oid) "::JSON::TEXT[]"
/* Whether information_schema shows it: the session owns it, or has some privilege on it. */
#define SK_IS_SHOWN(oid) SK_ACCESS("'shown'", oid) "::BOOL"
#define SK_COLUMN_IS_SHOWN(oid, column) SK_ACCESS("'shown ' || " column, oid) "::BOOL"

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
extern const sk_catalog_relation sk_pg_catalog_role_relations[];
extern const sk_catalog_relation sk_information_relations[];
extern const sk_catalog_relation sk_information_role_relations[];

#endif
