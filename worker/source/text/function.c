#include "worker/source/text/function.h"

#include "skein/table_function.h"
#include "worker/source/text/block.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALL_BLOCK = 1 << 20 /* below this, the next file joins it, since each block costs a query */
};

/* One thread's. */
typedef struct {
    const json_t *request;
    atomic_size_t *taken; /* pieces, by all threads */
    const json_t *file;   /* of the current piece */
    const json_t *piece;
    int32_t index; /* of that file */
    uint64_t left; /* rows of the piece that are not yet in a block */
    sk_block block;
    sk_buffer indexes; /* for each row of the block, the int32_t index of its file */
} piece_reader;

static void free_request(void *request) {
    SK_ORDERED_BY_DUCKDB;
    json_decref(request);
}

static void add_result_columns(duckdb_bind_info info) {
    duckdb_value row = duckdb_bind_get_parameter(info, 1);
    for (idx_t i = 0; i < duckdb_struct_type_child_count(duckdb_get_value_type(row)); i++) {
        char *name = duckdb_struct_type_child_name(duckdb_get_value_type(row), i);
        duckdb_logical_type type = duckdb_struct_type_child_type(duckdb_get_value_type(row), i);
        duckdb_bind_add_result_column(info, name, type);
        duckdb_destroy_logical_type(&type);
        duckdb_free(name);
    }
    duckdb_destroy_value(&row);
}

static void bind(duckdb_bind_info info) {
    SK_ORDERED_BY_DUCKDB;
    duckdb_value argument = duckdb_bind_get_parameter(info, 0);
    char *text = duckdb_get_varchar(argument);
    json_t *request = json_loads(text, 0, NULL);
    duckdb_free(text);
    duckdb_destroy_value(&argument);
    duckdb_bind_set_bind_data(info, request, free_request);
    duckdb_bind_set_cardinality(info, sk_member_count(request, "rows"), true);
    add_result_columns(info);
}

static void begin_scan(duckdb_init_info info) {
    SK_ORDERED_BY_DUCKDB;
    duckdb_init_set_init_data(info, sk_allocate(sizeof(atomic_size_t)), free);
    duckdb_init_set_max_threads(info,
                                json_array_size(json_object_get(duckdb_init_get_bind_data(info), "pieces")));
}

static void end_thread(void *data) {
    SK_ORDERED_BY_DUCKDB;
    piece_reader *reader = data;
    sk_block_close(&reader->block, &(sk_error){0});
    sk_buffer_free(&reader->indexes);
    free(reader);
}

static void begin_thread(duckdb_init_info info) {
    SK_ORDERED_BY_DUCKDB;
    duckdb_init_set_init_data(info, sk_allocate(sizeof(piece_reader)), end_thread);
}

static uint64_t item(const json_t *list, size_t index) {
    return (uint64_t)json_integer_value(json_array_get(list, index));
}

static bool read_alike(const json_t *a, const json_t *b) {
    static const char *const keys[] = {"delimiter", "quote", "escape", "fields", "spaced", "null"};
    for (size_t i = 0; i < SK_COUNT(keys); i++)
        if (json_object_get(a, keys[i]) != json_object_get(b, keys[i]) &&
            !json_equal(json_object_get(a, keys[i]), json_object_get(b, keys[i])))
            return false;
    return true;
}

/* Takes the next piece, unless it cannot join what the block holds. */
static bool take_piece(piece_reader *reader) {
    const json_t *wanted;
    const json_t *file;
    size_t next = *reader->taken;
    do {
        wanted = json_array_get(json_object_get(reader->request, "pieces"), next);
        file = json_array_get(json_object_get(reader->request, "files"), item(wanted, 0));
        if (!wanted || (reader->block.rows > 0 &&
                        !read_alike(reader->block.records.detail, json_object_get(file, "detail"))))
            return false;
    } while (!atomic_compare_exchange_weak(reader->taken, &next, next + 1));
    reader->file = file;
    reader->index = (int32_t)item(wanted, 0);
    reader->piece =
        json_array_get(json_object_get(json_object_get(file, "detail"), "pieces"), item(wanted, 1));
    reader->left = item(reader->piece, SK_PIECE_ROWS);
    return reader->left > 0 || sk_fail(&reader->block.records.error, SK_STATE_IO, "it has no such range");
}

