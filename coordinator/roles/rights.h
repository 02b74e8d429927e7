/* What one role may do, by its own privileges, those that it inherits, and PUBLIC's. */
#ifndef SKEIN_ROLES_RIGHTS_H
#define SKEIN_ROLES_RIGHTS_H

#include "coordinator/roles/acl.h"
#include "skein/names.h"

typedef struct {
    sk_arena *arena;
    const sk_catalog_state *state;
    const sk_name_scope *scope; /* NULL, or the session's, which may do anything in its temporary schema */
    uint32_t role;
    bool administrator;
    sk_numbers roles; /* whose privileges it has; none if it has been dropped */
} sk_rights;

/* The state and the scope must outlast the result. */
sk_rights sk_rights_of(sk_arena *arena, const sk_catalog_state *state, const sk_name_scope *scope,
                       uint32_t role);

typedef struct {
    sk_privileges privileges;
    sk_privileges options;
} sk_held;

/* On the whole, or with `column` on that column too. */
sk_held sk_rights_held(const sk_rights *rights, const sk_acl *acl, const char *column);
sk_held sk_rights_held_on_any_column(const sk_rights *rights, const sk_acl *acl);
bool sk_rights_own(const sk_rights *rights, const sk_acl *acl);
/* Whether it has any of these privileges, on the whole or on a column, or is the owner. */
bool sk_rights_reach(const sk_rights *rights, sk_securable on, sk_privileges privileges);
/* Whether it may be told of a table's size, files and faults, which can show what is in it. */
bool sk_rights_may_measure(const sk_rights *rights, const sk_table *table);
/* Whether it may SET ROLE to that role. */
bool sk_rights_may_become(const sk_rights *rights, uint32_t role);

/* Each fails with 42501, in PostgreSQL's words. */
bool sk_fail_denied(const sk_rights *rights, sk_securable on, sk_error *error);
bool sk_require_privileges(const sk_rights *rights, sk_securable on, sk_privileges privileges,
                           sk_error *error) SK_CHECKED;
bool sk_require_owner(const sk_rights *rights, sk_securable on, sk_error *error) SK_CHECKED;
bool sk_require_administrator(const sk_rights *rights, const char *action, sk_error *error) SK_CHECKED;
/* Whether a role whose password is right may have a session. */
bool sk_require_login(const sk_catalog_state *state, uint32_t role, sk_error *error) SK_CHECKED;

/*
 * A transaction that reads an old snapshot must still lose what is revoked. This brings into its `state` what
 * has happened to roles and privileges between `base` and `newest`.
 */
void sk_rights_catch_up(sk_catalog_state *state, const sk_catalog_state *base,
                        const sk_catalog_state *newest);

#endif
