/* Arrays, which are the engine's lists. One of several dimensions is a list of lists, and every lower bound
 * is 1. */
#include "coordinator/postgres/rules/rules.h"

#include <string.h>

#define EITHER SK_EITHER_DIALECT
#define SPLIT                                                                                                \
    "CASE WHEN $1 = '' THEN CAST([] AS VARCHAR[]) WHEN $2 = '' THEN [$1] ELSE string_split($1, "             \
    "coalesce($2, '')) END"
#define SPLIT_WITH_NULLS "list_transform(" SPLIT ", lambda skein_part: nullif(skein_part, $3))"

static const sk_signature signatures[] = {
    {"||", "array array", "if($1 IS NULL AND $2 IS NULL, NULL, list_concat($1, $2))"},
    {"||", "array any", "list_append($1, $2)"},
    {"||", "any array", "list_prepend($1, $2)"},
    {"@>", "array array", "list_has_all($1, $2) AND len($2) = list_count($2)"},
    {"<@", "array array", "list_has_all($2, $1) AND len($1) = list_count($1)"},
    {"&&", "array array", "list_has_any($1, $2)"},
    {"array_cat", "array array", "if($1 IS NULL AND $2 IS NULL, NULL, list_concat($1, $2))"},
    {"array_append", "array any", "list_append($1, $2)"},
    {"array_prepend", "any array", "list_prepend($1, $2)"},
    {"array_position", "array any", "list_position($1, $2)"},
    {"array_position", "array any bigint", "CAST(list_position($1[$3:], $2) + $3 - 1 AS INTEGER)", EITHER},
    {"array_positions", "array any",
     "CAST(list_filter(list_transform($1, lambda skein_item, skein_place: if(skein_item IS NOT DISTINCT FROM "
     "$2, skein_place, NULL)), lambda skein_place: skein_place IS NOT NULL) AS INTEGER[])",
     EITHER},
    {"array_remove", "array any", "list_filter($1, lambda skein_item: skein_item IS DISTINCT FROM $2)",
     EITHER},
    {"array_replace", "array any any",
     "list_transform($1, lambda skein_item: if(skein_item IS NOT DISTINCT FROM $2, $3, skein_item))", EITHER},
    {"array_fill", "any array",
     "CASE WHEN len($2) = 1 THEN list_resize([$1], $2[1], $1) ELSE error('array_fill makes only one "
     "dimension') END",
     EITHER},
    {"trim_array", "array bigint",
     "CASE WHEN $2 < 0 OR $2 > len($1) THEN error('number of elements to trim is out of range') ELSE $1[1 : "
     "len($1) - $2] END",
     EITHER},
    {"string_to_array", "any any", SPLIT},
    {"string_to_array", "any any any", SPLIT_WITH_NULLS, EITHER},
    {"string_to_table", "any any", SPLIT, EITHER, ""},
    {"string_to_table", "any any any", SPLIT_WITH_NULLS, EITHER, ""},
    {0},
};

static int count_dimensions(sk_rewriter *rewriter, sk_ast *array) {
    int dimensions = 0;
    for (const sk_type *type = sk_type_of(rewriter, array); sk_category_of_type(type) == SK_IS_ARRAY;
         type = type->children.items[0].type)
        dimensions++;
    const char *text = sk_type_text_of(rewriter, array);
    return dimensions == 0 && text != NULL && text[strlen(text) - 1] == ']' ? 1 : dimensions;
}

static sk_ast *flattened(sk_rewriter *rewriter, sk_ast *array) {
    for (int dimensions = count_dimensions(rewriter, array); dimensions > 1; dimensions--)
        array = sk_template(rewriter, "flatten($1)", SK_ASTS(array));
    return array;
}

/* A list of the lengths of its dimensions, which is empty for an empty array. */
static sk_ast *lengths_of(sk_rewriter *rewriter, sk_ast *array) {
    const char *inner = "$1";
    const char *lengths = "len($1)";
    for (int dimensions = count_dimensions(rewriter, array); dimensions > 1; dimensions--) {
        inner = sk_sql(rewriter, "%s[1]", inner);
        lengths = sk_sql(rewriter, "%s, len(%s)", lengths, inner);
    }
    return sk_template(
        rewriter, sk_sql(rewriter, "CASE WHEN len(%s) > 0 THEN CAST([%s] AS INTEGER[]) END", inner, lengths),
        SK_ASTS(array));
}

