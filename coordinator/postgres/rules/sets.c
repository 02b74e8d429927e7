/*
 * Functions that return sets. In a select list, one is unnest() of a list. In FROM it is a subquery of that,
 * unless the engine has a table function for it; and its alias names its one column too.
 */
#include "coordinator/postgres/rules/rules.h"

#include "coordinator/postgres/syntax/print.h"

#include <string.h>

#define ENGINE_FUNCTIONS "generate_series range unnest repeat json_each json_tree"

/* Gives the arguments the types that the engine's own generate_series needs. Returns false for numerics,
 * which it lacks. */
static bool type_series(sk_rewriter *rewriter, sk_ast *call) {
    unsigned found = 0;
    SK_AST_EACH(argument, call, "children")
    found |= sk_category_of(rewriter, argument);
    if (found & (SK_IS_NUMERIC | SK_IS_FLOAT))
        return false;
    bool moments = found & (SK_IS_DATE | SK_IS_TIMESTAMP | SK_IS_TIMESTAMPTZ | SK_IS_INTERVAL);
    const char *bounds = !moments                                                  ? "BIGINT"
                         : found & SK_IS_TIMESTAMP && !(found & SK_IS_TIMESTAMPTZ) ? "TIMESTAMP"
                                                                                   : "TIMESTAMPTZ";
    SK_AST_EACH(argument, call, "children")
    if (moments || sk_is_untyped(argument))
        sk_replace(rewriter, argument,
                   sk_ast_cast(rewriter, argument, moments && argument_index == 2 ? "INTERVAL" : bounds));
    return true;
}

static bool is_narrow(sk_rewriter *rewriter, const sk_ast *call) {
    bool narrow = true;
    SK_AST_EACH(argument, call, "children")
    narrow &= sk_category_of(rewriter, argument) == SK_IS_INTEGER &&
              sk_type_of(rewriter, argument)->kind <= SK_KIND_INTEGER;
    return narrow;
}

static bool rewrite_series(sk_rewriter *rewriter, sk_ast *call) {
    sk_asts arguments = sk_ast_children(rewriter, call);
    if (arguments.count == 2)
        SK_PUSH(rewriter->arena, arguments, sk_template(rewriter, "1", SK_ASTS()));
    bool narrow = is_narrow(rewriter, call);
    if (!type_series(rewriter, call)) {
        SK_EACH (argument, arguments)
            *argument = sk_to_exact(rewriter, *argument);
        return sk_rewrite_as_set(
            rewriter, call,
            sk_template(rewriter,
                        "list_transform(range(if(sign($2 - $1) = -sign($3), 0, CAST(postgres_div($2 - $1, "
                        "$3) AS BIGINT) + 1)), lambda skein_step: $1 + skein_step * $3)",
                        arguments),
            "");
    }
    if (sk_ast_flag(call, "in_from")) {
        json_object_set_new(call, "narrow", json_boolean(narrow));
        json_object_del(call, "schema");
        return rewriter->changed = true;
    }
    return sk_rewrite_as_set(
        rewriter, call,
        sk_template(rewriter,
                    narrow ? "CAST(generate_series($1, $2, $3) AS INTEGER[])" : "generate_series($1, $2, $3)",
                    arguments),
        "");
}

/* Tools write these with pg_catalog, or over its tables or an array's bounds, whatever the dialect. */
static bool has_postgres_meaning(sk_rewriter *rewriter, const sk_ast *call) {
    sk_tokens source = sk_spelling_source(&rewriter->spelling, call);
    return rewriter->postgres || sk_peek(source, "pg_catalog") ||
           sk_peek(source, "generate_series ( array_lower") || sk_reads_system_column(rewriter, call);
}

static bool rewrite(sk_rewriter *rewriter, sk_ast *call) {
    size_t count = sk_ast_count(call, "children");
    if (!sk_ast_calls(call, "generate_series unnest") || !sk_is_plain_call(call) ||
        !has_postgres_meaning(rewriter, call))
        return false;
    json_object_set_new(call, "names_column", json_true());
    return sk_ast_calls(call, "generate_series") && (count == 2 || count == 3) &&
           rewrite_series(rewriter, call);
}

/* ---- In FROM ---- */

