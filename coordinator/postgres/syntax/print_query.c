/* Queries and table references. */
#include "coordinator/postgres/syntax/print.h"

#include "coordinator/postgres/syntax/values.h"

#include <string.h>

static void print_item(sk_printer *printer, const char *before, sk_ast *item) {
    sk_print(printer, before);
    sk_print_expression(printer, item);
    if (sk_ast_get(item, "alias") != NULL) {
        sk_print(printer, " AS ");
        sk_buffer_add_identifier(&printer->out, sk_ast_text(item, "alias"));
    }
}

static void print_sample(sk_printer *printer, const char *before, const sk_ast *node) {
    const sk_ast *sample = sk_ast_get(node, "sample");
    if (sample == NULL)
        return;
    double size = json_number_value(sk_ast_get(sk_ast_get(sample, "sample_size"), "value"));
    json_int_t seed = json_integer_value(sk_ast_get(sample, "seed"));
    sk_buffer_format(&printer->out, "%s%s(%.17g %s)", before, sk_ast_text(sample, "method"), size,
                     sk_ast_flag(sample, "is_percentage") ? "PERCENT" : "ROWS");
    if (seed >= 0)
        sk_buffer_format(&printer->out, " REPEATABLE (%lld)", seed);
}

static void print_parenthesized(sk_printer *printer, const char *before, sk_ast *query) {
    sk_buffer_format(&printer->out, "%s(", before);
    sk_print_query(printer, query);
    sk_print(printer, ")");
}

/* ---- Table references ---- */

void sk_print_alias(sk_printer *printer, const sk_ast *table, const char *name) {
    name = sk_ast_get(table, "alias") != NULL ? sk_ast_text(table, "alias") : name;
    if (name[0] != '\0') {
        sk_print(printer, " AS ");
        sk_buffer_add_identifier(&printer->out, name);
        sk_print_names(printer, "(", table, "column_name_alias", ")");
    }
}

static void print_join(sk_printer *printer, const sk_ast *join) {
    bool plain = sk_ast_is(join, "ref_type", "CROSS POSITIONAL");
    bool nested = sk_ast_is(sk_ast_get(join, "right"), "type", "JOIN");
    sk_print_table(printer, sk_ast_get(join, "left"));
    sk_buffer_format(&printer->out, " %s %s JOIN %s",
                     sk_ast_is(join, "ref_type", "REGULAR") ? "" : sk_ast_text(join, "ref_type"),
                     plain ? "" : sk_ast_text(join, "join_type"), nested ? "(" : "");
    sk_print_table(printer, sk_ast_get(join, "right"));
    sk_print(printer, nested ? ")" : "");
    sk_print_field(printer, " ON ", join, "condition");
    sk_print_names(printer, " USING (", join, "using_columns", ")");
}

static void print_rows(sk_printer *printer, const sk_ast *list) {
    SK_AST_EACH(row, list, "values") {
        for (size_t i = 0; i < json_array_size(row); i++) {
            sk_print(printer, i > 0 ? ", " : row_index == 0 ? "VALUES (" : ", (");
            sk_print_expression(printer, json_array_get(row, i));
        }
        sk_print(printer, ")");
    }
}

/* UNPIVOT's entries name columns. */
static void print_pivot_entry(sk_printer *printer, const sk_ast *entry, bool names) {
    sk_print_field(printer, "", entry, "star_expr");
    SK_AST_EACH(value, entry, "values") {
        sk_print(printer, value_index == 0 ? "(" : ", ");
        if (names)
            sk_buffer_add_identifier(&printer->out, sk_ast_text(value, "value"));
        else if (!sk_ast_add_value(&printer->out, value))
            sk_print_unknown(printer, "PIVOT");
    }
    sk_print(printer, sk_ast_count(entry, "values") > 0 ? ")" : "");
    sk_print_alias(printer, entry, "");
}

