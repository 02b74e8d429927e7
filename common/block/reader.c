#include "common/block/layout.h"

#include <string.h>

/* The unread part of a block. SK_BLOCK_SLACK more bytes follow it. */
typedef struct {
    const uint8_t *at;
    size_t left;
} cursor;

static const uint8_t *take(cursor *from, uint64_t size) {
    if (size > from->left || sk_block_padded(size) > from->left)
        return NULL;
    const uint8_t *part = from->at;
    from->at += sk_block_padded(size);
    from->left -= sk_block_padded(size);
    return part;
}

static bool take_number(cursor *from, uint64_t *number) {
    const uint8_t *part = take(from, sizeof *number);
    if (part != NULL)
        memcpy(number, part, sizeof *number);
    return part != NULL;
}

static uint32_t number_at(const uint8_t *numbers, size_t index) {
    uint32_t number;
    memcpy(&number, numbers + index * sizeof number, sizeof number);
    return number;
}

static bool read_validity(cursor *from, duckdb_vector vector, size_t rows) {
    uint64_t words;
    if (!take_number(from, &words))
        return false;
    if (words == 0)
        return true;
    const uint8_t *validity = words == sk_validity_words(rows) ? take(from, words * sizeof words) : NULL;
    if (validity == NULL)
        return false;
    duckdb_vector_ensure_validity_writable(vector);
    memcpy(duckdb_vector_get_validity(vector), validity, words * sizeof words);
    return true;
}

static bool read_fixed(cursor *from, duckdb_vector vector, size_t size) {
    const uint8_t *values = take(from, size);
    if (values != NULL && size > 0)
        memcpy(duckdb_vector_get_data(vector), values, size);
    return values != NULL;
}

/*
 * DuckDB's string is two words: the length and the first four bytes, then the next eight bytes or a pointer
 * to all of them. It compares whole words, so what follows a short string must be zero.
 */
static void make_string(duckdb_string_t *string, const uint8_t *text, uint32_t length) {
    static const uint8_t KEEP[2 * SK_INLINE_STRING] = {255, 255, 255, 255, 255, 255,
                                                       255, 255, 255, 255, 255, 255};
    const uint8_t *keep = KEEP + SK_INLINE_STRING - SK_MIN(length, SK_INLINE_STRING);
    uint64_t rest;
    uint64_t rest_mask;
    memcpy(&rest, text + sizeof(uint32_t), sizeof rest);
    memcpy(&rest_mask, keep + sizeof(uint32_t), sizeof rest_mask);
    uint64_t words[2] = {length | (uint64_t)(number_at(text, 0) & number_at(keep, 0)) << 32,
                         length <= SK_INLINE_STRING ? rest & rest_mask : (uintptr_t)text};
    memcpy(string, words, sizeof words);
}

static bool read_strings(cursor *from, duckdb_vector vector, size_t rows) {
    const uint8_t *lengths = take(from, rows * sizeof(uint32_t));
    uint64_t left;
    const uint8_t *text = lengths != NULL && take_number(from, &left) ? take(from, left) : NULL;
    if (text == NULL)
        return false;
    duckdb_string_t *strings = duckdb_vector_get_data(vector);
    for (size_t row = 0; row < rows; row++) {
        uint32_t length = number_at(lengths, row);
        if (length > left)
            return false;
        make_string(&strings[row], text, length);
        text += length;
        left -= length;
    }
    return left == 0;
}

static bool read_tree(cursor *from, const sk_block_node *node, duckdb_vector vector, size_t rows);

static bool read_lists(cursor *from, const sk_block_node *element, duckdb_vector vector, size_t rows) {
    const uint8_t *lengths = take(from, rows * sizeof(uint32_t));
    if (lengths == NULL)
        return false;
    duckdb_list_entry *lists = duckdb_vector_get_data(vector);
    uint64_t total = 0;
    for (size_t row = 0; row < rows; row++) {
        lists[row] = (duckdb_list_entry){total, number_at(lengths, row)};
        total += lists[row].length;
    }
    if (total > from->left / SK_MAX(element->least_bytes, 1))
        return false;
    duckdb_list_vector_reserve(vector, total);
    duckdb_list_vector_set_size(vector, total);
    return read_tree(from, element, duckdb_list_vector_get_child(vector), total);
}

static bool read_tree(cursor *from, const sk_block_node *node, duckdb_vector vector, size_t rows) {
    if (!read_validity(from, vector, rows))
        return false;
    switch (node->storage) {
    case SK_STORED_FIXED:
        return read_fixed(from, vector, rows * node->width);
    case SK_STORED_STRING:
        return read_strings(from, vector, rows);
    case SK_STORED_LIST:
        return read_lists(from, node + 1, vector, rows);
    case SK_STORED_ARRAY:
        return read_tree(from, node + 1, duckdb_array_vector_get_child(vector), rows * node->width);
    case SK_STORED_STRUCT:
        break;
    }
    for (size_t field = 0, child = 1; field < node->width; field++, child += node[child].span) {
        if (!read_tree(from, node + child, duckdb_struct_vector_get_child(vector, field), rows))
            return false;
    }
    return true;
}

bool sk_block_read(const sk_block_layout *layout, sk_bytes block, sk_numbers columns, duckdb_data_chunk chunk,
                   sk_error *error) {
    sk_block_header header;
    if (!sk_block_inspect(block, &header, error))
        return false;
    if (header.format != SK_BLOCK_PLAIN || header.check != layout->fingerprint)
        return sk_fail(error, SK_STATE_INTERNAL,
                       "a block was written with other column types than it is read");
    if (header.size != block.size ||
        block.size < sizeof header + layout->roots.count * sizeof(uint32_t) + SK_BLOCK_SLACK)
        return sk_fail(error, SK_STATE_CORRUPT, "a block is cut short");

    size_t end = block.size - SK_BLOCK_SLACK;
    for (size_t i = 0; i < columns.count; i++) {
        uint32_t column = columns.items[i];
        if (column == SK_BLOCK_NO_COLUMN)
            continue;
        size_t offset = SK_MIN(number_at(block.data + sizeof header, column), end);
        cursor from = {block.data + offset, end - offset};
        const sk_block_node *root = &layout->nodes.items[layout->roots.items[column]];
        if (!read_tree(&from, root, duckdb_data_chunk_get_vector(chunk, i), header.rows))
            return sk_fail(error, SK_STATE_CORRUPT, "column %u of a block is damaged", column + 1);
    }
    duckdb_data_chunk_set_size(chunk, header.rows);
    return true;
}
