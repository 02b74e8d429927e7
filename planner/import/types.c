/*
 * Types as SQL.
 *
 * Collations are dropped, since the plan has already applied them to whatever it compares. The type of an
 * untyped NULL becomes INTEGER, as it does in a result.
 *
 * A struct made by (a, b) has no field names, and SQL cannot spell its type. Inside Skein's plan it has the
 * names #1, #2, ..., and it loses them again wherever they would show: in calls, in casts and in the result.
 */
#include "planner/import/importer.h"

#include <inttypes.h>
#include <string.h>

static const char *const plain_types[] = {
    "BOOLEAN",
    "TINYINT",
    "SMALLINT",
    "INTEGER",
    "BIGINT",
    "HUGEINT",
    "UTINYINT",
    "USMALLINT",
    "UINTEGER",
    "UBIGINT",
    "UHUGEINT",
    "FLOAT",
    "DOUBLE",
    "VARCHAR",
    "BLOB",
    "BIT",
    "BIGNUM",
    "UUID",
    "DATE",
    "TIME",
    "TIME_NS",
    "TIME WITH TIME ZONE",
    "TIMESTAMP",
    "TIMESTAMP_S",
    "TIMESTAMP_MS",
    "TIMESTAMP_NS",
    "TIMESTAMP WITH TIME ZONE",
    "INTERVAL",
    "VARIANT",
    "GEOMETRY",
};

static const char *example_of(const sk_importer *importer, const char *type) {
    SK_EACH (unnamed, importer->unnamed)
        if (strcmp(unnamed->type, type) == 0)
            return unnamed->example;
    return NULL;
}

static const char *any_example_of(sk_importer *importer, const char *type) {
    const char *example = example_of(importer, type);
    return example != NULL ? example : sk_null(importer, type)->sql;
}

static void add_example(sk_importer *importer, const char *type, const char *example) {
    if (example_of(importer, type) == NULL)
        SK_PUSH(importer->arena, importer->unnamed, (sk_unnamed_type){type, example});
}

const sk_expression *sk_drop_field_names(sk_importer *importer, const sk_expression *expression,
                                         const char *type) {
    const char *example = example_of(importer, type);
    if (example == NULL)
        return expression;
    sk_expression *call = sk_call_begin(importer, "cast_to_type", type, "cast_to_type(");
    sk_call_argument(importer, call, "", expression);
    sk_call_text(importer, call, sk_arena_format(importer->arena, ", %s)", example));
    return call;
}

static const char *refuse_type(sk_importer *importer, const char *what) {
    return sk_refuse(importer, "the type %s cannot be distributed", what)->type;
}

/* Functions on nested values apply the collations inside them by themselves, where the plan does not show it.
 */
static const char *inner_type(sk_importer *importer, const json_t *type) {
    if (sk_json_text(json_object_get(type, "type_info"), "collation")[0] != '\0')
        return refuse_type(importer, "of a nested value with a collation");
    return sk_import_type(importer, type);
}

static const char *plain_inner_type(sk_importer *importer, const json_t *json) {
    const char *type = inner_type(importer, json);
    return example_of(importer, type) == NULL ? type : refuse_type(importer, "of a row without field names");
}

static const char *spell_decimal(sk_importer *importer, const json_t *info) {
    return sk_arena_format(importer->arena, "DECIMAL(%" PRIu64 ",%" PRIu64 ")", sk_json_number(info, "width"),
                           sk_json_number(info, "scale"));
}

static const char *spell_list(sk_importer *importer, const json_t *info) {
    const char *element = inner_type(importer, json_object_get(info, "child_type"));
    const char *type = sk_arena_format(importer->arena, "%s[]", element);
    if (example_of(importer, element) != NULL)
        add_example(importer, type, sk_arena_format(importer->arena, "[%s]", example_of(importer, element)));
    return type;
}

static const char *spell_array(sk_importer *importer, const json_t *info) {
    return sk_arena_format(importer->arena, "%s[%" PRIu64 "]",
                           plain_inner_type(importer, json_object_get(info, "child_type")),
                           sk_json_number(info, "size"));
}

static const json_t *field_type(const json_t *info, size_t index) {
    return json_object_get(sk_json_item(info, "child_types", index), "second");
}

static const char *field_name(const json_t *info, size_t index) {
    return sk_json_text(sk_json_item(info, "child_types", index), "first");
}

