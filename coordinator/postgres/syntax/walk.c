#include "coordinator/postgres/syntax/walk.h"

#include "coordinator/postgres/syntax/signature.h"

#include <string.h>
#include <strings.h>

#define EACH_RULE(rule, rewriter)                                                                            \
    for (const sk_dialect_rule *const *(rule) = (rewriter)->rules; *(rule) != NULL; (rule)++)

static void walk_any(sk_rewriter *rewriter, sk_ast *node);

static void note_number(sk_ast *node, const char *field, size_t number) {
    json_object_set_new_nocheck(node, field, json_integer((json_int_t)number));
}

static sk_scope *push_scope(sk_rewriter *rewriter, sk_scope scope) {
    scope.previous = rewriter->scope;
    scope.index = rewriter->scopes.count;
    rewriter->scope = sk_arena_copy(rewriter->arena, &scope, sizeof scope);
    SK_PUSH(rewriter->arena, rewriter->scopes, rewriter->scope);
    return rewriter->scope;
}

static bool failed(const sk_rewriter *rewriter) {
    return rewriter->error.kind != SK_ERROR_NONE;
}

/* ---- Expressions ---- */

static void apply_rules(sk_rewriter *rewriter, sk_ast *expression) {
    bool call = sk_ast_get(expression, "function_name") != NULL;
    /* In the duckdb dialect, a user's macro comes before a function of PostgreSQL's. */
    SK_EACH (macro, rewriter->context.session->cluster->macros)
        if (!rewriter->postgres && strcasecmp(macro->name, sk_ast_text(expression, "function_name")) == 0 &&
            !sk_ast_is(expression, "schema", "pg_catalog"))
            return;
    EACH_RULE(rule, rewriter)
    if (failed(rewriter) || ((*rule)->expression != NULL && (*rule)->expression(rewriter, expression)) ||
        (call && (*rule)->signatures != NULL &&
         sk_apply_signatures(rewriter, (*rule)->signatures, expression)))
        return;
}

/* The tree has one node for a lambda and for the arrow that takes JSON apart, as in doc -> 'key'. */
static bool is_lambda(const sk_ast *node) {
    const sk_ast *left = sk_ast_get(node, "lhs");
    return (sk_ast_count(left, "column_names") == 1 || sk_ast_calls(left, "row")) &&
           !sk_ast_is(sk_ast_get(node, "expr"), "class", "CONSTANT");
}

static void walk_arguments(sk_rewriter *rewriter, sk_ast *call) {
    SK_AST_EACH(argument, call, "children") {
        sk_scope *outer = rewriter->scope;
        bool lambda = argument_index > 0 && is_lambda(argument);
        if (lambda)
            push_scope(rewriter, (sk_scope){.kind = SK_SCOPE_LAMBDA, "", call, sk_ast_get(argument, "lhs")});
        walk_any(rewriter, lambda ? sk_ast_get(argument, "expr") : argument);
        rewriter->scope = outer;
    }
}

static void walk_fields(sk_rewriter *rewriter, sk_ast *node) {
    const char *field;
    sk_ast *child;
    json_object_foreach (node, field, child) {
        if (strcmp(field, "children") == 0)
            walk_arguments(rewriter, node);
        else
            walk_any(rewriter, child);
    }
}

static void walk_any(sk_rewriter *rewriter, sk_ast *node) {
    for (size_t i = 0; i < json_array_size(node) && !failed(rewriter); i++)
        walk_any(rewriter, json_array_get(node, i));
    if (!json_is_object(node))
        return;
    if (sk_ast_get(node, "cte_map") != NULL) {
        sk_walk_query(rewriter, node);
        return;
    }
    if (sk_ast_is(node, "class", "COLUMN_REF POSITIONAL_REFERENCE") && rewriter->scope != NULL)
        note_number(node, "scope", rewriter->scope->index + 1);
    if (!sk_ast_is(node, "class", "CONSTANT"))
        walk_fields(rewriter, node);
    if (sk_ast_get(node, "class") != NULL)
        apply_rules(rewriter, node);
}

/* ---- Tables ---- */

static const sk_scope *find_cte(const sk_scope *scope, const sk_ast *table) {
    if (!sk_ast_is(table, "type", "BASE_TABLE") ||
        (sk_ast_get(table, "schema_name") != NULL && !sk_ast_is(table, "schema_name", "recurring")))
        return NULL;
    while (scope != NULL &&
           (scope->kind != SK_SCOPE_CTE || strcasecmp(scope->name, sk_ast_text(table, "table_name")) != 0))
        scope = scope->previous;
    return scope;
}

static const char *name_of(sk_rewriter *rewriter, const sk_ast *table) {
    const char *name = sk_ast_get(table, "alias") != NULL ? sk_ast_text(table, "alias")
                       : sk_ast_get(table, "table_name") != NULL
                           ? sk_ast_text(table, "table_name")
                           : sk_ast_text(sk_ast_get(table, "function"), "function_name");
    return sk_arena_text(rewriter->arena, name);
}

