#include "coordinator/roles/rights.h"

#include <string.h>

static const struct {
    uint32_t role;
    sk_privileges on_relations;
} BLANKET_ROLES[] = {
    {SK_ROLE_READ_ALL_DATA, SK_MAY_SELECT},
    {SK_ROLE_WRITE_ALL_DATA, SK_MAY_INSERT | SK_MAY_UPDATE | SK_MAY_DELETE},
};

sk_rights sk_rights_of(sk_arena *arena, const sk_catalog_state *state, const sk_name_scope *scope,
                       uint32_t role) {
    sk_rights rights = {arena,
                        state,
                        scope,
                        role,
                        sk_role_is_administrator(state, role),
                        sk_role_memberships(arena, state, role, true)};
    if (rights.roles.count > 0 || role == SK_ROLE_PUBLIC)
        SK_PUSH(arena, rights.roles, SK_ROLE_PUBLIC);
    return rights;
}

static const char *schema_of(sk_securable on) {
    return on.kind == SK_ON_SCHEMA ? on.name : on.schema;
}

static bool is_own_temporary(const sk_rights *rights, sk_securable on) {
    return rights->scope != NULL && sk_same_schema(schema_of(on), rights->scope->temporary);
}

bool sk_rights_own(const sk_rights *rights, const sk_acl *acl) {
    return rights->administrator || sk_numbers_contain(rights->roles, acl->owner) ||
           is_own_temporary(rights, acl->on);
}

static sk_privileges blanket_privileges(const sk_rights *rights, sk_securable on) {
    sk_privileges privileges = 0;
    for (size_t i = 0; i < SK_COUNT(BLANKET_ROLES); i++)
        if (sk_numbers_contain(rights->roles, BLANKET_ROLES[i].role) &&
            !sk_is_temporary_schema(schema_of(on)))
            privileges |= BLANKET_ROLES[i].on_relations | SK_MAY_USE;
    return privileges & sk_securable_privileges(on.kind);
}

/* An owner may revoke its own privileges, but can always grant them again. */
static sk_held held_on(const sk_rights *rights, const sk_acl *acl, const char *column, bool any_column) {
    sk_privileges all = sk_securable_privileges(acl->on.kind);
    if (rights->administrator || is_own_temporary(rights, acl->on))
        return (sk_held){all, all};
    sk_held held = {blanket_privileges(rights, acl->on), sk_rights_own(rights, acl) ? all : 0};
    SK_EACH (grant, acl->grants) {
        if (sk_numbers_contain(rights->roles, grant->grantee) &&
            (grant->column == NULL || any_column || sk_same_column(grant->column, column))) {
            held.privileges |= grant->privileges;
            held.options |= grant->options;
        }
    }
    return held;
}

sk_held sk_rights_held(const sk_rights *rights, const sk_acl *acl, const char *column) {
    return held_on(rights, acl, column, false);
}

sk_held sk_rights_held_on_any_column(const sk_rights *rights, const sk_acl *acl) {
    return held_on(rights, acl, NULL, true);
}

bool sk_rights_reach(const sk_rights *rights, sk_securable on, sk_privileges privileges) {
    if (rights->administrator)
        return true;
    sk_acl acl = sk_acl_of(rights->arena, rights->state, on);
    return sk_rights_own(rights, &acl) ||
           (sk_rights_held_on_any_column(rights, &acl).privileges & privileges) != 0;
}

bool sk_rights_may_measure(const sk_rights *rights, const sk_table *table) {
    if (rights->administrator)
        return true;
    sk_acl acl = sk_acl_of(rights->arena, rights->state, sk_securable_table(table));
    return sk_rights_own(rights, &acl) ||
           (sk_rights_held(rights, &acl, NULL).privileges & SK_MAY_SELECT) != 0;
}

bool sk_rights_may_become(const sk_rights *rights, uint32_t role) {
    return rights->administrator ||
           sk_numbers_contain(sk_role_memberships(rights->arena, rights->state, rights->role, false), role);
}

