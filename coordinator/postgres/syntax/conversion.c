#include "coordinator/postgres/syntax/conversion.h"

#include "coordinator/postgres/syntax/typing.h"
#include "skein/functions.h"

#include <string.h>

/* Each of these gives SQL that converts `value`, which is SQL too. `depth` keeps the names of lambdas apart.
 */
typedef const char *converter(sk_rewriter *rewriter, const sk_type *type, const char *value, int depth);

static const char *each_element(sk_rewriter *rewriter, converter *convert, const sk_type *element,
                                const char *list, int depth) {
    const char *name = sk_sql(rewriter, "skein_element%d", depth);
    return sk_sql(rewriter, "list_transform(%s, lambda %s: %s)", list, name,
                  convert(rewriter, element, name, depth + 1));
}

static const char *each_field(sk_rewriter *rewriter, converter *convert, const sk_type *type,
                              const char *value, int depth, bool named) {
    sk_buffer list = {0};
    for (size_t i = 0; i < type->children.count; i++) {
        const sk_type_child *field = &type->children.items[i];
        sk_buffer_add_text(&list, i == 0 ? "[" : ", ");
        if (named)
            sk_buffer_format(
                &list, "%s, ",
                sk_quoted(rewriter, field->name != NULL ? field->name : sk_sql(rewriter, "f%zu", i + 1)));
        sk_buffer_add_text(&list,
                           convert(rewriter, field->type,
                                   sk_sql(rewriter, "struct_extract_at(%s, %zu)", value, i + 1), depth));
    }
    sk_buffer_add_text(&list, "]");
    return sk_buffer_finish(&list, rewriter->arena);
}

static const char *output_sql(sk_rewriter *rewriter, const sk_type *type, const char *value, int depth) {
    const sk_type *element = type != NULL && type->children.count > 0 ? type->children.items[0].type : NULL;
    switch (sk_category_of_type(type)) {
    case SK_IS_BOOLEAN:
        return sk_sql(rewriter, "left(CAST(%s AS VARCHAR), 1)", value);
    case SK_IS_FLOAT:
    case SK_IS_INTERVAL:
        return sk_sql(rewriter, "postgres_text(%s)", value);
    case SK_IS_NUMERIC:
        return sk_sql(rewriter,
                      type->kind == SK_KIND_DECIMAL ? "postgres_numeric_text(%s)" : "CAST(%s AS VARCHAR)",
                      value);
    case SK_IS_BYTEA:
        return sk_sql(rewriter, "('\\x' || lower(hex(%s)))", value);
    case SK_IS_ARRAY:
        return sk_sql(rewriter, "postgres_array_text(%s, %s)",
                      each_element(rewriter, output_sql, element, value, depth),
                      sk_category_of_type(element) == SK_IS_ARRAY ? "true" : "false");
    case SK_IS_ROW:
        return sk_sql(rewriter, "CASE WHEN %s IS NOT NULL THEN postgres_row_text(%s) END", value,
                      each_field(rewriter, output_sql, type, value, depth, false));
    default:
        return sk_sql(rewriter, "CAST(%s AS VARCHAR)", value);
    }
}

static const char *json_sql(sk_rewriter *rewriter, const sk_type *type, const char *value, int depth) {
    const char *text = output_sql(rewriter, type, value, depth);
    switch (sk_category_of_type(type)) {
    case SK_IS_BOOLEAN:
        return sk_sql(rewriter, "CAST(%s AS VARCHAR)", value);
    case SK_IS_INTEGER:
    case SK_IS_NUMERIC:
    case SK_IS_JSON:
        return text;
    case SK_IS_FLOAT:
        return sk_sql(rewriter, "regexp_replace(%s, '^(-?Infinity|NaN)$', '\"\\1\"')", text);
    case SK_IS_TIMESTAMP:
    case SK_IS_TIMESTAMPTZ:
        text = sk_sql(rewriter, "regexp_replace(regexp_replace(%s, ' ', 'T'), '(:.*[-+]\\d\\d)$', '\\1:00')",
                      text);
        break;
    case SK_IS_ARRAY:
        return sk_sql(rewriter, "CAST(postgres_json_array(%s, ',') AS VARCHAR)",
                      each_element(rewriter, json_sql, type->children.items[0].type, value, depth));
    case SK_IS_ROW:
        return sk_sql(
            rewriter,
            "CASE WHEN %s IS NOT NULL THEN CAST(postgres_json_object(%s, ':', ',', '') AS VARCHAR) END",
            value, each_field(rewriter, json_sql, type, value, depth, true));
    default:
        if (type != NULL && type->kind == SK_KIND_MAP)
            return sk_sql(rewriter, "CAST(to_json(%s) AS VARCHAR)", value);
    }
    return sk_sql(rewriter, "CAST(postgres_json_string(%s) AS VARCHAR)", text);
}

static sk_ast *convert(sk_rewriter *rewriter, converter *sql, sk_ast *value) {
    const sk_type *type = sk_category_of(rewriter, value) == SK_IS_UNTYPED ? sk_type_plain(SK_KIND_VARCHAR)
                                                                           : sk_type_of(rewriter, value);
    if (!sk_is_untyped(value) && sk_type_text_of(rewriter, value) == NULL)
        sk_note_undecided(rewriter, value);
    return sk_template(rewriter, sql(rewriter, type, "$1", 0), SK_ASTS(sk_ast_copy(rewriter, value)));
}

