/* Single values in PostgreSQL's wire forms: what result rows and parameters have in common. */
#ifndef SKEIN_WIRE_H
#define SKEIN_WIRE_H

#include "skein/buffer.h"

/* PostgreSQL counts from 2000-01-01, and DuckDB from 1970-01-01. */
#define SK_EPOCH_DAYS 10957
#define SK_DAY_MICROSECONDS INT64_C(86400000000)
#define SK_EPOCH_MICROSECONDS (SK_EPOCH_DAYS * SK_DAY_MICROSECONDS)

/* Integers of `size` bytes in network order. Loading extends the sign. */
static inline void sk_wire_store(char *out, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++) {
        out[i] = (char)(value >> (8 * (size - 1 - i)));
    }
}

static inline int64_t sk_wire_load(const uint8_t *in, size_t size) {
    uint64_t value = in[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++) {
        value = value << 8 | in[i];
    }
    return (int64_t)value;
}

static inline void sk_wire_add(sk_buffer *buffer, uint64_t value, size_t size) {
    sk_wire_store(sk_buffer_reserve(buffer, size), value, size);
    buffer->size += size;
}

/* Each of these writes at most SK_WIRE_TEXT_SIZE bytes, with no terminator, and returns the end. */
enum {
    SK_WIRE_TEXT_SIZE = 96
};

/* At least `width` digits, with leading zeroes. */
char *sk_print_digits(char *out, uint64_t value, int width);
char *sk_print_integer(char *out, int64_t value);
char *sk_print_decimal(char *out, bool negative, unsigned __int128 magnitude, int scale);
/* The shortest text that reads back as the same number. */
char *sk_print_double(char *out, double value);
char *sk_print_float(char *out, float value);
/* These take DuckDB's epoch and infinities. `per_second` is the unit: 1,000,000 for microseconds. */
char *sk_print_date(char *out, int32_t days);
char *sk_print_time(char *out, uint64_t ticks, int64_t per_second);
char *sk_print_timestamp(char *out, int64_t ticks, int64_t per_second);
char *sk_print_offset(char *out, int32_t seconds_east);
char *sk_print_interval(char *out, int32_t months, int32_t days, int64_t microseconds);
char *sk_print_uuid(char *out, const uint8_t bytes[16]);
/* Writes twice `size` bytes. */
char *sk_print_hex(char *out, const uint8_t *bytes, size_t size);

#endif
