/* Expressions, and what all of the printer shares. An operator always gets parentheses, so precedence plays
 * no part. */
#include "coordinator/postgres/syntax/print.h"

#include "coordinator/postgres/syntax/values.h"
#include "skein/lexer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void sk_print_unknown(sk_printer *printer, const char *what) {
    if (printer->error.kind == SK_ERROR_NONE)
        sk_fail(&printer->error, SK_STATE_UNSUPPORTED,
                "this use of %s cannot be combined with PostgreSQL's syntax", what);
}

bool sk_print_begin(sk_printer *printer, sk_ast *node) {
    if (printer->error.kind != SK_ERROR_NONE || !sk_check_statement_size(printer->out.size, &printer->error))
        return false;
    const sk_ast *location = sk_ast_get(node, "query_location");
    if (printer->substitute == NULL && json_is_integer(location)) {
        SK_PUSH(printer->arena, printer->places, (uint32_t)printer->out.size);
        SK_PUSH(printer->arena, printer->places, (uint32_t)json_integer_value(location));
    }
    return printer->substitute == NULL || !printer->substitute(printer, node);
}

const char *sk_print_finish(sk_printer *printer) {
    const char *text = sk_buffer_finish(&printer->out, printer->arena);
    return printer->error.kind == SK_ERROR_NONE ? text : NULL;
}

void sk_print_field(sk_printer *printer, const char *before, const sk_ast *node, const char *field) {
    if (sk_ast_get(node, field) != NULL) {
        sk_print(printer, before);
        sk_print_expression(printer, sk_ast_get(node, field));
    }
}

void sk_print_list(sk_printer *printer, const char *before, const sk_ast *node, const char *field) {
    SK_AST_EACH(item, node, field) {
        sk_print(printer, item_index == 0 ? before : ", ");
        sk_print_expression(printer, item);
    }
}

void sk_print_names(sk_printer *printer, const char *before, const sk_ast *node, const char *field,
                    const char *after) {
    SK_AST_EACH(name, node, field) {
        sk_print(printer, name_index == 0 ? before : ", ");
        sk_buffer_add_identifier(&printer->out, json_string_value(name));
    }
    sk_print(printer, sk_ast_count(node, field) > 0 ? after : "");
}

void sk_print_order(sk_printer *printer, const char *before, const sk_ast *node, const char *field) {
    SK_AST_EACH(key, node, field) {
        const char *nulls = sk_ast_text(key, "null_order");
        sk_print_field(printer, key_index == 0 ? before : ", ", key, "expression");
        sk_print(printer, sk_ast_is(key, "type", "DESCENDING")  ? " DESC"
                          : sk_ast_is(key, "type", "ASCENDING") ? " ASC"
                                                                : "");
        sk_print(printer, strstr(nulls, "FIRST") != NULL  ? " NULLS FIRST"
                          : strstr(nulls, "LAST") != NULL ? " NULLS LAST"
                                                          : "");
    }
}

void sk_print_qualified(sk_printer *printer, const sk_ast *node, const char *const *fields) {
    for (; *fields != NULL; fields++) {
        if (sk_ast_text(node, *fields)[0] != '\0') {
            sk_buffer_add_identifier(&printer->out, sk_ast_text(node, *fields));
            sk_print(printer, fields[1] != NULL ? "." : "");
        }
    }
}

/* ---- Calls ---- */

static void print_bound(sk_printer *printer, const sk_ast *window, const char *bound, const char *distance) {
    const char *kind = sk_ast_text(window, bound);
    sk_print_field(printer, "", window, distance);
    sk_print(printer, kind[0] == 'U' ? "UNBOUNDED" : "");
    sk_print(printer, kind[0] == 'C'                      ? "CURRENT ROW"
                      : strstr(kind, "PRECEDING") != NULL ? " PRECEDING"
                                                          : " FOLLOWING");
}

