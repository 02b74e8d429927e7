/* What all parts of the source layer share: where the worker's files are, and its engine. */
#ifndef SKEIN_WORKER_SOURCE_SITE_H
#define SKEIN_WORKER_SOURCE_SITE_H

#include "worker/source/file/format.h"
#include "worker/source/site/kind.h"

/* What task threads use. It does not change. */
typedef struct {
    const char *worker;
    sk_folders folders;
    duckdb_database database;
    struct sk_objects *objects;
    void **kind_states; /* one for each of sk_source_kinds */
} sk_source_site;

const sk_source_site *sk_sources_site(const sk_sources *sources);

#endif