static void add_indexes(piece_reader *reader, size_t rows) {
    int32_t *indexes = (int32_t *)sk_buffer_reserve(&reader->indexes, rows * sizeof *indexes);
    for (size_t i = 0; i < rows; i++)
        indexes[i] = reader->index;
    reader->indexes.size += rows * sizeof *indexes;
    reader->left -= rows;
}

static bool next_block(piece_reader *reader) {
    sk_block *block = &reader->block;
    sk_block_clear(block);
    while (block->text.size < SMALL_BLOCK && !block->records.error.kind) {
        if (reader->left == 0) {
            if (!take_piece(reader))
                break;
            sk_block_open(block, sk_member_text(reader->file, "path"),
                          json_object_get(reader->file, "detail"), item(reader->piece, SK_PIECE_OFFSET));
        }
        size_t size = item(reader->piece, SK_PIECE_VERBATIM);
        size_t rows =
            size ? sk_block_fill_verbatim(block, reader->left, size) : sk_block_fill(block, reader->left);
        if (rows == 0 && !block->records.error.kind)
            sk_fail(&block->records.error, SK_STATE_IO, "it has changed");
        add_indexes(reader, rows);
    }
    return block->rows > 0 && !block->records.error.kind;
}

/* Returns how many rows it gave. With no column to read, the survey's count is enough. */
static size_t give_rows(piece_reader *reader, duckdb_data_chunk output, idx_t width) {
    sk_block *block = &reader->block;
    if (width == 0) {
        reader->indexes.size = 0;
        add_indexes(reader,
                    reader->left > 0 || take_piece(reader) ? SK_MIN(reader->left, duckdb_vector_size()) : 0);
        return reader->indexes.size / sizeof reader->index;
    }
    while (block->rows == 0 || !sk_block_next_chunk(block)) {
        reader->indexes.size = 0;
        if (!next_block(reader))
            return 0;
        sk_block_select(block, json_object_get(reader->request, "columns"));
    }
    for (idx_t i = 0; i < width; i++)
        duckdb_vector_reference_vector(duckdb_data_chunk_get_vector(output, i),
                                       duckdb_data_chunk_get_vector(block->chunk, i));
    return block->height;
}

static void scan(duckdb_function_info info, duckdb_data_chunk output) {
    SK_ORDERED_BY_DUCKDB;
    piece_reader *reader = duckdb_function_get_local_init_data(info);
    reader->request = duckdb_function_get_bind_data(info);
    reader->taken = duckdb_function_get_init_data(info);
    idx_t width = duckdb_data_chunk_get_column_count(output) - 1;
    size_t rows = give_rows(reader, output, width);
    sk_error *error = &reader->block.records.error;
    if (error->kind) {
        sk_fail(error, SK_STATE_IO, "file \"%s\" cannot be read: %s", sk_member_text(reader->file, "name"),
                error->message);
        duckdb_function_set_error(info, error->message);
    } else if (rows > 0) {
        memcpy(duckdb_vector_get_data(duckdb_data_chunk_get_vector(output, width)),
               (int32_t *)reader->indexes.data + reader->block.first, rows * sizeof reader->index);
        duckdb_data_chunk_set_size(output, rows);
    }
}

bool sk_text_function_register(duckdb_connection connection) {
    sk_table_function function = {
        .name = "skein_text",
        .parameters = {DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_ANY},
        .bind = bind,
        .begin_scan = begin_scan,
        .begin_thread = begin_thread,
        .scan = scan,
    };
    return sk_table_function_register(connection, &function);
}
