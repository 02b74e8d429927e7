/*
 * current_user, version(), current_setting() and their kin. Each becomes a constant, so that the text means
 * the same to the bind cache, to a second attempt and to a worker that runs it whole. A view keeps those that
 * the engine can bind as they are, and views.c gives them their values when it is read.
 */
#include "coordinator/postgres/rules/rules.h"

#include <inttypes.h>
#include <string.h>

#define VERSION "PostgreSQL " SK_SERVER_VERSION " (Skein " SKEIN_VERSION ")"

static bool replace_with_text(sk_rewriter *rewriter, sk_ast *node, const char *value) {
    rewriter->personal = true;
    return value == NULL ? sk_rewrite(rewriter, node, "CAST(NULL AS VARCHAR)", SK_ASTS())
                         : sk_replace(rewriter, node,
                                      sk_ast_cast(rewriter, sk_string_constant(rewriter, value), "VARCHAR"));
}

/* The first schema of the search path that exists. */
static const char *current_schema(const sk_system_state *session) {
    SK_EACH (schema, session->scope.path) {
        bool exists = sk_is_public_schema(*schema) || strcmp(*schema, session->user) != 0;
        SK_EACH (table, session->cluster->tables)
            exists |= sk_same_schema(table->schema, *schema);
        if (exists)
            return sk_is_public_schema(*schema) ? "public" : *schema;
    }
    return NULL;
}

static bool replace_identity(sk_rewriter *rewriter, sk_ast *node, const char *name) {
    const sk_system_state *session = rewriter->context.session;
    bool user = sk_is_listed(name, "current_user session_user current_role user");
    if (!user && !sk_is_listed(name, "current_database current_catalog current_schema"))
        return false;
    if (rewriter->context.for_view)
        return sk_rewrite(rewriter, node, sk_sql(rewriter, "%s()", user ? "current_user" : name), SK_ASTS());
    return replace_with_text(rewriter, node,
                             sk_is_listed(name, "session_user") ? session->user
                             : user ? sk_system_current_user(session, rewriter->arena)
                             : sk_is_listed(name, "current_schema") ? current_schema(session)
                                                                    : session->scope.database);
}

/* A name that is not a constant is looked up among all of the settings. */
static bool replace_any_setting(sk_rewriter *rewriter, sk_ast *call) {
    const sk_variables *variables = &rewriter->context.session->variables;
    sk_asts arguments = {0};
    sk_buffer text = {0};
    sk_error ignored;
    SK_PUSH(rewriter->arena, arguments, sk_ast_child(call, 0));
    sk_buffer_add_text(&text, "CASE lower($1)");
    for (size_t i = 0; sk_variable_name(i) != NULL; i++) {
        sk_buffer_format(&text, " WHEN lower('%s') THEN $%zu", sk_variable_name(i), i + 2);
        SK_PUSH(rewriter->arena, arguments,
                sk_string_constant(
                    rewriter, sk_variables_show(variables, rewriter->arena, sk_variable_name(i), &ignored)));
    }
    sk_buffer_add_text(&text, sk_ast_child(call, 1) != NULL
                                  ? " END"
                                  : " ELSE error('unrecognized configuration parameter ' || $1) END");
    rewriter->personal = true;
    return sk_rewrite(rewriter, call, sk_buffer_finish(&text, rewriter->arena), arguments);
}

/* In the duckdb dialect, any other name is one of the engine's settings. */
static bool replace_setting(sk_rewriter *rewriter, sk_ast *call) {
    const sk_ast *argument = sk_ast_child(call, 0);
    while (sk_ast_is(argument, "class", "CAST"))
        argument = sk_ast_get(argument, "child");
    const char *name = sk_ast_string(argument);
    if (name == NULL)
        return argument != NULL && replace_any_setting(rewriter, call);
    sk_error error;
    const char *value =
        sk_variables_show(&rewriter->context.session->variables, rewriter->arena, name, &error);
    if (value != NULL || sk_ast_child(call, 1) != NULL)
        return replace_with_text(rewriter, call, value);
    return rewriter->postgres && sk_refuse_node(rewriter, call, error.sqlstate, error.message);
}

/* The statement makes the change, before it sends its row: see statement/set.c. */
static bool replace_set_config(sk_rewriter *rewriter, sk_ast *call) {
    bool listed = false;
    SK_AST_EACH(item, rewriter->root, "select_list")
    listed |= item == call;
    bool alone = listed && sk_ast_is(sk_ast_get(rewriter->root, "from_table"), "type", "EMPTY") &&
                 sk_ast_get(rewriter->root, "where_clause") == NULL;
    return sk_rewrite(
        rewriter, call,
        alone && !rewriter->context.for_view && !rewriter->context.for_workers
            ? "CAST($2 AS VARCHAR)"
            : "CAST(error('set_config() must be an item of a SELECT that has no FROM') AS VARCHAR)",
        sk_ast_children(rewriter, call));
}

static bool rewrite(sk_rewriter *rewriter, sk_ast *node) {
    if (sk_ast_count(node, "column_names") == 1 &&
        sk_is_listed(sk_ast_column_name(node),
                     "current_user session_user current_role user current_catalog current_schema")) {
        const sk_column *column;
        return sk_resolve_column(rewriter, node, &column) == NULL &&
               sk_type_of_alias(rewriter, node) == NULL &&
               replace_identity(rewriter, node, sk_ast_column_name(node));
    }
    if (!sk_ast_is(node, "class", "FUNCTION") || !sk_is_plain_call(node))
        return false;
    if (sk_ast_calls(node, "current_setting"))
        return replace_setting(rewriter, node);
    if (sk_ast_calls(node, "set_config") && sk_ast_count(node, "children") == 3)
        return replace_set_config(rewriter, node);
    if (sk_ast_count(node, "children") > 0)
        return false;
    if (sk_ast_calls(node, "pg_backend_pid")) {
        rewriter->personal = true;
        return sk_rewrite(rewriter, node, sk_sql(rewriter, "%" PRIu32 " + 0", rewriter->context.process),
                          SK_ASTS());
    }
    return sk_ast_calls(node, "version")
               ? replace_with_text(rewriter, node, VERSION)
               : replace_identity(rewriter, node, sk_ast_text(node, "function_name"));
}

const sk_dialect_rule sk_session_dialect_rule = {rewrite};