static bool rewrite_shape(sk_rewriter *rewriter, sk_ast *call) {
    static const struct {
        const char *names;
        size_t count;
        const char *template; /* of the lengths, and the other arguments */
        const char *set;
    } functions[] = {
        {"array_length array_upper", 2, "$1[nullif(greatest($2, 0), 0)]"},
        {"array_lower", 2, "CASE WHEN $2 BETWEEN 1 AND len($1) THEN 1 END"},
        {"array_ndims", 1, "CAST(len($1) AS INTEGER)"},
        {"array_dims", 1,
         "array_to_string(list_transform($1, lambda skein_length: '[1:' || skein_length || ']'), '')"},
        {"generate_subscripts", 2, "CAST(generate_series(1, $1[$2]) AS INTEGER[])", ""},
        {"generate_subscripts", 3,
         "CAST(if($3, generate_series($1[$2], 1, -1), generate_series(1, $1[$2])) AS INTEGER[])", ""},
    };
    for (size_t i = 0; i < SK_COUNT(functions); i++) {
        if (!sk_ast_calls(call, functions[i].names) || sk_ast_count(call, "children") != functions[i].count)
            continue;
        sk_asts arguments = sk_ast_children(rewriter, call);
        arguments.items[0] = lengths_of(rewriter, arguments.items[0]);
        sk_ast *value = sk_template(rewriter, functions[i].template, arguments);
        return functions[i].set != NULL ? sk_rewrite_as_set(rewriter, call, value, "")
                                        : sk_replace(rewriter, call, value);
    }
    return false;
}

static bool rewrite_to_string(sk_rewriter *rewriter, sk_ast *call, sk_ast *array) {
    sk_ast *texts = sk_elements_to_output(rewriter, flattened(rewriter, array));
    if (sk_ast_child(call, 2) != NULL)
        texts = sk_template(rewriter, "list_transform($1, lambda skein_item: coalesce(skein_item, $2))",
                            SK_ASTS(texts, sk_ast_child(call, 2)));
    return sk_rewrite(rewriter, call,
                      "CASE WHEN $1 IS NOT NULL AND $2 IS NOT NULL THEN coalesce(list_aggregate($1, "
                      "'string_agg', $2), '') END",
                      SK_ASTS(texts, sk_ast_child(call, 1)));
}

/* An index below 1 finds nothing, where the engine would count from the end. */
static bool rewrite_subscript(sk_rewriter *rewriter, sk_ast *node) {
    for (size_t i = 1; i < sk_ast_count(node, "children"); i++) {
        sk_ast *index = sk_ast_child(node, i);
        int64_t value;
        bool open = sk_ast_is(sk_ast_get(sk_ast_get(index, "value"), "type"), "id", "LIST");
        if (!open && !(sk_ast_integer(index, &value) && value >= 0))
            sk_rewrite(rewriter, index, "CASE WHEN $1 < 0 THEN 0 ELSE CAST($1 AS BIGINT) END",
                       SK_ASTS(index));
    }
    return true;
}

/* Joining arrays of different dimensions adds the smaller as one element. */
static bool rewrite_nested_join(sk_rewriter *rewriter, sk_ast *call) {
    int left = count_dimensions(rewriter, sk_ast_child(call, 0));
    int right = left == 0 ? 0 : count_dimensions(rewriter, sk_ast_child(call, 1));
    return right > 0 && left != right &&
           sk_rewrite(rewriter, call, left > right ? "list_append($1, $2)" : "list_prepend($1, $2)",
                      sk_ast_children(rewriter, call));
}

/* In the duckdb dialect, an array literal is still one where it stands beside a list. */
static bool convert_literal_operand(sk_rewriter *rewriter, sk_ast *call) {
    for (size_t i = 0; i < 2; i++) {
        sk_ast *other = sk_ast_child(call, 1 - i);
        if (sk_is_array_literal(sk_ast_child(call, i)) && other != NULL &&
            sk_category_of(rewriter, other) == SK_IS_ARRAY)
            return sk_replace(rewriter, sk_ast_child(call, i),
                              sk_to_array(rewriter, sk_ast_child(call, i), sk_type_text_of(rewriter, other)));
    }
    return false;
}

static bool rewrite(sk_rewriter *rewriter, sk_ast *node) {
    sk_ast *array = sk_ast_child(node, 0);
    size_t count = sk_ast_count(node, "children");
    if (array == NULL || !sk_is_plain_call(node))
        return false;
    if (sk_ast_calls(node, "array_upper array_lower array_ndims array_dims") ||
        (sk_ast_calls(node, "array_length generate_subscripts") &&
         (rewriter->postgres || sk_ast_flag(node, "in_from"))))
        return rewrite_shape(rewriter, node);
    if (count == 1 && sk_ast_calls(node, "cardinality") && count_dimensions(rewriter, array) > 0)
        return sk_rewrite(rewriter, node, "CAST(len($1) AS INTEGER)", SK_ASTS(flattened(rewriter, array)));
    if (!rewriter->postgres)
        return sk_ast_calls(node, "@> <@ && ||") && convert_literal_operand(rewriter, node);
    if (count == 1 && sk_ast_calls(node, "unnest") && count_dimensions(rewriter, array) > 1)
        return sk_replace(rewriter, array, flattened(rewriter, sk_ast_copy(rewriter, array)));
    if ((count == 2 || count == 3) && sk_ast_calls(node, "array_to_string") &&
        count_dimensions(rewriter, array) > 0)
        return rewrite_to_string(rewriter, node, array);
    if (sk_ast_is(node, "type", "ARRAY_EXTRACT ARRAY_SLICE"))
        return count_dimensions(rewriter, array) > 0 && rewrite_subscript(rewriter, node);
    return count == 2 && sk_ast_calls(node, "|| array_cat") && rewrite_nested_join(rewriter, node);
}

const sk_dialect_rule sk_arrays_dialect_rule = {rewrite, signatures};
