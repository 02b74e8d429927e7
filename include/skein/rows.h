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

/* A PostgreSQL type as clients know it. */
typedef struct {
    const char *name;    /* as in pg_type: int4 */
    const char *display; /* as format_type gives it: integer */
    uint32_t oid;
    uint32_t array_oid;
    int16_t size;          /* -1 if it varies */
    char category;         /* pg_type.typcategory */
    const char *engine;    /* the DuckDB type that a parameter of this type becomes */
    const char *functions; /* how the names of its functions begin: int4, as in int4recv */
} sk_wire_type;

enum {
    SK_OID_BOOL = 16,
    SK_OID_BYTEA = 17,
    SK_OID_CHAR = 18,
    SK_OID_NAME = 19,
    SK_OID_INT8 = 20,
    SK_OID_INT2 = 21,
    SK_OID_INT4 = 23,
    SK_OID_REGPROC = 24,
    SK_OID_TEXT = 25,
    SK_OID_OID = 26,
    SK_OID_JSON = 114,
    SK_OID_FLOAT4 = 700,
    SK_OID_FLOAT8 = 701,
    SK_OID_UNKNOWN = 705,
    SK_OID_BPCHAR = 1042,
    SK_OID_VARCHAR = 1043,
    SK_OID_DATE = 1082,
    SK_OID_TIME = 1083,
    SK_OID_TIMESTAMP = 1114,
    SK_OID_TIMESTAMPTZ = 1184,
    SK_OID_INTERVAL = 1186,
    SK_OID_TIMETZ = 1266,
    SK_OID_VARBIT = 1562,
    SK_OID_NUMERIC = 1700,
    SK_OID_REGCLASS = 2205,
    SK_OID_REGTYPE = 2206,
    SK_OID_UUID = 2950,
    SK_OID_JSONB = 3802,
    SK_OID_REGNAMESPACE = 4089,
    SK_OID_REGROLE = 4096,
};

/* NULL past the last type. */
const sk_wire_type *sk_wire_type_at(size_t index);
/* The type with this OID, or the element type of the array type with this OID; or NULL. */
const sk_wire_type *sk_wire_type_find(uint32_t oid);
/* What a client is told about a column, from its type or from that type's SQL. The name is left NULL. */
sk_field sk_field_of_type(duckdb_logical_type type);
sk_field sk_field_of_sql(const char *type);

sk_fields sk_rows_describe(sk_arena *arena, duckdb_prepared_statement statement);

typedef struct sk_row_encoder sk_row_encoder;

/* `formats` is as in Bind: a byte for each column (0 text, 1 binary), one byte for all, or none for text. */
sk_row_encoder *sk_row_encoder_create(const duckdb_logical_type *types, size_t count, sk_bytes formats,
                                      sk_error *error);
/* Appends the statement whose result the encoder takes: the SELECT, in casts if some column needs DuckDB's
 * help. */
void sk_row_encoder_wrap(const sk_row_encoder *encoder, const char *select, sk_buffer *sql);
/*
 * Both of those for a SELECT whose types are not known yet, which it prepares. The caller destroys
 * `statement` and the encoder. `fields`, if not NULL, is filled in from `arena`.
 */
sk_row_encoder *sk_rows_prepare(duckdb_connection connection, const char *sql, sk_bytes formats,
                                duckdb_prepared_statement *statement, sk_arena *arena, sk_fields *fields,
                                sk_error *error);
/* Appends one whole DataRow message for each row of a chunk of that statement's result. */
bool sk_rows_encode(sk_row_encoder *encoder, duckdb_data_chunk chunk, sk_buffer *rows,
                    sk_error *error) SK_CHECKED;
void sk_row_encoder_destroy(sk_row_encoder *encoder);

#endif
