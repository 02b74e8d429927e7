/*
 * Roles, as the catalog keeps them. A user is a role that may log in. Everything else refers to a role by its
 * id, which is never given out again, so a new role inherits nothing from an old one of its name.
 */
#ifndef SKEIN_ROLES_ROLE_H
#define SKEIN_ROLES_ROLE_H

#include "coordinator/catalog/model/state.h"

/* The values of sk_catalog_object.kind: a role under its id, as JSON of version 1, and the id under its name.
 */
#define SK_OBJECT_ROLE "role"
#define SK_OBJECT_ROLE_NAME "role name"

#define SK_STATE_NO_ROLE "42704"

/* The ids of the built-in roles. An id is also the role's OID. */
enum {
    SK_ROLE_PUBLIC = 0,
    /* An administrator. It owns what nobody else does, and a login that needs no role and has none acts as
     * it. */
    SK_ROLE_DATABASE_OWNER = 10,
    SK_ROLE_READ_ALL_DATA = 6181,
    SK_ROLE_WRITE_ALL_DATA = 6182,
    SK_FIRST_ROLE = 16384,
};

enum {
    SK_LONGEST_ROLE_NAME = 63
};

typedef struct {
    const char *name;
    const char *value;
} sk_role_setting;

typedef struct {
    uint32_t id;
    const char *name;
    bool administrator;
    bool login;
    bool inherit;
    /* These three are only remembered, for tools that set and read them. */
    bool create_database;
    bool replication;
    bool bypass_row_security;
    int32_t connection_limit;   /* or -1 */
    int64_t valid_until;        /* of its password, in seconds since 1970; or 0 */
    const char *verifier;       /* NULL, or of the password that SQL gave it; empty if SQL took that away */
    const char *listed;         /* NULL, or a digest of what `skein user add` last gave it */
    const char *resource_group; /* or NULL */
    sk_numbers member_of;
    SK_LIST(sk_role_setting) settings; /* from ALTER ROLE ... SET */
} sk_role;
typedef SK_LIST(sk_role *) sk_roles;

/* Each gives copies in the arena, to read or to change and put back. The first two give NULL if there is
 * none. */
sk_role *sk_role_with_id(sk_arena *arena, const sk_catalog_state *state, uint32_t id);
sk_role *sk_role_named(sk_arena *arena, const sk_catalog_state *state, const char *name);
sk_roles sk_all_roles(sk_arena *arena, const sk_catalog_state *state);

/* A role that has a new id and may do nothing. It is not in the state yet. */
sk_role *sk_role_create(sk_arena *arena, const sk_catalog_state *state, const char *name);
/* Adds or replaces it, also under a new name, which must be free. */
void sk_role_put(sk_catalog_state *state, const sk_role *role);
void sk_role_remove(sk_catalog_state *state, const sk_role *role);

/*
 * The role and all those that it is a member of, directly or not, the nearest first. With `inherited`, only
 * those whose privileges it has without SET ROLE.
 */
sk_numbers sk_role_memberships(sk_arena *arena, const sk_catalog_state *state, uint32_t id, bool inherited);
bool sk_role_is_administrator(const sk_catalog_state *state, uint32_t id);
/* Of those that can log in. A listed user counts only `with_listed`, since the list may have changed. */
bool sk_some_administrator_has_password(const sk_catalog_state *state, bool with_listed);

#endif
