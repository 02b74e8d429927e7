/*
 * Damaged blocks are refused or read within bounds. Random bytes would never get past the header, so the
 * input is also a list of edits to a real block. What reads is written again, which follows every string and
 * list.
 */
#include "skein/block.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    COLUMNS = 5
};

static sk_block_layout *layout;
static sk_block_source *source;
static duckdb_data_chunk chunk;
static sk_buffer sound;

static void write_block(duckdb_data_chunk from, sk_buffer *block) {
    static uint32_t rows[SK_BLOCK_ROWS];
    for (uint32_t row = 0; row < SK_BLOCK_ROWS; row++)
        rows[row] = row;
    sk_block_builder *builder = sk_block_builder_create(layout);
    sk_block_source_load(source, from, 0);
    sk_block_builder_add(builder, source, rows, duckdb_data_chunk_get_size(from));
    size_t size = sk_block_builder_size(builder);
    sk_block_builder_finish(builder, (uint8_t *)sk_buffer_reserve(block, size));
    block->size = size;
    sk_block_builder_destroy(builder);
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count, (void)arguments;
    static duckdb_database database;
    static duckdb_connection connection;
    static duckdb_logical_type types[COLUMNS];
    duckdb_result result;
    sk_error error;
    if (duckdb_open(NULL, &database) != DuckDBSuccess ||
        duckdb_connect(database, &connection) != DuckDBSuccess ||
        duckdb_query(connection,
                     "SELECT nullif(i, 2), repeat('abcde', i), [[j::VARCHAR, NULL] FOR j IN range(i)],"
                     " {a: i::TINYINT, b: [i, NULL]::INT[2]}, map([i], ['v']) FROM range(5) r(i)",
                     &result) != DuckDBSuccess)
        abort();
    for (idx_t i = 0; i < COLUMNS; i++)
        types[i] = duckdb_column_logical_type(&result, i);
    layout = sk_block_layout_create(types, COLUMNS, &error);
    source = sk_block_source_create(layout);
    chunk = duckdb_create_data_chunk(types, COLUMNS);
    duckdb_data_chunk rows = duckdb_fetch_chunk(result);
    write_block(rows, &sound);
    duckdb_destroy_data_chunk(&rows);
    duckdb_destroy_result(&result);
    return 0;
}

static void try_block(sk_bytes block) {
    static uint32_t columns[COLUMNS] = {0, 1, 2, 3, 4};
    sk_buffer plain = {0};
    sk_error error;
    if (sk_block_unpack(block, &plain, &error))
        block = (sk_bytes){(const uint8_t *)plain.data, plain.size};
    duckdb_data_chunk_reset(chunk);
    if (sk_block_read(layout, block, (sk_numbers){columns, COLUMNS}, chunk, &error)) {
        sk_buffer again = {0};
        write_block(chunk, &again);
        sk_buffer_free(&again);
    }
    sk_buffer_free(&plain);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    try_block((sk_bytes){data, size});

    uint8_t *edited = memcpy(sk_allocate(sound.size), sound.data, sound.size);
    for (size_t i = 0; i + 3 <= size; i += 3)
        edited[(data[i] << 8 | data[i + 1]) % sound.size] = data[i + 2];
    try_block((sk_bytes){edited, sound.size});

    sk_buffer packed = {0};
    sk_block_pack((sk_bytes){edited, sound.size}, &packed);
    try_block((sk_bytes){(const uint8_t *)packed.data, packed.size});
    sk_buffer_free(&packed);
    free(edited);
    return 0;
}
