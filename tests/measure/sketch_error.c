/* Prints the size and the measured error of sketches, over DuckDB's hashes of consecutive integers. */
#include "skein/duckdb.h"
#include "skein/sketch.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    TRIALS = 100,
    SIZES = 7,
    FEWEST_KEYS = 10,
    GREATEST_PRECISION = 14
};

static const uint32_t PRECISIONS[] = {10, 12, GREATEST_PRECISION};

typedef struct {
    double squares[SIZES];
    int within_five_percent;
} tally;

typedef uint8_t sketch[1 << GREATEST_PRECISION];

static bool add_keys(duckdb_connection connection, sketch *sketches, long long first, long long end) {
    char sql[100];
    snprintf(sql, sizeof sql, "SELECT hash(i) FROM range(%lld, %lld) r(i)", first, end);
    duckdb_result result;
    bool ran = duckdb_query(connection, sql, &result) == DuckDBSuccess;
    for (duckdb_data_chunk chunk; ran && (chunk = duckdb_fetch_chunk(result));
         duckdb_destroy_data_chunk(&chunk)) {
        const uint64_t *hashes = duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk, 0));
        for (size_t i = 0; i < SK_COUNT(PRECISIONS); i++)
            sk_sketch_add(sketches[i], PRECISIONS[i], hashes, duckdb_data_chunk_get_size(chunk));
    }
    duckdb_destroy_result(&result);
    return ran;
}

static bool run_trial(duckdb_connection connection, long long first, tally *tallies) {
    sketch sketches[SK_COUNT(PRECISIONS)] = {0};
    long long added = 0;
    for (long long size = 0, keys = FEWEST_KEYS; size < SIZES; size++, added = keys, keys *= 10) {
        if (!add_keys(connection, sketches, first + added, first + keys))
            return false;
        for (size_t i = 0; i < SK_COUNT(PRECISIONS); i++) {
            double error = sk_sketch_estimate(sketches[i], PRECISIONS[i]) / (double)keys - 1;
            tallies[i].squares[size] += error * error;
            tallies[i].within_five_percent += fabs(error) <= 0.05;
        }
    }
    return true;
}

static void print_table(const tally *tallies) {
    printf("Root-mean-square error over %d sets of keys of each size\n\n", TRIALS);
    puts("| Precision | Size | 10 | 100 | 1k | 10k | 100k | 1M | 10M | Within 5% |");
    puts("|---|---|---|---|---|---|---|---|---|---|");
    for (size_t i = 0; i < SK_COUNT(PRECISIONS); i++) {
        printf("| %u | %d KiB |", PRECISIONS[i], 1 << (PRECISIONS[i] - 10));
        for (int size = 0; size < SIZES; size++)
            printf(" %.1f%% |", 100 * sqrt(tallies[i].squares[size] / TRIALS));
        printf(" %.1f%% |\n", 100.0 * tallies[i].within_five_percent / (TRIALS * SIZES));
    }
}

int main(void) {
    duckdb_database database = NULL;
    duckdb_connection connection = NULL;
    tally tallies[SK_COUNT(PRECISIONS)] = {0};
    bool ran = duckdb_open(NULL, &database) == DuckDBSuccess &&
               duckdb_connect(database, &connection) == DuckDBSuccess;
    for (long long trial = 0; ran && trial < TRIALS; trial++)
        ran = run_trial(connection, trial * 1000000000, tallies);
    if (ran)
        print_table(tallies);
    duckdb_disconnect(&connection);
    duckdb_close(&database);
    return ran ? EXIT_SUCCESS : EXIT_FAILURE;
}
