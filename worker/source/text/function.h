/*
 * The table function skein_text(request, row), which reads ranges of text files in parallel. `row` is a NULL
 * of the struct type that the result has: the columns, and then the position of a row's file in `files`. The
 * request is JSON:
 *   columns[]  each {name, type, format}
 *   files[]    each {path, name, detail}
 *   pieces[]   each [position in `files`, position in its detail.pieces]
 *   rows       in all of them
 */
#ifndef SKEIN_WORKER_SOURCE_TEXT_FUNCTION_H
#define SKEIN_WORKER_SOURCE_TEXT_FUNCTION_H

#include "skein/duckdb.h"

bool sk_text_function_register(duckdb_connection connection);

#endif
