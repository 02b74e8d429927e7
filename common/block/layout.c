#include "common/block/layout.h"

#include <xxhash.h>

/* Decimals and enums are stored as one of the integer types here. */
static const struct {
    duckdb_type type;
    sk_storage storage;
    uint32_t width;
} STORAGE[] = {
    {DUCKDB_TYPE_BOOLEAN, SK_STORED_FIXED, 1},      {DUCKDB_TYPE_TINYINT, SK_STORED_FIXED, 1},
    {DUCKDB_TYPE_UTINYINT, SK_STORED_FIXED, 1},     {DUCKDB_TYPE_SMALLINT, SK_STORED_FIXED, 2},
    {DUCKDB_TYPE_USMALLINT, SK_STORED_FIXED, 2},    {DUCKDB_TYPE_INTEGER, SK_STORED_FIXED, 4},
    {DUCKDB_TYPE_UINTEGER, SK_STORED_FIXED, 4},     {DUCKDB_TYPE_FLOAT, SK_STORED_FIXED, 4},
    {DUCKDB_TYPE_DATE, SK_STORED_FIXED, 4},         {DUCKDB_TYPE_SQLNULL, SK_STORED_FIXED, 4},
    {DUCKDB_TYPE_BIGINT, SK_STORED_FIXED, 8},       {DUCKDB_TYPE_UBIGINT, SK_STORED_FIXED, 8},
    {DUCKDB_TYPE_DOUBLE, SK_STORED_FIXED, 8},       {DUCKDB_TYPE_TIME, SK_STORED_FIXED, 8},
    {DUCKDB_TYPE_TIME_NS, SK_STORED_FIXED, 8},      {DUCKDB_TYPE_TIME_TZ, SK_STORED_FIXED, 8},
    {DUCKDB_TYPE_TIMESTAMP, SK_STORED_FIXED, 8},    {DUCKDB_TYPE_TIMESTAMP_S, SK_STORED_FIXED, 8},
    {DUCKDB_TYPE_TIMESTAMP_MS, SK_STORED_FIXED, 8}, {DUCKDB_TYPE_TIMESTAMP_NS, SK_STORED_FIXED, 8},
    {DUCKDB_TYPE_TIMESTAMP_TZ, SK_STORED_FIXED, 8}, {DUCKDB_TYPE_HUGEINT, SK_STORED_FIXED, 16},
    {DUCKDB_TYPE_UHUGEINT, SK_STORED_FIXED, 16},    {DUCKDB_TYPE_UUID, SK_STORED_FIXED, 16},
    {DUCKDB_TYPE_INTERVAL, SK_STORED_FIXED, 16},    {DUCKDB_TYPE_VARCHAR, SK_STORED_STRING, 0},
    {DUCKDB_TYPE_BLOB, SK_STORED_STRING, 0},        {DUCKDB_TYPE_BIT, SK_STORED_STRING, 0},
    {DUCKDB_TYPE_BIGNUM, SK_STORED_STRING, 0},      {DUCKDB_TYPE_GEOMETRY, SK_STORED_STRING, 0},
    {DUCKDB_TYPE_LIST, SK_STORED_LIST, 0},          {DUCKDB_TYPE_MAP, SK_STORED_LIST, 0},
    {DUCKDB_TYPE_ARRAY, SK_STORED_ARRAY, 0},        {DUCKDB_TYPE_STRUCT, SK_STORED_STRUCT, 0},
    {DUCKDB_TYPE_UNION, SK_STORED_STRUCT, 0},       {DUCKDB_TYPE_VARIANT, SK_STORED_STRUCT, 0},
};

static bool describe(duckdb_logical_type type, sk_block_node *node) {
    duckdb_type stored = duckdb_get_type_id(type);
    node->type = stored;
    if (stored == DUCKDB_TYPE_DECIMAL) {
        node->type |= (uint32_t)duckdb_decimal_scale(type) << 16;
        stored = duckdb_decimal_internal_type(type);
    } else if (stored == DUCKDB_TYPE_ENUM) {
        stored = duckdb_enum_internal_type(type);
    }
    for (size_t i = 0; i < SK_COUNT(STORAGE); i++) {
        if (STORAGE[i].type == stored) {
            node->storage = STORAGE[i].storage;
            node->width = STORAGE[i].width;
            return true;
        }
    }
    return false;
}

