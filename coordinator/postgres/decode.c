/* Parameters in PostgreSQL's binary format, as text. */
#include "coordinator/postgres/decode.h"

#include "coordinator/session/message.h"

#include <string.h>

static void decode_numeric(sk_reader *in, sk_buffer *text) {
    enum {
        NEGATIVE = 0x4000,
        NOT_A_NUMBER = 0xC000,
        PLUS_INFINITY = 0xD000,
        MINUS_INFINITY = 0xF000
    };
    enum {
        MOST_DIGITS = 1000
    };
    int64_t count = sk_read_integer(in, 2);
    int64_t weight = sk_read_integer(in, 2);
    size_t sign = sk_read_count(in);
    size_t scale = sk_read_count(in);
    if (sign == NOT_A_NUMBER || sign == PLUS_INFINITY || sign == MINUS_INFINITY) {
        sk_buffer_add_text(text, sign == NOT_A_NUMBER    ? "NaN"
                                 : sign == PLUS_INFINITY ? "Infinity"
                                                         : "-Infinity");
        return;
    }
    sk_bytes digits = sk_read_bytes(in, (size_t)count * 2);
    in->broken |= (sign != 0 && sign != NEGATIVE) || scale > MOST_DIGITS || weight * 4 > MOST_DIGITS;
    sk_buffer_add(text, "-", sign == NEGATIVE);
    int64_t first = SK_MAX(weight, 0);
    for (int64_t power = first; !in->broken && power * 4 + 3 >= -(int64_t)scale; power--) {
        int64_t index = weight - power;
        int64_t digit = index >= 0 && index < count ? sk_wire_load(digits.data + 2 * index, 2) : 0;
        in->broken |= digit < 0 || digit > 9999;
        sk_buffer_format(text, "%s%0*d", power == -1 ? "." : "", power == first ? 1 : 4, (int)digit);
    }
    text->size -= in->broken ? 0 : (4 - scale % 4) % 4;
}

static void decode_bits(sk_reader *in, sk_buffer *text) {
    size_t count = (uint32_t)sk_read_integer(in, 4);
    sk_bytes bytes = sk_read_bytes(in, (count + 7) / 8);
    for (size_t i = 0; !in->broken && i < count; i++) {
        sk_buffer_add(text, bytes.data[i / 8] >> (7 - i % 8) & 1 ? "1" : "0", 1);
    }
}

/* Moves a date or a timestamp to DuckDB's epoch and infinities. */
static int64_t from_postgres(sk_reader *in, size_t size, int64_t epoch, int64_t infinity) {
    int64_t value = sk_read_integer(in, size);
    if (value == infinity || value == -infinity - 1) {
        return value < 0 ? -infinity : infinity;
    }
    in->broken |= value >= infinity - epoch;
    return in->broken ? 0 : value + epoch;
}

static char *print_time(char *out, sk_reader *in) {
    int64_t microseconds = sk_read_integer(in, 8);
    in->broken |= microseconds < 0 || microseconds > SK_DAY_MICROSECONDS;
    return in->broken ? out : sk_print_time(out, (uint64_t)microseconds, 1000000);
}

static char *print_real(char *out, sk_reader *in, bool single) {
    union {
        uint32_t narrow_bits;
        uint64_t wide_bits;
        float narrow;
        double wide;
    } real;
    if (single) {
        real.narrow_bits = (uint32_t)sk_read_integer(in, 4);
        return sk_print_float(out, real.narrow);
    }
    real.wide_bits = (uint64_t)sk_read_integer(in, 8);
    return sk_print_double(out, real.wide);
}

static char *print_timestamp(char *out, sk_reader *in, bool in_utc) {
    int64_t microseconds = from_postgres(in, 8, SK_EPOCH_MICROSECONDS, INT64_MAX);
    char *end = sk_print_timestamp(out, microseconds, 1000000);
    if (!in_utc || microseconds == INT64_MAX || microseconds == -INT64_MAX) {
        return end;
    }
    return end[-1] == 'C' ? stpcpy(end - strlen(" BC"), "+00 BC") : stpcpy(end, "+00");
}

static char *print_interval(char *out, sk_reader *in) {
    int64_t microseconds = sk_read_integer(in, 8);
    int32_t days = (int32_t)sk_read_integer(in, 4);
    return sk_print_interval(out, (int32_t)sk_read_integer(in, 4), days, microseconds);
}

/* Returns NULL for a type whose values vary in size. */
static char *print_fixed_size(char *out, uint32_t type, sk_reader *in) {
    switch (type) {
    case SK_OID_BOOL:
        return stpcpy(out, sk_read_integer(in, 1) != 0 ? "true" : "false");
    case SK_OID_INT2:
    case SK_OID_INT4:
    case SK_OID_INT8:
        return sk_print_integer(out, sk_read_integer(in, (size_t)sk_wire_type_find(type)->size));
    case SK_OID_OID:
    case SK_OID_REGPROC:
    case SK_OID_REGCLASS:
    case SK_OID_REGTYPE:
    case SK_OID_REGNAMESPACE:
    case SK_OID_REGROLE:
        return sk_print_integer(out, (uint32_t)sk_read_integer(in, 4));
    case SK_OID_FLOAT4:
    case SK_OID_FLOAT8:
        return print_real(out, in, type == SK_OID_FLOAT4);
    case SK_OID_DATE:
        return sk_print_date(out, (int32_t)from_postgres(in, 4, SK_EPOCH_DAYS, INT32_MAX));
    case SK_OID_TIME:
        return print_time(out, in);
    case SK_OID_TIMETZ:
        out = print_time(out, in);
        return sk_print_offset(out, (int32_t)-sk_read_integer(in, 4));
    case SK_OID_TIMESTAMP:
    case SK_OID_TIMESTAMPTZ:
        return print_timestamp(out, in, type == SK_OID_TIMESTAMPTZ);
    case SK_OID_INTERVAL:
        return print_interval(out, in);
    case SK_OID_UUID: {
        sk_bytes bytes = sk_read_bytes(in, 16);
        return in->broken ? out : sk_print_uuid(out, bytes.data);
    }
    default:
        return NULL;
    }
}

bool sk_decode_binary(uint32_t type, sk_bytes value, sk_buffer *text, sk_error *error) {
    sk_reader in = {value.data, value.size};
    char printed[2 * SK_WIRE_TEXT_SIZE];
    const char *end = print_fixed_size(printed, type, &in);
    if (end != NULL) {
        sk_buffer_add(text, printed, (size_t)(end - printed));
    } else if (type == SK_OID_NUMERIC) {
        decode_numeric(&in, text);
    } else if (type == SK_OID_VARBIT) {
        decode_bits(&in, text);
    } else if (type == SK_OID_BYTEA) {
        sk_buffer_add_text(text, "\\x");
        sk_print_hex(sk_buffer_reserve(text, 2 * value.size), sk_read_bytes(&in, value.size).data,
                     value.size);
        text->size += 2 * value.size;
    } else {
        in.broken |= type == SK_OID_JSONB && sk_read_integer(&in, 1) != 1; /* its format's version */
        sk_bytes rest = sk_read_bytes(&in, in.left);
        sk_buffer_add(text, rest.data, rest.size);
    }
    return (!in.broken && in.left == 0) || sk_fail(error, "22P03", "incorrect binary data format");
}
