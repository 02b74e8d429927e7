#include "coordinator/roles/ownership.h"

#include <string.h>

/* The catalog as the statement found it. */
static sk_edit edit_before(const sk_edit *edit) {
    return (sk_edit){edit->arena, (sk_catalog_state *)sk_snapshot_state(edit->cluster), edit->cluster,
                     edit->scope};
}

/* ---- Creating ---- */

static void apply_defaults(sk_edit *edit, sk_acl *acl) {
    sk_securable_kind kind = acl->on.kind == SK_ON_SCHEMA  ? SK_ON_NEW_SCHEMAS
                             : acl->on.kind == SK_ON_MACRO ? SK_ON_NEW_MACROS
                                                           : SK_ON_NEW_TABLES;
    sk_securable anywhere = sk_defaults_of(edit->arena, kind, acl->owner, NULL);
    sk_securable here = sk_defaults_of(edit->arena, kind, acl->owner, acl->on.schema);
    acl->grants = sk_acl_of(edit->arena, edit->state, anywhere).grants;
    acl->granted = sk_acl_is_stored(edit->state, anywhere) || sk_acl_is_stored(edit->state, here);
    sk_acl_items more = sk_acl_of(edit->arena, edit->state, here).grants;
    SK_EACH (grant, more)
        sk_acl_add(edit->arena, acl, *grant);
}

void sk_record_creation(sk_edit *edit, sk_securable on, uint32_t owner) {
    if (sk_is_temporary_schema(on.schema))
        return;
    sk_acl acl = {on, owner};
    apply_defaults(edit, &acl);
    if (acl.granted || owner != SK_ROLE_DATABASE_OWNER)
        sk_acl_put(edit->state, &acl);
    else
        sk_acl_remove(edit->state, on);
}

/* With NULL for `to` the grants go; and with NULL for `from`, those of every column. */
static void move_column_grants(sk_acl *acl, const char *from, const char *to) {
    SK_EACH (grant, acl->grants) {
        if (grant->column != NULL && (from == NULL || sk_same_column(grant->column, from))) {
            grant->column = to ?: grant->column;
            grant->privileges = to != NULL ? grant->privileges : 0;
        }
    }
}

/* What is replaced keeps its owner and its grants. A table's columns are new ones, though. */
static void record_definition(sk_edit *edit, uint32_t role, const sk_write_syntax *syntax, bool remote) {
    sk_edit before = edit_before(edit);
    const char *schema = sk_schema_for_new(&before, syntax, &(sk_error){0});
    if (remote && schema == NULL)
        schema = syntax->target.schema;
    if (schema == NULL || (syntax->if_not_exists && edit->notices.count > 0))
        return;
    sk_entry old = sk_entry_at(&before, syntax->subject, schema, syntax->target.name);
    sk_entry made = sk_entry_at(edit, syntax->subject, schema, syntax->target.name);
    sk_securable on = sk_securable_of_entry(edit, &made);
    if (!sk_entry_exists(&old)) {
        sk_record_creation(edit, on, role);
    } else if (old.table != NULL && sk_acl_is_stored(edit->state, on)) {
        sk_acl acl = sk_acl_of(edit->arena, edit->state, on);
        move_column_grants(&acl, NULL, NULL);
        sk_acl_put(edit->state, &acl);
    }
}

/* ---- Altering ---- */

static bool follow(sk_edit *edit, sk_acl *acl, const sk_alteration *alteration) {
    switch (alteration->kind) {
    case SK_ALTER_RENAME:
        acl->on.name = alteration->new_name;
        return true;
    case SK_ALTER_SET_SCHEMA:
        acl->on = sk_securable_in(
            acl->on.kind, sk_writable_schema(edit, alteration->new_name, &(sk_error){0}), acl->on.name);
        return true;
    case SK_ALTER_RENAME_COLUMN:
        move_column_grants(acl, alteration->column.name, alteration->new_name);
        return true;
    case SK_ALTER_DROP_COLUMN:
        move_column_grants(acl, alteration->column.name, NULL);
        return true;
    default:
        return false;
    }
}

