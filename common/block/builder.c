#include "common/block/layout.h"

#include <stdlib.h>
#include <string.h>

/* What one node has collected. */
typedef struct {
    size_t count;
    sk_buffer validity; /* empty until the first NULL */
    sk_buffer values;
    sk_buffer text;
} node_builder;

struct sk_block_builder {
    const sk_block_layout *layout;
    size_t rows;
    node_builder nodes[];
};

sk_block_builder *sk_block_builder_create(const sk_block_layout *layout) {
    sk_block_builder *builder = sk_allocate(sizeof *builder + layout->nodes.count * sizeof(node_builder));
    builder->layout = layout;
    return builder;
}

void sk_block_builder_destroy(sk_block_builder *builder) {
    if (builder == NULL)
        return;
    for (size_t i = 0; i < builder->layout->nodes.count; i++) {
        sk_buffer_free(&builder->nodes[i].validity);
        sk_buffer_free(&builder->nodes[i].values);
        sk_buffer_free(&builder->nodes[i].text);
    }
    free(builder);
}

static void *extend(sk_buffer *buffer, size_t size) {
    char *room = sk_buffer_reserve(buffer, size);
    buffer->size += size;
    return room;
}

static void add_validity(node_builder *node, const uint64_t *validity, const uint32_t *rows, size_t count) {
    if (validity == NULL && node->validity.size == 0)
        return;
    size_t missing = sk_validity_words(node->count + count) * sizeof(uint64_t) - node->validity.size;
    memset(extend(&node->validity, missing), 0xff, missing);
    uint64_t *words = (uint64_t *)node->validity.data;
    for (size_t i = 0, at = node->count; validity != NULL && i < count; i++, at++)
        words[at / 64] &= ~((uint64_t)!sk_is_valid(validity, rows[i]) << (at % 64));
}

/* Inlined with a constant width, so that each copy is a single move. AVX2's gather measured slower. */
static inline __attribute__((always_inline)) void gather(char *restrict to, const char *restrict from,
                                                         const uint32_t *rows, size_t count, size_t width) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * width, from + rows[i] * width, width);
}

static void add_fixed(node_builder *node, const char *values, size_t width, const uint32_t *rows,
                      size_t count) {
    char *to = extend(&node->values, count * width);
    if (rows[count - 1] - rows[0] == count - 1)
        memcpy(to, values + rows[0] * width, count * width);
    else if (width == 8)
        gather(to, values, rows, count, 8);
    else if (width == 4)
        gather(to, values, rows, count, 4);
    else if (width == 16)
        gather(to, values, rows, count, 16);
    else if (width == 2)
        gather(to, values, rows, count, 2);
    else
        gather(to, values, rows, count, 1);
}

static void add_strings(node_builder *node, sk_block_vector vector, const uint32_t *rows, size_t count) {
    const duckdb_string_t *strings = vector.values;
    uint32_t *lengths = extend(&node->values, count * sizeof *lengths);
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        lengths[i] = sk_is_valid(vector.validity, rows[i]) ? strings[rows[i]].value.inlined.length : 0;
        total += lengths[i];
    }
    char *to = sk_buffer_reserve(&node->text, total + SK_INLINE_STRING);
    node->text.size += total;
    for (size_t i = 0; i < count; i++) {
        const duckdb_string_t *string = &strings[rows[i]];
        uint32_t length = lengths[i];
        if (length <= SK_INLINE_STRING)
            memcpy(to, string->value.inlined.inlined, SK_INLINE_STRING);
        else
            memcpy(to, string->value.pointer.ptr, length);
        to += length;
    }
}

static void add_range(sk_buffer *rows, size_t first, size_t count) {
    uint32_t *to = extend(rows, count * sizeof *to);
    for (size_t i = 0; i < count; i++)
        to[i] = (uint32_t)(first + i);
}

static void add_lists(node_builder *node, sk_block_vector vector, const uint32_t *rows, size_t count,
                      sk_buffer *elements) {
    const duckdb_list_entry *lists = vector.values;
    uint32_t *lengths = extend(&node->values, count * sizeof *lengths);
    for (size_t i = 0; i < count; i++) {
        lengths[i] = sk_is_valid(vector.validity, rows[i]) ? (uint32_t)lists[rows[i]].length : 0;
        if (lengths[i] > 0)
            add_range(elements, lists[rows[i]].offset, lengths[i]);
    }
}

