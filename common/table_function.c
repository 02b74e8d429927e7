#include "skein/table_function.h"

#include "skein/arena.h"

bool sk_table_function_register(duckdb_connection connection, const sk_table_function *definition) {
    duckdb_table_function function = duckdb_create_table_function();
    duckdb_table_function_set_name(function, definition->name);
    for (size_t i = 0; i < SK_COUNT(definition->parameters) && definition->parameters[i]; i++) {
        duckdb_logical_type type = duckdb_create_logical_type(definition->parameters[i]);
        duckdb_table_function_add_parameter(function, type);
        duckdb_destroy_logical_type(&type);
    }
    duckdb_table_function_set_bind(function, definition->bind);
    duckdb_table_function_set_init(function, definition->begin_scan);
    if (definition->begin_thread)
        duckdb_table_function_set_local_init(function, definition->begin_thread);
    duckdb_table_function_set_function(function, definition->scan);
    duckdb_table_function_supports_projection_pushdown(function, definition->projects);
    duckdb_table_function_set_extra_info(function, definition->context, definition->free_context);
    bool registered = duckdb_register_table_function(connection, function) == DuckDBSuccess;
    duckdb_destroy_table_function(&function);
    return registered;
}
