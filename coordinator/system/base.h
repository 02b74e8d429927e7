/*
 * The base tables, which one table function fills from the coordinator's state, as text. The skein schema is
 * made of them, and pg_catalog and information_schema are views over them.
 */
#ifndef SKEIN_SYSTEM_BASE_H
#define SKEIN_SYSTEM_BASE_H

#include "coordinator/system/state.h"

typedef struct {
    sk_arena *arena;
    sk_texts cells; /* row after row; NULL for NULL */
    sk_error error; /* set it if they cannot be had */
} sk_system_rows;

typedef struct {
    const char *name;
    const char *columns; /* "name TYPE, ...", where no type holds a comma or a space */
    void (*fill)(sk_system_state *state, sk_system_rows *rows);
    bool longest; /* so that a join streams it, and keeps its order, which some tools count on */
} sk_base_table;

void sk_system_add_text(sk_system_rows *rows, const char *text);
void sk_system_add_number(sk_system_rows *rows, int64_t number);
void sk_system_add_counts(sk_system_rows *rows, const uint64_t *counts, size_t count);
#define SK_SYSTEM_ADD_COUNTS(rows, ...)                                                                      \
    sk_system_add_counts(rows, (const uint64_t[]){__VA_ARGS__}, SK_COUNT(((uint64_t[]){__VA_ARGS__})))

/* Adds the table function, and a view for each table. The list of lists, and each list, end with NULL. */
bool sk_base_tables_create(duckdb_connection connection, const sk_base_table *const *lists,
                           sk_error *error) SK_CHECKED;
/* A scalar function that only the coordinator has. */
typedef struct {
    const char *name;
    duckdb_type parameters[2];
    duckdb_type result;
    duckdb_scalar_function_t call;
    bool has_effects; /* so it is called once for each row, and never while planning */
} sk_system_function;

bool sk_system_function_register(duckdb_connection connection, const sk_system_function *function,
                                 sk_error *error) SK_CHECKED;
/* Runs the statements in a buffer, and frees the buffer. */
bool sk_system_define(duckdb_connection connection, sk_buffer *sql, sk_error *error) SK_CHECKED;
void sk_vector_set_null(duckdb_vector vector, idx_t row);

extern const sk_base_table sk_skein_tables[];
extern const sk_base_table sk_catalog_base_tables[];
extern const sk_base_table sk_statistics_tables[];

#endif