/* ---- Refusals ---- */

static const char *name_of(const sk_rights *rights, sk_securable on) {
    return on.kind == SK_ON_DATABASE && rights->scope != NULL ? rights->scope->database : on.name;
}

bool sk_fail_denied(const sk_rights *rights, sk_securable on, sk_error *error) {
    return sk_fail(error, SK_STATE_FORBIDDEN, "permission denied for %s %s", sk_securable_word(on.kind),
                   name_of(rights, on));
}

bool sk_require_privileges(const sk_rights *rights, sk_securable on, sk_privileges privileges,
                           sk_error *error) {
    if (rights->administrator)
        return true;
    sk_acl acl = sk_acl_of(rights->arena, rights->state, on);
    return (privileges & ~sk_rights_held(rights, &acl, NULL).privileges) == 0 ||
           sk_fail_denied(rights, on, error);
}

bool sk_require_owner(const sk_rights *rights, sk_securable on, sk_error *error) {
    sk_acl acl = sk_acl_of(rights->arena, rights->state, on);
    return sk_rights_own(rights, &acl) || sk_fail(error, SK_STATE_FORBIDDEN, "must be owner of %s %s",
                                                  sk_securable_word(on.kind), name_of(rights, on));
}

bool sk_require_administrator(const sk_rights *rights, const char *action, sk_error *error) {
    return rights->administrator ||
           sk_fail(error, SK_STATE_FORBIDDEN, "must be an administrator to %s", action);
}

bool sk_require_login(const sk_catalog_state *state, uint32_t id, sk_error *error) {
    if (id == SK_ROLE_DATABASE_OWNER)
        return true;
    sk_arena *arena = sk_arena_create();
    const sk_role *role = sk_role_with_id(arena, state, id);
    sk_rights rights = sk_rights_of(arena, state, NULL, id);
    bool allowed = role != NULL && role->login;
    if (!allowed)
        sk_fail(error, "28000", "role \"%s\" is not permitted to log in", role != NULL ? role->name : "");
    else if (!sk_require_privileges(&rights, SK_THE_DATABASE, SK_MAY_CONNECT, error))
        allowed = sk_fail(error, SK_STATE_FORBIDDEN,
                          "permission denied for the database: role \"%s\" lacks CONNECT", role->name);
    sk_arena_destroy(arena);
    return allowed;
}

/* ---- Old snapshots ---- */

static bool have_one_subject(const sk_catalog_object *a, const sk_catalog_object *b) {
    sk_arena *arena = sk_arena_create();
    sk_acl later = sk_acl_parse(arena, b);
    /* With no earlier list, only these are sure not to be new themselves. */
    bool same = a != NULL ? sk_acl_parse(arena, a).identity == later.identity
                          : later.on.kind == SK_ON_DATABASE ||
                                (later.on.kind == SK_ON_SCHEMA && sk_is_public_schema(later.on.name));
    sk_arena_destroy(arena);
    return same;
}

/* A table that has been dropped or replaced keeps its old list, as the transaction still sees its old rows.
 */
static void catch_up(void *context, const void *before, const void *after) {
    sk_catalog_state *state = context;
    const sk_catalog_object *object = after != NULL ? after : before;
    bool role = strcmp(object->kind, SK_OBJECT_ROLE) == 0;
    if (role && after == NULL)
        sk_map_remove(&state->objects, object->item.key);
    else if (role ||
             (strcmp(object->kind, SK_OBJECT_ACL) == 0 && after != NULL && have_one_subject(before, after)))
        sk_map_put(&state->objects, sk_item_retain(after));
}

void sk_rights_catch_up(sk_catalog_state *state, const sk_catalog_state *base,
                        const sk_catalog_state *newest) {
    sk_map_compare(base->objects, newest->objects, catch_up, state);
}
