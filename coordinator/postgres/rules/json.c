/* json and jsonb. Both are the engine's JSON, and a jsonb is one in canonical form: see
 * common/functions/jsonb.c. */
#include "coordinator/postgres/rules/rules.h"

#include <string.h>

#define AS_JSON(text) "CAST(" text " AS JSON)"
#define OBJECT(list) "postgres_json_object(" list ", ' : ', ', ', '')"
#define PAIRS(keys, values)                                                                                  \
    "list_transform(list_zip(" keys ", " values                                                              \
    "), lambda skein_pair: struct_pack(key := skein_pair[1], value := skein_pair[2]))"
#define QUOTED(list)                                                                                         \
    "list_transform(" list ", lambda skein_text, skein_place: if(skein_place % 2 = 0, "                      \
    "CAST(postgres_json_string(skein_text) AS VARCHAR), skein_text))"
#define EITHER SK_EITHER_DIALECT

/* The engine has ->, ->>, to_json and some json_ functions of its own, which the duckdb dialect keeps. */
static const sk_signature signatures[] = {
    {"->", "document text|integer", "postgres_json_get($1, $2)", EITHER},
    {"#>", "document path", "postgres_json_get($1, $2)", EITHER},
    {"#>>", "document path", "postgres_json_get_text($1, $2)", EITHER},
    {"->>", "jsonb text|integer", "postgres_json_get_text($1, $2)", EITHER},
    {"->>", "document text|integer", "postgres_json_get_text($1, $2)"},
    {"@>", "json json", "postgres_jsonb_contains($1, $2)", EITHER},
    {"<@", "json json", "postgres_jsonb_contains($2, $1)", EITHER},
    {"? jsonb_exists", "document text", "postgres_jsonb_has($1, [$2], false)", EITHER},
    {"?| jsonb_exists_any", "document path", "postgres_jsonb_has($1, $2, false)", EITHER},
    {"?& jsonb_exists_all", "document path", "postgres_jsonb_has($1, $2, true)", EITHER},
    {"||", "jsonb jsonb", "postgres_jsonb_concat($1, $2)", EITHER},
    {"-", "jsonb text", "postgres_jsonb_delete($1, [$2])", EITHER},
    {"-", "jsonb integer", "postgres_jsonb_delete_path($1, [CAST($2 AS VARCHAR)])", EITHER},
    {"-", "jsonb path", "postgres_jsonb_delete($1, $2)", EITHER},
    {"#-", "document path", "postgres_jsonb_delete_path($1, $2)", EITHER},

    {"json_extract_path", "document to_text...", "postgres_json_get($1, [$2])"},
    {"jsonb_extract_path", "document to_text...", "postgres_json_get($1, [$2])", EITHER},
    {"json_extract_path_text", "document to_text...", "postgres_json_get_text($1, [$2])"},
    {"jsonb_extract_path_text", "document to_text...", "postgres_json_get_text($1, [$2])", EITHER},
    {"json_typeof jsonb_typeof", "document", "postgres_json_typeof($1)", EITHER},
    {"json_array_length", "document", "CAST(len(postgres_json_elements($1)) AS INTEGER)"},
    {"jsonb_array_length", "document", "CAST(len(postgres_json_elements($1)) AS INTEGER)", EITHER},
    {"json_array_elements jsonb_array_elements", "document", "postgres_json_elements($1)", EITHER, "value"},
    {"json_array_elements_text jsonb_array_elements_text", "document", "postgres_json_element_texts($1)",
     EITHER, "value"},
    {"json_object_keys", "document", "postgres_json_keys($1)", EITHER, ""},
    {"jsonb_object_keys", "document", "postgres_json_keys(postgres_jsonb($1))", EITHER, ""},
    {"json_each", "document", PAIRS("postgres_json_keys($1)", "postgres_json_values($1)"),
     .set = "key value"},
    {"jsonb_each", "document",
     PAIRS("postgres_json_keys(postgres_jsonb($1))", "postgres_json_values(postgres_jsonb($1))"), EITHER,
     "key value"},
    {"json_each_text", "document", PAIRS("postgres_json_keys($1)", "postgres_json_value_texts($1)"), EITHER,
     "key value"},
    {"jsonb_each_text", "document",
     PAIRS("postgres_json_keys(postgres_jsonb($1))", "postgres_json_value_texts(postgres_jsonb($1))"), EITHER,
     "key value"},
    {"json_to_record jsonb_to_record", "document", "[$1]", EITHER, "record"},
    {"json_to_recordset jsonb_to_recordset", "document", "postgres_json_elements($1)", EITHER, "record"},

    {"jsonb_set", "document path json", "postgres_jsonb_set($1, $2, $3, true)", EITHER},
    {"jsonb_set", "document path json boolean", "postgres_jsonb_set($1, $2, $3, $4)", EITHER},
    {"jsonb_insert", "document path json", "postgres_jsonb_insert($1, $2, $3, false)", EITHER},
    {"jsonb_insert", "document path json boolean", "postgres_jsonb_insert($1, $2, $3, $4)", EITHER},
    {"json_strip_nulls", "document", "postgres_json_strip_nulls($1)", EITHER},
    {"jsonb_strip_nulls", "document", "postgres_jsonb(postgres_json_strip_nulls($1))", EITHER},
    {"jsonb_pretty", "document", "postgres_jsonb_pretty($1)", EITHER},

    {"to_json row_to_json array_to_json", "to_json", AS_JSON("$1")},
    {"to_jsonb", "to_json", "postgres_jsonb(" AS_JSON("$1") ")", EITHER},
    {"json_build_array", "to_json...", "postgres_json_array(CAST([$1] AS VARCHAR[]), ', ')", EITHER},
    {"jsonb_build_array", "to_json...", "postgres_jsonb(postgres_json_array(CAST([$1] AS VARCHAR[]), ', '))",
     EITHER},
    {"json_object", "path", OBJECT(QUOTED("$1"))},
    {"jsonb_object", "path", "postgres_jsonb(" OBJECT(QUOTED("$1")) ")", EITHER},
    {"json_object", "path path",
     OBJECT(QUOTED(
         "flatten(list_transform(list_zip($1, $2), lambda skein_pair: [skein_pair[1], skein_pair[2]]))"))},
    {"jsonb_object", "path path",
     "postgres_jsonb(" OBJECT(QUOTED(
         "flatten(list_transform(list_zip($1, $2), lambda skein_pair: [skein_pair[1], skein_pair[2]]))")) ")",
     EITHER},
    {0},
};

