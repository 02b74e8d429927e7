/* The table function that gives a batch's fields as text, and after them each row's line. */
#ifndef SKEIN_WORKER_SOURCE_COPY_BATCH_H
#define SKEIN_WORKER_SOURCE_COPY_BATCH_H

#include "skein/duckdb.h"
#include "skein/type.h"
#include "worker/source/copy/fields.h"

typedef struct {
    const char *name;
    const sk_type *type;
    bool required;
    bool force_null;     /* even a quoted NULL marker is NULL */
    bool force_not_null; /* not even an unquoted one is */
} sk_copy_column;

typedef struct {
    const char *table;
    sk_copy_dialect dialect;
    SK_LIST(sk_copy_column) columns;
    const char *rows;
    uint64_t line;
} sk_copy_batch;

/* Declares the columns. The function's bind data must be an sk_copy_batch, or begin with one. */
void sk_copy_batch_declare(duckdb_bind_info info, const sk_copy_batch *batch);
void sk_copy_batch_start(duckdb_init_info info);
void sk_copy_batch_read(duckdb_function_info info, duckdb_data_chunk output);

#endif
