/* Chooses a writer for each column of a statement, and frames the values as DataRow messages. */
#include "common/rows/values.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* PostgreSQL's own limit, which its clients rely on. */
enum {
    LARGEST_ROW = (1 << 30) - 1,
    MOST_COLUMNS = INT16_MAX
};

typedef struct {
    const sk_mapping *mapping;
    sk_value_writer write;
    bool binary;
    bool array;
    bool cast;
    const uint64_t *validity;
    const duckdb_list_entry *lists; /* of an array column, whose `values` are then the elements */
    idx_t fixed_length;             /* instead of `lists` */
    sk_values values;
} column;

struct sk_row_encoder {
    sk_buffer element;
    size_t count;
    column columns[];
};

static bool prepare(duckdb_connection connection, const char *sql, duckdb_prepared_statement *statement,
                    sk_error *error) {
    if (duckdb_prepare(connection, sql, statement) == DuckDBSuccess) {
        return true;
    }
    const char *message = duckdb_prepare_error(*statement);
    sk_fail_engine(error, message == NULL ? "the statement could not be prepared" : message);
    duckdb_destroy_prepare(statement);
    return false;
}

static column choose_writer(duckdb_logical_type type, bool binary) {
    column result = {.binary = binary};
    result.mapping = sk_mapping_of(type, &result.array);
    result.write = binary ? result.mapping->binary : result.mapping->text;
    result.cast =
        result.mapping->cast == SK_CAST_ALWAYS || (result.mapping->cast == SK_CAST_FOR_TEXT && !binary);
    result.values.per_second = result.mapping->per_second;
    result.values.wire_size = sk_wire_type_find(result.mapping->oid)->size;
    return result;
}

sk_row_encoder *sk_row_encoder_create(const duckdb_logical_type *types, size_t count, sk_bytes formats,
                                      sk_error *error) {
    if (count > MOST_COLUMNS) {
        sk_fail(error, SK_STATE_LIMIT, "a result can have at most %d columns", MOST_COLUMNS);
        return NULL;
    }
    if (formats.size > 1 && formats.size != count) {
        sk_fail(error, SK_STATE_PROTOCOL, "%zu result formats were given for %zu columns", formats.size,
                count);
        return NULL;
    }
    sk_row_encoder *encoder = sk_allocate(sizeof *encoder + count * sizeof(column));
    encoder->count = count;
    for (size_t i = 0; i < count; i++) {
        bool binary = formats.size > 0 && formats.data[formats.size == 1 ? 0 : i] != 0;
        encoder->columns[i] = choose_writer(types[i], binary);
    }
    return encoder;
}

static bool needs_casts(const sk_row_encoder *encoder) {
    bool needed = false;
    for (size_t i = 0; i < encoder->count; i++) {
        needed |= encoder->columns[i].cast;
    }
    return needed;
}

void sk_row_encoder_wrap(const sk_row_encoder *encoder, const char *select, sk_buffer *sql) {
    if (!needs_casts(encoder)) {
        sk_buffer_add_text(sql, select);
        return;
    }
    for (size_t i = 0; i < encoder->count; i++) {
        const column *each = &encoder->columns[i];
        const char *cast = !each->cast ? "" : each->array ? "::VARCHAR[]" : "::VARCHAR";
        sk_buffer_format(sql, "%s#%zu%s", i == 0 ? "SELECT " : ", ", i + 1, cast);
    }
    size_t length = strlen(select);
    while (length > 0 && strchr("; \t\r\n", select[length - 1]) != NULL) {
        length--;
    }
    sk_buffer_format(sql, " FROM (%.*s\n)", (int)length, select);
}

