#include "worker/execution/bridge.h"

#include "skein/table_function.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Fewer rows than this are not worth a thread of their own. */
enum {
    ROWS_A_THREAD = 16 * SK_BLOCK_ROWS
};

static _Thread_local sk_bridge *selected;

void sk_bridge_select(sk_bridge *bridge) {
    selected = bridge;
}

static const char *remember(sk_bridge *bridge, const sk_error *error) {
    if (!atomic_exchange(&bridge->failed, true))
        bridge->error = *error;
    return error->message;
}

/* ---- Input ---- */

typedef struct {
    sk_bridge *bridge;
    const sk_input *input;
} bound_input;

/* One pass over an input. A query may make several. */
typedef struct {
    atomic_size_t next_block;
    size_t column_count;
    uint32_t columns[];
} input_scan;

/* Where a thread's current block is, unless it is read in place. DuckDB copies any string that it keeps
 * longer. */
typedef struct {
    sk_buffer stored;
    sk_buffer plain;
} input_buffers;

uint64_t sk_input_rows(const sk_input *input) {
    uint64_t rows = 0;
    SK_EACH (block, input->blocks)
        rows += (*block)->rows;
    return rows;
}

static void bind_input(duckdb_bind_info info) {
    SK_ORDERED_BY_DUCKDB;
    duckdb_value parameter = duckdb_bind_get_parameter(info, 0);
    uint64_t index = duckdb_is_null_value(parameter) ? UINT64_MAX : (uint64_t)duckdb_get_int32(parameter);
    duckdb_destroy_value(&parameter);
    if (selected == NULL || index >= selected->inputs.count || selected->inputs.items[index].layout == NULL) {
        duckdb_bind_set_error(info, "the task has no such input");
        return;
    }
    const sk_input *input = &selected->inputs.items[index];
    for (size_t column = 0; column < input->column_count; column++) {
        char name[32];
        snprintf(name, sizeof name, "c%zu", column);
        duckdb_bind_add_result_column(info, name, input->types[column]);
    }
    if (input->column_count == 0) {
        duckdb_logical_type type = duckdb_create_logical_type(DUCKDB_TYPE_BOOLEAN);
        duckdb_bind_add_result_column(info, "placeholder", type);
        duckdb_destroy_logical_type(&type);
    }
    duckdb_bind_set_cardinality(info, sk_input_rows(input), true);
    bound_input *bound = sk_allocate(sizeof *bound);
    *bound = (bound_input){selected, input};
    duckdb_bind_set_bind_data(info, bound, free);
}

static void start_scan(duckdb_init_info info) {
    SK_ORDERED_BY_DUCKDB;
    const sk_input *input = ((const bound_input *)duckdb_init_get_bind_data(info))->input;
    size_t count = duckdb_init_get_column_count(info);
    input_scan *scan = sk_allocate(sizeof *scan + count * sizeof scan->columns[0]);
    scan->column_count = count;
    for (size_t i = 0; i < count; i++) {
        idx_t column = duckdb_init_get_column_index(info, i);
        scan->columns[i] = column < input->column_count ? (uint32_t)column : SK_BLOCK_NO_COLUMN;
    }
    duckdb_init_set_init_data(info, scan, free);
    duckdb_init_set_max_threads(info, input->ordered ? 1 : sk_input_rows(input) / ROWS_A_THREAD + 1);
}

static void free_buffers(void *context) {
    SK_ORDERED_BY_DUCKDB;
    input_buffers *buffers = context;
    sk_buffer_free(&buffers->stored);
    sk_buffer_free(&buffers->plain);
    free(buffers);
}

static void join_scan(duckdb_init_info info) {
    SK_ORDERED_BY_DUCKDB;
    duckdb_init_set_init_data(info, sk_allocate(sizeof(input_buffers)), free_buffers);
}

static bool load_plain(const sk_stored_block *block, input_buffers *buffers, sk_bytes *bytes,
                       sk_error *error) {
    if (!sk_store_load(block, &buffers->stored, bytes, error))
        return false;
    if (!block->packed)
        return true;
    if (!sk_block_unpack(*bytes, &buffers->plain, error))
        return false;
    *bytes = (sk_bytes){(const uint8_t *)buffers->plain.data, buffers->plain.size};
    return true;
}

