/* Turns DuckDB results into PostgreSQL DataRow messages, on whichever process runs the query. */
#ifndef SKEIN_ROWS_H
#define SKEIN_ROWS_H

#include "skein/buffer.h"
#include "skein/duckdb.h"
#include "skein/error.h"

/* A result column as RowDescription gives it. */
typedef struct {
    const char *name;
    uint32_t type_oid;
    int32_t type_size;
    int32_t type_modifier;
} sk_field;
typedef SK_LIST(sk_field) sk_fields;

sk_fields sk_rows_describe(sk_arena *arena, duckdb_prepared_statement statement);

typedef struct sk_row_encoder sk_row_encoder;

/*
 * Prepares one SELECT for sending to a client, wrapped in casts if some column needs DuckDB's help. `formats`
 * is as in Bind: a byte for each column (0 text, 1 binary), one byte for all, or none for text. The caller
 * destroys `statement` and the encoder. `fields`, if not NULL, is filled in from `arena`.
 */
sk_row_encoder *sk_rows_prepare(duckdb_connection connection, const char *sql, sk_bytes formats,
                                duckdb_prepared_statement *statement, sk_arena *arena, sk_fields *fields,
                                sk_error *error);
/* Appends one whole DataRow message for each row of a chunk of that statement's result. */
bool sk_rows_encode(sk_row_encoder *encoder, duckdb_data_chunk chunk, sk_buffer *rows,
                    sk_error *error) SK_CHECKED;
void sk_row_encoder_destroy(sk_row_encoder *encoder);

#endif
