/* Comparisons with array literals and with jsonb, ANY of an array, BETWEEN SYMMETRIC, and tests of a whole
 * row. */
#include "coordinator/postgres/rules/rules.h"

#include <string.h>

static const char *list_of(sk_rewriter *rewriter, sk_ast *element) {
    const char *type = sk_is_untyped(element) ? NULL : sk_type_text_of(rewriter, element);
    return sk_sql(rewriter, "%s[]", type != NULL ? type : "VARCHAR");
}

/* The parser reads x = ANY (a) as x = ANY (SELECT unnest(a)). */
static sk_ast *quantified_array(const sk_ast *node) {
    const sk_ast *query = sk_ast_is(node, "subquery_type", "ANY") ? sk_ast_query(node) : NULL;
    const sk_ast *item = sk_ast_item(query, "select_list", 0);
    bool implied = sk_ast_calls(item, "unnest") && sk_ast_get(item, "query_location") == NULL;
    return implied ? sk_ast_child(item, 0) : NULL;
}

/* The elements of a one-dimensional array that is written out, each with the array's type; else none. */
static sk_asts written_elements(sk_rewriter *rewriter, sk_ast *array) {
    sk_asts elements = {0};
    const sk_ast *list = sk_ast_is(array, "class", "CAST") ? sk_ast_get(array, "child") : array;
    const sk_type *type = sk_type_of(rewriter, array);
    if (sk_category_of_type(type) != SK_IS_ARRAY ||
        sk_category_of_type(type->children.items[0].type) == SK_IS_ARRAY)
        return elements;
    if (sk_ast_is(list, "type", "ARRAY_CONSTRUCTOR") || sk_ast_calls(list, "list_value"))
        elements = sk_ast_children(rewriter, list);
    for (sk_tokens at = sk_tokenize(rewriter->arena,
                                    sk_ast_flag(list, "array_literal") ? sk_ast_text(list, "text") : "");
         !sk_at_end(&at);) {
        if (sk_next_kind(&at) == SK_TOKEN_STRING)
            SK_PUSH(rewriter->arena, elements,
                    sk_string_constant(rewriter, sk_accept_value(rewriter->arena, &at)));
        else if (at.next++->kind == SK_TOKEN_WORD)
            SK_PUSH(rewriter->arena, elements, sk_template(rewriter, "NULL", SK_ASTS()));
    }
    SK_EACH (element, elements)
        *element =
            list == array ? *element : sk_ast_cast(rewriter, *element, type->children.items[0].type->sql);
    return elements;
}

/* As IN it can prune splits; and unlike a subquery, either form may be in an outer join's condition. */
static bool rewrite_any(sk_rewriter *rewriter, sk_ast *node, sk_ast *array) {
    sk_ast *value = sk_ast_get(node, "child");
    bool literal = sk_is_array_literal(array);
    if (literal)
        sk_replace(rewriter, array, sk_to_array(rewriter, array, list_of(rewriter, value)));
    if (!sk_ast_is(node, "comparison_type", "COMPARE_EQUAL") ||
        !(rewriter->postgres || sk_ast_flag(array, "rewritten") || sk_reads_system_column(rewriter, node)))
        return literal;
    sk_asts elements = written_elements(rewriter, array);
    if (elements.count > 0)
        return sk_rewrite(rewriter, node, "$1 IN ($2)", SK_ASTS(value, sk_comma_list(rewriter, elements)));
    return sk_rewrite(rewriter, node,
                      "CASE WHEN len($2) = 0 THEN false WHEN list_contains($2, $1) THEN true "
                      "WHEN $1 IS NOT NULL AND len($2) = list_count($2) THEN false END",
                      SK_ASTS(value, array));
}

/* NULL for IS DISTINCT FROM. */
static const char *symbol_of(const sk_ast *comparison) {
    static const char *const symbols[][2] = {
        {"COMPARE_EQUAL", "="},       {"COMPARE_NOTEQUAL", "<>"},
        {"COMPARE_LESSTHAN", "<"},    {"COMPARE_LESSTHANOREQUALTO", "<="},
        {"COMPARE_GREATERTHAN", ">"}, {"COMPARE_GREATERTHANOREQUALTO", ">="}};
    for (size_t i = 0; i < SK_COUNT(symbols); i++)
        if (sk_ast_is(comparison, "type", symbols[i][0]))
            return symbols[i][1];
    return NULL;
}

static bool rewrite_comparison(sk_rewriter *rewriter, sk_ast *node) {
    sk_ast *sides[] = {sk_ast_get(node, "left"), sk_ast_get(node, "right")};
    for (size_t i = 0; i < 2; i++) {
        const char *type = sk_is_array_literal(sides[i]) ? sk_type_text_of(rewriter, sides[1 - i]) : NULL;
        if (type != NULL && type[strlen(type) - 1] == ']')
            return sk_replace(rewriter, sides[i], sk_to_array(rewriter, sides[i], type));
    }
    bool json = sk_is_jsonb(sides[0]) || sk_is_jsonb(sides[1]);
    for (size_t i = 0; rewriter->postgres && i < 2; i++)
        json |= sk_ast_string(sides[i]) != NULL &&
                sk_category_of_type(sk_type_of(rewriter, sides[1 - i])) == SK_IS_JSON;
    if (!json || symbol_of(node) == NULL)
        return false;
    return sk_rewrite(
        rewriter, node,
        sk_sql(rewriter, "postgres_jsonb_compare(CAST($1 AS JSON), CAST($2 AS JSON)) %s 0", symbol_of(node)),
        SK_ASTS(sides[0], sides[1]));
}

