/* Iceberg and Delta tables as a worker's source. The coordinator decides which of their files a scan reads.
 */
#ifndef SKEIN_WORKER_SOURCE_LAKE_SOURCE_H
#define SKEIN_WORKER_SOURCE_LAKE_SOURCE_H

#include "worker/source/site/kind.h"

extern const sk_source_kind sk_lake_source;

#endif
