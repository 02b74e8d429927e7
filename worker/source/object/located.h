/* A part (see skein/report.h) that is an object of a store has `object`, with its `url`, `size` and `etag`.
 */
#ifndef SKEIN_WORKER_SOURCE_OBJECT_LOCATED_H
#define SKEIN_WORKER_SOURCE_OBJECT_LOCATED_H

#include "skein/report.h"
#include "skein/task.h"
#include "worker/source/object/objects.h"

void sk_part_set_object(json_t *part, const sk_object *object);
/* Of a part, or of its locator. */
bool sk_is_object_part(const json_t *part);

/* As sk_lease_parquet, in any format. `read` has the part's own ranges, and its own names for the columns. */
const char *sk_lease_part(sk_lease *lease, const json_t *locator, const sk_relation *read, sk_error *error);

#endif
