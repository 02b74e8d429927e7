#include "worker/source/text/expression.h"

#include "skein/report.h"
#include "skein/type.h"

#include <stdlib.h>
#include <string.h>

#define GAPS " ''\xc2\xa0\xe2\x80\xaf"

const char sk_respelling_macros[] =
    /* trim is slow, so it is spared the values that are neither empty nor padded. */
    "CREATE MACRO padded(x) AS if(x < '!' OR suffix(x, ' ') OR suffix(x, '\t'), nullif(trim(x, ' \t'), ''), "
    "x);"
    "CREATE MACRO grouped(x) AS translate(x, '," GAPS "', '');"
    "CREATE MACRO decimal_comma(x) AS translate(x, ',." GAPS "', '.');"
    "CREATE MACRO full_year(x) AS regexp_replace("
    "    regexp_replace(x, '^(\\d\\d?/\\d+/)(69|[7-9]\\d)\\b', '\\119\\2'),"
    "    '^(\\d\\d?/\\d+/)(\\d\\d)\\b', '\\120\\2');"
    "CREATE MACRO dmy(x) AS regexp_replace(x, '^(\\d\\d?)\\D(\\d\\d?)\\D(\\d{4})', '\\3-\\2-\\1');"
    "CREATE MACRO mdy(x) AS regexp_replace(x, '^(\\d\\d?)\\D(\\d\\d?)\\D(\\d{4})', '\\3-\\1-\\2');"
    "CREATE MACRO named_month(x) AS try_strptime("
    "    regexp_replace(x, '^(\\w+)\\W+(\\w+)\\W+(\\d{4}).*', '\\1 \\2 \\3'),"
    "    ['%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y'])::DATE || regexp_extract(x, '\\d{4}(.*)', 1);"
    "CREATE MACRO twelve_hour(x) AS regexp_replace(x, '(?i)\\d+(:[\\d:.]+) ?[ap]m$',"
    "    (('0' || regexp_extract(x, '(\\d\\d?):', 1))::INTEGER % 12 + if(x ILIKE '%pm', 12, 0)) || '\\1');"
    "CREATE MACRO odd_zone(x) AS regexp_replace(regexp_replace(x, ' ([-+][\\d:]+)$', '\\1'),"
    "    '([ T]\\d+:\\d+)([-+Z ])', '\\1:00\\2');";

/*
 * A cast that succeeds is not enough. It would round a number or a time, drop the time of a date or the zone
 * of a time, and take 01/02/03 for a day in the year 1; and the macros would make 15 of a stray 1,5.
 */
static void add_misfit(sk_buffer *sql, const char *text, const char *value, const sk_type *type,
                       const char *format) {
    char *cast = sk_format("TRY_CAST(%s AS %s)", value, type->sql);
    bool is_timestamp = type->kind >= SK_KIND_TIMESTAMP_S && type->kind <= SK_KIND_TIMESTAMP_TZ;
    sk_buffer_format(sql, "CASE WHEN padded(%s) NOT NULL AND (%s IS NULL", text, cast);
    if (sk_kind_is_integer(type->kind) || type->kind == SK_KIND_DECIMAL)
        sk_buffer_format(sql,
                         " OR if(%s ILIKE '%%e%%', %s::VARCHAR::DOUBLE <> TRY_CAST(%s AS DOUBLE), "
                         "regexp_matches(%s, '\\.\\d{%u}\\d*[1-9]0*$'))",
                         value, cast, value, value, type->scale);
    if (type->kind == SK_KIND_FLOAT)
        sk_buffer_format(sql, " OR isinf(%s) <> isinf(TRY_CAST(%s AS DOUBLE))", cast, value);
    if (type->kind == SK_KIND_TIME)
        sk_buffer_format(sql, " OR regexp_matches(%s, '[-+/]')", value);
    if (type->kind == SK_KIND_DATE || (is_timestamp && type->kind <= SK_KIND_TIMESTAMP))
        sk_buffer_format(sql, " OR %s::TIMESTAMPTZ IS DISTINCT FROM TRY_CAST(%s AS TIMESTAMPTZ)", cast,
                         value);
    if (type->kind == SK_KIND_DATE || is_timestamp)
        sk_buffer_format(sql, " OR regexp_matches(%s, '^\\d{1,3}\\D')", value);
    free(cast);
    const char *marks = strstr(format, "grouped") ? ",." : strstr(format, "decimal_comma") ? ".," : NULL;
    if (marks)
        sk_buffer_format(sql,
                         " OR NOT regexp_full_match(padded(%s), '[-+]?(\\d*|\\d{1,3}([%c" GAPS
                         "]\\d{3})+)([%c]\\d*)?([eE].*)?')",
                         text, marks[0], marks[1]);
    sk_buffer_format(sql, ") THEN %s END", text);
}

