/*
 * PostgreSQL names a column after its function, its column or its type, or else ?column?. The engine names it
 * after the expression's text, which says nothing once a rule has replaced that. So the duckdb dialect uses
 * these names too for what has been rewritten.
 */
#include "coordinator/postgres/rules/rules.h"

#include <string.h>

#define NO_NAME "?column?"

static const char *name_of_type(const sk_ast *cast) {
    static const char *const names[][2] = {{"int integer", "int4"},    {"bigint", "int8"},
                                           {"smallint", "int2"},       {"boolean", "bool"},
                                           {"real", "float4"},         {"double precision float", "float8"},
                                           {"decimal dec", "numeric"}, {"char character", "bpchar"},
                                           {"varying", "varchar"},     {"\"char\"", "char"}};
    const char *target = sk_ast_text(cast, "target");
    if (strstr(target, "WITH TIME ZONE") != NULL)
        return strstr(target, "TIMESTAMP") != NULL ? "timestamptz" : "timetz";
    if (sk_ast_is(cast, "written", "zone"))
        return strstr(target, "TIMESTAMP") != NULL ? "timestamp" : "time";
    if (sk_ast_get(cast, "length") != NULL && strcmp(target, "FLOAT") == 0)
        return "float4";
    for (size_t i = 0; i < SK_COUNT(names); i++)
        if (sk_ast_is(cast, "written", names[i][0]))
            return names[i][1];
    return sk_ast_get(cast, "written") != NULL ? sk_ast_text(cast, "written") : NULL;
}

/* The parser has turned some calls into others, so the name is taken from the text where that has one. */
static const char *name_of_call(sk_rewriter *rewriter, const sk_ast *call) {
    sk_tokens source = sk_spelling_source(&rewriter->spelling, call);
    if (sk_ast_flag(call, "is_operator") || sk_peek(source, "~") || sk_peek(source, "!") ||
        sk_peek(source, "not") || sk_peek(source, "like") || sk_peek(source, "ilike"))
        return NULL;
    if (sk_peek(source, "trim"))
        return sk_ast_calls(call, "trim") ? "btrim" : sk_ast_text(call, "function_name");
    const char *name = NULL;
    do
        name = sk_accept_name(rewriter->arena, &source, true);
    while (sk_accept(&source, "."));
    if (name != NULL && sk_peek(source, "("))
        return name;
    return strncmp(sk_ast_text(call, "function_name"), "to_", 3) == 0 ? "interval"
                                                                      : sk_ast_text(call, "function_name");
}

/* NULL if it has none. A `weak` name, that of a type or of CASE, gives way to the type of a cast around it.
 */
static const char *name_of(sk_rewriter *rewriter, const sk_ast *node, bool *weak) {
    static const char *const operators[][2] = {
        {"OPERATOR_COALESCE", "coalesce"}, {"ARRAY_CONSTRUCTOR", "array"}, {"GROUPING_FUNCTION", "grouping"}};
    *weak = false;
    for (size_t i = 0; i < SK_COUNT(operators); i++)
        if (sk_ast_is(node, "type", operators[i][0]))
            return operators[i][1];
    if (sk_ast_is(node, "class", "COLUMN_REF"))
        return sk_ast_column_name(node);
    if (sk_ast_is(node, "class", "FUNCTION WINDOW"))
        return name_of_call(rewriter, node);
    if (sk_ast_is(node, "type", "ARRAY_EXTRACT ARRAY_SLICE STRUCT_EXTRACT"))
        return sk_ast_is(node, "type", "STRUCT_EXTRACT") ? sk_ast_string(sk_ast_child(node, 1))
                                                         : name_of(rewriter, sk_ast_child(node, 0), weak);
    if (sk_ast_is(node, "class", "COLLATE"))
        return name_of(rewriter, sk_ast_get(node, "child"), weak);
    if (sk_ast_is(node, "target", "DATE") && sk_ast_get(node, "written") == NULL)
        return "date"; /* the parser has made this of date(x) */
    if (sk_ast_is(node, "class", "CAST CASE")) {
        bool cast = sk_ast_is(node, "class", "CAST");
        const char *inner = name_of(rewriter, sk_ast_get(node, cast ? "child" : "else_expr"), weak);
        *weak |= inner == NULL;
        return !*weak ? inner : cast ? name_of_type(node) : "case";
    }
    if (!sk_ast_is(node, "subquery_type", "SCALAR"))
        return sk_ast_is(node, "subquery_type", "EXISTS") ? "exists" : NULL;
    const sk_ast *query = sk_ast_query(node);
    while (sk_ast_get(query, "left") != NULL)
        query = sk_ast_get(query, "left");
    const sk_ast *item = sk_ast_item(query, "select_list", 0);
    if (sk_ast_is(item, "class", "CASE") && sk_ast_get(item, "query_location") == NULL)
        return "array"; /* the parser has made this of ARRAY(SELECT ...) */
    const char *name =
        sk_ast_get(item, "alias") != NULL ? sk_ast_text(item, "alias") : name_of(rewriter, item, weak);
    *weak = false;
    return name != NULL ? name : NO_NAME;
}

/* It stands for several columns. */
static bool expands(const sk_ast *node) {
    if (sk_ast_is(node, "class", "STAR"))
        return true;
    bool found =
        !sk_ast_is(node, "class", "SUBQUERY") && sk_ast_find(node, sk_ast_has_class, "SUBQUERY") == NULL;
    return found && sk_ast_find(node, sk_ast_has_class, "STAR") != NULL;
}

/* Notes each name while the expression is still as it was written. */
static void note_names(sk_rewriter *rewriter, sk_ast *query) {
    SK_AST_EACH(item, query, "select_list") {
        bool weak;
        if (sk_ast_get(item, "alias") != NULL || sk_ast_is(item, "class", "POSITIONAL_REFERENCE") ||
            expands(item))
            continue;
        const char *name = name_of(rewriter, item, &weak);
        sk_ast_set_text(item, "label", name != NULL ? name : NO_NAME);
    }
}

static bool is_rewritten(const sk_ast *node, const void *context) {
    (void)context;
    return sk_ast_flag(node, "rewritten");
}

static void apply_names(sk_rewriter *rewriter, sk_ast *query) {
    /* A scalar macro's body is one expression, which can have no name. */
    if (rewriter->context.for_macro && query == rewriter->root &&
        sk_ast_is(sk_ast_get(query, "from_table"), "type", "EMPTY"))
        return;
    SK_AST_EACH(item, query, "select_list") {
        bool plain = sk_ast_is(item, "class", "COLUMN_REF");
        if (sk_ast_get(item, "label") != NULL && sk_ast_get(item, "alias") == NULL &&
            (rewriter->postgres ? !plain : sk_ast_find(item, is_rewritten, NULL) != NULL)) {
            json_object_set(item, "alias", sk_ast_get(item, "label"));
            rewriter->changed = true;
        }
    }
}

static void name_rows(sk_rewriter *rewriter, sk_ast *table) {
    if (!rewriter->postgres || !sk_ast_is(table, "type", "EXPRESSION_LIST"))
        return;
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(sk_ast_item(table, "values", 0)); i++)
        json_array_append_new(names, json_sprintf("column%zu", i + 1));
    json_object_set_new(table, "column_name_alias", names);
    rewriter->changed = true;
}

const sk_dialect_rule sk_column_names_dialect_rule = {
    .table = name_rows, .query = apply_names, .before_query = note_names};