static void print_pivot(sk_printer *printer, const sk_ast *pivot) {
    bool unpivot = sk_ast_count(pivot, "unpivot_names") > 0;
    sk_ast *source = sk_ast_get(pivot, "source");
    bool nested = sk_ast_is(source, "type", "JOIN");
    sk_print(printer, nested ? "(" : "");
    sk_print_table(printer, source);
    sk_print(printer, nested ? ")" : "");
    sk_print(printer, !unpivot                              ? " PIVOT ("
                      : sk_ast_flag(pivot, "include_nulls") ? " UNPIVOT INCLUDE NULLS ("
                                                            : " UNPIVOT (");
    sk_print_names(printer, "(", pivot, "unpivot_names", ")");
    SK_AST_EACH(aggregate, pivot, "aggregates")
    print_item(printer, aggregate_index == 0 ? "" : ", ", aggregate);
    sk_print(printer, " FOR");
    SK_AST_EACH(column, pivot, "pivots") {
        sk_print_names(printer, " (", column, "unpivot_names", "");
        sk_print_list(printer, " (", column, "pivot_expressions");
        SK_AST_EACH(entry, column, "entries") {
            sk_print(printer, entry_index == 0 ? ") IN (" : ", ");
            print_pivot_entry(printer, entry, unpivot);
        }
        sk_print(printer, ")");
        if (sk_ast_count(column, "entries") == 0)
            sk_print_unknown(printer, "PIVOT");
    }
    sk_print_names(printer, " GROUP BY ", pivot, "groups", "");
    sk_print(printer, ")");
}

void sk_print_table(sk_printer *printer, sk_ast *table) {
    const char *type = sk_ast_text(table, "type");
    if (!sk_print_begin(printer, table))
        return;
    if (strcmp(type, "BASE_TABLE") == 0) {
        sk_print_qualified(printer, table,
                           (const char *[]){"catalog_name", "schema_name", "table_name", NULL});
    } else if (strcmp(type, "JOIN") == 0) {
        print_join(printer, table);
    } else if (strcmp(type, "SUBQUERY") == 0) {
        print_parenthesized(printer, "", sk_ast_query(table));
    } else if (strcmp(type, "TABLE_FUNCTION") == 0) {
        sk_print_field(printer, "", table, "function");
        sk_print(printer, sk_ast_get(table, "with_ordinality") != NULL ? " WITH ORDINALITY" : "");
    } else if (strcmp(type, "EXPRESSION_LIST") == 0) {
        sk_print(printer, "(");
        print_rows(printer, table);
        sk_print(printer, ")");
    } else if (strcmp(type, "TEMPLATE") == 0) {
        sk_print_template(printer, table);
    } else if (strcmp(type, "PIVOT") == 0) {
        print_pivot(printer, table);
    } else if (strcmp(type, "SHOW_REF") == 0 && sk_ast_get(table, "query") != NULL) {
        print_parenthesized(printer, sk_ast_is(table, "show_type", "SUMMARY") ? "(SUMMARIZE " : "(DESCRIBE ",
                            sk_ast_get(table, "query"));
        sk_print(printer, ")");
    } else {
        sk_print_unknown(printer, strcmp(type, "SHOW_REF") == 0 ? "SHOW" : type);
    }
    sk_print_alias(printer, table, "");
    const sk_ast *version = sk_ast_get(table, "at_clause");
    if (version != NULL) {
        sk_buffer_format(&printer->out, " AT (%s", sk_ast_text(version, "unit"));
        sk_print_field(printer, " => ", version, "expr");
        sk_print(printer, ")");
    }
    print_sample(printer, " TABLESAMPLE ", table);
}

/* ---- Queries ---- */

static void print_ctes(sk_printer *printer, const sk_ast *map) {
    bool recursive = false;
    SK_AST_EACH(entry, map, "map")
    recursive |= sk_ast_is(sk_ast_query(sk_ast_get(entry, "value")), "type", "RECURSIVE_CTE_NODE");
    SK_AST_EACH(entry, map, "map") {
        const sk_ast *cte = sk_ast_get(entry, "value");
        sk_print(printer, entry_index > 0 ? ", " : recursive ? "WITH RECURSIVE " : "WITH ");
        sk_buffer_add_identifier(&printer->out, sk_ast_text(entry, "key"));
        sk_print_names(printer, "(", cte, "aliases", ")");
        sk_print_list(printer, " USING KEY (", cte, "key_targets");
        sk_buffer_format(&printer->out, "%s AS %s", sk_ast_count(cte, "key_targets") > 0 ? ")" : "",
                         sk_ast_text(entry, "hint"));
        print_parenthesized(printer, "", sk_ast_query(cte));
    }
}

