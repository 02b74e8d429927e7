/* CREATE, ALTER and DROP ROLE, and membership. */
#include "coordinator/roles/change.h"

#include "coordinator/roles/password.h"

#include <string.h>
#include <strings.h>

#define STATE_RESERVED "42939"

static bool check_new_name(sk_access_edit *self, const char *name) {
    if (strcmp(name, "public") == 0 || strcmp(name, "none") == 0 || strncmp(name, "pg_", strlen("pg_")) == 0)
        return sk_fail(self->error, STATE_RESERVED, "role name \"%s\" is reserved", name);
    if (strlen(name) > SK_LONGEST_ROLE_NAME)
        return sk_fail(self->error, "42622", "a role's name can have at most %d bytes", SK_LONGEST_ROLE_NAME);
    return sk_role_named(self->edit->arena, self->edit->state, name) == NULL ||
           sk_fail(self->error, "42710", "role \"%s\" already exists", name);
}

static bool check_not_built_in(sk_access_edit *self, const sk_role *role) {
    return role->id >= SK_FIRST_ROLE ||
           sk_fail(self->error, STATE_RESERVED, "role \"%s\" is built in, and cannot be changed", role->name);
}

/* A login that needed no role gets one, an administrator like itself, once it alters itself. */
static sk_role *role_to_alter(sk_access_edit *self, sk_role_spec spec) {
    sk_edit *edit = self->edit;
    sk_role *role = sk_resolve_role(self, spec);
    if (role != NULL && role->id == SK_ROLE_DATABASE_OWNER && self->login_role == role->id &&
        (spec.kind != SK_SPEC_NAMED || strcmp(spec.name, self->login_name) == 0)) {
        role = sk_role_named(edit->arena, edit->state, self->login_name);
        if (role == NULL && check_new_name(self, self->login_name)) {
            role = sk_role_create(edit->arena, edit->state, self->login_name);
            role->administrator = role->login = true;
        }
    }
    return role != NULL && check_not_built_in(self, role) ? role : NULL;
}

/* ---- Membership ---- */

static bool add_member(sk_access_edit *self, const sk_role *group, sk_role *member) {
    sk_edit *edit = self->edit;
    if (group->id == SK_ROLE_DATABASE_OWNER)
        return sk_fail(self->error, SK_STATE_UNSUPPORTED, "role \"%s\" cannot have explicit members",
                       group->name);
    if (sk_numbers_contain(sk_role_memberships(edit->arena, edit->state, group->id, false), member->id))
        return sk_fail(self->error, "0LP01", "role \"%s\" is a member of role \"%s\"", group->name,
                       member->name);
    if (sk_numbers_contain(member->member_of, group->id))
        sk_edit_notice(edit, "role \"%s\" is already a member of role \"%s\"", member->name, group->name);
    sk_numbers_add(edit->arena, &member->member_of, group->id);
    sk_role_put(edit->state, member);
    return true;
}

static bool remove_member(sk_access_edit *self, uint32_t group, sk_role *member) {
    size_t kept = 0;
    SK_EACH (id, member->member_of)
        if (*id != group)
            member->member_of.items[kept++] = *id;
    if (kept == member->member_of.count)
        return false;
    member->member_of.count = kept;
    sk_role_put(self->edit->state, member);
    return true;
}

static bool change_members(sk_access_edit *self, sk_role_specs groups, sk_role_specs members, bool revoke) {
    SK_EACH (group_spec, groups) {
        SK_EACH (member_spec, members) {
            const sk_role *group = sk_resolve_role(self, *group_spec);
            sk_role *member = group != NULL ? role_to_alter(self, *member_spec) : NULL;
            if (member == NULL || (!revoke && !add_member(self, group, member)))
                return false;
            if (revoke && !remove_member(self, group->id, member))
                sk_access_warn(self, "01000", "role \"%s\" is not a member of role \"%s\"", member->name,
                               group->name);
        }
    }
    return true;
}

bool sk_change_membership(sk_access_edit *self, const sk_access_change *change) {
    return sk_require_administrator(&self->rights, "change the members of a role", self->error) &&
           change_members(self, change->roles, change->grantees, change->revoke);
}

/* ---- Attributes ---- */

static bool set_password(sk_access_edit *self, sk_role *role, const char *password) {
    if (password != NULL && password[0] == '\0')
        sk_edit_notice(self->edit, "empty string is not a valid password, clearing password");
    role->verifier = password == NULL || password[0] == '\0'
                         ? ""
                         : sk_password_verifier(self->edit->arena, password, self->error);
    return role->verifier != NULL;
}

