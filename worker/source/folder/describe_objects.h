/* Describes objects of a store, as describe.h does files of the data folder. */
#ifndef SKEIN_WORKER_SOURCE_FOLDER_DESCRIBE_OBJECTS_H
#define SKEIN_WORKER_SOURCE_FOLDER_DESCRIBE_OBJECTS_H

#include "worker/source/file/format.h"
#include "worker/source/object/objects.h"

/* Whether a request's files are objects: the identity of each is then its URL, and the stamp its ETag. */
bool sk_describes_objects(const json_t *request);
/* A new list, with a part for each of the request's files. */
json_t *sk_describe_objects(sk_objects *objects, duckdb_connection connection, const json_t *request,
                            const atomic_bool *stopping);

#endif
