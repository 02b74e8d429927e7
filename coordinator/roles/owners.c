/* OWNER TO, CREATE SCHEMA ... AUTHORIZATION, REASSIGN OWNED and DROP OWNED. */
#include "coordinator/roles/change.h"

#include "coordinator/roles/ownership.h"
#include "coordinator/write/dependents.h"
#include "coordinator/write/objects.h"

#include <string.h>

/* The new owner must be one that the session could have made the thing as. */
static bool give_away(sk_access_edit *self, sk_securable on, uint32_t owner) {
    sk_edit *edit = self->edit;
    sk_acl acl = sk_acl_of(edit->arena, edit->state, on);
    sk_rights receiver = sk_rights_of(edit->arena, self->rights.state, &edit->scope, owner);
    if (!sk_require_owner(&self->rights, on, self->error))
        return false;
    if (acl.owner == owner)
        return true;
    if (!self->rights.administrator &&
        !(sk_require_member(self, owner) &&
          (on.kind == SK_ON_SCHEMA
               ? sk_require_privileges(&self->rights, SK_THE_DATABASE, SK_MAY_CREATE, self->error)
               : sk_require_privileges(&receiver, sk_securable_schema(on.schema), SK_MAY_CREATE,
                                       self->error))))
        return false;
    sk_acl_set_owner(edit->arena, &acl, owner);
    sk_acl_put(edit->state, &acl);
    return true;
}

bool sk_change_owner(sk_access_edit *self, const sk_access_change *change) {
    sk_qualified_name name = change->targets.items[0];
    const sk_role *owner = sk_resolve_role(self, change->grantees.items[0]);
    sk_securable on;
    if (owner == NULL)
        return false;
    if (sk_resolve_securable(self, change->on, name, &on))
        return give_away(self, on, owner->id);
    if (!change->if_exists || strcmp(self->error->sqlstate, SK_STATE_NO_TABLE) != 0)
        return false;
    *self->error = (sk_error){0};
    sk_edit_notice(self->edit, "relation \"%s\" does not exist, skipping", name.name);
    return true;
}

bool sk_create_schema_for(sk_access_edit *self, const sk_access_change *change) {
    const sk_role *owner = sk_resolve_role(self, change->grantees.items[0]);
    if (owner == NULL || !sk_require_privileges(&self->rights, SK_THE_DATABASE, SK_MAY_CREATE, self->error) ||
        !sk_require_member(self, owner->id))
        return false;
    const char *name = change->name ?: owner->id == SK_ROLE_DATABASE_OWNER ? self->login_name : owner->name;
    bool existed = sk_schema_exists(self->edit, name);
    if (!sk_create_schema(self->edit,
                          &(sk_write_syntax){.target.name = name, .if_not_exists = change->if_exists},
                          self->error))
        return false;
    if (!existed)
        sk_record_creation(self->edit, sk_securable_schema(name), owner->id);
    return true;
}

/* What the built-in owner has is mostly not stored, so it could not all be found. */
static bool resolve_former_owners(sk_access_edit *self, const sk_access_change *change, sk_numbers *roles) {
    if (!sk_resolve_roles(self, change->roles, false, roles))
        return false;
    SK_EACH (role, *roles) {
        if (!self->rights.administrator && !sk_numbers_contain(self->rights.roles, *role))
            return sk_fail(self->error, SK_STATE_FORBIDDEN,
                           "permission denied to give up another role's objects");
        if (*role < SK_FIRST_ROLE)
            return sk_fail(self->error, "2BP01",
                           "what a built-in role owns is required by the database system");
    }
    return true;
}

bool sk_reassign_owned(sk_access_edit *self, const sk_access_change *change) {
    sk_numbers roles;
    const sk_role *owner = sk_resolve_role(self, change->grantees.items[0]);
    if (owner == NULL || !resolve_former_owners(self, change, &roles) || !sk_require_member(self, owner->id))
        return false;
    sk_acls acls = sk_stored_acls(self->edit->arena, self->edit->state);
    SK_EACH (acl, acls)
        if (acl->on.kind < SK_ON_DATABASE && sk_numbers_contain(roles, acl->owner) &&
            !give_away(self, acl->on, owner->id))
            return false;
    return true;
}

/* What Skein cannot drop, such as a table of files, goes back to the built-in owner. */
static bool drop_owned(sk_access_edit *self, sk_acl *acl, bool cascade) {
    static const sk_subject SUBJECTS[] = {[SK_ON_TABLE] = SK_SUBJECT_TABLE,
                                          [SK_ON_VIEW] = SK_SUBJECT_VIEW,
                                          [SK_ON_MACRO] = SK_SUBJECT_MACRO,
                                          [SK_ON_SCHEMA] = SK_SUBJECT_SCHEMA};
    sk_securable on = acl->on;
    bool schema = on.kind == SK_ON_SCHEMA;
    if (on.kind == SK_ON_EXTERNAL_TABLE || (schema && sk_is_public_schema(on.name))) {
        sk_acl_set_owner(self->edit->arena, acl, SK_ROLE_DATABASE_OWNER);
        sk_acl_put(self->edit->state, acl);
        return true;
    }
    sk_acl_remove(self->edit->state, on);
    if (on.kind >= SK_ON_NEW_TABLES)
        return true;
    sk_write_syntax drop = {SK_WRITE_DROP, .subject = SUBJECTS[on.kind], .if_exists = true,
                            .cascade = cascade};
    SK_PUSH(self->edit->arena, drop.targets, (sk_qualified_name){NULL, schema ? NULL : on.schema, on.name});
    return sk_drop(self->edit, &drop, self->error);
}

static void revoke_from(sk_access_edit *self, sk_acl *acl, sk_numbers roles) {
    bool mentioned = false;
    SK_EACH (grant, acl->grants)
        mentioned |= sk_numbers_contain(roles, grant->grantee) || sk_numbers_contain(roles, grant->grantor);
    if (!mentioned)
        return;
    SK_EACH (role, roles)
        sk_revoke_everything(self, acl, *role);
    sk_acl_put(self->edit->state, acl);
}

/* Schemas go last, when what the roles had in them has gone. */
bool sk_drop_owned(sk_access_edit *self, const sk_access_change *change) {
    sk_numbers roles;
    if (!resolve_former_owners(self, change, &roles))
        return false;
    sk_acls acls = sk_stored_acls(self->edit->arena, self->edit->state);
    SK_EACH (acl, acls)
        if (!sk_numbers_contain(roles, acl->owner))
            revoke_from(self, acl, roles);
    for (int schemas = 0; schemas <= 1; schemas++)
        SK_EACH (acl, acls)
            if (sk_numbers_contain(roles, acl->owner) && (acl->on.kind == SK_ON_SCHEMA) == schemas &&
                !drop_owned(self, acl, change->cascade))
                return false;
    sk_record_drops(self->edit);
    return true;
}
