/* Reads values from vectors, and writes them in PostgreSQL's text format. */
#include "common/rows/values.h"

#include <string.h>

#define VALUE(type) (((const type *)values->data)[row])

int64_t sk_values_integer(const sk_values *values, idx_t row) {
    switch (values->storage) {
    case DUCKDB_TYPE_BOOLEAN:
    case DUCKDB_TYPE_UTINYINT:
        return VALUE(uint8_t);
    case DUCKDB_TYPE_TINYINT:
        return VALUE(int8_t);
    case DUCKDB_TYPE_SMALLINT:
        return VALUE(int16_t);
    case DUCKDB_TYPE_USMALLINT:
        return VALUE(uint16_t);
    case DUCKDB_TYPE_INTEGER:
        return VALUE(int32_t);
    case DUCKDB_TYPE_UINTEGER:
        return VALUE(uint32_t);
    default:
        return VALUE(int64_t);
    }
}

sk_bytes sk_values_string(const sk_values *values, idx_t row) {
    const duckdb_string_t *string = &VALUE(duckdb_string_t);
    uint32_t length = string->value.inlined.length;
    bool inlined = length <= sizeof string->value.inlined.inlined;
    return (sk_bytes){(const uint8_t *)(inlined ? string->value.inlined.inlined : string->value.pointer.ptr),
                      length};
}

char *sk_values_print_numeric(char *out, const sk_values *values, idx_t row) {
    unsigned __int128 bits;
    if (values->storage == DUCKDB_TYPE_HUGEINT || values->storage == DUCKDB_TYPE_UHUGEINT) {
        bits = (unsigned __int128)VALUE(duckdb_uhugeint).upper << 64 | VALUE(duckdb_uhugeint).lower;
    } else if (values->storage == DUCKDB_TYPE_UBIGINT) {
        bits = VALUE(uint64_t);
    } else {
        bits = (unsigned __int128)sk_values_integer(values, row);
    }
    bool negative = values->storage != DUCKDB_TYPE_UHUGEINT && bits >> 127;
    return sk_print_decimal(out, negative, negative ? -bits : bits, values->scale);
}

/* DuckDB flips the top bit, so that UUIDs sort as signed integers. */
void sk_values_uuid(const sk_values *values, idx_t row, uint8_t bytes[16]) {
    sk_wire_store((char *)bytes, VALUE(duckdb_uhugeint).upper ^ (UINT64_C(1) << 63), 8);
    sk_wire_store((char *)bytes + 8, VALUE(duckdb_uhugeint).lower, 8);
}

static char *room(sk_buffer *out) {
    return sk_buffer_reserve(out, SK_WIRE_TEXT_SIZE);
}

static void keep(sk_buffer *out, const char *end) {
    out->size = (size_t)(end - out->data);
}

SK_VALUE_WRITER(sk_write_string) {
    sk_bytes string = sk_values_string(values, row);
    sk_buffer_add(out, string.data, string.size);
}

SK_VALUE_WRITER(sk_text_bool) {
    sk_buffer_add(out, VALUE(uint8_t) ? "t" : "f", 1);
}

SK_VALUE_WRITER(sk_text_integer) {
    keep(out, sk_print_integer(room(out), sk_values_integer(values, row)));
}

SK_VALUE_WRITER(sk_text_numeric) {
    keep(out, sk_values_print_numeric(room(out), values, row));
}

SK_VALUE_WRITER(sk_text_float) {
    keep(out, sk_print_float(room(out), VALUE(float)));
}

SK_VALUE_WRITER(sk_text_double) {
    keep(out, sk_print_double(room(out), VALUE(double)));
}

SK_VALUE_WRITER(sk_text_blob) {
    sk_bytes blob = sk_values_string(values, row);
    sk_buffer_add(out, "\\x", 2);
    keep(out, sk_print_hex(sk_buffer_reserve(out, 2 * blob.size), blob.data, blob.size));
}

SK_VALUE_WRITER(sk_text_date) {
    keep(out, sk_print_date(room(out), VALUE(int32_t)));
}

SK_VALUE_WRITER(sk_text_time) {
    keep(out, sk_print_time(room(out), VALUE(uint64_t), values->per_second));
}

SK_VALUE_WRITER(sk_text_time_tz) {
    duckdb_time_tz_struct time = duckdb_from_time_tz(VALUE(duckdb_time_tz));
    char *end = sk_print_time(room(out), (uint64_t)duckdb_to_time(time.time).micros, 1000000);
    keep(out, sk_print_offset(end, time.offset));
}

SK_VALUE_WRITER(sk_text_timestamp) {
    keep(out, sk_print_timestamp(room(out), VALUE(int64_t), values->per_second));
}

/* From DuckDB's text, which has the era in the middle where PostgreSQL's has it at the end. */
SK_VALUE_WRITER(sk_text_timestamp_tz) {
    static const char ERA[] = " (BC)";
    sk_bytes text = sk_values_string(values, row);
    const uint8_t *era = memmem(text.data, text.size, ERA, strlen(ERA));
    size_t before = era == NULL ? text.size : (size_t)(era - text.data);
    sk_buffer_add(out, text.data, before);
    if (era != NULL) {
        sk_buffer_add(out, era + strlen(ERA), text.size - before - strlen(ERA));
        sk_buffer_add_text(out, " BC");
    }
}

SK_VALUE_WRITER(sk_text_interval) {
    duckdb_interval interval = VALUE(duckdb_interval);
    keep(out, sk_print_interval(room(out), interval.months, interval.days, interval.micros));
}

SK_VALUE_WRITER(sk_text_uuid) {
    uint8_t bytes[16];
    sk_values_uuid(values, row, bytes);
    keep(out, sk_print_uuid(room(out), bytes));
}
