#include "worker/source/postgres/types.h"

#include "skein/report.h"

#include <endian.h>
#include <string.h>

typedef unsigned __int128 wide_number;

enum {
    DAYS_1970_TO_2000 = 10957,
    WIDEST_DECIMAL = 38,
    FREE_NUMERIC_SCALE = 10, /* for a numeric that declares no precision that DuckDB has */
    MOST_DIMENSIONS = 6,
    INLINE_STRING = 12,
};

static const char MALFORMED[] = "a value that is not in its type's binary form";

static uint16_t read_16(const uint8_t *bytes) {
    uint16_t value;
    memcpy(&value, bytes, sizeof value);
    return be16toh(value);
}

static uint32_t read_32(const uint8_t *bytes) {
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return be32toh(value);
}

static uint64_t read_64(const uint8_t *bytes) {
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return be64toh(value);
}

/* ---- Scalars ---- */

static const char *decode_boolean(const sk_postgres_target *target, idx_t row, sk_bytes value) {
    if (value.size != 1)
        return MALFORMED;
    ((bool *)target->data)[row] = value.data[0] != 0;
    return NULL;
}

static const char *decode_16(const sk_postgres_target *target, idx_t row, sk_bytes value) {
    if (value.size != 2)
        return MALFORMED;
    ((uint16_t *)target->data)[row] = read_16(value.data);
    return NULL;
}

static const char *decode_32(const sk_postgres_target *target, idx_t row, sk_bytes value) {
    if (value.size != 4)
        return MALFORMED;
    ((uint32_t *)target->data)[row] = read_32(value.data);
    return NULL;
}

static const char *decode_64(const sk_postgres_target *target, idx_t row, sk_bytes value) {
    if (value.size != 8)
        return MALFORMED;
    ((uint64_t *)target->data)[row] = read_64(value.data);
    return NULL;
}

/* The server has already checked that text is UTF-8. */
static const char *decode_string(const sk_postgres_target *target, idx_t row, sk_bytes value) {
    if (value.size > INLINE_STRING) {
        duckdb_unsafe_vector_assign_string_element_len(target->vector, row, (const char *)value.data,
                                                       value.size);
        return NULL;
    }
    duckdb_string_t *string = (duckdb_string_t *)target->data + row;
    memset(string, 0, sizeof *string);
    string->value.inlined.length = (uint32_t)value.size;
    memcpy(string->value.inlined.inlined, value.data, value.size);
    return NULL;
}

static const char *decode_date(const sk_postgres_target *target, idx_t row, sk_bytes value) {
    if (value.size != 4)
        return MALFORMED;
    int32_t days = (int32_t)read_32(value.data);
    if (days == INT32_MIN)
        days = -INT32_MAX; /* DuckDB's -infinity */
    else if (days != INT32_MAX && __builtin_add_overflow(days, DAYS_1970_TO_2000, &days))
        return MALFORMED;
    ((int32_t *)target->data)[row] = days;
    return NULL;
}

static const char *decode_timestamp(const sk_postgres_target *target, idx_t row, sk_bytes value) {
    const int64_t shift = DAYS_1970_TO_2000 * INT64_C(86400000000);
    if (value.size != 8)
        return MALFORMED;
    int64_t microseconds = (int64_t)read_64(value.data);
    if (microseconds == INT64_MIN)
        microseconds = -INT64_MAX;
    else if (microseconds < INT64_MAX - shift)
        microseconds += shift;
    else if (microseconds != INT64_MAX)
        return "a timestamp that is later than DuckDB allows";
    ((int64_t *)target->data)[row] = microseconds;
    return NULL;
}

static const char *decode_zoned_time(const sk_postgres_target *target, idx_t row, sk_bytes value) {
    if (value.size != 12)
        return MALFORMED;
    /* PostgreSQL counts seconds west of Greenwich, and DuckDB east. */
    ((duckdb_time_tz *)target->data)[row] =
        duckdb_create_time_tz((int64_t)read_64(value.data), (int32_t)(0U - read_32(value.data + 8)));
    return NULL;
}

