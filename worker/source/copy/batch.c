#include "worker/source/copy/batch.h"

#include "worker/source/copy/literals.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const sk_copy_batch *batch;
    sk_field_reader fields;
    sk_buffer respelled;
    duckdb_vector *vectors;
    const sk_copy_column *column; /* the one being read */
} batch_reader;

void sk_copy_batch_declare(duckdb_bind_info info, const sk_copy_batch *batch) {
    duckdb_logical_type text = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR);
    duckdb_logical_type number = duckdb_create_logical_type(DUCKDB_TYPE_UBIGINT);
    for (size_t i = 0; i < batch->columns.count; i++) {
        char *name = sk_format("f%zu", i);
        duckdb_bind_add_result_column(info, name, text);
        free(name);
    }
    duckdb_bind_add_result_column(info, "line", number);
    duckdb_destroy_logical_type(&text);
    duckdb_destroy_logical_type(&number);
}

static void destroy_reader(void *context) {
    SK_ORDERED_BY_DUCKDB;
    batch_reader *reader = context;
    sk_field_reader_close(&reader->fields);
    sk_buffer_free(&reader->respelled);
    free(reader->vectors);
    free(reader);
}

void sk_copy_batch_start(duckdb_init_info info) {
    SK_ORDERED_BY_DUCKDB;
    batch_reader *reader = sk_allocate(sizeof *reader);
    const sk_copy_batch *batch = reader->batch = duckdb_init_get_bind_data(info);
    sk_field_reader_open(&reader->fields, batch->dialect, batch->rows, batch->line);
    reader->vectors = sk_allocate(batch->columns.count * sizeof(duckdb_vector));
    duckdb_init_set_init_data(info, reader, destroy_reader);
}

static bool is_null(const batch_reader *reader, const sk_copy_field *field) {
    if (reader->column->force_null && field->quoted)
        return strcmp(field->data, reader->batch->dialect.null) == 0;
    return field->null && !reader->column->force_not_null;
}

/* Each of these returns NULL, or what is wrong. */
static const char *store_field(batch_reader *reader, sk_copy_field field, duckdb_vector vector, idx_t row) {
    if (is_null(reader, &field)) {
        duckdb_vector_ensure_validity_writable(vector);
        duckdb_validity_set_row_invalid(duckdb_vector_get_validity(vector), row);
        return reader->column->required ? "null value violates not-null constraint" : NULL;
    }
    if (sk_literal_needs_respelling(reader->column->type, field.data, field.size)) {
        reader->respelled.size = 0;
        if (!sk_literal_respell(reader->column->type, field.data, field.size, &reader->respelled))
            return "invalid input: malformed array or bytea literal";
        field.data = sk_buffer_text(&reader->respelled);
        field.size = reader->respelled.size;
    }
    duckdb_unsafe_vector_assign_string_element_len(vector, row, field.data, field.size);
    return NULL;
}

static const char *read_row(batch_reader *reader, idx_t row) {
    sk_copy_field field = {0};
    for (size_t i = 0; i < reader->batch->columns.count; i++) {
        reader->column = &reader->batch->columns.items[i];
        const char *problem = field.last ? "missing data" : sk_read_field(&reader->fields, &field);
        if (problem != NULL || (problem = store_field(reader, field, reader->vectors[i], row)) != NULL)
            return problem;
    }
    return field.last ? NULL : "extra data after this, the last column";
}

void sk_copy_batch_read(duckdb_function_info info, duckdb_data_chunk output) {
    SK_ORDERED_BY_DUCKDB;
    batch_reader *reader = duckdb_function_get_init_data(info);
    size_t columns = reader->batch->columns.count;
    for (size_t i = 0; i < columns; i++)
        reader->vectors[i] = duckdb_data_chunk_get_vector(output, i);
    uint64_t *lines = duckdb_vector_get_data(duckdb_data_chunk_get_vector(output, columns));
    idx_t row = 0;
    for (idx_t room = duckdb_vector_size(); row < room && *reader->fields.next != '\0'; row++) {
        lines[row] = reader->fields.line;
        const char *problem = read_row(reader, row);
        if (problem != NULL) {
            char *message = sk_format("COPY %s, line %" PRIu64 ", column %s: %s", reader->batch->table,
                                      lines[row], reader->column->name, problem);
            duckdb_function_set_error(info, message);
            free(message);
            return;
        }
    }
    duckdb_data_chunk_set_size(output, row);
}
