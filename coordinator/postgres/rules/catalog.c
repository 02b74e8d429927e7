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

/* The catalog's functions that return rows of several columns. Skein has no partitions as PostgreSQL has. */
static const struct {
    const char *name;
    size_t arguments;
    const char *template;
} ROW_FUNCTIONS[] = {
    {"pg_options_to_table", 1,
     "(SELECT split_part(skein_item, '=', 1) AS option_name, "
     "nullif(regexp_replace(skein_item, '^[^=]*=', ''), skein_item) AS option_value "
     "FROM (SELECT unnest(CAST($1 AS VARCHAR[])) AS skein_item))"},
    {"pg_available_extensions", 0, "(FROM " SK_CATALOG_SCHEMA ".pg_available_extensions)"},
    {"pg_partition_tree", 1,
     "(SELECT NULL::regclass AS relid, NULL::regclass AS parentrelid, false AS isleaf, "
     "0 AS level WHERE false)"},
};

static void expand_row_function(sk_rewriter *rewriter, sk_ast *table) {
    sk_ast *call = sk_ast_get(table, "function");
    for (size_t i = 0; i < SK_COUNT(ROW_FUNCTIONS); i++) {
        if (!sk_ast_calls(call, ROW_FUNCTIONS[i].name) ||
            sk_ast_count(call, "children") != ROW_FUNCTIONS[i].arguments)
            continue;
        if (sk_ast_get(table, "alias") == NULL)
            sk_ast_set_text(table, "alias", ROW_FUNCTIONS[i].name);
        sk_rewrite_table(rewriter, table, ROW_FUNCTIONS[i].template, sk_ast_children(rewriter, call));
        if (ROW_FUNCTIONS[i].arguments == 0)
            json_object_set_new(table, "system", json_true());
        return;
    }
}

static void move_table(sk_rewriter *rewriter, sk_ast *table) {
    expand_row_function(rewriter, table);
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

/* The table of pg_catalog that a scope reads, or NULL. */
static const sk_catalog_relation *catalog_table_in(const sk_scope *scope) {
    const sk_catalog_relation *relation = NULL;
    const char *schema;
    for (size_t i = 0; sk_ast_is(scope->node, "schema_name", SK_CATALOG_SCHEMA) &&
                       (relation = sk_catalog_relation_at(i, &schema)) != NULL;
         i++)
        if (relation->oid != 0 && sk_ast_is(scope->node, "table_name", relation->name))
            break;
    return relation;
}

/* A catalog table has the hidden column tableoid. Its first column is NULL only where an outer join made it
 * so. */
static bool replace_tableoid(sk_rewriter *rewriter, sk_ast *reference) {
    const sk_column *column;
    size_t parts = sk_ast_count(reference, "column_names");
    if (!sk_is_listed(sk_ast_column_name(reference), "tableoid") ||
        (parts == 1 && sk_resolve_column(rewriter, reference, &column) != NULL))
        return false;
    const char *table = parts == 2 ? json_string_value(sk_ast_item(reference, "column_names", 0)) : NULL;
    const sk_scope *scope = rewriter->scope;
    while (scope != NULL && (scope->kind != SK_SCOPE_TABLE || (table && strcasecmp(scope->name, table) != 0)))
        scope = scope->previous;
    const sk_catalog_relation *relation = scope != NULL ? catalog_table_in(scope) : NULL;
    return relation != NULL &&
           sk_rewrite(
               rewriter, reference,
               sk_sql(rewriter, "CASE WHEN $1 IS NOT NULL THEN CAST(%u AS pg_oid) END", relation->oid),
               SK_ASTS(sk_ast_keep(rewriter, json_pack("{ss ss s[ss%]}", "class", "COLUMN_REF", "type",
                                                       "COLUMN_REF", "column_names", scope->name,
                                                       relation->columns, strcspn(relation->columns, " ")))));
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
    /* No function of the catalog has arguments to show, and it has no operators. */
    type = sk_is_listed(type, "regprocedure regoperator") ? "regproc" : type;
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
    return sk_ast_is(node, "class", "CAST") ? cast_to_catalog_type(rewriter, node)
           : sk_ast_is(node, "class", "FUNCTION WINDOW")
               ? move_function(rewriter, node)
               : shorten_column(rewriter, node) || replace_tableoid(rewriter, node);
}

/* An int2vector or oidvector is a list here, but as a result it has PostgreSQL's text, such as "1 3". */
static void print_vectors(sk_rewriter *rewriter, sk_ast *query) {
    SK_AST_EACH(item, query, "select_list")
    if (query == rewriter->root &&
        sk_is_listed(sk_ast_column_name(item), "indkey indcollation indclass indoption proargtypes") &&
        sk_reads_system_column(rewriter, item))
        sk_rewrite(rewriter, item, "array_to_string($1, ' ')", SK_ASTS(item));
}

const sk_dialect_rule sk_catalog_dialect_rule = {
    .expression = rewrite, .table = move_table, .query = print_vectors};
