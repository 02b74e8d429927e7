#include "common/block/layout.h"

#include <stdlib.h>

sk_block_source *sk_block_source_create(const sk_block_layout *layout) {
    sk_block_source *source = sk_allocate(sizeof *source);
    source->layout = layout;
    source->vectors = sk_allocate(layout->nodes.count * sizeof *source->vectors);
    if (layout->nodes.count > layout->roots.count) {
        source->copies = duckdb_create_data_chunk(layout->types, layout->roots.count);
        source->every_row = duckdb_create_selection_vector(SK_BLOCK_ROWS);
        sel_t *rows = duckdb_selection_vector_get_data_ptr(source->every_row);
        for (sel_t row = 0; row < SK_BLOCK_ROWS; row++)
            rows[row] = row;
    }
    return source;
}

void sk_block_source_destroy(sk_block_source *source) {
    if (source->copies != NULL) {
        duckdb_destroy_data_chunk(&source->copies);
        duckdb_destroy_selection_vector(source->every_row);
    }
    free(source->vectors);
    free(source);
}

static size_t count_nulls(const uint64_t *validity, size_t rows) {
    if (validity == NULL)
        return 0;
    size_t nulls = 0;
    for (size_t word = 0; word < rows / 64; word++)
        nulls += validity[word] == UINT64_MAX ? 0 : (size_t)__builtin_popcountll(~validity[word]);
    if (rows % 64 != 0)
        nulls += (size_t)__builtin_popcountll(~validity[rows / 64] << (64 - rows % 64));
    return nulls;
}

static size_t count_text(const sk_block_vector *vector, size_t rows) {
    const duckdb_string_t *strings = vector->values;
    size_t bytes = 0;
    for (size_t row = 0; row < rows; row++)
        bytes += sk_is_valid(vector->validity, row) ? strings[row].value.inlined.length : 0;
    return bytes;
}

static size_t load_tree(sk_block_source *source, size_t index, duckdb_vector vector, size_t rows) {
    const sk_block_node *node = &source->layout->nodes.items[index];
    sk_block_vector *loaded = &source->vectors[index];
    const uint64_t *validity = duckdb_vector_get_validity(vector);
    loaded->validity = count_nulls(validity, rows) > 0 ? validity : NULL;
    loaded->values = duckdb_vector_get_data(vector);

    size_t bytes = 0;
    switch (node->storage) {
    case SK_STORED_FIXED:
        return rows * node->width;
    case SK_STORED_STRING:
        return rows * sizeof(uint32_t) + count_text(loaded, rows);
    case SK_STORED_LIST:
        return rows * sizeof(uint32_t) + load_tree(source, index + 1, duckdb_list_vector_get_child(vector),
                                                   duckdb_list_vector_get_size(vector));
    case SK_STORED_ARRAY:
        return load_tree(source, index + 1, duckdb_array_vector_get_child(vector), rows * node->width);
    case SK_STORED_STRUCT:
        for (size_t field = 0, child = 1; field < node->width; field++, child += node[child].span)
            bytes += load_tree(source, index + child, duckdb_struct_vector_get_child(vector, field), rows);
        break;
    }
    return bytes;
}

size_t sk_block_source_load(sk_block_source *source, duckdb_data_chunk chunk, size_t first_column) {
    const sk_block_layout *layout = source->layout;
    source->rows = duckdb_data_chunk_get_size(chunk);
    duckdb_data_chunk_reset(source->copies);
    size_t bytes = 0;
    for (size_t column = 0; column < layout->roots.count; column++) {
        uint32_t root = layout->roots.items[column];
        duckdb_vector vector = duckdb_data_chunk_get_vector(chunk, first_column + column);
        if (layout->nodes.items[root].span > 1) {
            /* DuckDB does not always flatten a list's elements, and lists may share them. A copy has neither.
             */
            duckdb_vector copy = duckdb_data_chunk_get_vector(source->copies, column);
            duckdb_vector_copy_sel(vector, copy, source->every_row, source->rows, 0, 0);
            vector = copy;
        }
        bytes += load_tree(source, root, vector, source->rows);
    }
    return bytes;
}

size_t sk_block_source_nulls(const sk_block_source *source, size_t column) {
    return count_nulls(source->vectors[source->layout->roots.items[column]].validity, source->rows);
}
