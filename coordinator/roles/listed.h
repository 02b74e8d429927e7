/*
 * The users that `skein user add` lists, outside the catalog, as an object of verifiers by name. Each has a
 * role, an administrator, that SQL may then alter. Listing a user again undoes that, which is how one gets
 * back in after a mistake.
 */
#ifndef SKEIN_ROLES_LISTED_H
#define SKEIN_ROLES_LISTED_H

#include "coordinator/roles/role.h"

#include <jansson.h>

/* Makes the roles agree with the list. */
void sk_adopt_listed_users(sk_catalog_state *state, json_t *listed);
/* The verifier that a user's password must match, in the role or the list; NULL if none can. */
const char *sk_login_verifier(const sk_role *role, const json_t *listed);

#endif