static sk_row_encoder *encoder_of(duckdb_prepared_statement statement, sk_bytes formats, sk_error *error) {
    size_t count = duckdb_prepared_statement_column_count(statement);
    duckdb_logical_type *types = sk_allocate((count + 1) * sizeof(duckdb_logical_type));
    for (size_t i = 0; i < count; i++) {
        types[i] = duckdb_prepared_statement_column_logical_type(statement, i);
    }
    sk_row_encoder *encoder = sk_row_encoder_create(types, count, formats, error);
    for (size_t i = 0; i < count; i++) {
        duckdb_destroy_logical_type(&types[i]);
    }
    free(types);
    return encoder;
}

sk_row_encoder *sk_rows_prepare(duckdb_connection connection, const char *sql, sk_bytes formats,
                                duckdb_prepared_statement *statement, sk_arena *arena, sk_fields *fields,
                                sk_error *error) {
    if (!prepare(connection, sql, statement, error)) {
        return NULL;
    }
    sk_row_encoder *encoder = encoder_of(*statement, formats, error);
    if (encoder != NULL && fields != NULL) {
        *fields = sk_rows_describe(arena, *statement);
    }
    if (encoder != NULL && !needs_casts(encoder)) {
        return encoder;
    }
    duckdb_destroy_prepare(statement);
    if (encoder == NULL) {
        return NULL;
    }
    sk_buffer wrapped = {0};
    sk_row_encoder_wrap(encoder, sql, &wrapped);
    if (!prepare(connection, sk_buffer_text(&wrapped), statement, error)) {
        sk_row_encoder_destroy(encoder);
        encoder = NULL;
    }
    sk_buffer_free(&wrapped);
    return encoder;
}

void sk_row_encoder_destroy(sk_row_encoder *encoder) {
    if (encoder != NULL) {
        sk_buffer_free(&encoder->element);
        free(encoder);
    }
}

static duckdb_type type_of(duckdb_vector vector) {
    duckdb_logical_type type = duckdb_vector_get_column_type(vector);
    duckdb_type id = duckdb_get_type_id(type);
    duckdb_destroy_logical_type(&type);
    return id;
}

/* DuckDB binds a statement again when it runs, so the types that were promised are checked here. */
static bool point_at(column *target, duckdb_vector vector) {
    target->validity = duckdb_vector_get_validity(vector);
    if (target->array) {
        duckdb_logical_type type = duckdb_vector_get_column_type(vector);
        bool list = duckdb_get_type_id(type) == DUCKDB_TYPE_LIST;
        target->fixed_length = duckdb_array_type_array_size(type); /* 0 for any other type */
        duckdb_destroy_logical_type(&type);
        if (!list && target->fixed_length == 0) {
            return false;
        }
        target->lists = list ? duckdb_vector_get_data(vector) : NULL;
        vector = list ? duckdb_list_vector_get_child(vector) : duckdb_array_vector_get_child(vector);
    }
    duckdb_type id = type_of(vector);
    target->values.data = duckdb_vector_get_data(vector);
    target->values.validity = duckdb_vector_get_validity(vector);
    target->values.storage = id;
    if (id == DUCKDB_TYPE_DECIMAL) {
        duckdb_logical_type type = duckdb_vector_get_column_type(vector);
        target->values.storage = duckdb_decimal_internal_type(type);
        target->values.scale = duckdb_decimal_scale(type);
        duckdb_destroy_logical_type(&type);
    }
    return id == (target->cast ? DUCKDB_TYPE_VARCHAR : target->mapping->id);
}

static bool is_valid(const uint64_t *validity, idx_t row) {
    return validity == NULL || (validity[row / 64] >> (row % 64) & 1);
}

static size_t begin_length(sk_buffer *out) {
    sk_wire_add(out, UINT32_MAX, 4); /* left as it is, this says NULL */
    return out->size;
}

static void end_length(sk_buffer *out, size_t start) {
    sk_wire_store(out->data + start - 4, out->size - start, 4);
}

