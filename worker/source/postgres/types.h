/* PostgreSQL's types: what each becomes in DuckDB, and how its binary form is decoded into a vector. */
#ifndef SKEIN_WORKER_POSTGRES_TYPES_H
#define SKEIN_WORKER_POSTGRES_TYPES_H

#include "skein/buffer.h"
#include "skein/duckdb.h"

#include <jansson.h>

/* Which of DuckDB's constants PostgreSQL compares in the same way. */
typedef enum {
    SK_LITERAL_NONE,
    SK_LITERAL_NUMBER,
    SK_LITERAL_WORD,
    SK_LITERAL_MOMENT,       /* a date, perhaps with a time */
    SK_LITERAL_ZONED_MOMENT, /* likewise, with an offset */
    SK_LITERAL_TEXT,
} sk_postgres_literal;

typedef struct sk_postgres_column sk_postgres_column;

/* Where values go. `data` is the vector's own. */
typedef struct {
    const sk_postgres_column *column;
    duckdb_vector vector;
    void *data;
} sk_postgres_target;

/* Writes one value that is not NULL. Returns NULL, or what is wrong, to follow "column x holds". */
typedef const char *(*sk_postgres_decoder)(const sk_postgres_target *target, idx_t row, sk_bytes value);

typedef struct {
    const char *name; /* as in pg_type */
    const char *cast; /* what the server is asked to send, so that the bytes are never of another type */
    const char *sql;  /* DuckDB's name */
    duckdb_type type;
    sk_postgres_decoder decode;
    sk_postgres_literal literal;
    const char *printer; /* NULL, or the function that gives its usual text, where the cast gives another */
} sk_postgres_type;

struct sk_postgres_column {
    const char *name;
    const sk_postgres_type *type; /* of the elements, in an array; NULL if it cannot be mapped */
    uint8_t dimensions;
    uint8_t precision; /* of a decimal */
    uint8_t scale;
};

/* From an object with `name` (which is kept, not copied), `type`, `modifier` and `dimensions`. */
sk_postgres_column sk_postgres_column_map(const json_t *described);
void sk_postgres_column_sql(const sk_postgres_column *column, sk_buffer *sql);
/* The caller destroys the type. */
duckdb_logical_type sk_postgres_column_type(const sk_postgres_column *column);

/* Decodes one row of a binary COPY. Returns NULL, or what is wrong with the column at `*faulty`. */
const char *sk_postgres_decode_row(const sk_postgres_target *targets, size_t count, idx_t row,
                                   sk_bytes fields, size_t *faulty);

#endif