/* A ROW(...) has a type that SQL cannot spell, so its fields are converted one by one. */
static sk_ast *convert_row(sk_rewriter *rewriter, const sk_ast *row, bool json) {
    sk_asts fields = {0};
    SK_AST_EACH(field, row, "children") {
        if (json)
            SK_PUSH(rewriter->arena, fields,
                    sk_string_constant(rewriter, sk_sql(rewriter, "f%zu", field_index + 1)));
        SK_PUSH(rewriter->arena, fields, (json ? sk_to_json : sk_to_output)(rewriter, field));
    }
    return sk_template(rewriter,
                       json ? "CAST(postgres_json_object([$1], ':', ',', '') AS VARCHAR)"
                            : "postgres_row_text([$1])",
                       SK_ASTS(sk_comma_list(rewriter, fields)));
}

sk_ast *sk_to_output(sk_rewriter *rewriter, sk_ast *value) {
    if (sk_ast_calls(value, "row"))
        return convert_row(rewriter, value, false);
    const sk_type *type = sk_type_of(rewriter, value);
    return type != NULL && type->kind == SK_KIND_VARCHAR ? value : convert(rewriter, output_sql, value);
}

sk_ast *sk_to_text(sk_rewriter *rewriter, sk_ast *value) {
    return sk_category_of(rewriter, value) == SK_IS_BOOLEAN ? sk_ast_cast(rewriter, value, "VARCHAR")
                                                            : sk_to_output(rewriter, value);
}

sk_ast *sk_to_json(sk_rewriter *rewriter, sk_ast *value) {
    return sk_ast_calls(value, "row") ? convert_row(rewriter, value, true)
                                      : convert(rewriter, json_sql, value);
}

sk_ast *sk_elements_to_json(sk_rewriter *rewriter, sk_ast *list, sk_ast *model) {
    if (sk_type_text_of(rewriter, model) == NULL)
        sk_note_undecided(rewriter, model);
    return sk_template(rewriter, each_element(rewriter, json_sql, sk_type_of(rewriter, model), "$1", 0),
                       SK_ASTS(list));
}

sk_ast *sk_elements_to_output(sk_rewriter *rewriter, sk_ast *list) {
    const sk_type *type = sk_type_of(rewriter, list);
    const sk_type *element = sk_category_of_type(type) == SK_IS_ARRAY ? type->children.items[0].type : NULL;
    return sk_template(rewriter, each_element(rewriter, output_sql, element, "$1", 0), SK_ASTS(list));
}

sk_ast *sk_to_exact(sk_rewriter *rewriter, sk_ast *value) {
    const sk_type *type = sk_is_untyped(value) ? NULL : sk_type_of(rewriter, value);
    if (type == NULL)
        return sk_ast_cast(rewriter, value, SK_NUMERIC_SQL);
    return type->kind == SK_KIND_DECIMAL || type->kind == SK_KIND_HUGEINT
               ? value
               : sk_ast_cast(rewriter, value, "DECIMAL(20,0)");
}

bool sk_is_array_literal(const sk_ast *value) {
    const char *text = sk_ast_string(value);
    return text != NULL && text[strspn(text, " \t\n")] == '{';
}

sk_ast *sk_to_array(sk_rewriter *rewriter, sk_ast *value, const char *type) {
    if (!sk_is_array_literal(value))
        return sk_ast_cast(rewriter, value, type);
    sk_buffer sql = {0};
    sk_error error;
    bool valid = sk_array_literal_to_sql(sk_ast_string(value), &sql, &error);
    const char *list = sk_buffer_finish(&sql, rewriter->arena);
    if (!valid) {
        sk_refuse_node(rewriter, value, error.sqlstate, error.message);
        return value;
    }
    size_t dimensions = 0;
    for (size_t end = strlen(type); end > 2 && strncmp(type + end - 2, "[]", 2) == 0; end -= 2)
        dimensions++;
    for (; dimensions < strspn(list, "["); dimensions++)
        type = sk_sql(rewriter, "%s[]", type);
    sk_ast *elements = sk_template(rewriter, list, SK_ASTS());
    json_object_set_new(elements, "array_literal", json_true());
    return sk_ast_cast(rewriter, elements, type);
}

bool sk_is_jsonb(const sk_ast *value) {
    const char *text = sk_ast_text(value, "text");
    if (strncmp(text, "postgres_json_get(", strlen("postgres_json_get(")) == 0)
        return sk_is_jsonb(sk_ast_child(value, 0));
    char name[sizeof "postgres_jsonb_delete_path"] = "";
    memcpy(name, text, SK_MIN(strcspn(text, "("), sizeof name - 1));
    return sk_is_listed(
        name, "postgres_jsonb postgres_jsonb_concat postgres_jsonb_delete postgres_jsonb_delete_path "
              "postgres_jsonb_set postgres_jsonb_insert");
}