static const char *decode_interval(const sk_postgres_target *target, idx_t row, sk_bytes value) {
    if (value.size != 16)
        return MALFORMED;
    duckdb_interval interval = {.micros = (int64_t)read_64(value.data),
                                .days = (int32_t)read_32(value.data + 8),
                                .months = (int32_t)read_32(value.data + 12)};
    if ((interval.months == INT32_MAX && interval.micros == INT64_MAX) ||
        (interval.months == INT32_MIN && interval.micros == INT64_MIN))
        return "an infinite interval, which DuckDB lacks";
    ((duckdb_interval *)target->data)[row] = interval;
    return NULL;
}

static const char *decode_uuid(const sk_postgres_target *target, idx_t row, sk_bytes value) {
    if (value.size != 16)
        return MALFORMED;
    /* DuckDB flips the top bit, so that signed order is the order of the bytes. */
    ((duckdb_hugeint *)target->data)[row] = (duckdb_hugeint){
        .upper = (int64_t)(read_64(value.data) ^ (UINT64_C(1) << 63)), .lower = read_64(value.data + 8)};
    return NULL;
}

/* ---- Numeric: a count of base-10000 digits, the first one's exponent, a sign, a display scale, the digits
 * ---- */

static wide_number power_of_ten(int exponent) {
    static const uint32_t small[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    wide_number power = small[exponent % 8];
    for (; exponent >= 8; exponent -= 8)
        power *= small[8];
    return power;
}

/* The magnitude in units of the column's last place; false if that would lose or overflow anything. */
static bool scale_digits(const sk_postgres_column *column, sk_bytes value, wide_number *magnitude) {
    int exponent = 4 * (int16_t)read_16(value.data + 2) + column->scale;
    *magnitude = 0;
    for (size_t at = 8; at < value.size; at += 2, exponent -= 4) {
        uint32_t digit = read_16(value.data + at);
        wide_number term;
        if (digit == 0)
            continue;
        if (exponent <= -4 || exponent >= WIDEST_DECIMAL)
            return false;
        if (exponent < 0) {
            uint32_t divisor = (uint32_t)power_of_ten(-exponent);
            if (digit % divisor)
                return false;
            term = digit / divisor;
        } else if (__builtin_mul_overflow(power_of_ten(exponent), (wide_number)digit, &term)) {
            return false;
        }
        if (__builtin_add_overflow(*magnitude, term, magnitude))
            return false;
    }
    return *magnitude < power_of_ten(column->precision);
}

static const char *decode_numeric(const sk_postgres_target *target, idx_t row, sk_bytes value) {
    enum {
        POSITIVE = 0,
        NEGATIVE = 0x4000
    };
    if (value.size < 8 || value.size != 8 + 2 * (size_t)read_16(value.data))
        return MALFORMED;
    uint16_t sign = read_16(value.data + 4);
    if (sign != POSITIVE && sign != NEGATIVE)
        return "NaN or an infinity, which a DECIMAL cannot hold; cast it to float8 in a PostgreSQL view";
    wide_number number;
    if (!scale_digits(target->column, value, &number))
        return "a number with more digits than its DECIMAL has; cast it to float8 or numeric(p,s) in a "
               "PostgreSQL view";
    if (sign == NEGATIVE)
        number = 0 - number;
    uint8_t precision = target->column->precision;
    if (precision <= 4)
        ((uint16_t *)target->data)[row] = (uint16_t)number;
    else if (precision <= 9)
        ((uint32_t *)target->data)[row] = (uint32_t)number;
    else if (precision <= 18)
        ((uint64_t *)target->data)[row] = (uint64_t)number;
    else
        ((duckdb_hugeint *)target->data)[row] = (duckdb_hugeint){(uint64_t)number, (int64_t)(number >> 64)};
    return NULL;
}

/* ---- Fields, arrays and rows ---- */

/* Takes a length and that many bytes off the front. NULL has no `data`. */
static bool take_field(sk_bytes *rest, sk_bytes *field) {
    if (rest->size < 4)
        return false;
    uint32_t size = read_32(rest->data);
    *field = size == UINT32_MAX ? (sk_bytes){0} : (sk_bytes){rest->data + 4, size};
    if (field->size > rest->size - 4)
        return false;
    rest->data += 4 + field->size;
    rest->size -= 4 + field->size;
    return true;
}

static void set_null(duckdb_vector vector, idx_t row) {
    duckdb_vector_ensure_validity_writable(vector);
    duckdb_validity_set_row_invalid(duckdb_vector_get_validity(vector), row);
}

/* `bounds` holds a length and a lower bound for each of the remaining dimensions. */
static const char *decode_list(const sk_postgres_target *target, idx_t row, const uint8_t *bounds,
                               unsigned dimensions, sk_bytes *elements) {
    idx_t first = duckdb_list_vector_get_size(target->vector);
    idx_t length = dimensions ? read_32(bounds) : 0;
    if (length > elements->size / 4 ||
        duckdb_list_vector_reserve(target->vector, first + length) != DuckDBSuccess ||
        duckdb_list_vector_set_size(target->vector, first + length) != DuckDBSuccess)
        return MALFORMED;
    ((duckdb_list_entry *)target->data)[row] = (duckdb_list_entry){first, length};
    duckdb_vector vector = duckdb_list_vector_get_child(target->vector);
    sk_postgres_target child = {target->column, vector, duckdb_vector_get_data(vector)};
    const char *fault = NULL;
    for (idx_t at = first; at < first + length && !fault; at++) {
        sk_bytes element;
        if (dimensions > 1)
            fault = decode_list(&child, at, bounds + 8, dimensions - 1, elements);
        else if (!take_field(elements, &element))
            fault = MALFORMED;
        else if (element.data)
            fault = target->column->type->decode(&child, at, element);
        else
            set_null(vector, at);
    }
    return fault;
}

static const char *decode_array(const sk_postgres_target *target, idx_t row, sk_bytes value) {
    enum {
        HEADER = 12
    };
    if (value.size < HEADER)
        return MALFORMED;
    uint32_t dimensions = read_32(value.data);
    if (dimensions && dimensions != target->column->dimensions)
        return "an array with another number of dimensions than the column declares";
    size_t start = HEADER + 8 * (size_t)dimensions;
    if (value.size < start)
        return MALFORMED;
    sk_bytes elements = {value.data + start, value.size - start};
    return decode_list(target, row, value.data + HEADER, dimensions, &elements);
}

const char *sk_postgres_decode_row(const sk_postgres_target *targets, size_t count, idx_t row,
                                   sk_bytes fields, size_t *faulty) {
    for (size_t i = 0; i < count; i++) {
        const sk_postgres_target *target = &targets[i];
        const char *fault = NULL;
        sk_bytes field;
        if (!take_field(&fields, &field))
            fault = MALFORMED;
        else if (!field.data)
            set_null(target->vector, row);
        else
            fault = (target->column->dimensions ? decode_array : target->column->type->decode)(target, row,
                                                                                               field);
        if (fault) {
            *faulty = i;
            return fault;
        }
    }
    return NULL;
}

/* ---- The mapping ---- */

#define AS_TEXT "text", "VARCHAR", DUCKDB_TYPE_VARCHAR, decode_string

static const sk_postgres_type types[] = {
    {"bool", "bool", "BOOLEAN", DUCKDB_TYPE_BOOLEAN, decode_boolean, SK_LITERAL_WORD},
    {"int2", "int2", "SMALLINT", DUCKDB_TYPE_SMALLINT, decode_16, SK_LITERAL_NUMBER},
    {"int4", "int4", "INTEGER", DUCKDB_TYPE_INTEGER, decode_32, SK_LITERAL_NUMBER},
    {"int8", "int8", "BIGINT", DUCKDB_TYPE_BIGINT, decode_64, SK_LITERAL_NUMBER},
    {"oid", "oid", "UINTEGER", DUCKDB_TYPE_UINTEGER, decode_32},
    {"float4", "float4", "FLOAT", DUCKDB_TYPE_FLOAT, decode_32, SK_LITERAL_NUMBER},
    {"float8", "float8", "DOUBLE", DUCKDB_TYPE_DOUBLE, decode_64, SK_LITERAL_NUMBER},
    {"numeric", "numeric", "DECIMAL", DUCKDB_TYPE_DECIMAL, decode_numeric, SK_LITERAL_NUMBER},
    {"money", "numeric", "DECIMAL", DUCKDB_TYPE_DECIMAL, decode_numeric},
    {"date", "date", "DATE", DUCKDB_TYPE_DATE, decode_date, SK_LITERAL_MOMENT},
    {"time", "time", "TIME", DUCKDB_TYPE_TIME, decode_64},
    {"timetz", "timetz", "TIME WITH TIME ZONE", DUCKDB_TYPE_TIME_TZ, decode_zoned_time},
    {"timestamp", "timestamp", "TIMESTAMP", DUCKDB_TYPE_TIMESTAMP, decode_timestamp, SK_LITERAL_MOMENT},
    {"timestamptz", "timestamptz", "TIMESTAMP WITH TIME ZONE", DUCKDB_TYPE_TIMESTAMP_TZ, decode_timestamp,
     SK_LITERAL_ZONED_MOMENT},
    {"interval", "interval", "INTERVAL", DUCKDB_TYPE_INTERVAL, decode_interval},
    {"uuid", "uuid", "UUID", DUCKDB_TYPE_UUID, decode_uuid, SK_LITERAL_WORD},
    {"bytea", "bytea", "BLOB", DUCKDB_TYPE_BLOB, decode_string},
    {"json", "text", "JSON", DUCKDB_TYPE_VARCHAR, decode_string},
    {"jsonb", "text", "JSON", DUCKDB_TYPE_VARCHAR, decode_string},
    {"text", AS_TEXT, SK_LITERAL_TEXT},
    {"varchar", AS_TEXT, SK_LITERAL_TEXT},
    {"bpchar", AS_TEXT, SK_LITERAL_TEXT}, /* the cast drops the padding */
    {"name", AS_TEXT},
    {"char", AS_TEXT},
    {"citext", AS_TEXT},
    {"enum", AS_TEXT},
    {"xml", AS_TEXT},
    {"inet", AS_TEXT, SK_LITERAL_NONE, "abbrev"},
    {"cidr", AS_TEXT},
    {"macaddr", AS_TEXT},
    {"macaddr8", AS_TEXT},
    {"bit", AS_TEXT},
    {"varbit", AS_TEXT},
};

/* A modifier is 4 more than the precision above 16 bits of scale. A negative scale reads as a large one. */
static void size_decimal(sk_postgres_column *column, json_int_t modifier) {
    json_int_t precision = (modifier - 4) / 65536;
    json_int_t scale = (modifier - 4) % 65536;
    bool declared = precision >= 1 && scale <= SK_MIN(precision, WIDEST_DECIMAL);
    column->precision = (uint8_t)(declared ? SK_MIN(precision, WIDEST_DECIMAL) : WIDEST_DECIMAL);
    column->scale = (uint8_t)(declared ? scale : FREE_NUMERIC_SCALE);
}

sk_postgres_column sk_postgres_column_map(const json_t *described) {
    sk_postgres_column column = {.name = sk_member_text(described, "name")};
    const char *type = sk_member_text(described, "type");
    for (size_t i = 0; type && i < SK_COUNT(types); i++) {
        if (strcmp(types[i].name, type) == 0)
            column.type = &types[i];
    }
    column.dimensions = (uint8_t)SK_MIN(sk_member_count(described, "dimensions"), MOST_DIMENSIONS);
    size_decimal(&column, json_integer_value(json_object_get(described, "modifier")));
    return column;
}

void sk_postgres_column_sql(const sk_postgres_column *column, sk_buffer *sql) {
    sk_buffer_add_text(sql, column->type->sql);
    if (column->type->type == DUCKDB_TYPE_DECIMAL)
        sk_buffer_format(sql, "(%d,%d)", column->precision, column->scale);
    for (unsigned i = 0; i < column->dimensions; i++)
        sk_buffer_add_text(sql, "[]");
}

duckdb_logical_type sk_postgres_column_type(const sk_postgres_column *column) {
    duckdb_logical_type type = column->type->type == DUCKDB_TYPE_DECIMAL
                                   ? duckdb_create_decimal_type(column->precision, column->scale)
                                   : duckdb_create_logical_type(column->type->type);
    if (strcmp(column->type->sql, "JSON") == 0)
        duckdb_logical_type_set_alias(type, "JSON");
    for (unsigned i = 0; i < column->dimensions; i++) {
        duckdb_logical_type element = type;
        type = duckdb_create_list_type(element);
        duckdb_destroy_logical_type(&element);
    }
    return type;
}
