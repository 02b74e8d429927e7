#include "skein/duckdb.h"
#include "skein/sketch.h"

#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

enum {
    PRECISION = 12,
    SIZE = 1 << PRECISION
};

static duckdb_database database;
static duckdb_connection connection;

static void add_hashes(uint8_t *registers, const char *key, long first, long end) {
    char sql[200];
    snprintf(sql, sizeof sql, "SELECT hash(%s) FROM range(%ld, %ld) r(i)", key, first, end);
    duckdb_result result;
    assert_int_equal(duckdb_query(connection, sql, &result), DuckDBSuccess);
    for (duckdb_data_chunk chunk; (chunk = duckdb_fetch_chunk(result)); duckdb_destroy_data_chunk(&chunk))
        sk_sketch_add(registers, PRECISION, duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk, 0)),
                      duckdb_data_chunk_get_size(chunk));
    duckdb_destroy_result(&result);
}

static void assert_near(const uint8_t *registers, long count) {
    double estimate = sk_sketch_estimate(registers, PRECISION);
    if (fabs(estimate - (double)count) > 0.05 * (double)count)
        fail_msg("%ld keys were estimated at %f", count, estimate);
}

static void is_within_five_percent_at_every_size(void **state) {
    const struct {
        const char *key;
        long greatest;
    } kinds[] = {{"i", 10000000}, {"i * 32", 1000000}, {"'customer#' || i", 1000000}};
    for (size_t kind = 0; kind < SK_COUNT(kinds); kind++) {
        uint8_t registers[SIZE] = {0};
        for (long added = 0, count = 10; count <= kinds[kind].greatest; added = count, count *= 10) {
            add_hashes(registers, kinds[kind].key, added, count);
            assert_near(registers, count);
        }
    }
}

static void skips_nulls(void **state) {
    uint8_t registers[SIZE] = {0};
    add_hashes(registers, "NULL::BIGINT", 0, 10);
    add_hashes(registers, "NULL::VARCHAR", 0, 10);
    assert_true(sk_sketch_estimate(registers, PRECISION) == 0);
}

static void merges_as_if_one_sketch_had_seen_everything(void **state) {
    uint8_t left[SIZE] = {0};
    uint8_t right[SIZE] = {0};
    uint8_t whole[SIZE] = {0};
    add_hashes(left, "i", 0, 60000);
    add_hashes(right, "i", 40000, 100000);
    add_hashes(whole, "i", 0, 100000);
    sk_error error;
    assert_true(sk_sketch_merge(left, PRECISION, (sk_bytes){right, SIZE}, &error));
    assert_memory_equal(left, whole, SIZE);
}

static void rejects_a_bad_sketch_and_changes_nothing(void **state) {
    uint8_t registers[SIZE] = {0};
    uint8_t other[SIZE];
    memset(other, 3, SIZE);
    sk_error error;
    assert_false(sk_sketch_merge(registers, PRECISION, (sk_bytes){other, SIZE / 2}, &error));
    assert_false(sk_sketch_merge(registers, 3, (sk_bytes){other, 8}, &error));
    other[SIZE - 1] = 66 - PRECISION;
    assert_false(sk_sketch_merge(registers, PRECISION, (sk_bytes){other, SIZE}, &error));
    assert_true(sk_sketch_estimate(registers, PRECISION) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(is_within_five_percent_at_every_size),
        cmocka_unit_test(skips_nulls),
        cmocka_unit_test(merges_as_if_one_sketch_had_seen_everything),
        cmocka_unit_test(rejects_a_bad_sketch_and_changes_nothing),
    };
    if (duckdb_open(NULL, &database) != DuckDBSuccess ||
        duckdb_connect(database, &connection) != DuckDBSuccess)
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    duckdb_disconnect(&connection);
    duckdb_close(&database);
    return failures;
}
