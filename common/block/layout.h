/*
 * A plain block is its header, a 32-bit offset for each column, the columns, and SK_BLOCK_SLACK zeroes. A
 * column is a tree of nodes, written parent first. Each part of a node is padded to eight bytes:
 *
 *   the number of validity words, which is 0 if no value is NULL, and those words;
 *   a fixed-width node's values, or a string's or a list's 32-bit lengths;
 *   for a string, the number of bytes of text, and the text.
 */
#ifndef SKEIN_BLOCK_LAYOUT_H
#define SKEIN_BLOCK_LAYOUT_H

#include "skein/block.h"

/* Lets short strings be copied with one fixed-size move. */
enum {
    SK_BLOCK_SLACK = 16,
    SK_INLINE_STRING = 12
};

typedef enum {
    SK_STORED_FIXED,
    SK_STORED_STRING,
    SK_STORED_LIST,
    SK_STORED_ARRAY,
    SK_STORED_STRUCT,
} sk_storage;

typedef struct {
    sk_storage storage;
    uint32_t width; /* fixed: bytes; array: elements; struct: fields */
    uint32_t span;  /* the nodes of its tree: its first child follows it, and its sibling follows those */
    uint32_t type;  /* DuckDB's id, with a decimal's scale above it */
    uint64_t least_bytes; /* that one value takes */
} sk_block_node;

struct sk_block_layout {
    sk_arena *arena;
    SK_LIST(sk_block_node) nodes;
    sk_numbers roots; /* each column's node */
    duckdb_logical_type *types;
    uint64_t fingerprint;
};

/* Where one node's values are in the loaded chunk. */
typedef struct {
    const void *values;
    const uint64_t *validity; /* NULL if all are valid */
} sk_block_vector;

struct sk_block_source {
    const sk_block_layout *layout;
    sk_block_vector *vectors; /* one for each node */
    size_t rows;
    duckdb_data_chunk copies; /* of nested columns */
    duckdb_selection_vector every_row;
};

static inline size_t sk_block_padded(size_t size) {
    return (size + 7) & ~(size_t)7;
}

static inline size_t sk_validity_words(size_t rows) {
    return (rows + 63) / 64;
}

static inline bool sk_is_valid(const uint64_t *validity, size_t row) {
    return validity == NULL || (validity[row / 64] >> (row % 64) & 1) != 0;
}

#endif
