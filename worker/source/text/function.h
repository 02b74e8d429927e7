/*
 * The table function skein_text(request), which reads ranges of text files in parallel. The request is JSON:
 *   columns[]  each {name, type, format}
 *   index      the name of a last column, which holds the position of a row's file in `files`
 *   files[]    each {path, name, detail}
 *   pieces[]   each [position in `files`, position in its detail.pieces]
 *   rows       in all of them
 */
#ifndef SKEIN_WORKER_SOURCE_TEXT_FUNCTION_H
#define SKEIN_WORKER_SOURCE_TEXT_FUNCTION_H

#include "skein/duckdb.h"

bool sk_text_function_register(duckdb_connection connection);

#endif
