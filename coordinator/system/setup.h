/* What the coordinator adds to the binding database. */
#ifndef SKEIN_SYSTEM_SETUP_H
#define SKEIN_SYSTEM_SETUP_H

#include "skein/binder.h"

/* An sk_binder_setup that needs no context: adds pg_catalog and the skein schema. */
bool sk_system_tables_setup(duckdb_connection connection, void *context, sk_error *error);

#endif
