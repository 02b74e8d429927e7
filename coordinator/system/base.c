#include "coordinator/system/base.h"

#include "skein/binder.h"
#include "skein/table_function.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void sk_system_add_text(sk_system_rows *rows, const char *text) {
    SK_PUSH(rows->arena, rows->cells, text);
}

void sk_system_add_number(sk_system_rows *rows, int64_t number) {
    sk_system_add_text(rows, sk_arena_format(rows->arena, "%" PRId64, number));
}

void sk_system_add_counts(sk_system_rows *rows, const uint64_t *counts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        sk_system_add_number(rows, (int64_t)SK_MIN(counts[i], (uint64_t)INT64_MAX));
    }
}

void sk_vector_set_null(duckdb_vector vector, idx_t row) {
    duckdb_vector_ensure_validity_writable(vector);
    duckdb_validity_set_row_invalid(duckdb_vector_get_validity(vector), row);
}

typedef struct {
    const sk_base_table *table;
    sk_system_state *state;
    size_t width;
} bound_table;

typedef struct {
    sk_system_rows rows;
    size_t next;
} table_scan;

static const sk_base_table *find_table(const sk_base_table *const *lists, const char *name) {
    for (; *lists != NULL; lists++) {
        for (const sk_base_table *table = *lists; table->name != NULL; table++) {
            if (strcmp(table->name, name) == 0) {
                return table;
            }
        }
    }
    return NULL;
}

static void bind_table(duckdb_bind_info info) {
    sk_binder_mark_local();
    duckdb_value argument = duckdb_bind_get_parameter(info, 0);
    char *name = duckdb_get_varchar(argument);
    const sk_base_table *table = find_table(duckdb_bind_get_extra_info(info), name);
    duckdb_free(name);
    duckdb_destroy_value(&argument);
    if (table == NULL) {
        duckdb_bind_set_error(info, "there is no such system table");
        return;
    }
    bound_table *bound = sk_allocate(sizeof *bound);
    *bound = (bound_table){table, sk_system_current(), 0};
    duckdb_logical_type text = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR);
    for (const char *column = table->columns; column != NULL; column = strchr(column + 1, ',')) {
        char *label = sk_format("c%zu", bound->width++);
        duckdb_bind_add_result_column(info, label, text);
        free(label);
    }
    duckdb_destroy_logical_type(&text);
    duckdb_bind_set_cardinality(info, table->longest ? 100000000 : 1, false);
    duckdb_bind_set_bind_data(info, bound, free);
}

static void end_scan(void *scan) {
    sk_arena_destroy(((table_scan *)scan)->rows.arena);
}

static void begin_scan(duckdb_init_info info) {
    const bound_table *bound = duckdb_init_get_bind_data(info);
    if (bound->state == NULL) {
        duckdb_init_set_error(info, "the system tables cannot be read here");
        return;
    }
    sk_arena *arena = sk_arena_create();
    table_scan *scan = SK_NEW(arena, table_scan);
    scan->rows.arena = arena;
    bound->table->fill(bound->state, &scan->rows);
    duckdb_init_set_init_data(info, scan, end_scan);
    if (scan->rows.error.kind != SK_ERROR_NONE) {
        char *text = sk_error_for_engine(&scan->rows.error);
        duckdb_init_set_error(info, text);
        free(text);
    }
}

static void scan_table(duckdb_function_info info, duckdb_data_chunk chunk) {
    const bound_table *bound = duckdb_function_get_bind_data(info);
    table_scan *scan = duckdb_function_get_init_data(info);
    idx_t count = SK_MIN((scan->rows.cells.count - scan->next) / bound->width, duckdb_vector_size());
    for (idx_t row = 0; row < count; row++) {
        for (size_t column = 0; column < bound->width; column++) {
            duckdb_vector vector = duckdb_data_chunk_get_vector(chunk, column);
            const char *cell = scan->rows.cells.items[scan->next++];
            if (cell != NULL) {
                duckdb_vector_assign_string_element(vector, row, cell);
            } else {
                sk_vector_set_null(vector, row);
            }
        }
    }
    duckdb_data_chunk_set_size(chunk, count);
}

static bool register_function(duckdb_connection connection, const sk_base_table *const *lists,
                              sk_error *error) {
    sk_table_function function = {
        .name = "skein_system",
        .parameters = {DUCKDB_TYPE_VARCHAR},
        .bind = bind_table,
        .begin_scan = begin_scan,
        .scan = scan_table,
        .context = (void *)lists,
    };
    return sk_table_function_register(connection, &function) ||
           sk_fail(error, SK_STATE_INTERNAL, "the system tables' function could not be registered");
}

static void bind_function(duckdb_bind_info info) {
    (void)info;
    sk_binder_mark_local();
}

bool sk_system_function_register(duckdb_connection connection, const sk_system_function *function,
                                 sk_error *error) {
    duckdb_scalar_function made = duckdb_create_scalar_function();
    duckdb_scalar_function_set_name(made, function->name);
    for (size_t i = 0; i < SK_COUNT(function->parameters); i++) {
        duckdb_logical_type type = duckdb_create_logical_type(function->parameters[i]);
        duckdb_scalar_function_add_parameter(made, type);
        duckdb_destroy_logical_type(&type);
    }
    duckdb_logical_type result = duckdb_create_logical_type(function->result);
    duckdb_scalar_function_set_return_type(made, result);
    duckdb_scalar_function_set_bind(made, bind_function);
    duckdb_scalar_function_set_function(made, function->call);
    if (function->has_effects) {
        duckdb_scalar_function_set_volatile(made);
    }
    bool registered = duckdb_register_scalar_function(connection, made) == DuckDBSuccess;
    duckdb_destroy_scalar_function(&made);
    duckdb_destroy_logical_type(&result);
    return registered || sk_fail(error, SK_STATE_INTERNAL, "%s could not be registered", function->name);
}

bool sk_system_define(duckdb_connection connection, sk_buffer *sql, sk_error *error) {
    duckdb_result result;
    bool ok = duckdb_query(connection, sk_buffer_text(sql), &result) == DuckDBSuccess ||
              sk_fail_engine(error, duckdb_result_error(&result));
    duckdb_destroy_result(&result);
    sk_buffer_free(sql);
    return ok;
}

static void add_view(sk_buffer *sql, const sk_base_table *table) {
    sk_buffer_format(sql, "CREATE VIEW %s AS SELECT ", table->name);
    const char *columns = table->columns;
    for (size_t i = 0; *columns != '\0'; i++) {
        int label = (int)strcspn(columns, " ");
        const char *type = columns + label + 1;
        int type_length = (int)strcspn(type, ",");
        sk_buffer_format(sql, "%sCAST(c%zu AS %.*s) AS \"%.*s\"", i == 0 ? "" : ", ", i, type_length, type,
                         label, columns);
        columns = type + type_length + strspn(type + type_length, ", ");
    }
    sk_buffer_format(sql, " FROM skein_system('%s');", table->name);
}

bool sk_base_tables_create(duckdb_connection connection, const sk_base_table *const *lists, sk_error *error) {
    if (!register_function(connection, lists, error)) {
        return false;
    }
    sk_buffer sql = {0};
    for (; *lists != NULL; lists++) {
        for (const sk_base_table *table = *lists; table->name != NULL; table++) {
            add_view(&sql, table);
        }
    }
    return sk_system_define(connection, &sql, error);
}
