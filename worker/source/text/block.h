/*
 * DuckDB reads only whole files. So a few megabytes of records at a time go into a file in memory, as plain
 * UTF-8 with one line ending, and a database kept for the purpose reads that on the calling thread.
 */
#ifndef SKEIN_WORKER_SOURCE_TEXT_BLOCK_H
#define SKEIN_WORKER_SOURCE_TEXT_BLOCK_H

#include "skein/duckdb.h"
#include "worker/source/text/records.h"

/* It starts as all zeroes. Failures go to records.error. */
typedef struct {
    sk_records records;
    duckdb_connection connection;
    int descriptor;
    char path[32];
    sk_buffer text;
    sk_buffer lines;  /* for each record, the uint64_t number of its line in the file */
    sk_buffer sample; /* JSON: a record of each outline in `text` */
    size_t rows;
    bool verbatim; /* `text` is the very bytes that were taken from the input */
    duckdb_result result;
    duckdb_data_chunk chunk; /* the current one: `height` rows, from row `first` of the block */
    size_t first;
    size_t height;
} sk_block;

/* A block may be opened again, and then keeps its content. */
void sk_block_open(sk_block *block, const char *path, const json_t *detail, uint64_t offset);
void sk_block_clear(sk_block *block);
/* Adds the next records, up to `most` or until it is full, and returns how many. */
size_t sk_block_fill(sk_block *block, uint64_t most);
/* The same for plain input that is known to be verbatim, which is faster, but finds no line numbers. */
size_t sk_block_fill_verbatim(sk_block *block, size_t rows, size_t size);
/* Puts the text or the sample at `path`, for `connection` to read. */
bool sk_block_publish(sk_block *block, const sk_buffer *content);
/* The call that reads the block, with further arguments such as `columns`. The caller frees it. */
char *sk_block_call(const sk_block *block, const char *arguments);
/* Starts to read one or more columns, each as sk_add_field_expression takes it. */
void sk_block_select(sk_block *block, const json_t *columns);
bool sk_block_next_chunk(sk_block *block);
/* A value of the current chunk, whose column must be text. Its `data` is NULL for NULL. */
sk_bytes sk_block_text(const sk_block *block, size_t column, size_t row);
/* Fails with a message of DuckDB's about the block, told in terms of the file. */
bool sk_block_fail(sk_block *block, const char *message);
bool sk_block_close(sk_block *block, sk_error *error);

static inline uint64_t sk_block_line(const sk_block *block, size_t row) {
    return row * sizeof(uint64_t) < block->lines.size ? ((const uint64_t *)block->lines.data)[row] : 0;
}

#endif
