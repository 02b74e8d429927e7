#include "worker/source/text/function.h"

#include "worker/source/text/block.h"

#include <stdatomic.h>
#include <stdlib.h>

/* One thread's. */
typedef struct {
    sk_block block;
    size_t file;
    size_t verbatim_size;
    uint64_t left; /* rows of the piece that are not yet in a block */
} piece_reader;

static void free_request(void *request) {
    SK_ORDERED_BY_DUCKDB;
    json_decref(request);
}

static void add_result_columns(duckdb_bind_info info, const json_t *request) {
    const json_t *columns = json_object_get(request, "columns");
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "SELECT ");
    for (size_t i = 0; i < json_array_size(columns); i++)
        sk_buffer_format(&sql, "NULL::%s, ", sk_member_text(json_array_get(columns, i), "type"));
    sk_buffer_add_text(&sql, "NULL::INTEGER");
    duckdb_connection connection = sk_block_connect();
    duckdb_prepared_statement statement = NULL;
    if (duckdb_prepare(connection, sk_buffer_text(&sql), &statement) == DuckDBError)
        duckdb_bind_set_error(info, "the reader of text files cannot be started");
    for (size_t i = 0; i < duckdb_prepared_statement_column_count(statement); i++) {
        duckdb_logical_type type = duckdb_prepared_statement_column_logical_type(statement, i);
        const char *name = sk_member_text(json_array_get(columns, i), "name");
        duckdb_bind_add_result_column(info, name ? name : sk_member_text(request, "index"), type);
        duckdb_destroy_logical_type(&type);
    }
    duckdb_destroy_prepare(&statement);
    duckdb_disconnect(&connection);
    sk_buffer_free(&sql);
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
    add_result_columns(info, request);
}

/* The shared state is the number of pieces that threads have taken. */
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
    free(reader);
}

static void begin_thread(duckdb_init_info info) {
    SK_ORDERED_BY_DUCKDB;
    duckdb_init_set_init_data(info, sk_allocate(sizeof(piece_reader)), end_thread);
}

static uint64_t item(const json_t *list, size_t index) {
    return (uint64_t)json_integer_value(json_array_get(list, index));
}

static bool open_piece(piece_reader *reader, const json_t *request, atomic_size_t *taken) {
    const json_t *wanted = json_array_get(json_object_get(request, "pieces"), (*taken)++);
    if (!wanted)
        return false;
    reader->file = item(wanted, 0);
    const json_t *file = json_array_get(json_object_get(request, "files"), reader->file);
    const json_t *piece =
        json_array_get(json_object_get(json_object_get(file, "detail"), "pieces"), item(wanted, 1));
    sk_block_open(&reader->block, sk_member_text(file, "path"), json_object_get(file, "detail"),
                  item(piece, 0));
    reader->left = item(piece, 1);
    reader->verbatim_size = item(piece, 2);
    return true;
}

static void scan(duckdb_function_info info, duckdb_data_chunk output) {
    SK_ORDERED_BY_DUCKDB;
    const json_t *request = duckdb_function_get_bind_data(info);
    piece_reader *reader = duckdb_function_get_local_init_data(info);
    sk_block *block = &reader->block;
    while (block->rows == 0 || !sk_block_next_chunk(block)) {
        if (reader->left == 0 && !block->records.error.kind &&
            !open_piece(reader, request, duckdb_function_get_init_data(info)))
            return;
        if (reader->verbatim_size && reader->left
                ? !sk_block_fill_verbatim(block, reader->left, reader->verbatim_size)
                : !sk_block_fill(block, reader->left)) {
            const json_t *file = json_array_get(json_object_get(request, "files"), reader->file);
            sk_error error;
            sk_fail(&error, SK_STATE_IO, "file \"%s\" cannot be read: %s", sk_member_text(file, "name"),
                    block->records.error.kind ? block->records.error.message : "it has changed");
            duckdb_function_set_error(info, error.message);
            return;
        }
        reader->left -= block->rows;
        sk_block_select(block, json_object_get(request, "columns"), reader->file);
    }
    for (idx_t i = 0; i < duckdb_data_chunk_get_column_count(output); i++)
        duckdb_vector_reference_vector(duckdb_data_chunk_get_vector(output, i),
                                       duckdb_data_chunk_get_vector(block->chunk, i));
    duckdb_data_chunk_set_size(output, block->height);
}

bool sk_text_function_register(duckdb_connection connection) {
    duckdb_table_function function = duckdb_create_table_function();
    duckdb_logical_type text = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR);
    duckdb_table_function_set_name(function, "skein_text");
    duckdb_table_function_add_parameter(function, text);
    duckdb_table_function_set_bind(function, bind);
    duckdb_table_function_set_init(function, begin_scan);
    duckdb_table_function_set_local_init(function, begin_thread);
    duckdb_table_function_set_function(function, scan);
    bool registered = duckdb_register_table_function(connection, function) == DuckDBSuccess;
    duckdb_destroy_logical_type(&text);
    duckdb_destroy_table_function(&function);
    return registered;
}
