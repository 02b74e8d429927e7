#include "coordinator/postgres/syntax/values.h"

#include "skein/wire.h"

#include <stdlib.h>
#include <string.h>

/* An integer past 63 bits arrives as a string. */
static uint64_t bits_of(const sk_ast *number) {
    return json_is_string(number) ? strtoull(json_string_value(number), NULL, 10)
                                  : (uint64_t)json_integer_value(number);
}

/* A decimal's literal has as many digits as its type, counting the zeroes that it was written with. */
static void add_exact(sk_buffer *out, const sk_ast *number, const sk_ast *type) {
    unsigned __int128 bits = json_is_object(number)
                                 ? (unsigned __int128)bits_of(sk_ast_get(number, "upper")) << 64 |
                                       bits_of(sk_ast_get(number, "lower"))
                                 : (unsigned __int128)(__int128)json_integer_value(number);
    bool negative = (__int128)bits < 0 && !sk_ast_is(type, "id", "UHUGEINT");
    const sk_ast *details = sk_ast_get(type, "type_info");
    int scale = (int)json_integer_value(sk_ast_get(details, "scale"));
    int width = (int)json_integer_value(sk_ast_get(details, "width"));
    char digits[SK_WIRE_TEXT_SIZE + 1];
    int count = (int)(sk_print_decimal(digits, false, negative ? -bits : bits, 0) - digits);
    sk_buffer_add_text(out, negative ? "(-" : "");
    for (int left = SK_MAX(width, count); left > 0; left--) {
        sk_buffer_add(out, ".", left == scale);
        sk_buffer_add(out, left > count ? "0" : &digits[count - left], 1);
    }
    sk_buffer_format(out, "%s%s", width > 0 && scale == 0 ? "." : "", negative ? ")" : "");
}

bool sk_ast_add_value(sk_buffer *out, const sk_ast *value) {
    const sk_ast *type = sk_ast_get(value, "type");
    const sk_ast *content = sk_ast_get(value, "value");
    if (sk_ast_flag(value, "is_null"))
        sk_buffer_add_text(out, "NULL");
    else if (sk_ast_is(type, "id", "VARCHAR"))
        sk_buffer_add_literal(out, sk_ast_text(value, "value"));
    else if (sk_ast_is(type, "id", "INTEGER BIGINT HUGEINT UHUGEINT DECIMAL"))
        add_exact(out, content, type);
    else if (sk_ast_is(type, "id", "BOOLEAN"))
        sk_buffer_add_text(out, json_is_true(content) ? "true" : "false");
    else if (sk_ast_is(type, "id", "DOUBLE") && json_is_number(content))
        sk_buffer_format(out, "(%.17e)", json_number_value(content));
    else if (sk_ast_is(type, "id", "DOUBLE"))
        sk_buffer_format(out, "CAST('%s' AS DOUBLE)", sk_ast_text(value, "value"));
    else if (sk_ast_is(type, "id", "DATE"))
        sk_buffer_format(out, "(DATE '1970-01-01' + %lld)", json_integer_value(content));
    else
        return false;
    return true;
}

static bool add_members(sk_buffer *out, const char *kind, const sk_ast *details, size_t first, bool named) {
    bool known = true;
    sk_buffer_format(out, "%s(", kind);
    for (size_t i = first; i < sk_ast_count(details, "child_types"); i++) {
        const sk_ast *member = sk_ast_item(details, "child_types", i);
        sk_buffer_add_text(out, i == first ? "" : ", ");
        if (named)
            sk_buffer_add_identifier(out, sk_ast_text(member, "first"));
        sk_buffer_add(out, " ", named);
        known &= sk_ast_add_type(out, sk_ast_get(member, "second"));
    }
    sk_buffer_add_text(out, ")");
    return known;
}

/* A type that the parser does not know by itself, such as JSON or ENUM('a'). */
static bool add_named_type(sk_buffer *out, const sk_ast *details) {
    static const char *const parts[] = {"catalog", "schema", "name"};
    const char *name = sk_ast_text(details, "name");
    for (size_t i = 0; i < SK_COUNT(parts); i++) {
        if (sk_ast_get(details, parts[i]) == NULL)
            continue;
        (sk_is_listed(name, "json enum") ? sk_buffer_add_text
                                         : sk_buffer_add_identifier)(out, sk_ast_text(details, parts[i]));
        sk_buffer_add(out, ".", i + 1 < SK_COUNT(parts));
    }
    bool known = true;
    SK_AST_EACH(modifier, details, "user_type_modifiers") {
        sk_buffer_add_text(out, modifier_index == 0 ? "(" : ", ");
        known &= sk_ast_add_value(out, modifier);
    }
    sk_buffer_add(out, ")", sk_ast_count(details, "user_type_modifiers") > 0);
    return known;
}

bool sk_ast_add_type(sk_buffer *out, const sk_ast *type) {
    const char *id = sk_ast_text(type, "id");
    const sk_ast *details = sk_ast_get(type, "type_info");
    const sk_ast *child = sk_ast_get(details, "child_type");
    if (sk_is_listed(id, "UNBOUND USER"))
        return add_named_type(out, details);
    if (sk_is_listed(id, "STRUCT UNION"))
        return add_members(out, id, details, strcmp(id, "UNION") == 0, true);
    if (strcmp(id, "MAP") == 0)
        return add_members(out, id, sk_ast_get(child, "type_info"), 0, false);
    if (child != NULL) {
        bool known = sk_ast_add_type(out, child);
        sk_buffer_format(out, "[%.0lld]", json_integer_value(sk_ast_get(details, "size")));
        return known;
    }
    if (strcmp(id, "DECIMAL") == 0) {
        sk_buffer_format(out, "DECIMAL(%lld,%lld)", json_integer_value(sk_ast_get(details, "width")),
                         json_integer_value(sk_ast_get(details, "scale")));
        return true;
    }
    sk_buffer_add_text(out, strcmp(id, "NULL") == 0 ? "\"NULL\"" : id);
    if (sk_ast_text(details, "collation")[0] != '\0') {
        sk_buffer_add_text(out, " COLLATE ");
        sk_buffer_add_identifier(out, sk_ast_text(details, "collation"));
    }
    return true;
}
