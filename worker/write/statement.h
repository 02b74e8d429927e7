/* The SQL that writes a task's rows as Parquet files, and the SQL that asks such a file what it holds. */
#ifndef SKEIN_WORKER_WRITE_STATEMENT_H
#define SKEIN_WORKER_WRITE_STATEMENT_H

#include "skein/buffer.h"
#include "skein/table.h"
#include "skein/write.h"

/* SQL that an Iceberg table adds. All zeroes adds none. */
typedef struct {
    sk_texts keys; /* for each partition column, what divides the rows in its place, over v1, v2 and so on */
    const char *field_ids; /* the members of COPY's FIELD_IDS */
} sk_file_layout;

/* Appends a COPY of the rows of `select` into files at any depth below `folder`, which DuckDB makes. */
bool sk_add_copy_statement(sk_buffer *sql, const sk_destination *destination, const sk_file_layout *layout,
                           sk_columns columns, const char *select, const char *folder,
                           sk_error *error) SK_CHECKED;
/* Appends FROM and a file, with its columns as v1, v2 and so on. */
void sk_add_written_file(sk_buffer *sql, size_t columns, const char *path);
/* Appends a query whose one row has, as text, the file's partition values and then its bucket, if it has one.
 */
void sk_add_division_query(sk_buffer *sql, const sk_destination *destination, sk_columns columns,
                           const char *path);
/* Appends a query that has a row if a required column holds a NULL, with that column's place in `required`.
 */
void sk_add_null_query(sk_buffer *sql, const sk_destination *destination, sk_columns columns,
                       const char *path);

#endif
