/* Adds the functions to an engine, and calls them for each row of a chunk. */
#include "common/functions/call.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROWS_TO_AN_ARENA = 64
};

static const sk_function *const lists[] = {
    sk_arithmetic_functions, sk_array_functions, sk_datetime_format_functions, sk_datetime_parse_functions,
    sk_interval_functions,   sk_json_functions,  sk_jsonb_functions,           sk_number_format_functions,
    sk_pattern_functions,    sk_text_functions,
};

/* The letters of a signature, beside j for JSON, n for a numeric, and T and J for lists of t and j. */
static const duckdb_type letters[128] = {
    ['*'] = DUCKDB_TYPE_ANY,      ['b'] = DUCKDB_TYPE_BOOLEAN, ['i'] = DUCKDB_TYPE_BIGINT,
    ['h'] = DUCKDB_TYPE_HUGEINT,  ['f'] = DUCKDB_TYPE_FLOAT,   ['d'] = DUCKDB_TYPE_DOUBLE,
    ['t'] = DUCKDB_TYPE_VARCHAR,  ['j'] = DUCKDB_TYPE_VARCHAR, ['s'] = DUCKDB_TYPE_TIMESTAMP,
    ['v'] = DUCKDB_TYPE_INTERVAL,
};

static duckdb_logical_type type_of_letter(char letter) {
    if (letter == 'n')
        return duckdb_create_decimal_type(38, SK_NUMERIC_SCALE);
    if (letter == 'T' || letter == 'J') {
        duckdb_logical_type element = type_of_letter(letter == 'T' ? 't' : 'j');
        duckdb_logical_type list = duckdb_create_list_type(element);
        duckdb_destroy_logical_type(&element);
        return list;
    }
    duckdb_logical_type type = duckdb_create_logical_type(letters[(int)letter]);
    if (letter == 'j')
        duckdb_logical_type_set_alias(type, "JSON");
    return type;
}

static sk_argument open_argument(duckdb_vector vector) {
    duckdb_logical_type type = duckdb_vector_get_column_type(vector);
    sk_argument argument = {vector, duckdb_vector_get_data(vector), duckdb_vector_get_validity(vector),
                            duckdb_get_type_id(type)};
    if (argument.storage == DUCKDB_TYPE_DECIMAL) {
        argument.storage = duckdb_decimal_internal_type(type);
        argument.scale = duckdb_decimal_scale(type);
    }
    duckdb_destroy_logical_type(&type);
    return argument;
}

/* The functions work on C strings, as PostgreSQL's do, so a NUL must not pass for the end. */
static bool load_text(sk_invocation *call, size_t index) {
    duckdb_string_t *string = &SK_ARGUMENT(call, index, duckdb_string_t);
    sk_buffer *text = &call->arguments[index].text;
    text->size = 0;
    sk_buffer_add(text, duckdb_string_t_data(string), duckdb_string_t_length(*string));
    return strlen(sk_buffer_text(text)) == text->size ||
           sk_fail(&call->error, "22021", "this function cannot take text that holds a NUL character");
}

static bool call_row(const sk_function *function, sk_invocation *call) {
    call->out.size = 0;
    call->null = false;
    for (size_t i = 0; i < call->count; i++) {
        if (sk_argument_is_null(call, i)) {
            if (!(function->flags & SK_TAKES_NULL))
                return sk_return_null(call);
        } else if (call->arguments[i].storage == DUCKDB_TYPE_VARCHAR && !load_text(call, i)) {
            return false;
        }
    }
    return function->call(call);
}

static void call_chunk(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector result) {
    const sk_function *function = duckdb_scalar_function_get_extra_info(info);
    sk_invocation call = {
        .arena = sk_arena_create(), .count = strcspn(function->signature, ":"), .result = result};
    bool gives_text = letters[(int)function->signature[call.count + 1]] == DUCKDB_TYPE_VARCHAR;
    bool allocates = strpbrk(function->signature, "tjTJ") != NULL;
    for (size_t i = 0; i < call.count; i++)
        call.arguments[i] = open_argument(duckdb_data_chunk_get_vector(input, i));
    for (idx_t rows = duckdb_data_chunk_get_size(input); call.row < rows; call.row++) {
        if (allocates && call.row % ROWS_TO_AN_ARENA == ROWS_TO_AN_ARENA - 1) {
            sk_arena_destroy(call.arena);
            call.arena = sk_arena_create();
        }
        if (!call_row(function, &call)) {
            char *message = sk_error_for_engine(&call.error);
            duckdb_scalar_function_set_error(info, message);
            free(message);
            break;
        }
        if (call.null) {
            duckdb_vector_ensure_validity_writable(result);
            duckdb_validity_set_row_invalid(duckdb_vector_get_validity(result), call.row);
        } else if (gives_text) {
            duckdb_vector_assign_string_element_len(result, call.row, sk_buffer_text(&call.out),
                                                    call.out.size);
        }
    }
    for (size_t i = 0; i < call.count; i++)
        sk_buffer_free(&call.arguments[i].text);
    sk_buffer_free(&call.out);
    sk_arena_destroy(call.arena);
}

static bool add_overload(duckdb_scalar_function_set set, const sk_function *function, bool scans_files) {
    duckdb_scalar_function overload = duckdb_create_scalar_function();
    duckdb_scalar_function_set_name(overload, function->name);
    for (const char *letter = function->signature; *letter != '\0'; letter++) {
        bool result = *letter == ':';
        letter += result;
        duckdb_logical_type type = type_of_letter(*letter);
        (result ? duckdb_scalar_function_set_return_type : duckdb_scalar_function_add_parameter)(overload,
                                                                                                 type);
        duckdb_destroy_logical_type(&type);
    }
    /* Without this, DuckDB would also lose the result's type where an argument is the constant NULL. */
    duckdb_scalar_function_set_special_handling(overload);
    if (scans_files && function->flags & SK_MAY_FAIL)
        duckdb_scalar_function_set_volatile(overload);
    duckdb_scalar_function_set_extra_info(overload, (void *)function, NULL);
    duckdb_scalar_function_set_function(overload, call_chunk);
    bool added = duckdb_add_scalar_function_to_set(set, overload) == DuckDBSuccess;
    duckdb_destroy_scalar_function(&overload);
    return added;
}

bool sk_functions_register(duckdb_connection connection, bool scans_files, sk_error *error) {
    for (size_t i = 0; i < SK_COUNT(lists); i++) {
        for (const sk_function *function = lists[i]; function->name != NULL;) {
            const char *name = function->name;
            duckdb_scalar_function_set set = duckdb_create_scalar_function_set(name);
            bool added = true;
            for (; function->name != NULL && strcmp(function->name, name) == 0; function++)
                added = added && add_overload(set, function, scans_files);
            added = added && duckdb_register_scalar_function_set(connection, set) == DuckDBSuccess;
            duckdb_destroy_scalar_function_set(&set);
            if (!added)
                return sk_fail(error, SK_STATE_INTERNAL, "cannot add the function %s to DuckDB", name);
        }
    }
    return true;
}
