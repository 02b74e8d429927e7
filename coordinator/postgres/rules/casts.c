/* Casts to the types that the engine lacks, or that it reads in another way. */
#include "coordinator/postgres/rules/rules.h"

#include "skein/functions.h"

#include <string.h>
#include <strings.h>

static int length_of(const sk_ast *cast, int otherwise) {
    const sk_ast *length = sk_ast_get(cast, "length");
    return length != NULL ? (int)SK_MIN(json_integer_value(length), 1 << 24) : otherwise;
}

/* The type that PostgreSQL means by the name, or for an array by that of its elements. */
static const char *element_type(sk_rewriter *rewriter, const sk_ast *cast) {
    bool plain = sk_ast_get(cast, "length") == NULL;
    const char *target = sk_ast_text(cast, "target");
    if (sk_ast_is(cast, "written", "jsonb json"))
        return "JSON";
    if (rewriter->postgres && plain && sk_ast_is(cast, "written", "numeric decimal dec"))
        return SK_NUMERIC_SQL;
    if (rewriter->postgres && plain && sk_ast_is(cast, "written", "float"))
        return "DOUBLE";
    if (rewriter->postgres && sk_ast_is(cast, "written", "timestamp timestamptz time"))
        return strstr(target, "TIMESTAMP") == NULL ? (strstr(target, "ZONE") != NULL ? "TIMETZ" : "TIME")
               : strstr(target, "ZONE") != NULL    ? "TIMESTAMPTZ"
                                                   : "TIMESTAMP";
    if (strncmp(target, "\"pg_catalog\".", strlen("\"pg_catalog\".")) == 0)
        return sk_ast_text(cast, "written");
    size_t size = strlen(target);
    while (size > 2 && strncmp(target + size - 2, "[]", 2) == 0)
        size -= 2;
    return sk_arena_text_n(rewriter->arena, target, size);
}

/* A numeric keeps the digits that its value has, where those are known. */
static sk_ast *to_numeric(sk_rewriter *rewriter, sk_ast *value) {
    sk_category category = sk_category_of(rewriter, value);
    const char *text = sk_ast_string(value);
    if (category == SK_IS_FLOAT)
        return sk_template(rewriter, "postgres_numeric($1)", SK_ASTS(value));
    if (category & SK_IS_EXACT)
        return sk_to_exact(rewriter, value);
    if (text == NULL || text[strspn(text, " +-0123456789.")] != '\0')
        return sk_ast_cast(rewriter, value, SK_NUMERIC_SQL);
    const char *point = strchr(text, '.');
    size_t scale = point == NULL ? 0 : strspn(point + 1, "0123456789");
    size_t width = SK_MIN(SK_MAX(strlen(text), 19), SK_DECIMAL_DIGITS);
    return sk_ast_cast(rewriter, value,
                       sk_sql(rewriter, "DECIMAL(%zu,%zu)", width, SK_MIN(scale, width - 1)));
}

/* A char(n) ignores its padding wherever it is used, so it has none until it is a result; see pad_results. */
static bool rewrite_to_text(sk_rewriter *rewriter, sk_ast *cast, sk_ast *value) {
    bool padded = sk_ast_is(cast, "written", "char character bpchar");
    int length = length_of(cast, sk_ast_is(cast, "written", "char character \"char\"") ? 1 : -1);
    sk_ast *text = sk_is_untyped(value) ? value : sk_to_text(rewriter, value);
    if (length < 0)
        return text != value && sk_replace(rewriter, cast, text);
    sk_rewrite(rewriter, cast, sk_sql(rewriter, padded ? "rtrim(left($1, %d), ' ')" : "left($1, %d)", length),
               SK_ASTS(sk_ast_cast(rewriter, text, "VARCHAR")));
    if (padded)
        json_object_set_new(cast, "padding", json_integer(length));
    return true;
}

static void pad_results(sk_rewriter *rewriter, sk_ast *query) {
    SK_AST_EACH(item, query, "select_list") {
        json_int_t length = json_integer_value(sk_ast_get(item, "padding"));
        if (length > 0 && query == rewriter->root && sk_ast_count(query, "group_sets") == 0)
            sk_rewrite(rewriter, item, sk_sql(rewriter, "rpad($1, %lld, ' ')", length), SK_ASTS(item));
    }
}

/* timestamp(n) rounds, where the engine has a type only for some n. */
static sk_ast *round_time(sk_rewriter *rewriter, sk_ast *value, const char *type, int digits) {
    int unit = 1;
    for (int i = digits; i < 6; i++)
        unit *= 10;
    value = sk_ast_cast(rewriter, value, type);
    return unit == 1 ? value
                     : sk_template(
                           rewriter,
                           sk_sql(rewriter,
                                  "$1 + to_microseconds((microsecond($1) + %d) // %d * %d - microsecond($1))",
                                  unit / 2, unit, unit),
                           SK_ASTS(value));
}

