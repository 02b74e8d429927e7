/*
 * Column blocks: how rows are stored and sent between tasks. A block holds at most one DuckDB chunk of rows,
 * in one run of bytes with no pointers. It is plain, or packed: compressed and checksummed, for a disk or a
 * slow link.
 */
#ifndef SKEIN_BLOCK_H
#define SKEIN_BLOCK_H

#include "skein/buffer.h"
#include "skein/duckdb.h"
#include "skein/error.h"

enum {
    SK_BLOCK_ROWS = 2048,
    SK_BLOCK_GREATEST_SIZE = 1 << 30
};

/* The last byte of each is the format's version. */
enum {
    SK_BLOCK_PLAIN = 0x01424b53,
    SK_BLOCK_PACKED = 0x015a4b53
};

typedef struct {
    uint32_t format;
    uint32_t size; /* with this header */
    uint32_t rows;
    uint32_t plain_size;
    uint64_t check; /* plain: the fingerprint of its layout; packed: the checksum of what follows */
} sk_block_header;

/* Reads the header at the start of `bytes`, and rejects one that no block could have. */
bool sk_block_inspect(sk_bytes bytes, sk_block_header *header, sk_error *error) SK_CHECKED;
/* These replace the buffer's content. */
void sk_block_pack(sk_bytes plain, sk_buffer *packed);
bool sk_block_unpack(sk_bytes packed, sk_buffer *plain, sk_error *error) SK_CHECKED;

/* How a list of column types is stored. Any number of threads may share one. */
typedef struct sk_block_layout sk_block_layout;

/* The types must outlive the layout. */
sk_block_layout *sk_block_layout_create(const duckdb_logical_type *types, size_t count, sk_error *error);
void sk_block_layout_destroy(sk_block_layout *layout);

/* ---- Writing ---- */

/* One chunk at a time, made ready for copying its rows into any number of builders. */
typedef struct sk_block_source sk_block_source;

sk_block_source *sk_block_source_create(const sk_block_layout *layout);
/* Takes the layout's columns from `first_column` on, and returns roughly how many bytes their rows need. */
size_t sk_block_source_load(sk_block_source *source, duckdb_data_chunk chunk, size_t first_column);
size_t sk_block_source_nulls(const sk_block_source *source, size_t column);
void sk_block_source_destroy(sk_block_source *source);
/* Whether the chunk's columns from `first_column` on are of the layout's types. */
bool sk_block_layout_fits(const sk_block_layout *layout, duckdb_data_chunk chunk, size_t first_column);

/* Collects the rows of the next block. */
typedef struct sk_block_builder sk_block_builder;

sk_block_builder *sk_block_builder_create(const sk_block_layout *layout);
/* Copies the given rows, which are in ascending order and keep the total within SK_BLOCK_ROWS. */
void sk_block_builder_add(sk_block_builder *builder, const sk_block_source *source, const uint32_t *rows,
                          size_t count);
size_t sk_block_builder_rows(const sk_block_builder *builder);
size_t sk_block_builder_size(const sk_block_builder *builder);
/* Writes a plain block of that size, at most SK_BLOCK_GREATEST_SIZE, and starts on the next. */
void sk_block_builder_finish(sk_block_builder *builder, uint8_t *block);
void sk_block_builder_destroy(sk_block_builder *builder);

/* ---- Reading ---- */

#define SK_BLOCK_NO_COLUMN UINT32_MAX

/*
 * Fills a freshly reset chunk from a plain block: its vector i from the block's columns[i], or not at all for
 * SK_BLOCK_NO_COLUMN. Strings point into the block. A block of another layout, or out of bounds, is an error.
 */
bool sk_block_read(const sk_block_layout *layout, sk_bytes block, sk_numbers columns, duckdb_data_chunk chunk,
                   sk_error *error) SK_CHECKED;

#endif
