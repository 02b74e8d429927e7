/* Values on the wire: against the C library and DuckDB, and from result back to parameter. */
#include "coordinator/postgres/parameters.h"
#include "coordinator/session/message.h"

#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static duckdb_database database;
static duckdb_connection connection;

static int open_engine(void **state) {
    return duckdb_open(NULL, &database) != DuckDBSuccess ||
           duckdb_connect(database, &connection) != DuckDBSuccess;
}

static int close_engine(void **state) {
    duckdb_disconnect(&connection);
    duckdb_close(&database);
    return 0;
}

static uint64_t next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed ^ *seed >> 29;
}

static int significant_digits(const char *text) {
    int count = 0;
    int zeroes = 0;
    for (text += strspn(text, "-0."); *text != '\0' && *text != 'e'; text++) {
        zeroes += *text == '0';
        if (*text != '0' && *text != '.') {
            count += zeroes + 1;
            zeroes = 0;
        }
    }
    return count;
}

static void check_real(double value, bool single) {
    char text[SK_WIRE_TEXT_SIZE + 1] = "";
    char shorter[512];
    *(single ? sk_print_float(text, (float)value) : sk_print_double(text, value)) = '\0';
    assert_true((single ? strtof(text, NULL) : strtod(text, NULL)) == value);
    if (significant_digits(text) > 1) {
        snprintf(shorter, sizeof shorter, "%.*g", significant_digits(text) - 1, value);
        assert_true((single ? strtof(shorter, NULL) : strtod(shorter, NULL)) != value);
    }
}

static void reals_are_exact_and_shortest(void **state) {
    uint64_t seed = 1;
    for (int i = 0; i < 50000; i++) {
        double scale = pow(10, (double)(next_random(&seed) % 26) - 8);
        double values[] = {(double)(int64_t)next_random(&seed) / 0x1p63 * scale, scale, nextafter(scale, 0),
                           (double)(next_random(&seed) % 10000000) / 100, ldexp(1, i % 80 - 20)};
        for (size_t j = 0; j < SK_COUNT(values); j++) {
            check_real(values[j], false);
            check_real((float)values[j], true);
        }
    }
}

static sk_reader encode(sk_arena *arena, const char *sql, bool binary, sk_fields *fields) {
    sk_error error = {0};
    duckdb_prepared_statement statement;
    sk_bytes formats = {(const uint8_t *)"\1", binary};
    sk_row_encoder *encoder = sk_rows_prepare(connection, sql, formats, &statement, arena, fields, &error);
    assert_string_equal(error.message, "");
    duckdb_result result;
    assert_int_equal(duckdb_execute_prepared(statement, &result), DuckDBSuccess);
    sk_buffer rows = {0};
    for (duckdb_data_chunk chunk; (chunk = duckdb_fetch_chunk(result)) != NULL;
         duckdb_destroy_data_chunk(&chunk)) {
        assert_true(sk_rows_encode(encoder, chunk, &rows, &error));
    }
    duckdb_destroy_result(&result);
    duckdb_destroy_prepare(&statement);
    sk_row_encoder_destroy(encoder);
    size_t size = rows.size;
    sk_reader reader = {sk_arena_copy(arena, rows.data, size), size};
    sk_buffer_free(&rows);
    return reader;
}

enum {
    ROW_HEADER = 7
};

static sk_bytes next_value(sk_reader *rows) {
    return sk_read_bytes(rows, (size_t)sk_read_integer(rows, 4));
}

static const char *next_text(sk_arena *arena, sk_reader *rows) {
    sk_bytes value = next_value(rows);
    return sk_arena_text_n(arena, (const char *)value.data, value.size);
}

static void dates_agree_with_the_engine(void **state) {
    sk_arena *arena = sk_arena_create();
    sk_reader rows = encode(arena,
                            "SELECT t, regexp_replace(t::VARCHAR, ' \\(BC\\)(.*)', '\\1 BC') FROM (SELECT "
                            "make_timestamp(i * 5270400123457) AS t FROM range(-20000, 20000) r(i))",
                            false, NULL);
    size_t count = 0;
    for (; rows.left > 0; count++) {
        sk_read_bytes(&rows, ROW_HEADER);
        const char *ours = next_text(arena, &rows);
        assert_string_equal(ours, next_text(arena, &rows));
    }
    assert_int_equal(count, 40000);
    sk_arena_destroy(arena);
}