static void print_window(sk_printer *printer, const sk_ast *window) {
    const char *start = sk_ast_text(window, "start");
    const char *end = sk_ast_text(window, "end");
    const char *exclusion = sk_ast_text(window, "exclude_clause");
    sk_print(printer, " OVER (");
    sk_print_list(printer, "PARTITION BY ", window, "partitions");
    sk_print_order(printer, " ORDER BY ", window, "orders");
    if (strcmp(start, "UNBOUNDED_PRECEDING") != 0 || strcmp(end, "CURRENT_ROW_RANGE") != 0 ||
        exclusion[0] != '\0') {
        const char *unit = start[0] != 'U' ? start : end[0] != 'U' ? end : "_ROWS";
        sk_buffer_format(&printer->out, " %s BETWEEN ", strrchr(unit, '_') + 1);
        print_bound(printer, window, "start", "start_expr");
        sk_print(printer, " AND ");
        print_bound(printer, window, "end", "end_expr");
    }
    if (exclusion[0] != '\0')
        sk_buffer_format(&printer->out, " EXCLUDE %s", exclusion[0] == 'C' ? "CURRENT ROW" : exclusion);
    sk_print(printer, ")");
}

/* All that follows the arguments of a call. */
static void print_call_ending(sk_printer *printer, const sk_ast *call, bool has_arguments) {
    bool window = sk_ast_is(call, "class", "WINDOW");
    const sk_ast *order = sk_ast_get(call, "order_bys");
    sk_print_order(printer, has_arguments ? " ORDER BY " : ") WITHIN GROUP (ORDER BY ", order, "orders");
    sk_print_order(printer, " ORDER BY ", call, "arg_orders");
    sk_print(printer, sk_ast_flag(call, "ignore_nulls") ? " IGNORE NULLS" : "");
    sk_print_field(printer, ") FILTER (WHERE ", call, window ? "filter_expr" : "filter");
    sk_print(printer, sk_ast_flag(call, "export_state") ? ") EXPORT_STATE" : ")");
    if (window)
        print_window(printer, call);
}

static void print_operator_call(sk_printer *printer, const sk_ast *call) {
    const char *name = sk_ast_text(call, "function_name");
    bool postfix = strstr(name, "__postfix") != NULL;
    bool binary = sk_ast_count(call, "children") == 2;
    if (isalpha((unsigned char)name[0]) || strpbrk(name, "#?") != NULL) {
        sk_fail(&printer->error, "42883", "the operator %s does not exist for these operands", name);
        return;
    }
    sk_print(printer, "(");
    if (binary || postfix)
        sk_print_expression(printer, sk_ast_child(call, 0));
    sk_buffer_format(&printer->out, " %.*s ", (int)strcspn(name, "_"), name);
    if (!postfix)
        sk_print_expression(printer, sk_ast_child(call, binary));
    sk_print(printer, ")");
}

static void print_call(sk_printer *printer, const sk_ast *call) {
    if (sk_ast_flag(call, "is_operator")) {
        print_operator_call(printer, call);
        return;
    }
    sk_print_qualified(printer, call, (const char *[]){"catalog", "schema", "function_name", NULL});
    sk_print(printer, sk_ast_flag(call, "distinct") ? "(DISTINCT " : "(");
    SK_AST_EACH(argument, call, "children") {
        sk_print(printer, argument_index == 0 ? "" : ", ");
        if (sk_ast_get(argument, "alias") != NULL) {
            sk_buffer_add_identifier(&printer->out, sk_ast_text(argument, "alias"));
            sk_print(printer, " := ");
        }
        sk_print_expression(printer, argument);
    }
    sk_print_field(printer, ", ", call, "offset_expr");
    sk_print_field(printer, ", ", call, "default_expr");
    print_call_ending(printer, call, sk_ast_count(call, "children") > 0);
}