static bool rewrite_scalar(sk_rewriter *rewriter, sk_ast *cast, const char *type) {
    sk_ast *value = sk_ast_get(cast, "child");
    if (strcmp(type, SK_NUMERIC_SQL) == 0 && sk_ast_get(cast, "length") == NULL)
        return sk_replace(rewriter, cast, to_numeric(rewriter, value));
    if (strncmp(type, "DECIMAL", strlen("DECIMAL")) == 0 && sk_category_of(rewriter, value) == SK_IS_FLOAT)
        return sk_rewrite(rewriter, cast, sk_sql(rewriter, "CAST(postgres_text($1) AS %s)", type),
                          SK_ASTS(value));
    if (sk_is_listed(type, "VARCHAR text bpchar"))
        return rewrite_to_text(rewriter, cast, value);
    if (sk_ast_is(cast, "written", "timestamp timestamptz time") && sk_ast_get(cast, "length") != NULL)
        return sk_replace(rewriter, cast, round_time(rewriter, value, type, length_of(cast, 6)));
    return false;
}

static bool rewrite_type_name(sk_rewriter *rewriter, sk_ast *call) {
    sk_ast *value = sk_ast_child(call, 0);
    const char *type = sk_is_untyped(value) || sk_category_of(rewriter, value) == 0
                           ? NULL
                           : sk_type_text_of(rewriter, value);
    uint32_t oid = type == NULL ? 0 : sk_is_jsonb(value) ? SK_OID_JSONB : sk_field_of_sql(type).type_oid;
    const sk_wire_type *known = sk_wire_type_find(oid);
    const char *name =
        known == NULL ? "unknown" : sk_sql(rewriter, "%s%s", known->display, known->oid == oid ? "" : "[]");
    /* The value stays in the query, since it may be the aggregate that makes it one row. */
    return sk_rewrite(rewriter, call, "CASE WHEN $1 IS NULL THEN $2 ELSE $2 END",
                      SK_ASTS(value, sk_string_constant(rewriter, name)));
}

static const sk_signature signatures[] = {
    {"int2", "any", "CAST($1 AS SMALLINT)"},
    {"int4", "any", "CAST($1 AS INTEGER)"},
    {"int8", "any", "CAST($1 AS BIGINT)"},
    {"float4", "any", "CAST($1 AS FLOAT)"},
    {"float8", "any", "CAST($1 AS DOUBLE)"},
    {"bool", "any", "CAST($1 AS BOOLEAN)"},
    {"text", "to_text", "$1"},
    {0},
};

static bool rewrite(sk_rewriter *rewriter, sk_ast *cast) {
    if (rewriter->postgres && sk_ast_calls(cast, "pg_typeof") && sk_ast_count(cast, "children") == 1)
        return rewrite_type_name(rewriter, cast);
    if (!sk_ast_is(cast, "class", "CAST") ||
        sk_ast_is(cast, "written", "name oid regclass regtype regproc regnamespace regrole"))
        return false;
    sk_ast *value = sk_ast_get(cast, "child");
    const char *target = sk_ast_text(cast, "target");
    const char *element = element_type(rewriter, cast);
    size_t dimensions = 0;
    while (strlen(target) > 2 * dimensions + 2 &&
           strncmp(target + strlen(target) - 2 * dimensions - 2, "[]", 2) == 0)
        dimensions++;
    const char *type = sk_sql(rewriter, "%s%s", element, target + strlen(target) - 2 * dimensions);
    bool tries = sk_ast_flag(cast, "try_cast");
    if (dimensions > 0 && !tries && sk_is_array_literal(value))
        return sk_replace(rewriter, cast, sk_to_array(rewriter, value, type));
    if (dimensions > 0 && !tries && rewriter->postgres && sk_category_of(rewriter, value) == SK_IS_TEXT)
        return sk_rewrite(rewriter, cast, sk_sql(rewriter, "CAST(postgres_list_text($1) AS %s)", type),
                          SK_ASTS(value));
    if (dimensions == 0 && sk_ast_is(cast, "written", "jsonb"))
        return sk_rewrite(rewriter, cast,
                          tries ? "postgres_jsonb(TRY_CAST($1 AS JSON))" : "postgres_jsonb(CAST($1 AS JSON))",
                          SK_ASTS(value));
    if (dimensions == 0 && !tries && rewriter->postgres && rewrite_scalar(rewriter, cast, type))
        return true;
    if (strcasecmp(type, target) != 0) {
        sk_ast_set_text(cast, "target", type);
        rewriter->changed = true;
    }
    return false;
}

const sk_dialect_rule sk_casts_dialect_rule = {rewrite, signatures, .query = pad_results};
