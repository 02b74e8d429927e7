/* One value of a primitive column: a bound, a partition value, a default, or the constant of a filter. */
#ifndef SKEIN_COMMON_LAKE_MODEL_VALUE_H
#define SKEIN_COMMON_LAKE_MODEL_VALUE_H

#include "skein/type.h"

typedef enum {
    SK_LAKE_UNKNOWN, /* not recorded, or not understood */
    SK_LAKE_NULL,
    SK_LAKE_INTEGER, /* also a boolean, an unscaled decimal, days since 1970, and a time in its type's unit */
    SK_LAKE_REAL,
    SK_LAKE_BYTES, /* also text and a UUID */
} sk_lake_value_kind;

typedef struct {
    sk_lake_value_kind kind;
    union {
        __int128 integer;
        double real;
        sk_bytes bytes;
    };
} sk_lake_value;

static inline sk_lake_value sk_lake_integer(__int128 integer) {
    return (sk_lake_value){SK_LAKE_INTEGER, .integer = integer};
}

static inline sk_lake_value sk_lake_real(double real) {
    return (sk_lake_value){SK_LAKE_REAL, .real = real};
}

static inline sk_lake_value sk_lake_bytes(const void *data, size_t size) {
    return (sk_lake_value){SK_LAKE_BYTES, .bytes = {data, size}};
}

/* Division that rounds towards minus infinity. The divisor is positive. */
static inline __int128 sk_divide_down(__int128 value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

/* How values of a type are held: SK_LAKE_UNKNOWN for a nested type. */
sk_lake_value_kind sk_lake_kind_of(const sk_type *type);
/* How many units of a time or a timestamp make a second; 0 for other types. */
int64_t sk_lake_ticks_per_second(const sk_type *type);

/*
 * Reads a number, a boolean, a UUID or an ISO 8601 date or time, which is in UTC unless it has an offset.
 * Text and binary values are the bytes themselves, and point into `text`.
 */
sk_lake_value sk_lake_value_parse(sk_arena *arena, const sk_type *type, sk_bytes text);
/* Reads pairs of hexadecimal digits, and skips dashes. */
sk_lake_value sk_lake_value_from_hex(sk_arena *arena, sk_bytes text);
/* Text that DuckDB casts to the value in any time zone; NULL if there is none. */
const char *sk_lake_value_text(sk_arena *arena, const sk_type *type, sk_lake_value value);
/* Negative, zero or positive, for two values of one kind. Neither is a NaN. */
int sk_lake_value_compare(sk_lake_value left, sk_lake_value right);

#endif
