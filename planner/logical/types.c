#include "planner/logical/types.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    TEXT_WIDTH = 28,
    NESTED_WIDTH = 64,
    SECONDS_A_DAY = 86400
};

typedef struct {
    const char *name;
    uint8_t width;
    bool integer;
} plain_type;

static const plain_type plain_types[] = {
    {"INTEGER", 4, true},    {"BIGINT", 8, true},         {"VARCHAR", TEXT_WIDTH, false},
    {"DATE", 4, false},      {"BOOLEAN", 1, false},       {"TINYINT", 1, true},
    {"SMALLINT", 2, true},   {"HUGEINT", 16, true},       {"UTINYINT", 1, true},
    {"USMALLINT", 2, true},  {"UINTEGER", 4, true},       {"UBIGINT", 8, true},
    {"FLOAT", 4, false},     {"INTERVAL", 16, false},     {"UUID", 16, false},
    {"UHUGEINT", 16, false}, {"BLOB", TEXT_WIDTH, false}, {"JSON", NESTED_WIDTH, false},
};

static const plain_type *find_plain(const char *type) {
    for (size_t i = 0; i < SK_COUNT(plain_types); i++)
        if (strcmp(plain_types[i].name, type) == 0)
            return &plain_types[i];
    return NULL;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool sk_type_is_nested(const char *type) {
    return type[strlen(type) - 1] == ']' || starts_with(type, "STRUCT") || starts_with(type, "MAP") ||
           starts_with(type, "UNION") || starts_with(type, "VARIANT");
}

bool sk_type_equals_exactly(const char *type) {
    return !sk_type_is_nested(type) && strcmp(type, "FLOAT") != 0 && strcmp(type, "DOUBLE") != 0 &&
           strcmp(type, "INTERVAL") != 0;
}

bool sk_type_is_integer(const char *type) {
    const plain_type *plain = find_plain(type);
    return plain != NULL && plain->integer;
}

int sk_type_scale(const char *type) {
    if (!starts_with(type, "DECIMAL(") || sk_type_is_nested(type))
        return -1;
    const char *comma = strchr(type, ',');
    return comma == NULL ? 0 : (int)strtol(comma + 1, NULL, 10);
}

int sk_type_digits(const char *type) {
    return (int)strtol(strchr(type, '(') + 1, NULL, 10);
}

double sk_type_width(const char *type) {
    const plain_type *plain = find_plain(type);
    if (plain != NULL)
        return plain->width;
    if (sk_type_scale(type) >= 0) {
        int digits = sk_type_digits(type);
        return digits <= 9 ? 4 : digits <= 18 ? 8 : 16;
    }
    return sk_type_is_nested(type) ? NESTED_WIDTH : 8;
}

static bool parse_date(const char *text, int64_t *days) {
    struct tm parts = {0};
    const char *end = strlen(text) == strlen("1970-01-01") ? strptime(text, "%Y-%m-%d", &parts) : NULL;
    if (end == NULL || *end != '\0')
        return false;
    *days = timegm(&parts) / SECONDS_A_DAY;
    return true;
}

/* As the importer writes it, with all six digits of the microseconds. */
static bool parse_timestamp(const char *text, int64_t *microseconds) {
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%d %H:%M:%S.", &parts);
    if (rest == NULL || strlen(rest) != strlen("000000"))
        return false;
    *microseconds = timegm(&parts) * INT64_C(1000000) + strtol(rest, NULL, 10);
    return true;
}

bool sk_ordinal_parse(const char *type, const char *text, int64_t *ordinal) {
    if (text == NULL)
        return false;
    if (strcmp(type, "DATE") == 0)
        return parse_date(text, ordinal);
    if (strcmp(type, "TIMESTAMP") == 0)
        return parse_timestamp(text, ordinal);
    char *end;
    errno = 0;
    *ordinal = strtoll(text, &end, 10);
    return sk_type_is_integer(type) && errno == 0 && end != text && *end == '\0';
}

const char *sk_ordinal_sql(sk_arena *arena, const char *type, int64_t ordinal) {
    if (strcmp(type, "DATE") == 0)
        return sk_arena_format(arena, "(DATE '1970-01-01' + (%" PRId64 "))", ordinal);
    if (strcmp(type, "TIMESTAMP") == 0)
        return sk_arena_format(arena, "make_timestamp(CAST('%" PRId64 "' AS BIGINT))", ordinal);
    return sk_arena_format(arena, "(%" PRId64 ")", ordinal);
}

const char *sk_ordinal_text(sk_arena *arena, const char *type, int64_t ordinal) {
    bool is_date = strcmp(type, "DATE") == 0;
    if (!is_date && strcmp(type, "TIMESTAMP") != 0)
        return sk_arena_format(arena, "%" PRId64, ordinal);
    int microseconds = (int)((ordinal % 1000000 + 1000000) % 1000000);
    time_t seconds = is_date ? ordinal * SECONDS_A_DAY : (ordinal - microseconds) / 1000000;
    struct tm parts;
    char text[sizeof "1970-01-01 00:00:00"];
    if (gmtime_r(&seconds, &parts) == NULL || parts.tm_year + 1900 < 1000 || parts.tm_year + 1900 > 9999 ||
        strftime(text, sizeof text, is_date ? "%F" : "%F %T", &parts) == 0)
        return NULL;
    return is_date ? sk_arena_text(arena, text) : sk_arena_format(arena, "%s.%06d", text, microseconds);
}