static const struct {
    const char *sql;
    const char *text;
} SAMPLES[] = {
    {"false", "f"},
    {"(-128)::TINYINT", "-128"},
    {"4294967295::UINTEGER", "4294967295"},
    {"(-9223372036854775808)::BIGINT", "-9223372036854775808"},
    {"'-170141183460469231731687303715884105728'::HUGEINT", "-170141183460469231731687303715884105728"},
    {"'340282366920938463463374607431768211455'::UHUGEINT", "340282366920938463463374607431768211455"},
    {"0::DECIMAL(4,2)", "0.00"},
    {"-0.00005::DECIMAL(9,5)", "-0.00005"},
    {"100000000::DECIMAL(18,0)", "100000000"},
    {"'0.00000000000000000000000000000000000012'::DECIMAL(38,38)",
     "0.00000000000000000000000000000000000012"},
    {"'-inf'::DOUBLE", "-Infinity"},
    {"'nan'::FLOAT", "NaN"},
    {"1e300::DOUBLE", "1e+300"},
    {"'\\x00a'::BLOB", "\\x0061"},
    {"'100000001'::BIT", "100000001"},
    {"'-infinity'::DATE", "-infinity"},
    {"'0001-02-03 (BC)'::DATE", "0001-02-03 BC"},
    {"'infinity'::TIMESTAMP_NS", "infinity"},
    {"'1960-01-01 00:00:01'::TIMESTAMP_S", "1960-01-01 00:00:01"},
    {"'24:00:00'::TIME", "24:00:00"},
    {"'01:02:03.5-04:30'::TIMETZ", "01:02:03.5-04:30"},
    {"INTERVAL 0 DAY", "00:00:00"},
    {"INTERVAL '-13 months 1 day -100 hours'", "-1 years -1 mons +1 day -100:00:00"},
    {"'00000000-0000-0000-0000-0000000000ff'::UUID", "00000000-0000-0000-0000-0000000000ff"},
    {"['', 'null', NULL, 'a b', '\\\"']", "{\"\",\"null\",NULL,\"a b\",\"\\\\\\\"\"}"},
    {"[1.5, NULL]::FLOAT[2]", "{1.5,NULL}"},
    {"[[1], [2]]::INTEGER[1][]", "[[1], [2]]"},
    {"[]::DATE[]", "{}"},
    {"[1.50, -22.25]", "{1.50,-22.25}"},
    {"{'a': [1]}", "{'a': [1]}"},
};

static const char *text_of(sk_arena *arena, const char *select) {
    sk_reader rows = encode(arena, select, false, NULL);
    sk_read_bytes(&rows, ROW_HEADER);
    return next_text(arena, &rows);
}

static void results_read_back_as_parameters(void **state) {
    sk_arena *arena = sk_arena_create();
    for (size_t i = 0; i < 2 * SK_COUNT(SAMPLES); i++) {
        const char *select = sk_arena_format(arena, "SELECT %s", SAMPLES[i / 2].sql);
        assert_string_equal(text_of(arena, select), SAMPLES[i / 2].text);

        sk_fields fields;
        sk_reader rows = encode(arena, select, i % 2, &fields);
        sk_read_bytes(&rows, ROW_HEADER);
        sk_parameter parameter = {fields.items[0].type_oid, i % 2, next_value(&rows)};
        sk_tokens tokens = sk_tokenize(arena, "SELECT $1");
        sk_error error;
        assert_true(sk_parameters_substitute(arena, tokens, &parameter, 1, &error));
        assert_string_equal(text_of(arena, sk_render(arena, tokens, SIZE_MAX)), SAMPLES[i / 2].text);

        sk_field named =
            sk_field_of_sql(text_of(arena, sk_arena_format(arena, "SELECT typeof(%s)", SAMPLES[i / 2].sql)));
        assert_int_equal(named.type_oid, fields.items[0].type_oid);
        assert_int_equal(named.type_modifier, fields.items[0].type_modifier);
    }
    sk_arena_destroy(arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reals_are_exact_and_shortest),
        cmocka_unit_test(dates_agree_with_the_engine),
        cmocka_unit_test(results_read_back_as_parameters),
    };
    return cmocka_run_group_tests(tests, open_engine, close_engine);
}
