/* The table function behind the system tables, and the state that it reads. */
#include "coordinator/system/system.h"

#include "coordinator/scheduler/query.h"

#include <stdlib.h>
#include <string.h>

static _Thread_local const sk_system_state *current_state;

sk_system_state sk_system_capture(sk_arena *arena, const sk_session *session, const char *sql) {
    sk_system_state state = {
        .arena = arena,
        .user = sk_arena_text(arena, session->user),
        .database = sk_arena_text(arena, session->database),
        .wants_columns = strstr(sql, SK_INFORMATION_SCHEMA) != NULL ||
                         (strstr(sql, SK_CATALOG_SCHEMA) != NULL && strcasestr(sql, "pg_attribute") != NULL),
    };
    if (strcasestr(sql, "skein") == NULL) {
        return state;
    }
    state.workers = sk_membership_list(session->backend->membership, arena);
    SK_EACH (worker, state.workers) {
        worker->name = sk_arena_text(arena, worker->name);
        worker->address = sk_arena_text(arena, worker->address);
    }
    if (strcasestr(sql, "queries") != NULL) {
        json_t *shared = sk_scheduler_queries(session->backend->scheduler);
        state.queries = json_deep_copy(shared);
        json_decref(shared);
    }
    return state;
}

/* A view that no longer binds is listed with no columns. */
static sk_fields describe_view(sk_arena *arena, duckdb_connection connection, const char *name) {
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "FROM ");
    sk_buffer_add_identifier(&sql, name);
    duckdb_prepared_statement statement = NULL;
    sk_fields fields = {0};
    if (duckdb_prepare(connection, sk_buffer_text(&sql), &statement) == DuckDBSuccess) {
        fields = sk_rows_describe(arena, statement);
    }
    duckdb_destroy_prepare(&statement);
    sk_buffer_free(&sql);
    return fields;
}

void sk_system_use(sk_system_state *state, duckdb_connection connection) {
    current_state = state;
    if (state != NULL && state->wants_columns) {
        state->view_fields = SK_NEW_ARRAY(state->arena, sk_fields, state->cluster->views.count);
        for (size_t i = 0; i < state->cluster->views.count; i++) {
            state->view_fields[i] =
                describe_view(state->arena, connection, state->cluster->views.items[i].name);
        }
    }
}

typedef struct {
    const sk_base_table *table;
    const sk_system_state *state; /* NULL where a statement is bound by others, and never run */
    size_t width;
} bound_table;

typedef struct {
    sk_system_rows rows;
    size_t next;
} table_scan;

static void bind_table(duckdb_bind_info info) {
    sk_binder_mark_local();
    duckdb_value argument = duckdb_bind_get_parameter(info, 0);
    char *name = duckdb_get_varchar(argument);
    const sk_base_table *table;
    for (size_t i = 0; (table = sk_base_table_at(i)) != NULL && strcmp(table->name, name) != 0;) {
        i++;
    }
    duckdb_free(name);
    duckdb_destroy_value(&argument);
    if (table == NULL) {
        duckdb_bind_set_error(info, "there is no such system table");
        return;
    }
    bound_table *bound = sk_allocate(sizeof *bound);
    *bound = (bound_table){table, current_state, 0};
    duckdb_logical_type text = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR);
    for (const char *column = table->columns; column != NULL; column = strchr(column + 1, ',')) {
        char *label = sk_format("c%zu", bound->width++);
        duckdb_bind_add_result_column(info, label, text);
        free(label);
    }
    duckdb_destroy_logical_type(&text);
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
                duckdb_vector_ensure_validity_writable(vector);
                duckdb_validity_set_row_invalid(duckdb_vector_get_validity(vector), row);
            }
        }
    }
    duckdb_data_chunk_set_size(chunk, count);
}

bool sk_system_register(duckdb_connection connection, sk_error *error) {
    duckdb_table_function function = duckdb_create_table_function();
    duckdb_logical_type text = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR);
    duckdb_table_function_set_name(function, "skein_system");
    duckdb_table_function_add_parameter(function, text);
    duckdb_table_function_set_bind(function, bind_table);
    duckdb_table_function_set_init(function, begin_scan);
    duckdb_table_function_set_function(function, scan_table);
    bool ok = duckdb_register_table_function(connection, function) == DuckDBSuccess;
    duckdb_destroy_logical_type(&text);
    duckdb_destroy_table_function(&function);
    return ok || sk_fail(error, SK_STATE_INTERNAL, "the system tables' function could not be registered");
}

bool sk_system_define(duckdb_connection connection, sk_buffer *sql, sk_error *error) {
    duckdb_result result;
    bool ok = duckdb_query(connection, sk_buffer_text(sql), &result) == DuckDBSuccess ||
              sk_fail_engine(error, duckdb_result_error(&result));
    duckdb_destroy_result(&result);
    sk_buffer_free(sql);
    return ok;
}

bool sk_system_define_view(duckdb_connection connection, const char *name, const char *columns,
                           const char *base, sk_error *error) {
    sk_buffer sql = {0};
    sk_buffer_format(&sql, "CREATE VIEW %s AS SELECT ", name);
    for (size_t i = 0; *columns != '\0'; i++) {
        int label = (int)strcspn(columns, " ");
        const char *type = columns + label + 1;
        int type_length = (int)strcspn(type, ",");
        sk_buffer_format(&sql, "%sCAST(c%zu AS %.*s) AS \"%.*s\"", i == 0 ? "" : ", ", base == NULL ? 0 : i,
                         type_length, type, label, columns);
        columns = type + type_length + strspn(type + type_length, ", ");
    }
    sk_buffer_format(&sql, " FROM skein_system('%s')%s", base == NULL ? sk_base_table_at(0)->name : base,
                     base == NULL ? " WHERE false" : "");
    return sk_system_define(connection, &sql, error);
}