static void add_array_element(sk_buffer *out, const sk_buffer *text) {
    static const char SPECIAL[] = "{},\"\\ \t\n\r\v\f";
    bool quoted = text->size == 0 || (text->size == 4 && strncasecmp(text->data, "null", 4) == 0);
    for (size_t i = 0; i < text->size && !quoted; i++) {
        quoted = strchr(SPECIAL, text->data[i]) != NULL;
    }
    if (!quoted) {
        sk_buffer_add(out, text->data, text->size);
        return;
    }
    char *end = sk_buffer_reserve(out, 2 * text->size + 2);
    *end++ = '"';
    for (size_t i = 0; i < text->size; i++) {
        if (text->data[i] == '"' || text->data[i] == '\\') {
            *end++ = '\\';
        }
        *end++ = text->data[i];
    }
    *end++ = '"';
    out->size = (size_t)(end - out->data);
}

static void add_text_array(sk_buffer *out, const column *source, duckdb_list_entry list, sk_buffer *element) {
    sk_buffer_add(out, "{", 1);
    for (idx_t i = list.offset; i < list.offset + list.length; i++) {
        sk_buffer_add(out, ",", i > list.offset);
        if (is_valid(source->values.validity, i)) {
            element->size = 0;
            source->write(element, &source->values, i);
            add_array_element(out, element);
        } else {
            sk_buffer_add_text(out, "NULL");
        }
    }
    sk_buffer_add(out, "}", 1);
}

static void add_binary_array(sk_buffer *out, const column *source, duckdb_list_entry list) {
    sk_wire_add(out, list.length > 0, 4); /* dimensions */
    size_t has_nulls = out->size;
    sk_wire_add(out, 0, 4);
    sk_wire_add(out, source->mapping->oid, 4);
    if (list.length > 0) {
        sk_wire_add(out, list.length, 4);
        sk_wire_add(out, 1, 4); /* the lower bound */
    }
    for (idx_t i = list.offset; i < list.offset + list.length; i++) {
        size_t start = begin_length(out);
        if (is_valid(source->values.validity, i)) {
            source->write(out, &source->values, i);
            end_length(out, start);
        } else {
            sk_wire_store(out->data + has_nulls, 1, 4);
        }
    }
}

static duckdb_list_entry list_at(const column *source, idx_t row) {
    return source->lists != NULL ? source->lists[row]
                                 : (duckdb_list_entry){row * source->fixed_length, source->fixed_length};
}

static void add_value(sk_row_encoder *encoder, const column *source, idx_t row, sk_buffer *out) {
    size_t start = begin_length(out);
    if (!is_valid(source->validity, row)) {
        return;
    }
    if (!source->array) {
        source->write(out, &source->values, row);
    } else if (source->binary) {
        add_binary_array(out, source, list_at(source, row));
    } else {
        add_text_array(out, source, list_at(source, row), &encoder->element);
    }
    end_length(out, start);
}

bool sk_rows_encode(sk_row_encoder *encoder, duckdb_data_chunk chunk, sk_buffer *rows, sk_error *error) {
    bool expected = duckdb_data_chunk_get_column_count(chunk) == encoder->count;
    for (size_t i = 0; expected && i < encoder->count; i++) {
        expected = point_at(&encoder->columns[i], duckdb_data_chunk_get_vector(chunk, i));
    }
    if (!expected) {
        return sk_fail(error, SK_STATE_INTERNAL, "the result's types are not those that were prepared");
    }
    idx_t count = duckdb_data_chunk_get_size(chunk);
    for (idx_t row = 0; row < count; row++) {
        size_t start = rows->size;
        sk_wire_add(rows, (uint64_t)'D' << 48 | encoder->count, 7);
        for (size_t i = 0; i < encoder->count; i++) {
            add_value(encoder, &encoder->columns[i], row, rows);
        }
        if (rows->size - start > LARGEST_ROW) {
            rows->size = start;
            return sk_fail(error, SK_STATE_LIMIT, "a result row is larger than 1 GB");
        }
        sk_wire_store(rows->data + start + 1, rows->size - start - 1, 4);
    }
    return true;
}
