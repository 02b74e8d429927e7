/* Finds the roles and the other things that a statement about access names. */
#include "coordinator/roles/change.h"

#include <stdio.h>
#include <string.h>

void sk_access_warn(sk_access_edit *self, const char *sqlstate, const char *format, ...) {
    char text[sizeof self->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    SK_PUSH(self->edit->arena, self->warnings, sqlstate);
    SK_PUSH(self->edit->arena, self->warnings, sk_arena_text(self->edit->arena, text));
}

sk_role *sk_resolve_role(sk_access_edit *self, sk_role_spec spec) {
    sk_edit *edit = self->edit;
    uint32_t id = spec.kind == SK_SPEC_CURRENT_USER ? self->rights.role : self->login_role;
    bool by_name = spec.kind == SK_SPEC_NAMED || spec.kind == SK_SPEC_PUBLIC;
    sk_role *role = by_name ? sk_role_named(edit->arena, edit->state, spec.name)
                            : sk_role_with_id(edit->arena, edit->state, id);
    /* A login without a role goes by its own name. */
    if (role == NULL && by_name && id == SK_ROLE_DATABASE_OWNER && strcmp(spec.name, self->login_name) == 0)
        role = sk_role_with_id(edit->arena, edit->state, id);
    if (role == NULL)
        sk_fail(self->error, SK_STATE_NO_ROLE, "role \"%s\" does not exist",
                by_name ? spec.name : self->login_name);
    return role;
}

bool sk_resolve_roles(sk_access_edit *self, sk_role_specs specs, bool with_public, sk_numbers *ids) {
    *ids = (sk_numbers){0};
    SK_EACH (spec, specs) {
        const sk_role *role = with_public && spec->kind == SK_SPEC_PUBLIC ? &(sk_role){SK_ROLE_PUBLIC}
                                                                          : sk_resolve_role(self, *spec);
        if (role == NULL)
            return false;
        sk_numbers_add(self->edit->arena, ids, role->id);
    }
    return true;
}

bool sk_require_member(sk_access_edit *self, uint32_t id) {
    if (sk_rights_may_become(&self->rights, id))
        return true;
    const sk_role *role = sk_role_with_id(self->edit->arena, self->edit->state, id);
    return sk_fail(self->error, SK_STATE_FORBIDDEN, "must be member of role \"%s\"", role->name);
}

/* There is one database, under whatever name a client gives it. */
bool sk_resolve_securable(sk_access_edit *self, sk_securable_kind kind, sk_qualified_name name,
                          sk_securable *on) {
    const sk_edit *edit = self->edit;
    sk_subject subject = kind == SK_ON_MACRO ? SK_SUBJECT_MACRO : SK_SUBJECT_TABLE;
    sk_entry entry;
    if (kind == SK_ON_DATABASE) {
        *on = SK_THE_DATABASE;
        return true;
    }
    if (kind == SK_ON_SCHEMA) {
        *on = sk_securable_schema(name.name);
        return sk_schema_exists(edit, name.name) ||
               sk_fail(self->error, "3F000", "schema \"%s\" does not exist", name.name);
    }
    if (!sk_find_entry(edit, subject, name, &entry, self->error))
        return false;
    if (!sk_entry_exists(&entry))
        return sk_check_entry(&entry, subject, self->error);
    *on = sk_securable_of_entry(edit, &entry);
    if (sk_is_temporary_schema(entry.schema))
        return sk_fail(self->error, SK_STATE_UNSUPPORTED, "\"%s\" is temporary, and so only its session's",
                       name.name);
    return sk_require_privileges(&self->rights, sk_securable_schema(entry.schema), SK_MAY_USE, self->error);
}