static void add_tree(sk_block_builder *builder, const sk_block_source *source, size_t index,
                     const uint32_t *rows, size_t count) {
    const sk_block_node *type = &builder->layout->nodes.items[index];
    node_builder *node = &builder->nodes[index];
    sk_block_vector vector = source->vectors[index];
    add_validity(node, vector.validity, rows, count);
    node->count += count;

    sk_buffer elements = {0};
    switch (type->storage) {
    case SK_STORED_FIXED:
        add_fixed(node, vector.values, type->width, rows, count);
        return;
    case SK_STORED_STRING:
        add_strings(node, vector, rows, count);
        return;
    case SK_STORED_STRUCT:
        for (size_t child = 1; child < type->span; child += type[child].span)
            add_tree(builder, source, index + child, rows, count);
        return;
    case SK_STORED_LIST:
        add_lists(node, vector, rows, count, &elements);
        break;
    case SK_STORED_ARRAY:
        for (size_t i = 0; i < count; i++)
            add_range(&elements, (size_t)rows[i] * type->width, type->width);
        break;
    }
    if (elements.size > 0)
        add_tree(builder, source, index + 1, (const uint32_t *)elements.data, elements.size / sizeof *rows);
    sk_buffer_free(&elements);
}

void sk_block_builder_add(sk_block_builder *builder, const sk_block_source *source, const uint32_t *rows,
                          size_t count) {
    if (count == 0)
        return;
    SK_EACH (root, builder->layout->roots)
        add_tree(builder, source, *root, rows, count);
    builder->rows += count;
}

size_t sk_block_builder_rows(const sk_block_builder *builder) {
    return builder->rows;
}

static size_t columns_start(const sk_block_layout *layout) {
    return sizeof(sk_block_header) + sk_block_padded(layout->roots.count * sizeof(uint32_t));
}

size_t sk_block_builder_size(const sk_block_builder *builder) {
    const sk_block_layout *layout = builder->layout;
    size_t size = columns_start(layout) + SK_BLOCK_SLACK;
    for (size_t i = 0; i < layout->nodes.count; i++) {
        const node_builder *node = &builder->nodes[i];
        size += sizeof(uint64_t) + node->validity.size + sk_block_padded(node->values.size);
        if (layout->nodes.items[i].storage == SK_STORED_STRING)
            size += sizeof(uint64_t) + sk_block_padded(node->text.size);
    }
    return size;
}

static uint8_t *put_number(uint8_t *to, uint64_t number) {
    memcpy(to, &number, sizeof number);
    return to + sizeof number;
}

/* Also empties the buffer. */
static uint8_t *put_part(uint8_t *to, sk_buffer *part) {
    size_t padded = sk_block_padded(part->size);
    if (padded > 0) {
        put_number(to + padded - sizeof(uint64_t), 0);
        memcpy(to, part->data, part->size);
    }
    part->size = 0;
    return to + padded;
}

void sk_block_builder_finish(sk_block_builder *builder, uint8_t *block) {
    const sk_block_layout *layout = builder->layout;
    uint32_t size = (uint32_t)sk_block_builder_size(builder);
    sk_block_header header = {SK_BLOCK_PLAIN, size, (uint32_t)builder->rows, size, layout->fingerprint};
    memset(block, 0, columns_start(layout));
    memcpy(block, &header, sizeof header);

    uint8_t *to = block + columns_start(layout);
    for (size_t i = 0, column = 0; i < layout->nodes.count; i++) {
        if (column < layout->roots.count && layout->roots.items[column] == i) {
            uint32_t offset = (uint32_t)(to - block);
            memcpy(block + sizeof header + column++ * sizeof offset, &offset, sizeof offset);
        }
        node_builder *node = &builder->nodes[i];
        to = put_part(put_number(to, node->validity.size / sizeof(uint64_t)), &node->validity);
        to = put_part(to, &node->values);
        if (layout->nodes.items[i].storage == SK_STORED_STRING)
            to = put_part(put_number(to, node->text.size), &node->text);
        node->count = 0;
    }
    memset(to, 0, SK_BLOCK_SLACK);
    builder->rows = 0;
}
