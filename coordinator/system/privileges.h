/* Owners, access control lists and has_table_privilege() and its kin, for pg_catalog. */
#ifndef SKEIN_SYSTEM_PRIVILEGES_H
#define SKEIN_SYSTEM_PRIVILEGES_H

#include "coordinator/system/objects.h"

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
