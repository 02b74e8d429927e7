/* Answers the catalog's `describe` (see skein/report.h): reads one batch of a table's files. It blocks. */
#ifndef SKEIN_WORKER_SOURCE_FOLDER_DESCRIBE_H
#define SKEIN_WORKER_SOURCE_FOLDER_DESCRIBE_H

#include "worker/source/file/format.h"

/* Whether the batch has to be read through, and is large. */
bool sk_describe_is_slow(const json_t *request);
/* A new list, with a part for each file. */
json_t *sk_describe_batch(const sk_folders *folders, duckdb_connection connection, const json_t *request,
                          const atomic_bool *stopping);

#endif