static bool apply_options(sk_access_edit *self, sk_role *role, const sk_access_change *change) {
    SK_EACH (option, change->options) {
        if (option->kind == SK_OPTION_FLAG)
            *(bool *)((char *)role + option->offset) = option->number != 0;
        else if (option->kind == SK_OPTION_CONNECTION_LIMIT)
            role->connection_limit = (int32_t)option->number;
        else if (option->kind == SK_OPTION_VALID_UNTIL)
            role->valid_until = option->number;
        else if (option->kind == SK_OPTION_RESOURCE_GROUP)
            role->resource_group = option->text;
        else if (option->kind == SK_OPTION_PASSWORD && !set_password(self, role, option->text))
            return false;
    }
    sk_role_put(self->edit->state, role);
    sk_role_specs itself = {&(sk_role_spec){SK_SPEC_NAMED, role->name}, 1};
    SK_EACH (option, change->options)
        if ((option->kind == SK_OPTION_IN_ROLES && !change_members(self, option->roles, itself, false)) ||
            (option->kind == SK_OPTION_MEMBERS && !change_members(self, itself, option->roles, false)))
            return false;
    return true;
}

bool sk_create_role(sk_access_edit *self, const sk_access_change *change) {
    return sk_require_administrator(&self->rights, "create a role", self->error) &&
           check_new_name(self, change->name) &&
           apply_options(self, sk_role_create(self->edit->arena, self->edit->state, change->name), change);
}

static bool may_alter(sk_access_edit *self, const sk_role *role, bool personal) {
    return (personal && role->id == self->rights.role) ||
           sk_require_administrator(
               &self->rights, personal ? "alter another role" : "change a role's attributes", self->error);
}

bool sk_alter_role(sk_access_edit *self, const sk_access_change *change) {
    sk_role *role = role_to_alter(self, change->roles.items[0]);
    bool personal = change->options.count == 1 && change->options.items[0].kind == SK_OPTION_PASSWORD;
    return role != NULL && may_alter(self, role, personal) && apply_options(self, role, change);
}

bool sk_set_role_setting(sk_access_edit *self, const sk_access_change *change) {
    sk_role *role = role_to_alter(self, change->roles.items[0]);
    if (role == NULL || !may_alter(self, role, true))
        return false;
    size_t kept = 0;
    SK_EACH (setting, role->settings)
        if (change->name != NULL && strcasecmp(setting->name, change->name) != 0)
            role->settings.items[kept++] = *setting;
    role->settings.count = kept;
    if (change->value != NULL)
        SK_PUSH(self->edit->arena, role->settings, (sk_role_setting){change->name, change->value});
    sk_role_put(self->edit->state, role);
    return true;
}

/* ---- Renaming and dropping ---- */

static bool check_removable(sk_access_edit *self, const sk_role *role, const char *sqlstate,
                            const char *verb) {
    if (!check_not_built_in(self, role))
        return false;
    if (role->id == self->rights.role || role->id == self->login_role)
        return sk_fail(self->error, sqlstate, "current user cannot be %s", verb);
    if (role->listed == NULL)
        return true;
    sk_fail(self->error, "55006", "user \"%s\" was made by `skein user add`, and cannot be %s here",
            role->name, verb);
    return sk_hint(self->error, "Use `skein user remove`.");
}

bool sk_rename_role(sk_access_edit *self, const sk_access_change *change) {
    sk_role *role = sk_resolve_role(self, change->roles.items[0]);
    if (role == NULL || !sk_require_administrator(&self->rights, "rename a role", self->error) ||
        !check_removable(self, role, SK_STATE_UNSUPPORTED, "renamed") || !check_new_name(self, change->name))
        return false;
    role->name = change->name;
    sk_role_put(self->edit->state, role);
    return true;
}

static bool drop_role(sk_access_edit *self, const sk_role *role) {
    sk_edit *edit = self->edit;
    const char *use = sk_role_use(edit->arena, edit->state, role->id);
    if (use != NULL) {
        sk_fail(self->error, "2BP01", "role \"%s\" cannot be dropped because some objects depend on it: %s",
                role->name, use);
        return sk_hint(self->error, "Use REASSIGN OWNED and DROP OWNED first.");
    }
    sk_roles roles = sk_all_roles(edit->arena, edit->state);
    SK_EACH (member, roles)
        remove_member(self, role->id, *member);
    sk_role_remove(edit->state, role);
    return true;
}

bool sk_drop_roles(sk_access_edit *self, const sk_access_change *change) {
    if (!sk_require_administrator(&self->rights, "drop a role", self->error))
        return false;
    SK_EACH (spec, change->roles) {
        if (spec->kind != SK_SPEC_NAMED)
            return sk_fail(self->error, SK_STATE_BAD_VALUE, "cannot use special role specifier in DROP ROLE");
        if (change->if_exists && sk_role_named(self->edit->arena, self->edit->state, spec->name) == NULL) {
            sk_edit_notice(self->edit, "role \"%s\" does not exist, skipping", spec->name);
            continue;
        }
        const sk_role *role = sk_resolve_role(self, *spec);
        if (role == NULL || !check_removable(self, role, "55006", "dropped") || !drop_role(self, role))
            return false;
    }
    return true;
}
