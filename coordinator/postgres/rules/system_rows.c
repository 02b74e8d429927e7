/*
 * Only the coordinator has the system tables, and only the workers have data. When a query needs both, each
 * largest part of it that reads system tables alone is run first, and its rows take its place as a constant:
 *
 *     FROM t JOIN skein.workers w ON ...     becomes     FROM t JOIN (SELECT ... unnest('[["w0"], ["w1"]]'))
 * w ON ...
 */
#include "coordinator/postgres/rules/rules.h"

#include "coordinator/postgres/syntax/print.h"

#include <string.h>
#include <strings.h>

static bool is_system(const sk_ast *node, const void *context) {
    (void)context;
    return sk_ast_flag(node, "system") || sk_ast_is(node, "schema", SK_CATALOG_SCHEMA) ||
           strncmp(sk_ast_text(node, "text"), SK_CATALOG_SCHEMA ".", strlen(SK_CATALOG_SCHEMA ".")) == 0;
}

static bool is_data(const sk_ast *node, const void *context) {
    (void)context;
    return sk_ast_is(node, "type", "BASE_TABLE") && !sk_ast_flag(node, "system") &&
           sk_ast_get(node, "cte") == NULL;
}

/* The context counts the scopes outside the part. */
static bool is_outer_cte(const sk_ast *node, const void *context) {
    return sk_ast_get(node, "cte") != NULL &&
           json_integer_value(sk_ast_get(node, "cte")) <= json_integer_value(context);
}

static bool takes_every_column(const sk_ast *node, const void *context) {
    (void)context;
    return sk_ast_is(node, "class", "STAR POSITIONAL_REFERENCE") || sk_ast_is(node, "ref_type", "NATURAL") ||
           sk_ast_get(node, "using_columns") != NULL;
}

static bool names_column(const sk_ast *node, const void *name) {
    SK_AST_EACH(part, node, "column_names")
    if (strcasecmp(json_string_value(part), name) == 0)
        return true;
    return false;
}

/* The workers have no OID types. */
static const char *portable_type(const char *type) {
    sk_error ignored;
    if (sk_type_parse(type, &ignored) != NULL)
        return type;
    bool list = strstr(type, "[]") != NULL;
    return strncmp(type, "pg_oid", strlen("pg_oid")) == 0 ? (list ? "BIGINT[]" : "BIGINT")
           : list                                         ? "VARCHAR[]"
                                                          : "VARCHAR";
}

static const char *fetch(sk_rewriter *rewriter, const char *sql) {
    duckdb_result result;
    const char *rows = "[]";
    rewriter->personal = true;
    if (duckdb_query(sk_binding_connection(rewriter->context.binding), sql, &result) != DuckDBSuccess)
        sk_fail_engine(&rewriter->error, duckdb_result_error(&result));
    duckdb_data_chunk chunk = rewriter->error.kind == SK_ERROR_NONE ? duckdb_fetch_chunk(result) : NULL;
    if (chunk != NULL) {
        duckdb_string_t *text = duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk, 0));
        if (duckdb_string_t_length(*text) < SK_LONGEST_STATEMENT / 2) {
            rows =
                sk_arena_text_n(rewriter->arena, duckdb_string_t_data(text), duckdb_string_t_length(*text));
        } else {
            sk_fail(&rewriter->error, SK_STATE_LIMIT,
                    "a query can send at most %d kB of a system table to the workers",
                    SK_LONGEST_STATEMENT >> 11);
            sk_hint(&rewriter->error, "Filter the system table in a subquery of its own.");
        }
    }
    duckdb_destroy_data_chunk(&chunk);
    duckdb_destroy_result(&result);
    return rows;
}

/*
 * A template of a query that gives the rows of `sql`, or NULL if that does not bind by itself. With `name`,
 * that of the table, it has only the columns that the whole query may use. The binder has applied the access
 * rules to `sql`.
 */
static const char *constant_rows(sk_rewriter *rewriter, const char *sql, const char *name) {
    sk_columns columns = sk_describe_sql(rewriter, sql);
    if (columns.count == 0)
        return NULL;
    bool all = name == NULL || sk_ast_find(rewriter->root, takes_every_column, NULL) != NULL ||
               sk_ast_find(rewriter->root, names_column, name) != NULL;
    const char *cells = "";
    const char *items = "";
    for (size_t i = 0, place = 1; i < columns.count; i++) {
        if (!all && i > 0 && sk_ast_find(rewriter->root, names_column, columns.items[i].name) == NULL)
            continue;
        cells = sk_sql(rewriter, "%s%sCAST(#%zu AS VARCHAR)", cells, i > 0 ? ", " : "", i + 1);
        items = sk_sql(rewriter, "%s%sCAST(skein_row[%zu] AS %s) AS %s", items, i > 0 ? ", " : "", place++,
                       portable_type(columns.items[i].type),
                       sk_quoted_identifier(rewriter, columns.items[i].name));
    }
    const char *rows = fetch(
        rewriter,
        sk_sql(rewriter, "SELECT CAST(to_json(coalesce(list([%s]), [])) AS VARCHAR) FROM (%s)", cells, sql));
    return sk_sql(rewriter,
                  "(SELECT %s FROM (SELECT unnest(CAST(CAST(%s AS JSON) AS VARCHAR[][])) AS skein_row))",
                  items, sk_quoted(rewriter, rows));
}