static bool add_tree(sk_block_layout *layout, duckdb_logical_type type);

/* Takes over `type`, and adds to `bytes` the least that one of its values takes. */
static bool add_child(sk_block_layout *layout, duckdb_logical_type type, uint64_t *bytes) {
    size_t index = layout->nodes.count;
    bool known = add_tree(layout, type);
    duckdb_destroy_logical_type(&type);
    if (known)
        *bytes += layout->nodes.items[index].least_bytes;
    return known;
}

static bool add_tree(sk_block_layout *layout, duckdb_logical_type type) {
    sk_block_node node = {0};
    if (!describe(type, &node))
        return false;
    size_t index = layout->nodes.count;
    SK_PUSH(layout->arena, layout->nodes, node);

    bool known = true;
    switch (node.storage) {
    case SK_STORED_FIXED:
        node.least_bytes = node.width;
        break;
    case SK_STORED_STRING:
        node.least_bytes = sizeof(uint32_t);
        break;
    case SK_STORED_LIST:
        known = add_child(layout, duckdb_list_type_child_type(type), &node.least_bytes);
        node.least_bytes = sizeof(uint32_t);
        break;
    case SK_STORED_ARRAY:
        node.width = (uint32_t)duckdb_array_type_array_size(type);
        known = add_child(layout, duckdb_array_type_child_type(type), &node.least_bytes);
        node.least_bytes *= node.width;
        break;
    case SK_STORED_STRUCT:
        node.width = (uint32_t)duckdb_struct_type_child_count(type);
        for (uint32_t i = 0; known && i < node.width; i++)
            known = add_child(layout, duckdb_struct_type_child_type(type, i), &node.least_bytes);
        break;
    }
    node.span = (uint32_t)(layout->nodes.count - index);
    layout->nodes.items[index] = node;
    return known;
}

sk_block_layout *sk_block_layout_create(const duckdb_logical_type *types, size_t count, sk_error *error) {
    sk_arena *arena = sk_arena_create();
    sk_block_layout *layout = SK_NEW(arena, sk_block_layout);
    layout->arena = arena;
    layout->types = SK_NEW_ARRAY(arena, duckdb_logical_type, count);
    for (size_t i = 0; i < count; i++) {
        layout->types[i] = types[i];
        SK_PUSH(arena, layout->roots, (uint32_t)layout->nodes.count);
        if (!add_tree(layout, types[i])) {
            sk_fail(error, SK_STATE_UNSUPPORTED, "the type of column %zu cannot be sent between tasks",
                    i + 1);
            sk_arena_destroy(arena);
            return NULL;
        }
    }
    layout->fingerprint = XXH3_64bits(layout->nodes.items, layout->nodes.count * sizeof(sk_block_node));
    return layout;
}

void sk_block_layout_destroy(sk_block_layout *layout) {
    if (layout != NULL)
        sk_arena_destroy(layout->arena);
}

bool sk_block_layout_fits(const sk_block_layout *layout, duckdb_data_chunk chunk, size_t first_column) {
    if (duckdb_data_chunk_get_column_count(chunk) < first_column + layout->roots.count)
        return false;
    sk_block_layout actual = {.arena = sk_arena_create()};
    bool known = true;
    uint64_t bytes = 0;
    for (size_t i = 0; known && i < layout->roots.count; i++) {
        duckdb_vector vector = duckdb_data_chunk_get_vector(chunk, first_column + i);
        known = add_child(&actual, duckdb_vector_get_column_type(vector), &bytes);
    }
    uint64_t fingerprint = XXH3_64bits(actual.nodes.items, actual.nodes.count * sizeof(sk_block_node));
    sk_arena_destroy(actual.arena);
    return known && fingerprint == layout->fingerprint;
}