static const char *spell_map(sk_importer *importer, const json_t *info) {
    const json_t *entry = json_object_get(json_object_get(info, "child_type"), "type_info");
    const char *key = plain_inner_type(importer, field_type(entry, 0));
    return sk_arena_format(importer->arena, "MAP(%s, %s)", key,
                           plain_inner_type(importer, field_type(entry, 1)));
}

static const char *spell_struct(sk_importer *importer, const json_t *info) {
    bool named = field_name(info, 0)[0] != '\0';
    bool needs_example = !named;
    sk_buffer fields = {0};
    sk_buffer values = {0};
    for (size_t i = 0; i < sk_json_count(info, "child_types"); i++) {
        const char *name = named ? field_name(info, i) : sk_arena_format(importer->arena, "#%zu", i + 1);
        const char *type = inner_type(importer, field_type(info, i));
        name = sk_quoted_name(importer, name);
        needs_example |= example_of(importer, type) != NULL;
        sk_buffer_format(&fields, "%s%s %s", i > 0 ? ", " : "", name, type);
        sk_buffer_format(&values, "%s%s%s%s", i > 0 ? ", " : "", named ? name : "", named ? " := " : "",
                         any_example_of(importer, type));
    }
    const char *type = sk_arena_format(importer->arena, "STRUCT(%s)", sk_buffer_text(&fields));
    if (needs_example)
        add_example(importer, type,
                    sk_arena_format(importer->arena, "%s(%s)", named ? "struct_pack" : "row",
                                    sk_buffer_text(&values)));
    bool empty = fields.size == 0;
    sk_buffer_free(&fields);
    sk_buffer_free(&values);
    return empty ? refuse_type(importer, "of an empty struct") : type;
}

/* The first field is the tag. */
static const char *spell_union(sk_importer *importer, const json_t *info) {
    sk_buffer type = {0};
    sk_buffer_add_text(&type, "UNION(");
    for (size_t i = 1; i < sk_json_count(info, "child_types"); i++)
        sk_buffer_format(&type, "%s%s %s", i > 1 ? ", " : "", sk_quoted_name(importer, field_name(info, i)),
                         plain_inner_type(importer, field_type(info, i)));
    sk_buffer_add_text(&type, ")");
    return sk_buffer_finish(&type, importer->arena);
}

static const char *spell_enum(sk_importer *importer, const json_t *info) {
    sk_buffer type = {0};
    sk_buffer_add_text(&type, "ENUM(");
    for (size_t i = 0; i < sk_json_count(info, "values"); i++) {
        const json_t *label = sk_json_item(info, "values", i);
        const char *text = json_is_string(label) ? json_string_value(label) : "";
        if (strlen(text) != json_string_length(label))
            refuse_type(importer, "of an ENUM with a zero byte in a label");
        sk_buffer_add_text(&type, i > 0 ? ", " : "");
        sk_buffer_add_literal(&type, text);
    }
    sk_buffer_add_text(&type, ")");
    return sk_buffer_finish(&type, importer->arena);
}

static const struct {
    const char *id;
    const char *(*spell)(sk_importer *importer, const json_t *info);
    const char *fields;
} composed_types[] = {
    {"DECIMAL", spell_decimal, "width scale"},   {"LIST", spell_list, "child_type"},
    {"ARRAY", spell_array, "child_type size"},   {"MAP", spell_map, "child_type"},
    {"STRUCT", spell_struct, "child_types"},     {"UNION", spell_union, "child_types"},
    {"ENUM", spell_enum, "values_count values"},
};

const char *sk_import_type(sk_importer *importer, const json_t *type) {
    const char *id = sk_json_text(type, "id");
    const json_t *info = json_object_get(type, "type_info");
    const char *alias = sk_json_text(info, "alias");
    if (alias[0] != '\0')
        return strcmp(alias, "JSON") == 0 && strcmp(id, "VARCHAR") == 0 ? "JSON"
                                                                        : refuse_type(importer, alias);
    for (size_t i = 0; i < SK_COUNT(composed_types); i++) {
        if (strcmp(id, composed_types[i].id) == 0) {
            sk_expect_fields(importer, info, "type", composed_types[i].fields);
            return composed_types[i].spell(importer, info);
        }
    }
    importer->collated |= sk_json_text(info, "collation")[0] != '\0';
    sk_expect_fields(importer, info, "type collation", strcmp(id, "VARIANT") == 0 ? "child_types" : "");
    for (size_t i = 0; i < SK_COUNT(plain_types); i++)
        if (strcmp(id, plain_types[i]) == 0)
            return plain_types[i];
    return strcmp(id, "NULL") == 0 ? "INTEGER" : refuse_type(importer, id);
}
