#include "coordinator/roles/writes.h"

#include <string.h>

typedef struct {
    const sk_edit *edit;
    const sk_rights *rights;
    const sk_write_syntax *syntax;
    bool remote;
    sk_error *error;
} authorizer;

typedef bool entry_check(const authorizer *self, const sk_entry *entry);

sk_securable sk_securable_of_entry(const sk_edit *edit, const sk_entry *entry) {
    const char *kind = entry->object != NULL ? entry->object->kind : "";
    if (strcmp(kind, SK_OBJECT_INDEX) == 0 && entry->object->reads.count == 2) {
        sk_entry table = sk_entry_at(edit, SK_SUBJECT_TABLE, entry->schema, entry->object->reads.items[1]);
        return sk_securable_of_entry(edit, &table);
    }
    return sk_securable_in(entry->table != NULL                 ? SK_ON_TABLE
                           : strcmp(kind, SK_OBJECT_VIEW) == 0  ? SK_ON_VIEW
                           : strcmp(kind, SK_OBJECT_MACRO) == 0 ? SK_ON_MACRO
                                                                : SK_ON_EXTERNAL_TABLE,
                           entry->schema, entry->name);
}

const char *sk_schema_for_new(const sk_edit *edit, const sk_write_syntax *syntax, sk_error *error) {
    const char *written = syntax->target.schema;
    return sk_writable_schema(edit, syntax->temporary && written == NULL ? edit->scope.temporary : written,
                              error);
}

static bool require(const authorizer *self, sk_securable on, sk_privileges privileges) {
    return sk_require_privileges(self->rights, on, privileges, self->error);
}

static bool check_named(const authorizer *self, sk_qualified_name name, entry_check *check) {
    sk_entry entry;
    if (!sk_find_entry(self->edit, self->syntax->subject, name, &entry, self->error))
        return false;
    if (!sk_entry_exists(&entry))
        return !self->remote || sk_check_entry(&entry, self->syntax->subject, self->error);
    return require(self, sk_securable_schema(entry.schema), SK_MAY_USE) && check(self, &entry);
}

static bool check_each(const authorizer *self, entry_check *check) {
    SK_EACH (name, self->syntax->targets)
        if (!check_named(self, *name, check))
            return false;
    return true;
}

/* ---- Rows ---- */

/* With no names, on all of the table's columns. */
static bool require_on_columns(const authorizer *self, const sk_entry *entry, sk_texts names,
                               sk_privileges privilege) {
    sk_arena *arena = self->edit->arena;
    sk_acl acl = sk_acl_of(arena, self->rights->state, sk_securable_of_entry(self->edit, entry));
    const sk_table *table = sk_cluster_table_in(self->edit->cluster, entry->schema, entry->name);
    if (names.count == 0 && table != NULL)
        SK_EACH (column, table->columns)
            SK_PUSH(arena, names, column->name);
    bool allowed = sk_rights_held_on_any_column(self->rights, &acl).privileges & privilege;
    SK_EACH (name, names)
        allowed = allowed && sk_rights_held(self->rights, &acl, *name).privileges & privilege;
    return allowed || sk_fail_denied(self->rights, acl.on, self->error);
}

static bool may_insert(const authorizer *self, const sk_entry *entry) {
    return require_on_columns(self, entry, self->syntax->columns, SK_MAY_INSERT);
}

/*
 * Its clauses become parts of a query that says what happens to each row. One that broke out of its place
 * could add rows of its own to that, and so delete with only the privilege to update.
 */
static bool check_contained(sk_tokens run, sk_error *error) {
    int depth = 0;
    for (; !sk_at_end(&run); run.next++) {
        depth += sk_peek(run, "(") - sk_peek(run, ")");
        if (depth < 0 ||
            (depth == 0 && (sk_peek(run, "union") || sk_peek(run, "intersect") || sk_peek(run, "except"))))
            return sk_fail_syntax(&run, error);
    }
    return depth == 0 || sk_fail_syntax(&run, error);
}

static bool check_clauses(const sk_write_syntax *syntax, sk_error *error) {
    bool contained = check_contained(syntax->with, error) && check_contained(syntax->source, error) &&
                     check_contained(syntax->condition, error);
    SK_EACH (clause, syntax->clauses) {
        contained = contained && check_contained(clause->condition, error);
        SK_EACH (value, clause->values)
            contained = contained && check_contained(*value, error);
    }
    return contained;
}

static bool may_modify(const authorizer *self, const sk_entry *entry) {
    static const sk_privileges NEEDS[] = {[SK_ACTION_DELETE] = SK_MAY_DELETE,
                                          [SK_ACTION_UPDATE] = SK_MAY_UPDATE,
                                          [SK_ACTION_INSERT] = SK_MAY_INSERT};
    bool acts = false;
    SK_EACH (clause, self->syntax->clauses) {
        acts |= clause->action != SK_ACTION_NOTHING;
        if (clause->action != SK_ACTION_NOTHING &&
            !require_on_columns(self, entry, clause->columns, NEEDS[clause->action]))
            return false;
    }
    return acts || require(self, sk_securable_of_entry(self->edit, entry), SK_MAY_SELECT);
}

