/* The functions of pg_catalog that tell about the catalog, as macros in SK_CATALOG_SCHEMA. */
#ifndef SKEIN_SYSTEM_FUNCTIONS_H
#define SKEIN_SYSTEM_FUNCTIONS_H

#include "coordinator/system/state.h"

bool sk_pg_catalog_functions_create(duckdb_connection connection, sk_error *error) SK_CHECKED;
bool sk_pg_catalog_has_function(const char *name);

#endif