/* Inside a list or struct, integers are read with decimals, to see any that would be rounded. */
static const sk_type *add_nested_misfit(sk_buffer *sql, const char *text, const sk_type *type) {
    const sk_type *wide = type;
    for (sk_type_kind kind = SK_KIND_TINYINT; kind <= SK_KIND_UBIGINT; kind++)
        wide = sk_type_replace(wide, kind, sk_type_decimal(SK_DECIMAL_DIGITS, SK_DECIMAL_DIGITS / 2 - 1));
    char *value = sk_format("CAST(%s AS %s)", text, wide->sql);
    sk_buffer_format(sql, "CASE WHEN CAST(TRY_CAST(%s AS %s) AS %s) IS DISTINCT FROM %s THEN %s::VARCHAR END",
                     value, type->sql, wide->sql, value, value);
    free(value);
    return wide;
}

/* The field without the spaces after its delimiter, and NULL if it is the text that stands for that. */
static const char *field_text(sk_arena *arena, const json_t *detail, const char *field) {
    if (sk_member_flag(detail, "spaced"))
        field = sk_arena_format(arena, "nullif(ltrim(%s, ' '), '')", field);
    if (!sk_member_text(detail, "null"))
        return field;
    sk_buffer null = {0};
    sk_buffer_add_literal(&null, sk_member_text(detail, "null"));
    return sk_arena_format(arena, "if(trim(%s) = %s, NULL, %s)", field, sk_buffer_finish(&null, arena),
                           field);
}

const char *sk_add_field_expression(sk_buffer *sql, const json_t *detail, const json_t *column) {
    sk_arena *arena = sk_arena_create();
    const sk_type *type = sk_type_parse(sk_member_text(column, "type"), &(sk_error){0});
    const char *format = sk_member_text(column, "format");
    sk_buffer name = {0};
    sk_buffer_add_identifier(&name, sk_member_text(column, "name"));
    const char *field = sk_buffer_finish(&name, arena);
    bool has_structure = !json_object_get(detail, "delimiter") &&
                         (sk_kind_is_nested(type->kind) || type->kind == SK_KIND_JSON);
    const char *text =
        has_structure || sk_member_flag(column, "as_written") ? field : field_text(arena, detail, field);

    const char *value = text;
    char *rest = sk_arena_text(arena, format);
    for (char *macro; rest && (macro = strtok_r(rest, " ", &rest)) != NULL;) {
        sk_buffer_add_identifier(&name, macro);
        value = sk_arena_format(arena, "%s(%s)", sk_buffer_finish(&name, arena), value);
    }
    if (format && sk_member_flag(column, "check"))
        add_misfit(sql, text, value, type, format);
    else if (sk_member_flag(column, "check"))
        type = add_nested_misfit(sql, text, type);
    else
        sk_buffer_format(sql, "CAST(%s AS %s)", value, type->sql);
    bool is_as_read = value == field;
    sk_arena_destroy(arena);
    return is_as_read ? type->sql : "VARCHAR";
}