static void print_grouping(sk_printer *printer, const sk_ast *select) {
    bool several = sk_ast_count(select, "group_sets") > 1;
    sk_print(printer, sk_ast_is(select, "aggregate_handling", "FORCE_AGGREGATES") ? " GROUP BY ALL" : "");
    SK_AST_EACH(set, select, "group_sets") {
        bool parenthesized = several || json_array_size(set) == 0;
        sk_print(printer, set_index > 0 ? ", " : several ? " GROUP BY GROUPING SETS (" : " GROUP BY ");
        sk_print(printer, parenthesized ? "(" : "");
        for (size_t i = 0; i < json_array_size(set); i++) {
            sk_print(printer, i == 0 ? "" : ", ");
            sk_print_expression(printer, sk_ast_item(select, "group_expressions",
                                                     (size_t)json_integer_value(json_array_get(set, i))));
        }
        sk_print(printer, parenthesized ? ")" : "");
    }
    sk_print(printer, several ? ")" : "");
}

static void print_select(sk_printer *printer, const sk_ast *select) {
    sk_ast *from = sk_ast_get(select, "from_table");
    if (sk_ast_is(from, "type", "EXPRESSION_LIST") && sk_ast_get(from, "column_name_alias") == NULL) {
        print_rows(printer, from);
        return;
    }
    sk_print(printer, "SELECT ");
    SK_AST_EACH(modifier, select, "modifiers") {
        if (sk_ast_is(modifier, "type", "DISTINCT_MODIFIER")) {
            sk_print(printer, "DISTINCT ");
            sk_print_list(printer, "ON (", modifier, "distinct_on_targets");
            sk_print(printer, sk_ast_count(modifier, "distinct_on_targets") > 0 ? ") " : "");
        }
    }
    SK_AST_EACH(item, select, "select_list")
    print_item(printer, item_index == 0 ? "" : ", ", item);
    if (!sk_ast_is(from, "type", "EMPTY")) {
        sk_print(printer, " FROM ");
        sk_print_table(printer, from);
    }
    sk_print_field(printer, " WHERE ", select, "where_clause");
    print_grouping(printer, select);
    sk_print_field(printer, " HAVING ", select, "having");
    sk_print_field(printer, " QUALIFY ", select, "qualify");
    print_sample(printer, " USING SAMPLE ", select);
}

static void print_set_operation(sk_printer *printer, const sk_ast *query) {
    bool recursive = sk_ast_is(query, "type", "RECURSIVE_CTE_NODE");
    bool by_name = sk_ast_is(query, "setop_type", "UNION_BY_NAME");
    bool all = recursive ? sk_ast_flag(query, "union_all") : !json_is_false(sk_ast_get(query, "setop_all"));
    print_parenthesized(printer, "", sk_ast_get(query, "left"));
    sk_buffer_format(&printer->out, " %s%s%s",
                     recursive || by_name ? "UNION" : sk_ast_text(query, "setop_type"), all ? " ALL" : "",
                     by_name ? " BY NAME" : "");
    print_parenthesized(printer, " ", sk_ast_get(query, "right"));
}

void sk_print_query(sk_printer *printer, sk_ast *query) {
    if (!printer->without_ctes)
        print_ctes(printer, sk_ast_get(query, "cte_map"));
    if (sk_ast_is(query, "type", "SELECT_NODE"))
        print_select(printer, query);
    else if (sk_ast_is(query, "type", "SET_OPERATION_NODE RECURSIVE_CTE_NODE"))
        print_set_operation(printer, query);
    else
        sk_print_unknown(printer, sk_ast_text(query, "type"));
    SK_AST_EACH(modifier, query, "modifiers") {
        sk_print_order(printer, " ORDER BY ", modifier, "orders");
        sk_print_field(printer, " LIMIT (", modifier, "limit");
        if (sk_ast_get(modifier, "limit") != NULL)
            sk_print(printer, sk_ast_is(modifier, "type", "LIMIT_PERCENT_MODIFIER") ? ") %" : ")");
        sk_print_field(printer, " OFFSET ", modifier, "offset");
    }
}
