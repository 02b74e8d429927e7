/* The file in a data folder that settles, table by table, what its files leave open. */
#ifndef SKEIN_WORKER_SOURCE_FILE_OPTIONS_H
#define SKEIN_WORKER_SOURCE_FILE_OPTIONS_H

#include "skein/paths.h"
#include "skein/report.h"
#include "skein/type.h"

/* `options` is one table's entry; or NULL; or a string that says why the whole file is malformed. */
bool sk_options_check(const json_t *options, sk_error *error) SK_CHECKED;
/* The type that the options give a column, or NULL. */
const sk_type *sk_declared_type(const json_t *options, const char *column);
/* Marks the declared ones among a file's columns, and adds those that it lacks. */
void sk_declare_columns(const json_t *options, json_t *columns);

#endif