static void record_alterations(sk_edit *edit, const sk_write_syntax *syntax) {
    sk_edit before = edit_before(edit);
    sk_entry entry;
    if (!sk_find_entry(&before, syntax->subject, syntax->target, &entry, &(sk_error){0}) ||
        !sk_entry_exists(&entry))
        return;
    sk_securable on = sk_securable_of_entry(&before, &entry);
    sk_acl acl = sk_acl_of(edit->arena, edit->state, on);
    bool stored = sk_acl_is_stored(edit->state, on);
    bool changed = false;
    SK_EACH (alteration, syntax->alterations)
        changed |= follow(edit, &acl, alteration);
    if (changed)
        sk_acl_remove(edit->state, stored ? on : acl.on);
    if (changed && stored)
        sk_acl_put(edit->state, &acl);
}

/* ---- Dropping ---- */

static void forget_table(void *edit, const void *before, const void *after) {
    const sk_table_definition *table = after == NULL ? ((const sk_table_version *)before)->definition : NULL;
    if (table != NULL)
        sk_acl_remove(((sk_edit *)edit)->state, sk_securable_in(SK_ON_TABLE, table->schema, table->name));
}

static void forget_schema(sk_edit *edit, const char *schema) {
    sk_acls acls = sk_stored_acls(edit->arena, edit->state);
    SK_EACH (acl, acls)
        if (sk_same_schema(acl->on.kind == SK_ON_SCHEMA ? acl->on.name : acl->on.schema, schema))
            sk_acl_remove(edit->state, acl->on);
}

static void forget_object(void *context, const void *before, const void *after) {
    sk_edit *edit = context;
    const sk_catalog_object *object = before;
    if (after != NULL)
        return;
    if (strcmp(object->kind, SK_OBJECT_SCHEMA) == 0)
        forget_schema(edit, object->name);
    else if (strcmp(object->kind, SK_OBJECT_VIEW) == 0)
        sk_acl_remove(edit->state, sk_securable_in(SK_ON_VIEW, object->schema, object->name));
    else if (strcmp(object->kind, SK_OBJECT_MACRO) == 0)
        sk_acl_remove(edit->state, sk_securable_in(SK_ON_MACRO, object->schema, object->name));
}

void sk_record_drops(sk_edit *edit) {
    const sk_catalog_state *before = sk_snapshot_state(edit->cluster);
    sk_catalog_state after = sk_state_copy(edit->state);
    sk_map_compare(before->tables, after.tables, forget_table, edit);
    sk_map_compare(before->objects, after.objects, forget_object, edit);
    sk_state_clear(&after);
}

static void record_remote_drop(sk_edit *edit, sk_qualified_name name) {
    sk_entry entry;
    if (sk_find_entry(edit, SK_SUBJECT_TABLE, name, &entry, &(sk_error){0}) && entry.foreign)
        sk_acl_remove(edit->state, sk_securable_of_entry(edit, &entry));
}

void sk_record_write(sk_edit *edit, uint32_t role, const sk_write_syntax *syntax, bool remote) {
    sk_edit before = edit_before(edit);
    switch (syntax->kind) {
    case SK_WRITE_CREATE_TABLE:
    case SK_WRITE_CREATE_VIEW:
    case SK_WRITE_CREATE_MACRO:
        record_definition(edit, role, syntax, remote);
        break;
    case SK_WRITE_CREATE_SCHEMA:
        if (!sk_schema_exists(&before, syntax->target.name))
            sk_record_creation(edit, sk_securable_schema(syntax->target.name), role);
        break;
    case SK_WRITE_ALTER:
        record_alterations(edit, syntax);
        break;
    case SK_WRITE_DROP:
        if (remote)
            record_remote_drop(edit, syntax->targets.items[0]);
        sk_record_drops(edit);
        break;
    default:
        break;
    }
}