/* The jsonb_ form of a builder gives what the json_ form does, made canonical. */
static bool finish(sk_rewriter *rewriter, sk_ast *call, bool binary) {
    return !binary || sk_rewrite(rewriter, call, "postgres_jsonb($1)", SK_ASTS(call));
}

static sk_ast *keys_and_values(sk_rewriter *rewriter, const sk_ast *call) {
    sk_asts items = {0};
    SK_AST_EACH(argument, call, "children")
    SK_PUSH(rewriter->arena, items, (argument_index % 2 == 0 ? sk_to_text : sk_to_json)(rewriter, argument));
    return sk_comma_list(rewriter, items);
}

/* The values are converted after they are gathered where that is possible, since DISTINCT and ORDER BY must
 * see the same ones. */
static bool rewrite_array_aggregate(sk_rewriter *rewriter, sk_ast *call) {
    sk_ast *value = sk_ast_child(call, 0);
    bool early = sk_ast_calls(value, "row") || sk_is_untyped(value);
    const char *separator =
        sk_category_of(rewriter, value) & (SK_IS_ROW | SK_IS_ARRAY) ? "', ' || chr(10) || ' '" : "', '";
    sk_rewrite(rewriter, call, "list{$1}", SK_ASTS(early ? sk_to_json(rewriter, value) : value));
    sk_ast *list = sk_ast_copy(rewriter, call);
    return sk_rewrite(rewriter, call, sk_sql(rewriter, "postgres_json_array($1, %s)", separator),
                      SK_ASTS(early ? list : sk_elements_to_json(rewriter, list, value)));
}

static bool rewrite(sk_rewriter *rewriter, sk_ast *node) {
    if (rewriter->postgres && sk_ast_is(node, "type", "ARRAY_EXTRACT") &&
        sk_category_of(rewriter, sk_ast_child(node, 0)) == SK_IS_JSON)
        return sk_rewrite(rewriter, node, "postgres_json_get($1, [CAST($2 AS VARCHAR)])",
                          sk_ast_children(rewriter, node));
    if (strncmp(sk_ast_text(node, "function_name"), "json", strlen("json")) != 0 || !sk_is_plain_call(node))
        return false;
    bool binary = sk_ast_text(node, "function_name")[strlen("json")] == 'b';
    size_t count = sk_ast_count(node, "children");
    if (sk_ast_calls(node, "json_build_object jsonb_build_object"))
        return sk_rewrite(rewriter, node, OBJECT("CAST([$1] AS VARCHAR[])"),
                          SK_ASTS(keys_and_values(rewriter, node))) &&
               finish(rewriter, node, binary);
    if (count == 2 && sk_ast_calls(node, "json_object_agg jsonb_object_agg"))
        return sk_rewrite(rewriter, node, "postgres_json_object(flatten(list{[$1]}), ' : ', ', ', ' ')",
                          SK_ASTS(keys_and_values(rewriter, node))) &&
               finish(rewriter, node, binary);
    return count == 1 && sk_ast_calls(node, "json_agg jsonb_agg") &&
           rewrite_array_aggregate(rewriter, node) && finish(rewriter, node, binary);
}

const sk_dialect_rule sk_json_dialect_rule = {rewrite, signatures};