/* The spelling has put each column's type after its name, as in "a int". */
static const char *record_columns(sk_rewriter *rewriter, sk_ast *table) {
    const char *list = "";
    SK_AST_EACH(column, table, "column_name_alias") {
        sk_tokens definition = sk_tokenize(rewriter->arena, json_string_value(column));
        const char *name = sk_accept_name(rewriter->arena, &definition, true);
        bool json = sk_peek(definition, "json") || sk_peek(definition, "jsonb");
        const char *type = json ? "JSON"
                           : sk_peek(definition, "numeric") && definition.end - definition.next == 1
                               ? "DECIMAL(38,18)"
                           : sk_peek(definition, "float") ? "DOUBLE"
                                                          : sk_render(rewriter->arena, definition, SIZE_MAX);
        if (name == NULL || type[0] == '\0' || strpbrk(type, "${}") != NULL)
            break;
        list = sk_sql(rewriter, "%s%sCAST(postgres_json_get%s(skein_item, %s) AS %s)", list,
                      column_index > 0 ? ", " : "", json || strchr(type, '[') != NULL ? "" : "_text",
                      sk_quoted(rewriter, name), type);
        json_string_set(column, name);
    }
    if (list[0] == '\0')
        sk_refuse_node(rewriter, table, SK_STATE_SYNTAX,
                       "a column definition list is required for functions returning \"record\"");
    return list;
}

static void make_subquery(sk_rewriter *rewriter, sk_ast *table, const char *columns, const char *name,
                          sk_asts lists) {
    const char *ordinality =
        sk_ast_get(table, "with_ordinality") == NULL ? "" : ", skein_place AS ordinality";
    const char *item = lists.count > 1 ? "list_zip($1)" : "$1";
    if (lists.count > 1) {
        columns = "skein_item[1] AS unnest";
        for (size_t i = 2; i <= lists.count; i++)
            columns = sk_sql(rewriter, "%s, skein_item[%zu]", columns, i);
    }
    const char *places = ordinality[0] != '\0'
                             ? sk_sql(rewriter, ", unnest(generate_series(1, len(%s))) AS skein_place", item)
                             : "";
    if (sk_ast_get(table, "alias") == NULL)
        sk_ast_set_text(table, "alias", name);
    sk_rewrite_table(rewriter, table,
                     sk_sql(rewriter, "(SELECT %s%s FROM (SELECT unnest(%s) AS skein_item%s))", columns,
                            ordinality, item, places),
                     SK_ASTS(sk_comma_list(rewriter, lists)));
}

static void rewrite_table(sk_rewriter *rewriter, sk_ast *table) {
    sk_ast *call = sk_ast_get(table, "function");
    if (call == NULL || sk_ast_flag(table, "system"))
        return;
    sk_tokens source = sk_spelling_source(&rewriter->spelling, call);
    (void)(sk_accept(&source, "pg_catalog .") || sk_accept(&source, "information_schema ."));
    const char *name = sk_accept_name(rewriter->arena, &source, true);
    name = name != NULL ? name : "unnest";
    const char *set = sk_ast_text(call, "set");
    const char *column =
        sk_quoted_identifier(rewriter, set[0] != '\0'                       ? set
                                       : sk_ast_get(table, "alias") != NULL ? sk_ast_text(table, "alias")
                                                                            : name);
    if (sk_ast_get(call, "set") != NULL) {
        const char *columns = strcmp(set, "record") == 0      ? record_columns(rewriter, table)
                              : strcmp(set, "key value") == 0 ? "skein_item.key, skein_item.value"
                                                              : sk_sql(rewriter, "skein_item AS %s", column);
        make_subquery(rewriter, table, columns, name, SK_ASTS(sk_ast_child(call, 0)));
        json_object_set_new(table, "single", json_boolean(strcmp(set, "value") == 0));
    } else if (sk_ast_calls(call, "unnest") && sk_ast_count(call, "children") > 1 &&
               sk_ast_get(sk_ast_child(call, 1), "alias") == NULL) {
        make_subquery(rewriter, table, "", name, sk_ast_children(rewriter, call));
    } else if (sk_ast_flag(call, "names_column")) {
        if (sk_ast_get(table, "alias") == NULL)
            sk_ast_set_text(table, "alias", name);
        if (sk_ast_get(table, "column_name_alias") == NULL)
            json_object_set_new(table, "column_name_alias", json_pack("[O]", sk_ast_get(table, "alias")));
        if (sk_ast_flag(call, "narrow"))
            sk_rewrite_table(
                rewriter, table, "(SELECT * REPLACE (CAST(skein_item AS INTEGER) AS skein_item) FROM $1)",
                SK_ASTS(sk_ast_keep(rewriter, json_pack("{s:s,s:O,s:s,s:[s],s:O*}", "type", "TABLE_FUNCTION",
                                                        "function", call, "alias", "skein_series",
                                                        "column_name_alias", "skein_item", "with_ordinality",
                                                        sk_ast_get(table, "with_ordinality")))));
        rewriter->changed = true;
    } else if (!sk_ast_calls(call, ENGINE_FUNCTIONS) && sk_type_text_of(rewriter, call) != NULL) {
        /* Any other function gives one row. A macro of the coordinator's may be a set by itself. */
        if (sk_ast_get(table, "alias") == NULL)
            sk_ast_set_text(table, "alias", name);
        sk_rewrite_table(rewriter, table,
                         sk_sql(rewriter, "(SELECT $1 AS %s%s)", column,
                                sk_ast_get(table, "with_ordinality") != NULL
                                    ? ", CAST(row_number() OVER () AS BIGINT) AS ordinality"
                                    : ""),
                         SK_ASTS(call));
    }
}

