/*
 * String constants in PostgreSQL's spellings, where they are cast to a type or compared with a value of one.
 * Drivers such as psycopg2 write every parameter so.
 *
 *     '\x4142'::bytea              ->    unhex('4142')
 *     seen > 'January 8, 1999'     ->    seen > CAST('1999-01-08 00:00:00' AS TIMESTAMP)
 *     seen AT TIME ZONE 'UTC+3'    ->    seen AT TIME ZONE 'Etc/GMT+3'
 *
 * In the duckdb dialect, what DuckDB can read keeps its meaning, but for a bytea's hex form and a zone's
 * sign.
 */
#include "coordinator/postgres/rules/rules.h"

#include "coordinator/postgres/input/input.h"
#include "coordinator/session/zone.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

static const char *skip_form(const char *text, const char *form) {
    for (; text != NULL && *form != '\0'; text++, form++)
        if (*form == '9' ? !isdigit((unsigned char)*text) : *text != *form)
            return NULL;
    return text;
}

/* Both systems read these alike, so most constants cost no look at a type. */
static bool is_iso(const char *text) {
    const char *rest = skip_form(text, "9999-99-99");
    if (rest != NULL && *rest == '\0')
        return true;
    rest = skip_form(rest != NULL && (*rest == ' ' || *rest == 'T') ? rest + 1 : text, "99:99:99");
    if (rest != NULL && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    if (rest != NULL && (*rest == '+' || *rest == '-'))
        rest = skip_form(rest + 1, strlen(rest) > 3 ? "99:99" : "99");
    return rest != NULL && *rest == '\0';
}

static bool may_need_respelling(sk_rewriter *rewriter, const char *text) {
    sk_arena *arena = rewriter->arena;
    return text != NULL && !is_iso(text) &&
           (strchr(text, '\\') != NULL || sk_input_boolean(text) != NULL || sk_input_clock(text) != NULL ||
            (strspn(text, "0123456789") == strlen(text) && strlen(text) <= 5
                 ? rewriter->postgres
                 : sk_input_interval(arena, text) != NULL ||
                       sk_input_moment(arena, SK_OID_TIMESTAMP, text) != NULL ||
                       sk_input_moment(arena, SK_OID_TIME, text) != NULL));
}

/* A table function's argument is worked out while it is bound. */
static bool engine_reads(sk_rewriter *rewriter, const char *text, const char *type) {
    const char *probe = sk_sql(rewriter, "FROM range(if(TRY_CAST(%s AS %s) IS NULL, error(''), 0))",
                               sk_quoted(rewriter, text), type);
    return sk_describe_sql(rewriter, probe).count > 0;
}

static bool engine_misreads(const char *text, uint32_t oid) {
    return oid == SK_OID_BYTEA ? fnmatch("\\\\x???*", text, 0) == 0
                               : fnmatch("*UTC[-+]*", text, FNM_CASEFOLD) == 0;
}

/* The constant's value as the type, or NULL to leave it to the engine. */
static sk_ast *respell(sk_rewriter *rewriter, sk_ast *constant, const sk_type *type) {
    const char *text = sk_ast_string(constant);
    uint32_t oid = type != NULL ? sk_field_of_sql(type->sql).type_oid : SK_OID_TEXT;
    const char *clock = sk_wire_type_find(oid)->category == 'D' && sk_wire_type_find(oid)->oid == oid
                            ? sk_input_clock(text)
                            : NULL;
    const char *respelled = oid == SK_OID_BYTEA ? sk_input_bytea(rewriter->arena, text)
                                                : sk_input_respell(rewriter->arena, oid, text);
    if (type == NULL || (clock == NULL && respelled == NULL) ||
        (!rewriter->postgres && !engine_misreads(text, oid) && engine_reads(rewriter, text, type->sql)))
        return NULL;
    sk_ast *value =
        clock != NULL ? sk_template(rewriter, clock, SK_ASTS()) : sk_string_constant(rewriter, respelled);
    return oid == SK_OID_BYTEA ? sk_template(rewriter, "unhex($1)", SK_ASTS(value))
                               : sk_ast_cast(rewriter, value, type->sql);
}

static void respell_beside(sk_rewriter *rewriter, sk_ast *constant, sk_ast *other) {
    if (!may_need_respelling(rewriter, sk_ast_string(constant)) || sk_is_untyped(other))
        return;
    sk_ast *value = respell(rewriter, constant, sk_type_of(rewriter, other));
    if (value != NULL)
        sk_replace(rewriter, constant, value);
}

static void respell_zone(sk_rewriter *rewriter, sk_ast *zone) {
    int east;
    char name[SK_ZONE_NAME_SIZE];
    const char *text = sk_ast_string(zone);
    if (text == NULL || !sk_zone_parse_offset(text, &east) || sk_is_listed(text, "GMT0 GMT+0 GMT-0"))
        return;
    if (sk_zone_name(east, name))
        sk_replace(rewriter, zone, sk_string_constant(rewriter, name));
    else
        sk_refuse_node(rewriter, zone, SK_STATE_UNSUPPORTED,
                       sk_sql(rewriter, "the time zone offset \"%s\" is not supported", text));
}

static bool respell_expression(sk_rewriter *rewriter, sk_ast *node) {
    const char *cast = sk_ast_is(node, "class", "CAST") ? sk_ast_string(sk_ast_get(node, "child")) : NULL;
    if (cast != NULL && (sk_ast_is(node, "written", "bytea") || may_need_respelling(rewriter, cast))) {
        sk_ast *value = respell(rewriter, sk_ast_get(node, "child"), sk_type_of(rewriter, node));
        if (value != NULL && !sk_ast_flag(node, "try_cast"))
            sk_replace(rewriter, sk_ast_get(node, "child"), value);
    } else if (sk_ast_is(node, "class", "COMPARISON")) {
        respell_beside(rewriter, sk_ast_get(node, "left"), sk_ast_get(node, "right"));
        respell_beside(rewriter, sk_ast_get(node, "right"), sk_ast_get(node, "left"));
    } else if (sk_ast_is(node, "class", "BETWEEN")) {
        respell_beside(rewriter, sk_ast_get(node, "lower"), sk_ast_get(node, "input"));
        respell_beside(rewriter, sk_ast_get(node, "upper"), sk_ast_get(node, "input"));
    } else if (sk_ast_is(node, "type", "COMPARE_IN COMPARE_NOT_IN OPERATOR_COALESCE")) {
        SK_AST_EACH(item, node, "children")
        respell_beside(rewriter, item, sk_ast_child(node, 0));
    } else if (sk_ast_calls(node, "timezone") && sk_ast_count(node, "children") == 2) {
        respell_zone(rewriter, sk_ast_child(node, 0));
    }
    return false;
}

const sk_dialect_rule sk_literals_dialect_rule = {.expression = respell_expression};
