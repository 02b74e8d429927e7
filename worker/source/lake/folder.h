/* Iceberg and Delta tables among a worker's files. Each is listed as one file: the folder of its metadata. */
#ifndef SKEIN_WORKER_SOURCE_LAKE_FOLDER_H
#define SKEIN_WORKER_SOURCE_LAKE_FOLDER_H

#include "skein/buffer.h"
#include "skein/rpc.h"

#include <jansson.h>

/* Given a descriptor of a table's folder: the name of the folder of its metadata, or NULL for a table of
 * plain files. The names can be compared as pointers. */
const char *sk_lake_metadata_folder(int table);
/* Whether a listed file, by its relative path, is such a folder. */
bool sk_is_lake_entry(const char *data, const char *name);
/* The part, with its digest, for such a folder in a store or in `data`. Blocks. */
json_t *sk_lake_part(const char *data, const char *location);
/* Appends the answer to an SK_MESSAGE_READ. Blocks. */
bool sk_lake_serve(const char *data, const sk_message *request, sk_buffer *content,
                   sk_error *error) SK_CHECKED;

#endif
