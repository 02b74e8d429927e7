#include "coordinator/system/setup.h"

#include "coordinator/system/system.h"

bool sk_system_tables_setup(duckdb_connection connection, void *context, sk_error *error) {
    (void)context;
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "CREATE SCHEMA skein; CREATE SCHEMA " SK_CATALOG_SCHEMA
                             "; CREATE SCHEMA " SK_INFORMATION_SCHEMA);
    bool ok = sk_system_define(connection, &sql, error) && sk_system_register(connection, error);
    const sk_base_table *table;
    for (size_t i = 0; ok && (table = sk_base_table_at(i)) != NULL; i++) {
        ok = sk_system_define_view(connection, table->name, table->columns, table->name, error);
    }
    return ok && sk_pg_catalog_create(connection, error);
}
