/*
 * The types that only the catalog has, as types of the binding database: pg_oid, pg_name and pg_char, which
 * clients know as oid, name and "char"; and regclass and its kin, OIDs whose text is an object's name.
 */
#ifndef SKEIN_SYSTEM_TYPES_H
#define SKEIN_SYSTEM_TYPES_H

#include "skein/duckdb.h"
#include "skein/error.h"

bool sk_catalog_types_register(duckdb_connection connection, sk_error *error) SK_CHECKED;

#endif
