/* The SQL that a worker writes around a task's own. */
#ifndef SKEIN_WORKER_EXECUTION_SQL_H
#define SKEIN_WORKER_EXECUTION_SQL_H

#include "skein/source.h"

/* The task's SELECT, with its relations filled in. */
bool sk_sql_fragment(sk_sources *sources, const sk_task *task, sk_buffer *sql, sk_error *error) SK_CHECKED;
/* Gives a SELECT exactly the types of an output: as rows, or passed to the sink and counted. */
void sk_sql_typed(const sk_output *output, const char *select, sk_buffer *sql);
void sk_sql_sunk(const sk_output *output, const char *select, sk_buffer *sql);
/* For the fallback: the view through which a gathered relation stands for its table. */
void sk_sql_table_view(const sk_task *task, size_t relation, sk_buffer *sql);

#endif
