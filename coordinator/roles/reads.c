#include "coordinator/roles/reads.h"

#include "coordinator/roles/columns.h"
#include "coordinator/write/change_query.h"
#include "coordinator/write/workspace.h"
#include "skein/syntax.h"

#include <string.h>
#include <strings.h>

enum {
    DEEPEST_DEFINITIONS = 200,
    MOST_DEFINITIONS = 100000,
};

typedef struct cte_name {
    const struct cte_name *outer;
    const char *name;
} cte_name;

/* What holds at one place in a tree. */
typedef struct {
    const sk_rights *reader;
    const sk_view *definition; /* NULL, or the view or the macro whose text this is */
    bool in_macro;
    const cte_name *ctes;
    const json_t *select;
    const sk_restriction *restrictions;
    unsigned depth;
} place;

typedef struct {
    const sk_read_check *check;
    sk_arena *arena;
    json_t *passed; /* the tables, views and macros that have, by their addresses */
    size_t definitions;
    sk_error *error;
} checker;

static bool check_text(checker *self, place at, const char *sql);
static bool check_tree(checker *self, place at, const json_t *node);

static bool has_passed(const checker *self, const void *thing) {
    return json_object_get(self->passed, sk_arena_format(self->arena, "%p", thing)) != NULL;
}

static void note_passed(checker *self, const void *thing) {
    json_object_set_new(self->passed, sk_arena_format(self->arena, "%p", thing), json_true());
}

static bool deny(checker *self, place at, sk_securable on, const char *hint) {
    sk_fail_denied(at.reader, on, self->error);
    if (at.definition != NULL && !at.in_macro)
        return sk_hint(self->error, "The owner of the view \"%s\" may not read it.", at.definition->name);
    return hint != NULL && sk_hint(self->error, "%s", hint);
}

/* As in PostgreSQL, what a view names was looked up when the view was made. */
static bool check_schema(checker *self, place at, const char *schema) {
    return (at.definition != NULL && !at.in_macro) ||
           sk_require_privileges(at.reader, sk_securable_schema(schema), SK_MAY_USE, self->error);
}

/* ---- Views and macros ---- */

static bool check_definition(checker *self, place inside, const char *sql) {
    if (inside.depth > DEEPEST_DEFINITIONS || ++self->definitions > MOST_DEFINITIONS)
        return sk_fail(self->error, SK_STATE_LIMIT, "the query uses too many views and macros");
    return check_text(self, inside, sql);
}

static bool check_view(checker *self, place at, const sk_view *view, const sk_acl *acl) {
    if (has_passed(self, view))
        return true;
    note_passed(self, view);
    const sk_rights *caller = self->check->rights;
    sk_rights owner = sk_is_temporary_schema(view->schema)
                          ? *caller
                          : sk_rights_of(self->arena, caller->state, NULL, acl->owner);
    return check_definition(self, (place){&owner, view, .depth = at.depth + 1}, sk_view_query(view->sql));
}

/*
 * Even in a view a macro has the caller's rights, or its owner could borrow the view's by changing it. Its
 * body may name the columns around the call.
 */
static bool check_macro(checker *self, place at, const sk_view *macro) {
    if (at.restrictions == NULL && has_passed(self, macro))
        return true;
    note_passed(self, macro);
    const sk_rights *caller = self->check->rights;
    return sk_require_privileges(caller, sk_securable_in(SK_ON_MACRO, macro->schema, macro->name),
                                 SK_MAY_EXECUTE, self->error) &&
           check_definition(self,
                            (place){caller, macro, true, NULL, at.select, at.restrictions, at.depth + 1},
                            sk_macro_query(self->arena, macro->sql));
}

/* DuckDB reads x.f() as f(x) if the schema x has no such macro, and it may then mean any of that name. */
static bool check_call(checker *self, place at, const json_t *call) {
    const char *name = sk_tree_text(call, "function_name");
    const char *schema = sk_tree_text(call, "schema");
    sk_views macros = self->check->cluster->macros;
    const sk_view *named = schema[0] != '\0' ? sk_find_view(macros, schema, name) : NULL;
    if (named != NULL)
        return check_schema(self, at, named->schema) && check_macro(self, at, named);
    SK_EACH (macro, macros) {
        bool reachable = sk_is_public_schema(macro->schema) ||
                         (at.definition != NULL && sk_same_schema(macro->schema, at.definition->schema));
        if (reachable && strcasecmp(macro->name, name) == 0 &&
            !(check_schema(self, at, macro->schema) && check_macro(self, at, macro)))
            return false;
    }
    return true;
}

/* ---- Relations ---- */

