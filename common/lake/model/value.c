#include "common/lake/model/value.h"

#include "skein/wire.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum {
    SECONDS_A_DAY = 86400,
    UUID_BYTES = 16,
    LONGEST_NUMBER = 400
};

static const sk_lake_value unknown;

int64_t sk_lake_ticks_per_second(const sk_type *type) {
    if (type->kind == SK_KIND_TIMESTAMP_NS)
        return 1000000000;
    bool microseconds =
        type->kind == SK_KIND_TIME || type->kind == SK_KIND_TIMESTAMP || type->kind == SK_KIND_TIMESTAMP_TZ;
    return microseconds ? 1000000 : 0;
}

sk_lake_value_kind sk_lake_kind_of(const sk_type *type) {
    switch (type->kind) {
    case SK_KIND_FLOAT:
    case SK_KIND_DOUBLE:
        return SK_LAKE_REAL;
    case SK_KIND_VARCHAR:
    case SK_KIND_BLOB:
    case SK_KIND_UUID:
        return SK_LAKE_BYTES;
    default:
        return sk_kind_is_nested(type->kind) ? SK_LAKE_UNKNOWN : SK_LAKE_INTEGER;
    }
}

/* ---- From text ---- */

static bool accept(const char **at, char expected) {
    bool found = **at == expected;
    *at += found;
    return found;
}

static bool read_digits(const char **at, int fewest, int most, int *number) {
    int count = 0;
    for (*number = 0; count < most && isdigit((unsigned char)**at); count++)
        *number = *number * 10 + *(*at)++ - '0';
    return count >= fewest;
}

static bool read_sign(const char **at) {
    return !accept(at, '+') && accept(at, '-');
}

/* Only a number that the scale holds exactly. Java writes small decimals with an exponent. */
static sk_lake_value parse_exact(const char *at, int scale) {
    const __int128 limit = (__int128)UINT64_C(10000000000000000000) * UINT64_C(1000000000000000000);
    bool negative = read_sign(&at), fraction = false, any = false;
    __int128 number = 0;
    for (; isdigit((unsigned char)*at) || (*at == '.' && !fraction); at++) {
        if (*at == '.') {
            fraction = true;
            continue;
        }
        if (number >= limit)
            return unknown;
        number = number * 10 + (*at - '0');
        scale -= fraction;
        any = true;
    }
    if (accept(&at, 'E') || accept(&at, 'e')) {
        bool down = read_sign(&at);
        int exponent;
        any &= read_digits(&at, 1, 3, &exponent);
        scale += down ? -exponent : exponent;
    }
    for (; scale > 0 && number < limit; scale--)
        number *= 10;
    for (; scale < 0 && number % 10 == 0; scale++)
        number /= 10;
    return any && !*at && scale == 0 ? sk_lake_integer(negative ? -number : number) : unknown;
}

static bool read_date(const char **at, int64_t *days) {
    bool negative = read_sign(at);
    int year, month, day;
    if (!read_digits(at, 4, 6, &year) || !accept(at, '-') || !read_digits(at, 1, 2, &month) ||
        !accept(at, '-') || !read_digits(at, 1, 2, &day))
        return false;
    struct tm parts = {.tm_year = (negative ? -year : year) - 1900, .tm_mon = month - 1, .tm_mday = day};
    *days = timegm(&parts) / SECONDS_A_DAY;
    return parts.tm_mon == month - 1 && parts.tm_mday == day;
}

static bool read_time(const char **at, int64_t per_second, int64_t *ticks) {
    int hours, minutes, seconds = 0;
    if (!read_digits(at, 2, 2, &hours) || !accept(at, ':') || !read_digits(at, 2, 2, &minutes) ||
        (accept(at, ':') && !read_digits(at, 2, 2, &seconds)))
        return false;
    *ticks = (hours * 3600 + minutes * 60 + seconds) * per_second;
    if (accept(at, '.'))
        for (int64_t unit = per_second / 10; isdigit((unsigned char)**at); unit /= 10)
            *ticks += (*(*at)++ - '0') * unit;
    return hours <= 24 && minutes < 60 && seconds < 60;
}

static int read_offset_seconds(const char **at) {
    if (accept(at, 'Z') || (**at != '+' && **at != '-'))
        return 0;
    bool west = read_sign(at);
    int total = 0;
    for (int unit = 3600, number; unit > 0 && read_digits(at, 1, 2, &number); unit /= 60) {
        total += number * unit;
        accept(at, ':');
    }
    return west ? -total : total;
}

static sk_lake_value parse_timestamp(const char *at, int64_t per_second) {
    int64_t days, ticks = 0;
    if (!read_date(&at, &days) ||
        ((accept(&at, 'T') || accept(&at, ' ')) && !read_time(&at, per_second, &ticks)))
        return unknown;
    __int128 seconds = days * SECONDS_A_DAY - read_offset_seconds(&at);
    return *at ? unknown : sk_lake_integer(seconds * per_second + ticks);
}

static sk_lake_value parse_real(const char *text, bool single) {
    char *end;
    double real = single ? strtof(text, &end) : strtod(text, &end);
    return end != text && !*end ? sk_lake_real(real) : unknown;
}

sk_lake_value sk_lake_value_from_hex(sk_arena *arena, sk_bytes text) {
    uint8_t *bytes = sk_arena_allocate(arena, text.size / 2 + 1);
    size_t digits = 0;
    for (size_t i = 0; i < text.size; i++) {
        int letter = tolower(text.data[i]);
        if (letter == '-')
            continue;
        if (!isxdigit(letter))
            return unknown;
        bytes[digits / 2] =
            (uint8_t)(bytes[digits / 2] << 4 | (letter <= '9' ? letter - '0' : letter - 'a' + 10));
        digits++;
    }
    return digits % 2 ? unknown : sk_lake_bytes(bytes, digits / 2);
}