void sk_print_template(sk_printer *printer, const sk_ast *node) {
    const sk_ast *call = sk_ast_get(node, "aggregate");
    for (const char *at = sk_ast_text(node, "text"); *at != '\0';) {
        size_t size = *at == '\'' || *at == '"' ? sk_token_after(at, 0).end : strcspn(at, "'\"${}");
        sk_buffer_add(&printer->out, at, size);
        at += size;
        if (*at == '$') {
            char *end;
            sk_ast *argument = sk_ast_child(node, strtoul(at + 1, &end, 10) - 1);
            (sk_ast_get(argument, "class") != NULL     ? sk_print_expression
             : sk_ast_get(argument, "cte_map") != NULL ? sk_print_query
                                                       : sk_print_table)(printer, argument);
            at = end;
        } else if (*at == '{') {
            sk_print(printer, sk_ast_flag(call, "distinct") ? "(DISTINCT " : "(");
            at++;
        } else if (*at == '}') {
            print_call_ending(printer, call, true);
            at++;
        }
    }
}

/* ---- Operators ---- */

static const char *comparison_symbol(sk_printer *printer, const char *type) {
    static const char *const symbols[][2] = {
        {"COMPARE_EQUAL", " = "},
        {"COMPARE_NOTEQUAL", " <> "},
        {"COMPARE_LESSTHAN", " < "},
        {"COMPARE_LESSTHANOREQUALTO", " <= "},
        {"COMPARE_GREATERTHAN", " > "},
        {"COMPARE_GREATERTHANOREQUALTO", " >= "},
        {"COMPARE_DISTINCT_FROM", " IS DISTINCT FROM "},
        {"COMPARE_NOT_DISTINCT_FROM", " IS NOT DISTINCT FROM "},
    };
    for (size_t i = 0; i < SK_COUNT(symbols); i++)
        if (strcmp(type, symbols[i][0]) == 0)
            return symbols[i][1];
    sk_print_unknown(printer, type);
    return "";
}

/* What is written before the first operand, before the second, before each later one, and at the end. */
static const struct {
    const char *type;
    const char *texts[4];
} operators[] = {
    {"CONJUNCTION_AND", {"(", " AND ", " AND ", ")"}},
    {"CONJUNCTION_OR", {"(", " OR ", " OR ", ")"}},
    {"OPERATOR_NOT", {"(NOT ", "", "", ")"}},
    {"OPERATOR_IS_NULL", {"(", "", "", " IS NULL)"}},
    {"OPERATOR_IS_NOT_NULL", {"(", "", "", " IS NOT NULL)"}},
    {"COMPARE_IN", {"(", " IN (", ", ", "))"}},
    {"COMPARE_NOT_IN", {"(", " NOT IN (", ", ", "))"}},
    {"OPERATOR_COALESCE", {"COALESCE(", ", ", ", ", ")"}},
    {"OPERATOR_TRY", {"TRY(", "", "", ")"}},
    {"OPERATOR_UNPACK", {"UNPACK(", "", "", ")"}},
    {"GROUPING_FUNCTION", {"GROUPING(", ", ", ", ", ")"}},
    {"ARRAY_CONSTRUCTOR", {"(ARRAY[", ", ", ", ", "])"}},
    {"ARRAY_EXTRACT", {"(", ")[", "", "]"}},
    {"ARRAY_SLICE", {"(", ")[", " : ", "]"}},
};

