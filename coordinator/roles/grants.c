/* GRANT and REVOKE of privileges, and ALTER DEFAULT PRIVILEGES. */
#include "coordinator/roles/change.h"

#include <string.h>

#define STATE_BAD_GRANT "0LP01"

/* ---- Grants that rest on others ---- */

static sk_privileges options_in(sk_access_edit *self, const sk_acl *acl, uint32_t role, const char *column) {
    sk_rights rights = sk_rights_of(self->edit->arena, self->edit->state, NULL, role);
    rights.administrator = false; /* an administrator's grants are recorded as the owner's */
    return sk_rights_held(&rights, acl, column).options;
}

/* Keeps only what a chain of grant options leads to from the owner. Returns whether anything else was there.
 */
static bool prune(sk_access_edit *self, sk_acl *acl) {
    sk_acl founded = *acl;
    founded.grants = SK_CLONE(self->edit->arena, acl->grants);
    SK_EACH (grant, founded.grants)
        grant->privileges = grant->options = 0;
    bool lost = false;
    for (bool grew = true; grew;) {
        grew = lost = false;
        for (size_t i = 0; i < acl->grants.count; i++) {
            const sk_acl_item *grant = &acl->grants.items[i];
            sk_acl_item *kept = &founded.grants.items[i];
            sk_privileges passed = grant->privileges;
            if (grant->grantor != acl->owner)
                passed &= options_in(self, &founded, grant->grantor, grant->column);
            grew |= passed != kept->privileges;
            lost |= passed != grant->privileges;
            kept->privileges = passed;
            kept->options = grant->options & passed;
        }
    }
    acl->grants = founded.grants;
    return lost;
}

void sk_revoke_everything(sk_access_edit *self, sk_acl *acl, uint32_t role) {
    SK_EACH (grant, acl->grants)
        if (grant->grantee == role || grant->grantor == role)
            grant->privileges = grant->options = 0;
    prune(self, acl);
}

/* ---- One list ---- */

/* The grant is that of the owner, or of whichever of the session's roles itself has the most of the options.
 */
static sk_acl_item choose_grantor(sk_access_edit *self, const sk_acl *acl, const char *column,
                                  sk_privileges wanted) {
    if (sk_rights_own(&self->rights, acl))
        return (sk_acl_item){.grantor = acl->owner, column, wanted};
    sk_acl_item best = {.grantor = self->rights.role, column};
    SK_EACH (role, self->rights.roles) {
        sk_privileges options = 0;
        SK_EACH (grant, acl->grants)
            if (grant->grantee == *role && (grant->column == NULL || sk_same_column(grant->column, column)))
                options |= grant->options & wanted;
        if (__builtin_popcount(options) > __builtin_popcount(best.privileges))
            best = (sk_acl_item){.grantor = *role, column, options};
    }
    return best;
}

/* Revoking a privilege on a table revokes it on each column too. */
static void apply_grant(sk_access_edit *self, const sk_access_change *change, sk_acl *acl, sk_acl_item made) {
    if (!change->revoke) {
        made.options = change->grant_option ? made.privileges : 0;
        sk_acl_add(self->edit->arena, acl, made);
        return;
    }
    SK_EACH (grant, acl->grants) {
        if (grant->grantee == made.grantee && grant->grantor == made.grantor &&
            (made.column == NULL || sk_same_column(grant->column, made.column))) {
            grant->options &= ~made.privileges;
            grant->privileges &= change->grant_option ? grant->privileges : ~made.privileges;
        }
    }
}

static bool change_list(sk_access_edit *self, const sk_access_change *change, sk_acl *acl, const char *column,
                        sk_privileges wanted) {
    sk_privileges valid =
        sk_securable_privileges(acl->on.kind) & (column != NULL ? SK_COLUMN_PRIVILEGES : ~0U);
    sk_numbers grantees;
    if (!change->all_privileges && (wanted & ~valid) != 0)
        return sk_fail(self->error, STATE_BAD_GRANT, "invalid privilege type %s for %s",
                       sk_privilege_word(wanted & ~valid),
                       column != NULL ? "column" : sk_securable_word(acl->on.kind));
    if (!sk_resolve_roles(self, change->grantees, true, &grantees))
        return false;
    if (change->grant_option && !change->revoke && sk_numbers_contain(grantees, SK_ROLE_PUBLIC))
        return sk_fail(self->error, STATE_BAD_GRANT, "grant options can only be granted to roles");
    sk_acl_item made = choose_grantor(self, acl, column, wanted & valid);
    if (made.privileges == 0 && (sk_rights_held(&self->rights, acl, column).privileges & valid) == 0)
        return sk_fail_denied(&self->rights, acl->on, self->error);
    if (made.privileges == 0 || (made.privileges != wanted && !change->all_privileges))
        sk_access_warn(self, change->revoke ? "01006" : "01007", "%s privileges %s for \"%s\"",
                       made.privileges == 0 ? "no" : "not all",
                       change->revoke ? "could be revoked" : "were granted", acl->on.name);
    SK_EACH (grantee, grantees) {
        made.grantee = *grantee;
        apply_grant(self, change, acl, made);
    }
    acl->granted |= column == NULL;
    return true;
}