/* A reference to a CTE is marked "cte", and a rule marks one to a system table "system". */
static void walk_table(sk_rewriter *rewriter, sk_ast *table, unsigned level) {
    if (sk_ast_is(table, "type", "JOIN")) {
        walk_table(rewriter, sk_ast_get(table, "left"), level);
        walk_table(rewriter, sk_ast_get(table, "right"), level);
        walk_any(rewriter, sk_ast_get(table, "condition"));
        return;
    }
    if (sk_ast_is(table, "type", "EMPTY") || failed(rewriter))
        return;
    sk_scope *outer = rewriter->scope;
    sk_scope scope = {.level = level,
                      .kind = SK_SCOPE_TABLE,
                      name_of(rewriter, table),
                      table,
                      .first = rewriter->scopes.count};
    size_t system_tables = rewriter->system_tables;
    size_t data_tables = rewriter->data_tables;
    const sk_scope *cte = find_cte(outer, table);
    if (cte != NULL)
        note_number(table, "cte", cte->index + 1);
    if (sk_ast_get(table, "function") != NULL)
        json_object_set_new(sk_ast_get(table, "function"), "in_from", json_true());
    if (sk_ast_is(table, "type", "PIVOT")) {
        walk_table(rewriter, sk_ast_get(table, "source"), ++rewriter->levels);
        walk_any(rewriter, sk_ast_get(table, "aggregates"));
        walk_any(rewriter, sk_ast_get(table, "pivots"));
    } else {
        walk_fields(rewriter, table);
    }
    rewriter->scope = outer;
    EACH_RULE(rule, rewriter)
    if ((*rule)->table != NULL && !failed(rewriter))
        (*rule)->table(rewriter, table);
    bool system = sk_ast_flag(table, "system") || (cte != NULL && cte->system);
    rewriter->system_tables += system;
    rewriter->data_tables += !system && sk_ast_is(table, "type", "BASE_TABLE");
    scope.system = rewriter->system_tables > system_tables && rewriter->data_tables == data_tables;
    push_scope(rewriter, scope);
}

/* ---- Queries ---- */

static void walk_cte(sk_rewriter *rewriter, sk_ast *entry) {
    sk_ast *cte = sk_ast_get(entry, "value");
    sk_ast *query = sk_ast_query(cte);
    sk_scope scope = {.kind = SK_SCOPE_CTE, sk_ast_text(entry, "key"), cte};
    size_t system_tables = rewriter->system_tables;
    size_t data_tables = rewriter->data_tables;
    bool recursive = sk_ast_is(query, "type", "RECURSIVE_CTE_NODE");
    sk_scope *outer = rewriter->scope;
    if (recursive) {
        SK_AST_EACH(inner, sk_ast_get(query, "cte_map"), "map")
        walk_cte(rewriter, inner);
    }
    sk_walk_query(rewriter, recursive ? sk_ast_get(query, "left") : query);
    scope.system = rewriter->system_tables > system_tables && rewriter->data_tables == data_tables;
    if (recursive) {
        push_scope(rewriter, scope);
        sk_walk_query(rewriter, sk_ast_get(query, "right"));
    }
    rewriter->scope = outer;
    push_scope(rewriter, scope);
}

static void walk_select(sk_rewriter *rewriter, sk_ast *select) {
    static const char *const clauses[] = {"where_clause", "group_expressions", "having", "qualify"};
    unsigned level = ++rewriter->levels;
    walk_table(rewriter, sk_ast_get(select, "from_table"), level);
    push_scope(rewriter,
               (sk_scope){.level = level, .kind = SK_SCOPE_SELECT_LIST, "", select, .described = true});
    SK_AST_EACH(item, select, "select_list") {
        walk_any(rewriter, item);
        note_number(select, "walked_items", item_index + 1);
    }
    for (size_t i = 0; i < SK_COUNT(clauses); i++)
        walk_any(rewriter, sk_ast_get(select, clauses[i]));
}

void sk_walk_query(sk_rewriter *rewriter, sk_ast *query) {
    sk_scope *outer = rewriter->scope;
    note_number(query, "first_scope", rewriter->scopes.count);
    EACH_RULE(rule, rewriter)
    if ((*rule)->before_query != NULL)
        (*rule)->before_query(rewriter, query);
    SK_AST_EACH(entry, sk_ast_get(query, "cte_map"), "map")
    walk_cte(rewriter, entry);
    if (sk_ast_is(query, "type", "SELECT_NODE"))
        walk_select(rewriter, query);
    walk_any(rewriter, sk_ast_get(query, "left"));
    walk_any(rewriter, sk_ast_get(query, "right"));
    walk_any(rewriter, sk_ast_get(query, "modifiers"));
    EACH_RULE(rule, rewriter)
    if ((*rule)->query != NULL && !failed(rewriter))
        (*rule)->query(rewriter, query);
    rewriter->scope = outer;
}
