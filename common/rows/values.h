/* How the values of each DuckDB type reach a client. */
#ifndef SKEIN_ROWS_VALUES_H
#define SKEIN_ROWS_VALUES_H

#include "skein/rows.h"
#include "skein/wire.h"

/* The values of one flat vector. */
typedef struct {
    void *data;
    const uint64_t *validity;
    duckdb_type storage; /* for a DECIMAL, the integer type that holds it */
    int scale;
    int64_t per_second;
    int wire_size;
} sk_values;

/* Appends one value that is not NULL, without its length. */
typedef void (*sk_value_writer)(sk_buffer *out, const sk_values *values, idx_t row);

typedef enum {
    SK_CAST_NEVER,
    SK_CAST_FOR_TEXT, /* the text depends on the session's time zone, or on the catalog */
    SK_CAST_ALWAYS,
} sk_cast_need;

typedef struct {
    const char *name; /* as DuckDB prints the type */
    duckdb_type id;
    uint32_t oid;
    sk_value_writer text;
    sk_value_writer binary;
    sk_cast_need cast; /* when the writer takes the value cast to VARCHAR */
    int64_t per_second;
} sk_mapping;

/* The mapping of a type, or of its elements if it goes out as an array. */
const sk_mapping *sk_mapping_of(duckdb_logical_type type, bool *array);

/* The readers that both formats use. */
int64_t sk_values_integer(const sk_values *values, idx_t row);
sk_bytes sk_values_string(const sk_values *values, idx_t row);
char *sk_values_print_numeric(char *out, const sk_values *values, idx_t row);
void sk_values_uuid(const sk_values *values, idx_t row, uint8_t bytes[16]);

#define SK_VALUE_WRITER(name) void name(sk_buffer *out, const sk_values *values, idx_t row)
SK_VALUE_WRITER(sk_write_string);
SK_VALUE_WRITER(sk_text_bool);
SK_VALUE_WRITER(sk_text_integer);
SK_VALUE_WRITER(sk_text_numeric);
SK_VALUE_WRITER(sk_text_float);
SK_VALUE_WRITER(sk_text_double);
SK_VALUE_WRITER(sk_text_blob);
SK_VALUE_WRITER(sk_text_date);
SK_VALUE_WRITER(sk_text_time);
SK_VALUE_WRITER(sk_text_time_tz);
SK_VALUE_WRITER(sk_text_timestamp);
SK_VALUE_WRITER(sk_text_timestamp_tz);
SK_VALUE_WRITER(sk_text_interval);
SK_VALUE_WRITER(sk_text_uuid);
SK_VALUE_WRITER(sk_binary_integer);
SK_VALUE_WRITER(sk_binary_numeric);
SK_VALUE_WRITER(sk_binary_bignum);
SK_VALUE_WRITER(sk_binary_float);
SK_VALUE_WRITER(sk_binary_double);
SK_VALUE_WRITER(sk_binary_date);
SK_VALUE_WRITER(sk_binary_time);
SK_VALUE_WRITER(sk_binary_time_tz);
SK_VALUE_WRITER(sk_binary_timestamp);
SK_VALUE_WRITER(sk_binary_interval);
SK_VALUE_WRITER(sk_binary_uuid);
SK_VALUE_WRITER(sk_binary_bits);
SK_VALUE_WRITER(sk_binary_char);

#endif