/* In SELECT e FROM json_array_elements(a) e, the column is called value, and e is that value too. */
static bool rewrite_expression(sk_rewriter *rewriter, sk_ast *node) {
    const sk_scope *scope = sk_ast_count(node, "column_names") == 1 ? rewriter->scope : NULL;
    while (scope != NULL &&
           !(sk_ast_flag(scope->node, "single") && sk_is_listed(sk_ast_column_name(node), scope->name)))
        scope = scope->previous;
    const sk_column *column;
    sk_scope *table = scope != NULL ? sk_resolve_column(rewriter, node, &column) : NULL;
    if (table == NULL || table != scope || column != NULL || table->columns.count != 1)
        return rewrite(rewriter, node);
    json_array_append_new(sk_ast_get(node, "column_names"), json_string(table->columns.items[0].name));
    return sk_rewrite(rewriter, node, "$1", SK_ASTS(node));
}

/* ---- Under GROUP BY ---- */

static bool is_set(const sk_ast *node, const void *context) {
    (void)context;
    return sk_ast_get(node, "set") != NULL || sk_ast_calls(node, "unnest");
}

static const char *text_of(sk_rewriter *rewriter, sk_ast *expression) {
    sk_printer printer = {rewriter->arena};
    sk_print_expression(&printer, expression);
    const char *text = sk_print_finish(&printer);
    return text != NULL ? text : "";
}

/* SELECT unnest(a), count(*) FROM t GROUP BY 1 expands the rows first, so the set moves into FROM. */
static void move_grouped_set(sk_rewriter *rewriter, sk_ast *select) {
    SK_AST_EACH(group, select, "group_expressions") {
        int64_t place = 0;
        SK_AST_EACH(item, select, "select_list") {
            sk_ast *set = sk_ast_find(item, sk_ast_has_class, "SUBQUERY") == NULL
                              ? sk_ast_find(item, is_set, NULL)
                              : NULL;
            if (set == NULL)
                continue;
            bool same = strcmp(text_of(rewriter, group), text_of(rewriter, item)) == 0;
            bool named = sk_ast_is(item, "alias", sk_ast_column_name(group)) ||
                         sk_ast_is(item, "label", sk_ast_column_name(group));
            if (!same && !named && !(sk_ast_integer(group, &place) && (size_t)place == item_index + 1))
                continue;
            if (sk_ast_flag(select, "moved_set")) {
                sk_refuse_node(rewriter, set, SK_STATE_UNSUPPORTED,
                               "GROUP BY can have only one function that returns a set");
                return;
            }
            sk_ast *from = sk_ast_get(select, "from_table");
            bool empty = sk_ast_is(from, "type", "EMPTY");
            sk_rewrite_table(rewriter, from,
                             empty ? "(SELECT $2 AS skein_item)" : "$1 CROSS JOIN (SELECT $2 AS skein_item)",
                             SK_ASTS(sk_ast_keep(rewriter, json_copy(from)), sk_ast_copy(rewriter, set)));
            json_object_del(from, "alias");
            json_object_del(from, "sample");
            sk_rewrite(rewriter, set, "skein_item", SK_ASTS());
            sk_replace(rewriter, group, item);
            json_object_set_new(select, "moved_set", json_true());
        }
    }
}

const sk_dialect_rule sk_sets_dialect_rule = {
    .expression = rewrite_expression, .table = rewrite_table, .query = move_grouped_set};
