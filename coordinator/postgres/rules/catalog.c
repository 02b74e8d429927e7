/* Sends pg_catalog's and information_schema's names to the coordinator's own, since the engine has schemas of
 * those names. */
#include "coordinator/postgres/rules/rules.h"

#include "coordinator/system/functions.h"
#include "coordinator/system/relations.h"

#include <string.h>
#include <strings.h>

static bool is_data(const sk_rewriter *rewriter, const char *name) {
    const sk_system_state *session = rewriter->context.session;
    sk_texts schemas = sk_scope_schemas(rewriter->arena, &session->scope, NULL);
    SK_EACH (schema, schemas)
        if (sk_cluster_table_in(session->cluster, *schema, name) != NULL ||
            sk_find_view(session->cluster->views, *schema, name) != NULL)
            return true;
    return false;
}

static void move_table(sk_rewriter *rewriter, sk_ast *table) {
    const char *name = sk_ast_text(table, "table_name");
    const char *schema =
        sk_ast_is(table, "schema_name", "information_schema") ? SK_INFORMATION_SCHEMA : SK_CATALOG_SCHEMA;
    bool qualified = sk_ast_is(table, "schema_name", "pg_catalog information_schema");
    bool bare = sk_ast_get(table, "schema_name") == NULL && sk_ast_get(table, "cte") == NULL &&
                strncasecmp(name, "pg_", 3) == 0;
    if ((qualified || (bare && !is_data(rewriter, name))) && sk_pg_catalog_has_table(schema, name)) {
        sk_ast_set_text(table, "schema_name", schema);
        json_object_del(table, "catalog_name");
        rewriter->changed = true;
    }
    const char *function = sk_ast_text(sk_ast_get(table, "function"), "function_name");
    if (sk_ast_is(table, "schema_name",
                  "pg_catalog information_schema skein " SK_CATALOG_SCHEMA " " SK_INFORMATION_SCHEMA) ||
        strncasecmp(function, "duckdb_", strlen("duckdb_")) == 0 ||
        sk_is_listed(function, "pg_timezone_names"))
        json_object_set_new(table, "system", json_true());
}

/* pg_catalog.pg_class.oid is pg_class.oid. */
static bool shorten_column(sk_rewriter *rewriter, sk_ast *reference) {
    if (sk_ast_count(reference, "column_names") == 3 &&
        sk_is_listed(json_string_value(sk_ast_item(reference, "column_names", 0)),
                     "pg_catalog information_schema")) {
        json_array_remove(sk_ast_get(reference, "column_names"), 0);
        rewriter->changed = true;
    }
    return false;
}

static bool move_function(sk_rewriter *rewriter, sk_ast *call) {
    bool qualified = sk_ast_is(call, "schema", "pg_catalog information_schema");
    if ((qualified || sk_ast_get(call, "schema") == NULL) &&
        sk_pg_catalog_has_function(sk_ast_text(call, "function_name"))) {
        sk_ast_set_text(call, "schema", SK_CATALOG_SCHEMA);
        json_object_set_new(call, "rewritten", json_true());
    } else if (qualified) {
        json_object_del(call, "schema");
    } else {
        return false;
    }
    rewriter->changed = true;
    return true;
}

static bool cast_to_catalog_type(sk_rewriter *rewriter, sk_ast *cast) {
    const char *type = sk_ast_text(cast, "written");
    const char *dimensions = strstr(sk_ast_text(cast, "target"), "[]") != NULL ? "[]" : "";
    sk_ast *value = sk_ast_get(cast, "child");
    if (sk_is_listed(type, "regclass regtype regproc regnamespace regrole") && dimensions[0] == '\0')
        return sk_rewrite(rewriter, cast, sk_sql(rewriter, SK_CATALOG_SCHEMA ".%s($1)", type),
                          SK_ASTS(value));
    if (sk_is_listed(type, "name"))
        type = "VARCHAR";
    else if (sk_is_listed(type, "oid") && rewriter->data_tables == 0 && !rewriter->context.for_workers)
        type = "pg_oid";
    else if (!sk_is_listed(type, "regclass regtype regproc regnamespace regrole"))
        return false;
    type = sk_sql(rewriter, "%s%s", type, dimensions);
    return sk_replace(rewriter, cast,
                      dimensions[0] != '\0' ? sk_to_array(rewriter, value, type)
                                            : sk_ast_cast(rewriter, value, type));
}

static bool rewrite(sk_rewriter *rewriter, sk_ast *node) {
    /* The engine compares bytes, as the collation C does. */
    if (sk_ast_is(node, "collation", "pg_catalog.default pg_catalog.C default") ||
        (rewriter->postgres && sk_ast_is(node, "collation", "C POSIX ucs_basic")))
        return sk_replace(rewriter, node, sk_ast_get(node, "child"));
    return sk_ast_is(node, "class", "CAST")              ? cast_to_catalog_type(rewriter, node)
           : sk_ast_is(node, "class", "FUNCTION WINDOW") ? move_function(rewriter, node)
                                                         : shorten_column(rewriter, node);
}

const sk_dialect_rule sk_catalog_dialect_rule = {.expression = rewrite, .table = move_table};
