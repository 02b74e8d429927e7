#include "coordinator/system/roles.h"

#include "coordinator/system/privileges.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *print_settings(sk_arena *arena, const sk_role *role) {
    json_t *settings = role->settings.count > 0 ? json_array() : NULL;
    SK_EACH (setting, role->settings)
        json_array_append_new(settings, json_sprintf("%s=%s", setting->name, setting->value));
    return sk_print_json(arena, settings);
}

static void fill_roles(sk_system_state *state, sk_system_rows *rows) {
    sk_roles roles = sk_all_roles(rows->arena, state->privileges);
    sk_rights rights = sk_system_rights(state, rows->arena);
    SK_EACH (each, roles) {
        const sk_role *role = *each;
        sk_system_add_text(rows, sk_system_role_name(state, rows->arena, role->id));
        SK_SYSTEM_ADD_COUNTS(rows, role->id, role->administrator, role->inherit, role->create_database,
                             role->login || role->id == state->variables.login_role, role->replication,
                             role->bypass_row_security,
                             rights.administrator || sk_numbers_contain(rights.roles, role->id));
        sk_system_add_number(rows, role->connection_limit);
        sk_system_add_text(rows, role->valid_until != 0
                                     ? sk_arena_format(rows->arena, "%" PRId64, role->valid_until)
                                     : NULL);
        sk_system_add_text(rows, print_settings(rows->arena, role));
    }
}

static void fill_members(sk_system_state *state, sk_system_rows *rows) {
    sk_roles roles = sk_all_roles(rows->arena, state->privileges);
    SK_EACH (role, roles)
        SK_EACH (group, (*role)->member_of)
            if (sk_role_with_id(rows->arena, state->privileges, *group) != NULL)
                SK_SYSTEM_ADD_COUNTS(rows, *group, (*role)->id);
}

static void fill_defaults(sk_system_state *state, sk_system_rows *rows) {
    static const char *const KINDS[] = {
        [SK_ON_NEW_TABLES] = "r", [SK_ON_NEW_MACROS] = "f", [SK_ON_NEW_SCHEMAS] = "n"};
    sk_acls acls = sk_stored_acls(rows->arena, state->privileges);
    SK_EACH (acl, acls) {
        if (acl->on.kind < SK_ON_NEW_TABLES)
            continue;
        SK_SYSTEM_ADD_COUNTS(rows, acl->identity >> 1, acl->owner,
                             sk_object_oid(sk_system_objects_of(state)->schemas, acl->on.schema));
        sk_system_add_text(rows, KINDS[acl->on.kind]);
        sk_system_add_text(rows, sk_print_acl(state, rows->arena, acl, NULL));
    }
}

static void add_grant(sk_system_state *state, sk_system_rows *rows, const sk_system_relation *relation,
                      const sk_acl *acl, const sk_acl_item *grant) {
    for (sk_privileges left = grant->privileges; left != 0; left &= left - 1) {
        sk_system_add_number(rows, relation->oid);
        sk_system_add_text(rows, sk_system_role_name(state, rows->arena, grant->grantor));
        sk_system_add_text(rows, grant->grantee == SK_ROLE_PUBLIC
                                     ? "PUBLIC"
                                     : sk_system_role_name(state, rows->arena, grant->grantee));
        sk_system_add_text(rows, grant->column);
        sk_system_add_text(rows, sk_privilege_word(left));
        sk_system_add_text(rows, grant->grantee == acl->owner || (grant->options & left & -left) != 0 ? "YES"
                                                                                                      : "NO");
    }
}

/* As the standard has it, those that the session's roles have made or been given. */
static void fill_grants(sk_system_state *state, sk_system_rows *rows) {
    sk_rights rights = sk_system_rights(state, rows->arena);
    SK_EACH (relation, sk_system_objects_of(state)->relations) {
        sk_securable on;
        if (relation->kind == 'i' || !sk_securable_of_relation(state, relation, &on))
            continue;
        sk_acl acl = sk_acl_of(rows->arena, state->privileges, on);
        SK_EACH (grant, acl.grants)
            if (rights.administrator || sk_numbers_contain(rights.roles, grant->grantee) ||
                sk_numbers_contain(rights.roles, grant->grantor))
                add_grant(state, rows, relation, &acl, grant);
    }
}

/* clang-format off */
const sk_base_table sk_role_base_tables[] = {
    {SK_CATALOG_SCHEMA ".base_roles",
     "role_title TEXT, role_oid BIGINT, role_administrator BOOL, role_inherit BOOL, role_create_database BOOL, "
     "role_login BOOL, role_replication BOOL, role_bypass BOOL, role_enabled BOOL, role_limit INT, role_expiry BIGINT, "
     "role_settings TEXT", fill_roles},
    {SK_CATALOG_SCHEMA ".base_members", "membership_group BIGINT, membership_member BIGINT", fill_members},
    {SK_CATALOG_SCHEMA ".base_defaults",
     "default_oid BIGINT, default_role BIGINT, default_schema BIGINT, default_kind TEXT, default_acl TEXT", fill_defaults},
    {SK_CATALOG_SCHEMA ".base_grants",
     "grant_relation BIGINT, grant_by TEXT, grant_to TEXT, grant_column TEXT, grant_privilege TEXT, grant_option TEXT",
     fill_grants},
    {0},
};
/* clang-format on */
