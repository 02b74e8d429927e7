/* Owners, access control lists and has_table_privilege() and its kin, for pg_catalog. */
#ifndef SKEIN_SYSTEM_PRIVILEGES_H
#define SKEIN_SYSTEM_PRIVILEGES_H

#include "coordinator/system/objects.h"

/* As SQL, of the thing with that OID. A column is given by its number. */
#define SK_ACCESS(property, oid) "skein_access(" property ", " oid "::UINTEGER)"
#define SK_OWNER_OF(oid) SK_ACCESS("'owner'", oid) "::BIGINT"
#define SK_OWNER_NAME_OF(oid) SK_ACCESS("'role'", SK_OWNER_OF(oid))
#define SK_ACL_OF(oid) SK_ACCESS("'acl'", oid) "::JSON::TEXT[]"
#define SK_COLUMN_ACL_OF(oid, column) SK_ACCESS("'acl ' || " column, oid) "::JSON::TEXT[]"
/* Whether information_schema shows it: the session owns it, or has some privilege on it. */
#define SK_IS_SHOWN(oid) SK_ACCESS("'shown'", oid) "::BOOL"
#define SK_COLUMN_IS_SHOWN(oid, column) SK_ACCESS("'shown ' || " column, oid) "::BOOL"

/* Adds skein_access, and skein_holds for the macros. */
bool sk_privilege_functions_register(duckdb_connection connection, sk_error *error) SK_CHECKED;

/* False for a relation of pg_catalog's own. An index counts as its table. */
bool sk_securable_of_relation(sk_system_state *state, const sk_system_relation *relation, sk_securable *on);
/* As the JSON of a list of aclitem: the grants on that column, or with NULL on the whole. */
const char *sk_print_acl(const sk_system_state *state, sk_arena *arena, const sk_acl *acl,
                         const char *column);
/* Takes over the value. */
const char *sk_print_json(sk_arena *arena, json_t *value);

#endif