typedef struct {
    const json_t *node;
    bool whole; /* all its columns are read, whatever the query names */
} reference;

static bool columns_of_view(checker *self, const sk_view *view, sk_columns *columns) {
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "FROM ");
    sk_buffer_add_qualified(&sql, view->schema, view->name);
    return sk_binding_describe(self->check->binding, self->arena, sk_buffer_finish(&sql, self->arena),
                               columns);
}

/* An argument of a macro could name any column of a table in its body, and new names for columns hide the
 * old. */
static bool restrict_columns(checker *self, place *at, reference from, const sk_acl *acl,
                             sk_columns columns) {
    const char *alias = sk_tree_text(from.node, "alias");
    sk_restriction restriction = {at->restrictions, at->select, acl->on,
                                  alias[0] != '\0' ? alias : sk_tree_text(from.node, "table_name")};
    SK_EACH (column, columns)
        if (!(sk_rights_held(at->reader, acl, column->name).privileges & SK_MAY_SELECT))
            SK_PUSH(self->arena, restriction.withheld, column->name);
    if (restriction.withheld.count == 0)
        return true;
    if (from.whole || at->in_macro || json_array_size(json_object_get(from.node, "column_name_alias")) > 0)
        return deny(self, *at, acl->on, "Select the columns that were granted, in a subquery.");
    at->restrictions = sk_arena_copy(self->arena, &restriction, sizeof restriction);
    return true;
}

static const sk_table *table_of_the_present(const checker *self, const char *schema, const char *name) {
    SK_EACH (past, self->check->query->past)
        if (sk_same_schema(past->schema, schema) && strcasecmp(past->alias, name) == 0)
            return sk_cluster_table_in(self->check->cluster, schema, past->name);
    return sk_cluster_table_in(self->check->cluster, schema, name);
}

static bool check_work_table(checker *self, place *at, reference from, const sk_table *table) {
    const sk_table *target = self->check->target;
    if (target == NULL || strcmp(table->name, SK_WORK_TARGET) != 0)
        return true;
    sk_acl acl = sk_acl_of(self->arena, at->reader->state, sk_securable_table(target));
    return restrict_columns(self, at, from, &acl, target->columns);
}

static bool check_relation(checker *self, place *at, reference from, const char *schema) {
    const sk_cluster *cluster = self->check->cluster;
    const char *name = sk_tree_text(from.node, "table_name");
    const sk_table *read = sk_cluster_table_in(cluster, schema, name);
    const sk_table *table = table_of_the_present(self, schema, name);
    const sk_view *view = table == NULL ? sk_find_view(cluster->views, schema, name) : NULL;
    if (table == NULL && view == NULL)
        return true;
    note_passed(self, read);
    if (table != NULL && sk_same_schema(schema, SK_SCHEMA_WORK))
        return check_work_table(self, at, from, table);
    sk_acl acl = sk_acl_of(self->arena, at->reader->state,
                           table != NULL ? sk_securable_table(table)
                                         : sk_securable_in(SK_ON_VIEW, schema, view->name));
    if (!check_schema(self, *at, schema))
        return false;
    if (!(sk_rights_held(at->reader, &acl, NULL).privileges & SK_MAY_SELECT)) {
        sk_columns columns = read != NULL ? read->columns : (sk_columns){0};
        if (!(sk_rights_held_on_any_column(at->reader, &acl).privileges & SK_MAY_SELECT) ||
            (view != NULL && !columns_of_view(self, view, &columns)))
            return deny(self, *at, acl.on, NULL);
        if (!restrict_columns(self, at, from, &acl, columns))
            return false;
    }
    return view == NULL || check_view(self, *at, view, &acl);
}

static bool is_cte(const cte_name *ctes, const char *name) {
    while (ctes != NULL && strcasecmp(ctes->name, name) != 0)
        ctes = ctes->outer;
    return ctes != NULL;
}

/* Where DuckDB might take a name for either of two relations, both are checked. */
static bool check_name(checker *self, place *at, reference from) {
    const char *schema = sk_tree_text(from.node, "schema_name");
    bool bare = schema[0] == '\0';
    if (bare && sk_tree_text(from.node, "catalog_name")[0] == '\0' &&
        is_cte(at->ctes, sk_tree_text(from.node, "table_name")))
        return true;
    if (!bare && !check_relation(self, at, from, schema))
        return false;
    if (!bare && strcasecmp(schema, "memory") != 0)
        return true;
    const char *home = at->definition != NULL ? at->definition->schema : NULL;
    return check_relation(self, at, from, NULL) &&
           (sk_is_public_schema(home) || check_relation(self, at, from, home));
}