/* A row IS NULL if all of its fields are, and IS NOT NULL if none is. */
static bool rewrite_row_test(sk_rewriter *rewriter, sk_ast *test) {
    sk_ast *row = sk_ast_child(test, 0);
    sk_asts fields = sk_ast_calls(row, "row") ? sk_ast_children(rewriter, row) : (sk_asts){0};
    const sk_column *column = NULL;
    sk_scope *table =
        sk_ast_count(row, "column_names") == 1 ? sk_resolve_column(rewriter, row, &column) : NULL;
    for (size_t i = 0; table != NULL && column == NULL && i < table->columns.count; i++)
        SK_PUSH(rewriter->arena, fields,
                sk_template(rewriter, sk_sql(rewriter, "struct_extract_at($1, %zu)", i + 1), SK_ASTS(row)));
    sk_buffer text = {0};
    for (size_t i = 0; i < fields.count; i++)
        sk_buffer_format(&text, "%s$%zu IS %sNULL", i == 0 ? "" : " AND ", i + 1,
                         sk_ast_is(test, "type", "OPERATOR_IS_NULL") ? "" : "NOT ");
    return fields.count > 0 && sk_rewrite(rewriter, test, sk_buffer_finish(&text, rewriter->arena), fields);
}

/* Rows that are written out compare field by field, so a NULL makes the result NULL. The engine's structs do
 * not. */
static sk_ast *compare_rows(sk_rewriter *rewriter, const sk_ast *left, const char *symbol,
                            const sk_ast *right) {
    size_t count = sk_ast_count(left, "children");
    if (!sk_ast_calls(left, "row") || !sk_ast_calls(right, "row") || count == 0 ||
        count != sk_ast_count(right, "children"))
        return NULL;
    const char *step = symbol[0] == '=' ? "$1 = $2 AND $3"
                       : symbol[1] == '>'
                           ? "$1 <> $2 OR $3"
                           : sk_sql(rewriter, "CASE WHEN $1 = $2 THEN $3 ELSE $1 %c $2 END", symbol[0]);
    sk_ast *result = sk_template(rewriter, sk_sql(rewriter, "$1 %s $2", symbol),
                                 SK_ASTS(sk_ast_child(left, count - 1), sk_ast_child(right, count - 1)));
    for (size_t i = count - 1; i-- > 0;)
        result = sk_template(rewriter, step, SK_ASTS(sk_ast_child(left, i), sk_ast_child(right, i), result));
    return result;
}

static bool rewrite_row_list(sk_rewriter *rewriter, sk_ast *node) {
    sk_asts tests = {0};
    sk_buffer text = {0};
    for (size_t i = 1; i < sk_ast_count(node, "children"); i++) {
        SK_PUSH(rewriter->arena, tests,
                compare_rows(rewriter, sk_ast_child(node, 0), "=", sk_ast_child(node, i)));
        if (tests.items[i - 1] == NULL)
            return false;
    }
    for (size_t i = 1; i <= tests.count; i++)
        sk_buffer_format(&text, "%s$%zu",
                         i > 1                                   ? " OR "
                         : sk_ast_is(node, "type", "COMPARE_IN") ? "("
                                                                 : "NOT (",
                         i);
    sk_buffer_add_text(&text, ")");
    return sk_rewrite(rewriter, node, sk_buffer_finish(&text, rewriter->arena), tests);
}

static bool rewrite_row_comparison(sk_rewriter *rewriter, sk_ast *node) {
    sk_ast *result = symbol_of(node) != NULL ? compare_rows(rewriter, sk_ast_get(node, "left"),
                                                            symbol_of(node), sk_ast_get(node, "right"))
                                             : NULL;
    return result != NULL && sk_replace(rewriter, node, result);
}

static bool rewrite(sk_rewriter *rewriter, sk_ast *node) {
    sk_ast *array = quantified_array(node);
    if (array != NULL)
        return rewrite_any(rewriter, node, array);
    if (sk_ast_is(node, "class", "COMPARISON"))
        return (rewriter->postgres && rewrite_row_comparison(rewriter, node)) ||
               rewrite_comparison(rewriter, node);
    if (sk_ast_is(node, "type", "COMPARE_IN COMPARE_NOT_IN"))
        return rewriter->postgres && rewrite_row_list(rewriter, node);
    if (sk_ast_is(node, "class", "BETWEEN") && sk_ast_calls(node, "symmetric"))
        return sk_rewrite(
            rewriter, node, "$1 BETWEEN $2 AND $3 OR $1 BETWEEN $3 AND $2",
            SK_ASTS(sk_ast_get(node, "input"), sk_ast_get(node, "lower"), sk_ast_get(node, "upper")));
    return rewriter->postgres && sk_ast_is(node, "type", "OPERATOR_IS_NULL OPERATOR_IS_NOT_NULL") &&
           rewrite_row_test(rewriter, node);
}

static const sk_signature signatures[] = {
    {"num_nonnulls", "to_text...", "CAST(list_count([$1]) AS INTEGER)", SK_EITHER_DIALECT},
    {"num_nulls", "to_text...", "CAST(len([$1]) - list_count([$1]) AS INTEGER)", SK_EITHER_DIALECT},
    {0},
};

const sk_dialect_rule sk_comparisons_dialect_rule = {rewrite, signatures};