static bool may_truncate(const authorizer *self, const sk_entry *entry) {
    return require(self, sk_securable_of_entry(self->edit, entry), SK_MAY_TRUNCATE);
}

/* ---- Definitions ---- */

static bool owns(const authorizer *self, const sk_entry *entry) {
    return sk_require_owner(self->rights, sk_securable_of_entry(self->edit, entry), self->error);
}

static bool may_drop(const authorizer *self, const sk_entry *entry) {
    return sk_require_owner(self->rights, sk_securable_schema(entry->schema), &(sk_error){0}) ||
           owns(self, entry);
}

static bool may_create_in(const authorizer *self, const char *schema) {
    return sk_is_temporary_schema(schema) ? require(self, SK_THE_DATABASE, SK_MAY_CREATE_TEMPORARY)
                                          : require(self, sk_securable_schema(schema), SK_MAY_CREATE);
}

static bool may_alter(const authorizer *self, const sk_entry *entry) {
    const sk_alteration *first = &self->syntax->alterations.items[0];
    if (!owns(self, entry))
        return false;
    if (first->kind != SK_ALTER_RENAME && first->kind != SK_ALTER_SET_SCHEMA)
        return true;
    const char *schema = sk_writable_schema(
        self->edit, first->kind == SK_ALTER_RENAME ? entry->schema : first->new_name, self->error);
    return schema != NULL && may_create_in(self, schema);
}

static bool may_create(const authorizer *self) {
    const sk_write_syntax *syntax = self->syntax;
    const char *schema = sk_schema_for_new(self->edit, syntax, self->error);
    if (schema == NULL || !may_create_in(self, schema))
        return false;
    sk_entry old = sk_entry_at(self->edit, syntax->subject, schema, syntax->target.name);
    return !syntax->replace || !sk_entry_exists(&old) || owns(self, &old);
}

static bool owns_schema(const authorizer *self, const char *schema) {
    return !sk_schema_exists(self->edit, schema) ||
           sk_require_owner(self->rights, sk_securable_schema(schema), self->error);
}

static bool owns_schemas(const authorizer *self) {
    SK_EACH (name, self->syntax->targets)
        if (!owns_schema(self, name->name))
            return false;
    return true;
}

bool sk_authorize_write(const sk_edit *edit, const sk_rights *rights, const sk_write_syntax *syntax,
                        bool remote, sk_error *error) {
    const authorizer *self = &(authorizer){edit, rights, syntax, remote, error};
    bool schema = syntax->subject == SK_SUBJECT_SCHEMA;
    if (rights->administrator)
        return true;
    switch (syntax->kind) {
    case SK_WRITE_INSERT:
    case SK_WRITE_COPY_FROM:
        return check_named(self, syntax->target, may_insert);
    case SK_WRITE_UPDATE:
    case SK_WRITE_DELETE:
    case SK_WRITE_MERGE:
        return check_clauses(syntax, error) && check_named(self, syntax->target, may_modify);
    case SK_WRITE_TRUNCATE:
        return check_each(self, may_truncate);
    case SK_WRITE_CREATE_TABLE:
    case SK_WRITE_CREATE_VIEW:
    case SK_WRITE_CREATE_MACRO:
        return may_create(self);
    case SK_WRITE_CREATE_SCHEMA:
        return require(self, SK_THE_DATABASE, SK_MAY_CREATE);
    case SK_WRITE_CREATE_INDEX:
        return check_named(&(authorizer){edit, rights, &(sk_write_syntax){0}, remote, error}, syntax->target,
                           owns);
    case SK_WRITE_DROP:
        return schema ? owns_schemas(self) : check_each(self, may_drop);
    case SK_WRITE_ALTER:
        return check_named(self, syntax->target, may_alter);
    case SK_WRITE_COMMENT:
        return schema ? owns_schema(self, syntax->target.name) : check_named(self, syntax->target, owns);
    case SK_WRITE_VACUUM:
    case SK_WRITE_ANALYZE:
        return syntax->targets.count > 0
                   ? check_each(self, owns)
                   : sk_require_administrator(
                         rights, sk_arena_format(edit->arena, "%s all tables", syntax->tag), error);
    case SK_WRITE_EXPORT:
        return sk_require_administrator(rights, "COPY to a folder", error);
    case SK_WRITE_REBALANCE:
        return sk_require_administrator(rights, "REBALANCE", error);
    case SK_WRITE_ACCESS:
        return true; /* each has rules of its own */
    }
    return sk_require_administrator(rights, syntax->tag, error);
}
