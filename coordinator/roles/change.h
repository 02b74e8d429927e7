/* The statements about roles, owners and privileges: parsed, and applied to a transaction's catalog. */
#ifndef SKEIN_ROLES_CHANGE_H
#define SKEIN_ROLES_CHANGE_H

#include "coordinator/roles/writes.h"

typedef struct {
    enum {
        SK_SPEC_NAMED,
        SK_SPEC_PUBLIC,
        SK_SPEC_CURRENT_USER,
        SK_SPEC_SESSION_USER,
    } kind;
    const char *name;
} sk_role_spec;
typedef SK_LIST(sk_role_spec) sk_role_specs;

typedef enum {
    SK_OPTION_FLAG, /* the bool at `offset` in sk_role becomes `number` */
    SK_OPTION_PASSWORD,
    SK_OPTION_CONNECTION_LIMIT,
    SK_OPTION_VALID_UNTIL,
    SK_OPTION_RESOURCE_GROUP,
    SK_OPTION_IN_ROLES,
    SK_OPTION_MEMBERS,
    SK_OPTION_GROUP_LIMIT, /* the number at `offset` in sk_resource_group becomes `number` */
} sk_role_option_kind;

typedef struct {
    sk_role_option_kind kind;
    size_t offset;
    int64_t number;
    const char *text; /* the password or the group; NULL for none */
    sk_role_specs roles;
} sk_role_option;

typedef struct {
    sk_privileges privileges;
    sk_texts columns; /* none for the whole */
} sk_privilege_item;

typedef struct {
    const char *schema;
    const char *name;
    sk_columns columns;
} sk_described_view;

typedef struct {
    sk_edit *edit;
    sk_rights rights;
    uint32_t login_role;
    const char *login_name;
    SK_LIST(sk_described_view) views; /* those of which the statement names columns */
    sk_texts warnings;                /* in pairs: a SQLSTATE and a message */
    sk_error *error;
} sk_access_edit;

typedef struct sk_access_change sk_access_change;
typedef bool sk_access_action(sk_access_edit *self, const sk_access_change *change);

/* Each kind uses the few fields that concern it. */
struct sk_access_change {
    sk_access_action *apply;
    sk_role_specs roles;    /* that it is about; for default privileges, those after FOR ROLE */
    sk_role_specs grantees; /* or the members, or the new owner */
    SK_LIST(sk_role_option) options;
    const char *name;  /* the new name; or the setting, with NULL for all */
    const char *value; /* NULL to reset it */
    bool if_exists;    /* or IF NOT EXISTS */

    bool revoke;
    bool all_privileges;
    SK_LIST(sk_privilege_item) privileges;
    bool grant_option;
    bool cascade;
    sk_securable_kind on; /* SK_ON_TABLE stands for any relation */
    bool whole_schemas;   /* ALL ... IN SCHEMA: the targets are schemas, as for default privileges */
    SK_LIST(sk_qualified_name) targets;
};

/* ---- lookup.c ---- */

/* Fails if there is no such role. PUBLIC is none. */
sk_role *sk_resolve_role(sk_access_edit *self, sk_role_spec spec);
bool sk_resolve_roles(sk_access_edit *self, sk_role_specs specs, bool with_public,
                      sk_numbers *ids) SK_CHECKED;
/* Of the kind sk_access_change.on. Fails if there is no such thing. */
bool sk_resolve_securable(sk_access_edit *self, sk_securable_kind kind, sk_qualified_name name,
                          sk_securable *on) SK_CHECKED;
bool sk_require_member(sk_access_edit *self, uint32_t role) SK_CHECKED;
void sk_access_warn(sk_access_edit *self, const char *sqlstate, const char *format, ...) SK_PRINTF(3, 4);

/* ---- manage.c ---- */

sk_access_action sk_create_role;
sk_access_action sk_alter_role;
sk_access_action sk_rename_role;
sk_access_action sk_set_role_setting;
sk_access_action sk_drop_roles;
sk_access_action sk_change_membership;

/* ---- grants.c ---- */

sk_access_action sk_change_privileges;
sk_access_action sk_change_nothing; /* for kinds of thing that Skein does not have */
sk_access_action sk_change_default_privileges;
/* Takes from the list all that a role holds, with what it passed on. */
void sk_revoke_everything(sk_access_edit *self, sk_acl *acl, uint32_t role);

/* ---- owners.c ---- */

sk_access_action sk_change_owner;
sk_access_action sk_create_schema_for;
sk_access_action sk_reassign_owned;
sk_access_action sk_drop_owned;

#endif