static void print_operator(sk_printer *printer, const sk_ast *node) {
    if (sk_ast_is(node, "type", "STRUCT_EXTRACT")) {
        sk_print(printer, "(");
        sk_print_expression(printer, sk_ast_child(node, 0));
        sk_print(printer, ").");
        sk_buffer_add_identifier(&printer->out, sk_ast_string(sk_ast_child(node, 1)));
        return;
    }
    size_t row = 0;
    while (row < SK_COUNT(operators) && strcmp(sk_ast_text(node, "type"), operators[row].type) != 0)
        row++;
    if (row == SK_COUNT(operators)) {
        sk_print_unknown(printer, sk_ast_text(node, "type"));
        return;
    }
    sk_print(printer, operators[row].texts[0]);
    SK_AST_EACH(operand, node, "children") {
        sk_print(printer, operand_index == 0 ? "" : operators[row].texts[SK_MIN(operand_index, 2)]);
        /* The bound that a slice leaves out is an empty list. */
        if (!sk_ast_is(sk_ast_get(sk_ast_get(operand, "value"), "type"), "id", "LIST"))
            sk_print_expression(printer, operand);
        else if (operand_index == 2 && sk_ast_count(node, "children") == 4)
            sk_print(printer, "-");
    }
    sk_print(printer, operators[row].texts[3]);
}

/* ---- Other expressions ---- */

static void print_comparison(sk_printer *printer, const sk_ast *node) {
    sk_print_field(printer, "(", node, "left");
    sk_print_field(printer, comparison_symbol(printer, sk_ast_text(node, "type")), node, "right");
    sk_print(printer, ")");
}

static void print_between(sk_printer *printer, const sk_ast *node) {
    sk_print_field(printer, "(", node, "input");
    sk_print_field(printer, " BETWEEN ", node, "lower");
    sk_print_field(printer, " AND ", node, "upper");
    sk_print(printer, ")");
}

static void print_case(sk_printer *printer, const sk_ast *node) {
    sk_print(printer, "(CASE");
    SK_AST_EACH(check, node, "case_checks") {
        sk_print_field(printer, " WHEN ", check, "when_expr");
        sk_print_field(printer, " THEN ", check, "then_expr");
    }
    sk_print_field(printer, " ELSE ", node, "else_expr");
    sk_print(printer, " END)");
}

static void print_cast(sk_printer *printer, const sk_ast *node) {
    sk_print_field(printer, sk_ast_flag(node, "try_cast") ? "TRY_CAST(" : "CAST(", node, "child");
    sk_buffer_format(&printer->out, " AS %s)", sk_ast_text(node, "target"));
}

static void print_collate(sk_printer *printer, const sk_ast *node) {
    sk_print_field(printer, "(", node, "child");
    sk_print(printer, " COLLATE ");
    sk_buffer_add_identifier(&printer->out, sk_ast_text(node, "collation"));
    sk_print(printer, ")");
}

static void print_column(sk_printer *printer, const sk_ast *node) {
    SK_AST_EACH(name, node, "column_names") {
        sk_print(printer, name_index == 0 ? "" : ".");
        sk_buffer_add_identifier(&printer->out, json_string_value(name));
    }
}

static void print_constant(sk_printer *printer, const sk_ast *node) {
    if (!sk_ast_add_value(&printer->out, sk_ast_get(node, "value")))
        sk_print_unknown(printer, "a constant");
}

/* The tree does not say whether it was written with an arrow, which also takes JSON apart. */
static void print_lambda(sk_printer *printer, const sk_ast *node) {
    sk_print_field(printer, "(", node, "lhs");
    sk_print_field(printer, " -> ", node, "expr");
    sk_print(printer, ")");
}

static void print_parameter(sk_printer *printer, const sk_ast *node) {
    sk_buffer_format(&printer->out, "($%s)", sk_ast_text(node, "identifier"));
}

static void print_position(sk_printer *printer, const sk_ast *node) {
    sk_buffer_format(&printer->out, "#%lld", json_integer_value(sk_ast_get(node, "index")));
}

