/* What a Delta table's protocol and metaData actions say. */
#ifndef SKEIN_COMMON_LAKE_DELTA_SCHEMA_H
#define SKEIN_COMMON_LAKE_DELTA_SCHEMA_H

#include "common/lake/model/snapshot.h"

/* Refuses what Skein cannot read, and sets the snapshot's columns. Each field's one `names` is its physical
 * name. */
bool sk_delta_read_schema(sk_lake_snapshot *snapshot, const json_t *protocol, const json_t *metadata,
                          sk_error *error) SK_CHECKED;
/* The first version whose commit holds its own time; INT64_MAX if none does. */
int64_t sk_delta_stamped_from(const json_t *protocol, const json_t *metadata);

#endif
