/* Pieces of the queries that stand for write statements. */
#ifndef SKEIN_COORDINATOR_WRITE_SQL_H
#define SKEIN_COORDINATOR_WRITE_SQL_H

#include "coordinator/write/design.h"
#include "coordinator/write/syntax.h"

/* With its parameters' values in place. It stops adding once the text is too long for sk_finish_sql. */
void sk_add_run(sk_buffer *sql, sk_tokens run);
/* The column's default, or NULL, in its type. */
void sk_add_default(sk_buffer *sql, const sk_design_column *column);
/* An expression cast to the column's type, or its default for the word DEFAULT. */
void sk_add_value(sk_buffer *sql, sk_tokens value, const sk_design_column *column);
/* The names of the design's columns, with commas between them. */
void sk_add_column_names(sk_buffer *sql, const sk_design *design);
/* The query that reads these columns of a table, or with none listed, all. */
const char *sk_table_query(sk_arena *arena, sk_qualified_name table, sk_texts columns);
/* Empties the buffer, and puts the statement's CTEs, if any, before the query. Fails if that is too long. */
const char *sk_finish_sql(sk_arena *arena, sk_buffer *sql, sk_tokens with, sk_error *error);

#endif
