/*
 * The system tables. A few base tables are filled from the coordinator's state, as text, by one table
 * function; the skein schema, pg_catalog and information_schema are views over them.
 */
#ifndef SKEIN_SYSTEM_SYSTEM_H
#define SKEIN_SYSTEM_SYSTEM_H

#include "coordinator/cluster/membership.h"
#include "coordinator/session/session.h"

#include <jansson.h>

/* DuckDB has schemas of PostgreSQL's two names already, so the dialect sends clients to these. */
#define SK_CATALOG_SCHEMA "postgres_catalog"
#define SK_INFORMATION_SCHEMA "postgres_information"

/* What one statement sees in the system tables. It is copied on the loop, so that the pool can read it. */
typedef struct {
    sk_arena *arena;
    const sk_cluster *cluster;
    const char *user;
    const char *database;
    sk_variables variables;
    sk_worker_statuses workers;
    json_t *queries; /* NULL, or a reference for the holder to release */
    bool wants_columns;
    sk_fields *view_fields; /* if so, for each view */
} sk_system_state;

/* Copies only what the text could refer to. The caller sets `cluster` and `variables`. */
sk_system_state sk_system_capture(sk_arena *arena, const sk_session *session, const char *sql);
/* Statements that this thread binds read this state, until it is called with NULLs. */
void sk_system_use(sk_system_state *state, duckdb_connection connection);

/* system_rows.c */
typedef struct {
    sk_arena *arena;
    sk_texts cells; /* row after row; NULL for NULL */
} sk_system_rows;

typedef struct {
    const char *name;
    const char *columns; /* "name TYPE, ...", where no type holds a comma or a space */
    void (*fill)(const sk_system_state *state, sk_system_rows *rows);
} sk_base_table;

/* NULL past the last. */
const sk_base_table *sk_base_table_at(size_t index);

/* pg_catalog.c */
bool sk_pg_catalog_create(duckdb_connection connection, sk_error *error) SK_CHECKED;
bool sk_pg_catalog_has_table(const char *schema, const char *name);
bool sk_pg_catalog_has_function(const char *name);

/* Adds the table function. */
bool sk_system_register(duckdb_connection connection, sk_error *error) SK_CHECKED;
/* Runs the statement in a buffer, and frees the buffer. */
bool sk_system_define(duckdb_connection connection, sk_buffer *sql, sk_error *error) SK_CHECKED;
/* Defines a view with these columns over a base table; or one with no rows, if that is NULL. */
bool sk_system_define_view(duckdb_connection connection, const char *name, const char *columns,
                           const char *base, sk_error *error) SK_CHECKED;

#endif