static void print_star(sk_printer *printer, const sk_ast *node) {
    static const char *const column[] = {"catalog", "schema", "table", "column", NULL};
    sk_print(printer, sk_ast_flag(node, "unpacked") ? "*" : "");
    sk_print(printer, sk_ast_flag(node, "columns") ? "COLUMNS(" : "");
    sk_print_qualified(printer, node, (const char *[]){"relation_name", "", NULL});
    sk_print_field(printer, "", node, "expr");
    sk_print(printer, sk_ast_get(node, "expr") == NULL ? "*" : "");
    size_t plain = sk_ast_count(node, "exclude_list");
    sk_print_names(printer, " EXCLUDE (", node, "exclude_list", "");
    SK_AST_EACH(name, node, "qualified_exclude_list") {
        sk_print(printer, plain + name_index == 0 ? " EXCLUDE (" : ", ");
        sk_print_qualified(printer, name, column);
    }
    sk_print(printer, plain + sk_ast_count(node, "qualified_exclude_list") > 0 ? ")" : "");
    SK_AST_EACH(entry, node, "replace_list") {
        sk_print_field(printer, entry_index == 0 ? " REPLACE (" : ", ", entry, "value");
        sk_print(printer, " AS ");
        sk_buffer_add_identifier(&printer->out, sk_ast_text(entry, "key"));
    }
    sk_print(printer, sk_ast_count(node, "replace_list") > 0 ? ")" : "");
    SK_AST_EACH(entry, node, "rename_list") {
        sk_print(printer, entry_index == 0 ? " RENAME (" : ", ");
        sk_print_qualified(printer, sk_ast_get(entry, "key"), column);
        sk_print(printer, " AS ");
        sk_buffer_add_identifier(&printer->out, sk_ast_text(entry, "value"));
    }
    sk_print(printer, sk_ast_count(node, "rename_list") > 0 ? ")" : "");
    sk_print(printer, sk_ast_flag(node, "columns") ? ")" : "");
}

static void print_subquery(sk_printer *printer, const sk_ast *node) {
    sk_print(printer, "(");
    sk_print_field(printer, "", node, "child");
    if (sk_ast_is(node, "subquery_type", "ANY"))
        sk_buffer_format(&printer->out, "%sANY",
                         comparison_symbol(printer, sk_ast_text(node, "comparison_type")));
    else if (!sk_ast_is(node, "subquery_type", "SCALAR"))
        sk_print(printer, sk_ast_is(node, "subquery_type", "EXISTS") ? "EXISTS" : "NOT EXISTS");
    sk_print(printer, "(");
    sk_print_query(printer, sk_ast_query(node));
    sk_print(printer, "))");
}

static void print_default(sk_printer *printer, const sk_ast *node) {
    (void)node;
    sk_print(printer, "DEFAULT");
}

static void print_expression_template(sk_printer *printer, const sk_ast *node) {
    bool bare = sk_ast_flag(node, "bare");
    sk_print(printer, bare ? "" : "(");
    sk_print_template(printer, node);
    sk_print(printer, bare ? "" : ")");
}

void sk_print_expression(sk_printer *printer, sk_ast *expression) {
    static const struct {
        const char *class;
        void (*print)(sk_printer *printer, const sk_ast *node);
    } classes[] = {
        {"COLUMN_REF", print_column},
        {"CONSTANT", print_constant},
        {"FUNCTION", print_call},
        {"TEMPLATE", print_expression_template},
        {"COMPARISON", print_comparison},
        {"CAST", print_cast},
        {"CONJUNCTION", print_operator},
        {"OPERATOR", print_operator},
        {"WINDOW", print_call},
        {"BETWEEN", print_between},
        {"CASE", print_case},
        {"COLLATE", print_collate},
        {"LAMBDA", print_lambda},
        {"PARAMETER", print_parameter},
        {"POSITIONAL_REFERENCE", print_position},
        {"STAR", print_star},
        {"SUBQUERY", print_subquery},
        {"DEFAULT", print_default},
    };
    if (!sk_print_begin(printer, expression))
        return;
    const char *class = sk_ast_text(expression, "class");
    for (size_t i = 0; i < SK_COUNT(classes); i++) {
        if (strcmp(class, classes[i].class) == 0) {
            classes[i].print(printer, expression);
            return;
        }
    }
    sk_print_unknown(printer, class);
}