static const char *sql_of(sk_rewriter *rewriter, const char *before, sk_ast *node,
                          void (*print)(sk_printer *, sk_ast *), const char *after) {
    sk_printer printer = {rewriter->arena};
    sk_print(&printer, before);
    print(&printer, node);
    sk_print(&printer, after);
    return sk_print_finish(&printer);
}

static bool replace_query(sk_rewriter *rewriter, sk_ast *query) {
    if (sk_ast_find(query, is_data, NULL) != NULL ||
        sk_ast_find(query, is_outer_cte, sk_ast_get(query, "first_scope")) != NULL)
        return false;
    const char *rows = constant_rows(rewriter, sql_of(rewriter, "", query, sk_print_query, ""), NULL);
    if (rows == NULL)
        return false;
    sk_ast_keep(rewriter, json_copy(query));
    json_object_clear(query);
    json_object_update_new(query, json_pack("{s:s,s:{},s:[{s:s}],s:{}}", "type", "SELECT_NODE", "cte_map",
                                            "select_list", "class", "STAR", "from_table"));
    sk_rewrite_table(rewriter, sk_ast_get(query, "from_table"), rows, SK_ASTS());
    return true;
}

static bool replace_table(sk_rewriter *rewriter, sk_ast *table) {
    const char *name = sk_ast_get(table, "alias") != NULL ? sk_ast_text(table, "alias")
                       : sk_ast_get(table, "function") != NULL
                           ? sk_ast_text(sk_ast_get(table, "function"), "function_name")
                           : sk_ast_text(table, "table_name");
    name = sk_arena_text(rewriter->arena, name);
    const char *rows =
        constant_rows(rewriter, sql_of(rewriter, "SELECT * FROM ", table, sk_print_table, ""), name);
    if (rows != NULL) {
        sk_rewrite_table(rewriter, table, rows, SK_ASTS());
        sk_ast_set_text(table, "alias", name);
        json_object_del(table, "column_name_alias");
        json_object_del(table, "sample");
    }
    return rows != NULL;
}

/* A regclass is compared as its OID, and otherwise shown as its name. */
static bool replace_call(sk_rewriter *rewriter, sk_ast *call, bool compared) {
    const char *type = sk_type_text_of(rewriter, call);
    bool as_oid = compared && type != NULL && strncmp(type, "reg", strlen("reg")) == 0;
    const char *rows = constant_rows(
        rewriter, sql_of(rewriter, "SELECT ", call, sk_print_expression, as_oid ? "::BIGINT AS v" : " AS v"),
        NULL);
    return rows != NULL && sk_rewrite(rewriter, call, rows, SK_ASTS());
}

static void replace_parts(sk_rewriter *rewriter, sk_ast *node, bool compared) {
    if (rewriter->error.kind != SK_ERROR_NONE ||
        (sk_ast_get(node, "cte_map") != NULL &&
         (sk_ast_find(node, is_system, NULL) == NULL || replace_query(rewriter, node))))
        return;
    if (is_system(node, NULL) && (sk_ast_flag(node, "system") ? replace_table(rewriter, node)
                                                              : replace_call(rewriter, node, compared)))
        return;
    for (size_t i = 0; i < json_array_size(node); i++)
        replace_parts(rewriter, json_array_get(node, i), false);
    for (void *each = json_object_iter(node); each != NULL; each = json_object_iter_next(node, each))
        replace_parts(rewriter, json_object_iter_value(each), sk_ast_is(node, "class", "COMPARISON"));
}

static void rewrite(sk_rewriter *rewriter, sk_ast *query) {
    if (query == rewriter->root && !rewriter->context.for_view &&
        sk_ast_find(query, is_system, NULL) != NULL &&
        (rewriter->context.for_workers || sk_ast_find(query, is_data, NULL) != NULL))
        replace_parts(rewriter, query, false);
}

const sk_dialect_rule sk_system_rows_dialect_rule = {.query = rewrite};
