/* Writes values in PostgreSQL's binary format. */
#include "common/rows/values.h"

#include <string.h>

#define VALUE(type) (((const type *)values->data)[row])

SK_VALUE_WRITER(sk_binary_integer) {
    sk_wire_add(out, (uint64_t)sk_values_integer(values, row), (size_t)values->wire_size);
}

SK_VALUE_WRITER(sk_binary_float) {
    sk_wire_add(out, VALUE(uint32_t), 4);
}

SK_VALUE_WRITER(sk_binary_double) {
    sk_wire_add(out, VALUE(uint64_t), 8);
}

/* A numeric is digits in base 10,000, aligned on the point, with no zero digit at either end. */
static void add_numeric(sk_buffer *out, const char *text, size_t size) {
    bool negative = text[0] == '-';
    text += negative;
    ptrdiff_t length = (ptrdiff_t)size - negative;
    const char *point = memchr(text, '.', (size_t)length);
    ptrdiff_t whole = point == NULL ? length : point - text;
    ptrdiff_t scale = point == NULL ? 0 : length - whole - 1;

    size_t header = out->size;
    sk_wire_add(out, 0, 8);
    size_t used = out->size;
    ptrdiff_t weight = (whole + 3) / 4 - 1;
    for (ptrdiff_t first = whole - 4 * (weight + 1); first < whole + scale; first += 4) {
        unsigned digit = 0;
        for (ptrdiff_t i = first; i < first + 4; i++) {
            digit = digit * 10 + (i < 0 || i >= whole + scale ? 0 : (unsigned)(text[i + (i >= whole)] - '0'));
        }
        if (digit == 0 && out->size == header + 8) {
            weight--;
            continue;
        }
        sk_wire_add(out, digit, 2);
        used = digit == 0 ? used : out->size;
    }
    out->size = used;
    size_t digits = (used - header - 8) / 2;
    sk_wire_store(out->data + header, digits, 2);
    sk_wire_store(out->data + header + 2, digits == 0 ? 0 : (uint64_t)weight, 2);
    sk_wire_store(out->data + header + 4, negative ? 0x4000 : 0, 2);
    sk_wire_store(out->data + header + 6, (uint64_t)scale, 2);
}

SK_VALUE_WRITER(sk_binary_numeric) {
    char text[SK_WIRE_TEXT_SIZE];
    add_numeric(out, text, (size_t)(sk_values_print_numeric(text, values, row) - text));
}

SK_VALUE_WRITER(sk_binary_bignum) {
    sk_bytes text = sk_values_string(values, row);
    add_numeric(out, (const char *)text.data, text.size);
}

SK_VALUE_WRITER(sk_binary_date) {
    int64_t days = VALUE(int32_t);
    sk_wire_add(out, (uint64_t)(days == INT32_MAX ? days : SK_MAX(days - SK_EPOCH_DAYS, INT32_MIN)), 4);
}

static __int128 microseconds(int64_t ticks, int64_t per_second) {
    if (per_second <= 1000000) {
        return (__int128)ticks * (1000000 / per_second);
    }
    int64_t divisor = per_second / 1000000;
    return ticks / divisor - (ticks % divisor < 0);
}

SK_VALUE_WRITER(sk_binary_time) {
    sk_wire_add(out, (uint64_t)microseconds(VALUE(int64_t), values->per_second), 8);
}

SK_VALUE_WRITER(sk_binary_time_tz) {
    duckdb_time_tz_struct time = duckdb_from_time_tz(VALUE(duckdb_time_tz));
    sk_wire_add(out, (uint64_t)duckdb_to_time(time.time).micros, 8);
    sk_wire_add(out, (uint64_t)-time.offset, 4);
}

SK_VALUE_WRITER(sk_binary_timestamp) {
    int64_t ticks = VALUE(int64_t);
    __int128 moment = microseconds(ticks, values->per_second) - SK_EPOCH_MICROSECONDS;
    if (ticks == INT64_MAX || moment > INT64_MAX) {
        moment = INT64_MAX;
    } else if (ticks == -INT64_MAX || moment < INT64_MIN) {
        moment = INT64_MIN;
    }
    sk_wire_add(out, (uint64_t)moment, 8);
}

SK_VALUE_WRITER(sk_binary_interval) {
    sk_wire_add(out, (uint64_t)VALUE(duckdb_interval).micros, 8);
    sk_wire_add(out, (uint64_t)VALUE(duckdb_interval).days, 4);
    sk_wire_add(out, (uint64_t)VALUE(duckdb_interval).months, 4);
}

SK_VALUE_WRITER(sk_binary_uuid) {
    uint8_t bytes[16];
    sk_values_uuid(values, row, bytes);
    sk_buffer_add(out, bytes, sizeof bytes);
}

SK_VALUE_WRITER(sk_binary_bits) {
    sk_bytes text = sk_values_string(values, row);
    sk_wire_add(out, text.size, 4);
    for (size_t first = 0; first < text.size; first += 8) {
        unsigned byte = 0;
        for (size_t i = first; i < first + 8; i++) {
            byte = byte << 1 | (i < text.size && text.data[i] == '1');
        }
        sk_wire_add(out, byte, 1);
    }
}

SK_VALUE_WRITER(sk_binary_char) {
    sk_bytes text = sk_values_string(values, row);
    sk_wire_add(out, text.size > 0 ? text.data[0] : 0, 1);
}
