#include "coordinator/catalog/types.h"

#include "skein/buffer.h"
#include "skein/report.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    DECIMAL_DIGITS = 38
};

typedef struct {
    const char *name;
    bool is_signed;
    int bits; /* of magnitude */
    int digits;
} integer_type;

static const integer_type integers[] = {
    {"TINYINT", true, 7, 3},      {"UTINYINT", false, 8, 3},  {"SMALLINT", true, 15, 5},
    {"USMALLINT", false, 16, 5},  {"INTEGER", true, 31, 10},  {"UINTEGER", false, 32, 10},
    {"BIGINT", true, 63, 19},     {"UBIGINT", false, 64, 20}, {"HUGEINT", true, 127, 38},
    {"UHUGEINT", false, 128, 39},
};

/* Within a ladder, each type holds those before it. */
static const char *const ladders[][6] = {
    {"DATE", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP", "TIMESTAMP_NS"},
    {"DATE", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE"},
    {"TIME", "TIME_NS"},
    {"UUID", "VARCHAR"},
};

static const integer_type *find_integer(const char *type) {
    for (size_t i = 0; i < SK_COUNT(integers); i++)
        if (strcmp(integers[i].name, type) == 0)
            return &integers[i];
    return NULL;
}

bool sk_is_integer_type(const char *type) {
    return find_integer(type) != NULL;
}

static bool has_ends(const char *type, const char *start, const char *end) {
    size_t length = strlen(type);
    return length > strlen(start) + strlen(end) && strncmp(type, start, strlen(start)) == 0 &&
           strcmp(type + length - strlen(end), end) == 0;
}

bool sk_is_nested_type(const char *type) {
    return has_ends(type, "", "]") || has_ends(type, "STRUCT(", ")") || has_ends(type, "MAP(", ")");
}

static bool find_digits(const char *type, long *whole, long *scale) {
    const integer_type *integer = find_integer(type);
    if (integer) {
        *whole = integer->digits;
        *scale = 0;
        return true;
    }
    if (!has_ends(type, "DECIMAL(", ")"))
        return false;
    char *comma;
    long precision = strtol(strchr(type, '(') + 1, &comma, 10);
    *scale = strtol(comma + 1, NULL, 10);
    *whole = precision - *scale;
    return true;
}

static bool is_floating(const char *type) {
    return strcmp(type, "FLOAT") == 0 || strcmp(type, "DOUBLE") == 0;
}

static const char *widen_numbers(sk_arena *arena, const char *a, const char *b) {
    const integer_type *pair[] = {find_integer(a), find_integer(b)};
    if (pair[0] && pair[1]) {
        for (size_t i = 0; i < SK_COUNT(integers); i++)
            if (integers[i].is_signed == (pair[0]->is_signed || pair[1]->is_signed) &&
                integers[i].bits >= SK_MAX(pair[0]->bits, pair[1]->bits))
                return integers[i].name;
        return NULL;
    }
    long whole[2];
    long scale[2];
    bool exact[] = {find_digits(a, &whole[0], &scale[0]), find_digits(b, &whole[1], &scale[1])};
    if (!exact[0] || !exact[1])
        return (exact[0] || is_floating(a)) && (exact[1] || is_floating(b)) ? "DOUBLE" : NULL;
    long places = SK_MAX(scale[0], scale[1]);
    long precision = SK_MAX(whole[0], whole[1]) + places;
    return precision <= DECIMAL_DIGITS ? sk_arena_format(arena, "DECIMAL(%ld,%ld)", precision, places) : NULL;
}

static const char *climb_ladder(const char *a, const char *b) {
    for (size_t i = 0; i < SK_COUNT(ladders); i++) {
        size_t found = 0;
        for (const char *const *rung = ladders[i]; *rung; rung++)
            if ((strcmp(*rung, a) == 0 || strcmp(*rung, b) == 0) && ++found == 2)
                return *rung;
    }
    return NULL;
}

/* The length of the text up to the first of `stops` that is outside quotes and parentheses. */
static size_t span_until(const char *text, const char *stops) {
    size_t length = 0;
    char quote = 0;
    for (int depth = 0; text[length] && (quote || depth > 0 || !strchr(stops, text[length])); length++) {
        char character = text[length];
        if (quote)
            quote = character == quote ? 0 : quote;
        else if (character == '"' || character == '\'')
            quote = character;
        else
            depth += (character == '(') - (character == ')');
    }
    return length;
}

bool sk_has_unnamed_struct(const char *type) {
    while ((type = strstr(type, "STRUCT(")) != NULL) {
        type += strlen("STRUCT(");
        if (type[span_until(type, " ,)")] != ' ')
            return true;
    }
    return false;
}

static sk_texts split_arguments(sk_arena *arena, const char *type) {
    sk_texts arguments = {0};
    for (const char *at = strchr(type, '('); *at == '(' || *at == ',';) {
        at += 1 + (at[1] == ' ');
        size_t length = span_until(at, ",)");
        SK_PUSH(arena, arguments, sk_arena_text_n(arena, at, length));
        at += length;
    }
    return arguments;
}

static const char *join_arguments(sk_arena *arena, const char *name, sk_texts arguments) {
    sk_buffer type = {0};
    sk_buffer_add_text(&type, name);
    for (size_t i = 0; i < arguments.count; i++)
        sk_buffer_format(&type, "%s%s", i ? ", " : "(", arguments.items[i]);
    sk_buffer_add_text(&type, ")");
    return sk_buffer_finish(&type, arena);
}

/* Fields match by name. DuckDB will not cast between structs that have none in common. */
static const char *widen_structs(sk_arena *arena, const char *a, const char *b) {
    sk_texts fields = split_arguments(arena, a);
    sk_texts others = split_arguments(arena, b);
    bool related = false;
    SK_EACH (other, others) {
        size_t name = span_until(*other, " ") + 1;
        size_t i = 0;
        while (i < fields.count && strncasecmp(fields.items[i], *other, name) != 0)
            i++;
        if (i == fields.count) {
            SK_PUSH(arena, fields, *other);
            continue;
        }
        const char *type =
            (*other)[name - 1] ? sk_widen_types(arena, fields.items[i] + name, *other + name) : NULL;
        if (!type)
            return NULL;
        fields.items[i] = sk_arena_format(arena, "%.*s%s", (int)name, fields.items[i], type);
        related = true;
    }
    return related ? join_arguments(arena, "STRUCT", fields) : NULL;
}

static const char *widen_maps(sk_arena *arena, const char *a, const char *b) {
    sk_texts sides = split_arguments(arena, a);
    sk_texts others = split_arguments(arena, b);
    for (size_t i = 0; i < sides.count; i++) {
        sides.items[i] = i < others.count ? sk_widen_types(arena, sides.items[i], others.items[i]) : NULL;
        if (!sides.items[i])
            return NULL;
    }
    return join_arguments(arena, "MAP", sides);
}

const char *sk_widen_types(sk_arena *arena, const char *a, const char *b) {
    if (strcmp(a, b) == 0 || strcmp(b, SK_TYPE_UNKNOWN) == 0)
        return a;
    if (strcmp(a, SK_TYPE_UNKNOWN) == 0)
        return b;
    if (has_ends(a, "", "[]") && has_ends(b, "", "[]")) {
        const char *element = sk_widen_types(arena, sk_arena_text_n(arena, a, strlen(a) - 2),
                                             sk_arena_text_n(arena, b, strlen(b) - 2));
        return element ? sk_arena_format(arena, "%s[]", element) : NULL;
    }
    if (has_ends(a, "STRUCT(", ")") && has_ends(b, "STRUCT(", ")"))
        return widen_structs(arena, a, b);
    if (has_ends(a, "MAP(", ")") && has_ends(b, "MAP(", ")"))
        return widen_maps(arena, a, b);
    const char *number = widen_numbers(arena, a, b);
    return number ? number : climb_ladder(a, b);
}