sk_lake_value sk_lake_value_parse(sk_arena *arena, const sk_type *type, sk_bytes text) {
    if (type->kind == SK_KIND_VARCHAR || type->kind == SK_KIND_BLOB)
        return sk_lake_bytes(text.data, text.size);
    char copy[LONGEST_NUMBER];
    if (text.size == 0 || text.size >= sizeof copy || memchr(text.data, 0, text.size))
        return unknown;
    *(char *)mempcpy(copy, text.data, text.size) = 0;

    const char *at = copy;
    int64_t count;
    switch (type->kind) {
    case SK_KIND_BOOLEAN:
        count = strcasecmp(copy, "true") == 0;
        return count || strcasecmp(copy, "false") == 0 ? sk_lake_integer(count) : unknown;
    case SK_KIND_FLOAT:
    case SK_KIND_DOUBLE:
        return parse_real(copy, type->kind == SK_KIND_FLOAT);
    case SK_KIND_UUID:
        return sk_lake_value_from_hex(arena, text);
    case SK_KIND_DATE:
        return read_date(&at, &count) && !*at ? sk_lake_integer(count) : unknown;
    case SK_KIND_TIME:
        return read_time(&at, sk_lake_ticks_per_second(type), &count) && !*at ? sk_lake_integer(count)
                                                                              : unknown;
    case SK_KIND_TIMESTAMP:
    case SK_KIND_TIMESTAMP_NS:
    case SK_KIND_TIMESTAMP_TZ:
        return parse_timestamp(copy, sk_lake_ticks_per_second(type));
    default:
        return sk_kind_is_number(type->kind) ? parse_exact(copy, type->scale) : unknown;
    }
}

/* ---- To text ---- */

/* DuckDB reads the years before 1 as 0, -1 and so on. */
static const char *date_text(sk_arena *arena, __int128 days) {
    time_t seconds = (time_t)days * SECONDS_A_DAY;
    struct tm parts;
    if (!gmtime_r(&seconds, &parts))
        return NULL;
    int year = parts.tm_year + 1900;
    return sk_arena_format(arena, "%s%04d-%02d-%02d", year < 0 ? "-" : "", abs(year), parts.tm_mon + 1,
                           parts.tm_mday);
}

static const char *integer_text(sk_arena *arena, const sk_type *type, __int128 number) {
    char text[SK_WIRE_TEXT_SIZE + 1];
    int64_t per_second = sk_lake_ticks_per_second(type), per_day = per_second * SECONDS_A_DAY;
    if (type->kind == SK_KIND_BOOLEAN)
        return number ? "true" : "false";
    if (type->kind == SK_KIND_DATE)
        return number == (int32_t)number ? date_text(arena, number) : NULL;
    if (per_second == 0) {
        unsigned __int128 bits = (unsigned __int128)number;
        *sk_print_decimal(text, number < 0, number < 0 ? -bits : bits, type->scale) = 0;
        return sk_arena_text(arena, text);
    }
    if (number != (int64_t)number)
        return NULL;
    __int128 days = sk_divide_down(number, per_day);
    *sk_print_time(text, (uint64_t)(number - days * per_day), per_second) = 0;
    if (type->kind == SK_KIND_TIME)
        return days == 0 ? sk_arena_text(arena, text) : NULL;
    return sk_arena_format(arena, "%s %s%s", date_text(arena, days), text,
                           type->kind == SK_KIND_TIMESTAMP_TZ ? "+00" : "");
}

static const char *bytes_text(sk_arena *arena, const sk_type *type, sk_bytes bytes) {
    if (type->kind == SK_KIND_VARCHAR)
        return bytes.size && memchr(bytes.data, 0, bytes.size)
                   ? NULL
                   : sk_arena_text_n(arena, (const char *)bytes.data, bytes.size);
    if (type->kind == SK_KIND_UUID && bytes.size != UUID_BYTES)
        return NULL;
    char *text = sk_arena_allocate(arena, bytes.size * 4 + 1), *end = text;
    for (size_t i = 0; i < bytes.size; i++)
        end = sk_print_hex(type->kind == SK_KIND_BLOB ? stpcpy(end, "\\x") : end, &bytes.data[i], 1);
    return text;
}

const char *sk_lake_value_text(sk_arena *arena, const sk_type *type, sk_lake_value value) {
    if (value.kind == SK_LAKE_UNKNOWN || value.kind != sk_lake_kind_of(type))
        return NULL;
    if (value.kind == SK_LAKE_REAL)
        return isnan(value.real) ? "nan" : sk_arena_format(arena, "%.17g", value.real);
    return value.kind == SK_LAKE_BYTES ? bytes_text(arena, type, value.bytes)
                                       : integer_text(arena, type, value.integer);
}

int sk_lake_value_compare(sk_lake_value left, sk_lake_value right) {
    if (left.kind == SK_LAKE_INTEGER)
        return (left.integer > right.integer) - (left.integer < right.integer);
    if (left.kind == SK_LAKE_REAL)
        return (left.real > right.real) - (left.real < right.real);
    size_t shared = SK_MIN(left.bytes.size, right.bytes.size);
    int order = shared ? memcmp(left.bytes.data, right.bytes.data, shared) : 0;
    return order ? order : (left.bytes.size > shared) - (right.bytes.size > shared);
}