/* Only the binder knows a view's columns, and the statement has been given them. */
static bool check_column(sk_access_edit *self, sk_securable on, const char *name) {
    const sk_table *table = sk_cluster_table_in(self->edit->cluster, on.schema, on.name);
    sk_columns columns = table != NULL ? table->columns : (sk_columns){0};
    SK_EACH (view, self->views)
        if (sk_same_schema(view->schema, on.schema) && sk_same_column(view->name, on.name))
            columns = view->columns;
    SK_EACH (column, columns)
        if (sk_same_column(column->name, name))
            return true;
    return sk_fail(self->error, "42703", "column \"%s\" of relation \"%s\" does not exist", name, on.name);
}

static bool change_all_items(sk_access_edit *self, const sk_access_change *change, sk_acl *acl) {
    SK_EACH (item, change->privileges) {
        if (item->columns.count > 0 && acl->on.kind > SK_ON_VIEW)
            return sk_fail(self->error, STATE_BAD_GRANT, "column privileges are only valid for relations");
        if (item->columns.count == 0 && !change_list(self, change, acl, NULL, item->privileges))
            return false;
        SK_EACH (column, item->columns)
            if (!check_column(self, acl->on, *column) ||
                !change_list(self, change, acl, *column, item->privileges))
                return false;
    }
    if (!change->revoke || !prune(self, acl) || change->cascade)
        return true;
    sk_fail(self->error, "2BP01", "dependent privileges exist");
    return sk_hint(self->error, "Use CASCADE to revoke them too.");
}

static bool change_securable(sk_access_edit *self, const sk_access_change *change, sk_securable on) {
    sk_acl acl = sk_acl_of(self->edit->arena, self->edit->state, on);
    if (!change_all_items(self, change, &acl))
        return false;
    sk_acl_put(self->edit->state, &acl);
    return true;
}

/* ---- GRANT and REVOKE ---- */

static bool change_views(sk_access_edit *self, const sk_access_change *change, const char *schema) {
    bool macros = change->on == SK_ON_MACRO;
    sk_views views = macros ? self->edit->cluster->macros : self->edit->cluster->views;
    SK_EACH (view, views)
        if (sk_same_schema(view->schema, schema) &&
            !change_securable(self, change,
                              sk_securable_in(macros ? SK_ON_MACRO : SK_ON_VIEW, schema, view->name)))
            return false;
    return true;
}

static bool change_whole_schema(sk_access_edit *self, const sk_access_change *change, const char *schema) {
    SK_EACH (table, self->edit->cluster->tables)
        if (change->on == SK_ON_TABLE && sk_same_schema(table->schema, schema) &&
            !change_securable(self, change, sk_securable_table(table)))
            return false;
    return change_views(self, change, schema);
}

bool sk_change_nothing(sk_access_edit *self, const sk_access_change *change) {
    return sk_resolve_roles(self, change->grantees, true, &(sk_numbers){0});
}

bool sk_change_privileges(sk_access_edit *self, const sk_access_change *change) {
    if (!sk_resolve_roles(self, change->grantees, true, &(sk_numbers){0}))
        return false;
    SK_EACH (name, change->targets) {
        sk_securable on;
        if (!sk_resolve_securable(self, change->whole_schemas ? SK_ON_SCHEMA : change->on, *name, &on) ||
            !(change->whole_schemas ? change_whole_schema(self, change, on.name)
                                    : change_securable(self, change, on)))
            return false;
    }
    return true;
}

/* ---- Default privileges ---- */

static bool includes(const sk_acl *a, const sk_acl *b) {
    SK_EACH (wanted, b->grants) {
        bool found = wanted->privileges == 0;
        SK_EACH (grant, a->grants)
            found |= grant->grantee == wanted->grantee && grant->privileges == wanted->privileges &&
                     grant->options == wanted->options;
        if (!found)
            return false;
    }
    return true;
}

/* Defaults that are as they were at first are not kept, so that they do not keep their role from being
 * dropped. */
static bool change_defaults(sk_access_edit *self, const sk_access_change *change, uint32_t role,
                            const char *schema) {
    sk_edit *edit = self->edit;
    sk_access_edit as_role = *self;
    sk_acl acl = sk_acl_of(edit->arena, edit->state, sk_defaults_of(edit->arena, change->on, role, schema));
    sk_acl initial = sk_acl_initial(edit->arena, acl.on, role);
    as_role.rights.administrator = true;
    if (!change_all_items(&as_role, change, &acl))
        return false;
    if (includes(&acl, &initial) && includes(&initial, &acl))
        sk_acl_remove(edit->state, acl.on);
    else
        sk_acl_put(edit->state, &acl);
    return true;
}

bool sk_change_default_privileges(sk_access_edit *self, const sk_access_change *change) {
    sk_numbers roles;
    if (change->on == SK_ON_NEW_SCHEMAS && change->targets.count > 0)
        return sk_fail(self->error, STATE_BAD_GRANT,
                       "cannot use IN SCHEMA clause when using GRANT/REVOKE ON SCHEMAS");
    if (!sk_resolve_roles(self, change->roles, false, &roles))
        return false;
    SK_EACH (role, roles) {
        if (!sk_require_member(self, *role) ||
            (change->targets.count == 0 && !change_defaults(self, change, *role, NULL)))
            return false;
        sk_securable schema;
        SK_EACH (name, change->targets)
            if (!sk_resolve_securable(self, SK_ON_SCHEMA, *name, &schema) ||
                !change_defaults(self, change, *role, schema.name))
                return false;
    }
    return true;
}
