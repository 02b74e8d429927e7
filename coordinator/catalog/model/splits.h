/* A table version as the planner sees it. Its splits are made for each query, from the files that can match.
 */
#ifndef SKEIN_CATALOG_MODEL_SPLITS_H
#define SKEIN_CATALOG_MODEL_SPLITS_H

#include "coordinator/catalog/model/version.h"

/* Of a version whose columns are settled. It points into the version, and has no problem set. */
sk_table sk_version_table(const sk_table_version *version);
/* The reverse; NULL for a table that is not the catalog's. */
const sk_table_version *sk_table_version_of(const sk_table *table);

#endif