/* Checks the relations that a FROM clause names itself, and adds their restrictions to the place. */
static bool check_from(checker *self, place *at, const json_t *from) {
    const char *type = sk_tree_text(from, "type");
    if (strcmp(type, "JOIN") == 0)
        return check_from(self, at, json_object_get(from, "left")) &&
               check_from(self, at, json_object_get(from, "right"));
    if (strcmp(type, "BASE_TABLE") != 0)
        return true;
    note_passed(self, from);
    return check_name(self, at, (reference){from});
}

/* ---- The tree ---- */

static const cte_name *with_cte(checker *self, const cte_name *outer, const char *name) {
    return sk_arena_copy(self->arena, &(cte_name){outer, name}, sizeof(cte_name));
}

/* A CTE hides a table of its name from what follows it. */
static bool check_ctes(checker *self, place *at, const json_t *node) {
    size_t index;
    const json_t *cte;
    json_array_foreach (json_object_get(json_object_get(node, "cte_map"), "map"), index, cte) {
        if (!check_tree(self, *at, cte))
            return false;
        at->ctes = with_cte(self, at->ctes, sk_tree_text(cte, "key"));
    }
    return true;
}

static bool check_node(checker *self, place *at, const json_t *node) {
    const char *type = sk_tree_text(node, "type");
    const json_t *from = json_object_get(node, "from_table");
    const sk_restriction *broken = sk_restriction_broken_by(at->restrictions, at->select, node);
    if (broken != NULL)
        return deny(
            self, *at, broken->on,
            "Only some of its columns were granted. Name those, and give each of another table's its table.");
    if (from != NULL && strcmp(sk_tree_text(from, "type"), "EMPTY") != 0) {
        at->select = node;
        return check_from(self, at, from);
    }
    if (json_object_get(node, "function_name") != NULL)
        return check_call(self, *at, node);
    /* Such as the source of a PIVOT, which groups by all the columns that it does not name. */
    return strcmp(type, "BASE_TABLE") != 0 || has_passed(self, node) ||
           check_name(self, at, (reference){node, true});
}

/* Visits every object, whatever field it is in, so that no kind of clause can hide one. */
static bool check_tree(checker *self, place at, const json_t *node) {
    size_t index;
    const char *field;
    json_t *child;
    json_array_foreach (node, index, child)
        if (!check_tree(self, at, child))
            return false;
    if (!json_is_object(node))
        return true;
    if (!check_ctes(self, &at, node) || !check_node(self, &at, node))
        return false;
    bool recursive = strcmp(sk_tree_text(node, "type"), "RECURSIVE_CTE_NODE") == 0;
    json_object_foreach ((json_t *)node, field, child) {
        place inside = at;
        if (recursive && strcmp(field, "right") == 0)
            inside.ctes = with_cte(self, at.ctes, sk_tree_text(node, "cte_name"));
        bool modifiers = strcmp(field, "modifiers") == 0;
        for (size_t i = 0; modifiers && i < json_array_size(child); i++)
            if (!sk_is_order_by_all(json_array_get(child, i)) &&
                !check_tree(self, inside, json_array_get(child, i)))
                return false;
        if (!modifiers && strcmp(field, "cte_map") != 0 && !check_tree(self, inside, child))
            return false;
    }
    return true;
}

/* The tree is kept to the end, since its nodes are told apart by their addresses. */
static bool check_text(checker *self, place at, const char *sql) {
    json_t *tree = sk_parse_tree_of_names(self->check->binding, self->arena, sql, &(bool){false});
    const json_t *statements = json_object_get(tree, "statements");
    json_object_set_new(self->passed, sk_arena_format(self->arena, "tree %p", (void *)tree), tree);
    if (json_array_size(statements) > 0)
        return check_tree(self, at, statements);
    return self->check->bound == NULL ||
           sk_fail(self->error, SK_STATE_FORBIDDEN, "the privileges that the query needs could not be told");
}

bool sk_check_reads(const sk_read_check *check, sk_error *error) {
    checker self = {check, check->rights->arena, json_object(), .error = error};
    bool allowed = check_text(&self, (place){check->rights}, check->query->sql);
    /* The tables of a PIVOT without IN are all that it might read, with those that a CTE hides. */
    for (size_t i = 0;
         allowed && check->bound != NULL && !check->bound->dynamic && i < check->bound->tables.count; i++)
        allowed = has_passed(&self, check->bound->tables.items[i]) ||
                  sk_require_privileges(check->rights, sk_securable_table(check->bound->tables.items[i]),
                                        SK_MAY_SELECT, error);
    json_decref(self.passed);
    return allowed;
}
