#include "coordinator/system/setup.h"

#include "coordinator/system/activity.h"
#include "coordinator/system/functions.h"
#include "coordinator/system/privileges.h"
#include "coordinator/system/relations.h"
#include "coordinator/system/roles.h"
#include "coordinator/system/types.h"

bool sk_system_tables_setup(duckdb_connection connection, void *context, sk_error *error) {
    static const sk_base_table *const BASE_TABLES[] = {sk_skein_tables,        sk_activity_tables,
                                                       sk_catalog_base_tables, sk_role_base_tables,
                                                       sk_statistics_tables,   NULL};
    (void)context;
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "CREATE SCHEMA skein; CREATE SCHEMA " SK_CATALOG_SCHEMA
                             "; CREATE SCHEMA " SK_INFORMATION_SCHEMA);
    if (!sk_system_define(connection, &sql, error) || !sk_catalog_types_register(connection, error) ||
        !sk_base_tables_create(connection, BASE_TABLES, error) ||
        !sk_privilege_functions_register(connection, error) ||
        !sk_pg_catalog_functions_create(connection, error)) {
        return false;
    }
    sk_catalog_relations_sql(&sql);
    return sk_system_define(connection, &sql, error);
}