static void read_input(duckdb_function_info info, duckdb_data_chunk chunk) {
    SK_ORDERED_BY_DUCKDB;
    const bound_input *bound = duckdb_function_get_bind_data(info);
    const sk_input *input = bound->input;
    input_scan *scan = duckdb_function_get_init_data(info);
    size_t index = scan->next_block++;
    if (index >= input->blocks.count)
        return;
    sk_numbers columns = {scan->columns, scan->column_count, scan->column_count};
    sk_bytes block;
    sk_error error;
    if (!load_plain(input->blocks.items[index], duckdb_function_get_local_init_data(info), &block, &error) ||
        !sk_block_read(input->layout, block, columns, chunk, &error))
        duckdb_function_set_error(info, remember(bound->bridge, &error));
    else if (input->column_count == 0 && scan->column_count > 0)
        memset(duckdb_vector_get_data(duckdb_data_chunk_get_vector(chunk, 0)), 0, SK_BLOCK_ROWS);
}

bool sk_bridge_register_input(duckdb_connection connection) {
    sk_table_function function = {
        .name = "skein_input",
        .parameters = {DUCKDB_TYPE_INTEGER},
        .bind = bind_input,
        .begin_scan = start_scan,
        .begin_thread = join_scan,
        .scan = read_input,
        .projects = true,
    };
    return sk_table_function_register(connection, &function);
}

/* ---- Sink ---- */

static void *same_bridge(void *bridge) {
    return bridge;
}

static void bind_sink(duckdb_bind_info info) {
    SK_ORDERED_BY_DUCKDB;
    if (selected == NULL || selected->writer == NULL) {
        duckdb_scalar_function_bind_set_error(info, "the task has no stored output");
        return;
    }
    duckdb_scalar_function_set_bind_data(info, selected, NULL);
    duckdb_scalar_function_set_bind_data_copy(info, same_bridge);
}

static void leave_lane(void *lane) {
    SK_ORDERED_BY_DUCKDB;
    sk_lane_leave(lane);
}

static void enter_lane(duckdb_init_info info) {
    SK_ORDERED_BY_DUCKDB;
    sk_bridge *bridge = duckdb_scalar_function_init_get_bind_data(info);
    duckdb_scalar_function_init_set_state(info, sk_writer_enter(bridge->writer), leave_lane);
}

static void write_output(duckdb_function_info info, duckdb_data_chunk chunk, duckdb_vector result) {
    SK_ORDERED_BY_DUCKDB;
    sk_bridge *bridge = duckdb_scalar_function_get_bind_data(info);
    sk_error error;
    if (!sk_lane_write(duckdb_scalar_function_get_state(info), chunk, &error))
        duckdb_scalar_function_set_error(info, remember(bridge, &error));
    atomic_fetch_add_explicit(&bridge->rows_out, duckdb_data_chunk_get_size(chunk), memory_order_relaxed);
    memset(duckdb_vector_get_data(result), true, duckdb_data_chunk_get_size(chunk));
}

bool sk_bridge_register_sink(duckdb_connection connection) {
    duckdb_scalar_function function = duckdb_create_scalar_function();
    duckdb_logical_type any = duckdb_create_logical_type(DUCKDB_TYPE_ANY);
    duckdb_logical_type boolean = duckdb_create_logical_type(DUCKDB_TYPE_BOOLEAN);
    duckdb_scalar_function_set_name(function, "skein_sink");
    duckdb_scalar_function_set_varargs(function, any);
    duckdb_scalar_function_set_return_type(function, boolean);
    duckdb_scalar_function_set_special_handling(function);
    duckdb_scalar_function_set_volatile(function);
    duckdb_scalar_function_set_bind(function, bind_sink);
    duckdb_scalar_function_set_init(function, enter_lane);
    duckdb_scalar_function_set_function(function, write_output);
    bool registered = duckdb_register_scalar_function(connection, function) == DuckDBSuccess;
    duckdb_destroy_logical_type(&any);
    duckdb_destroy_logical_type(&boolean);
    duckdb_destroy_scalar_function(&function);
    return registered;
}
