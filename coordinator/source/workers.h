/* The workers as a source of tables: the files in their folders, their databases, and the files that they
 * wrote. */
#ifndef SKEIN_SOURCE_WORKERS_H
#define SKEIN_SOURCE_WORKERS_H

#include "coordinator/source/listed.h"
#include "coordinator/source/written.h"

typedef struct sk_worker_source sk_worker_source;

/* On the loop. The catalog destroys it. */
sk_worker_source *sk_worker_source_create(sk_loop *loop, sk_catalog *catalog);
/* For another source whose files any worker can read: what it sets there is described and published too. */
sk_listed_tables *sk_worker_source_tables(sk_worker_source *source);
/* For a warehouse, whose files are swept with the workers' own. */
sk_written_files *sk_worker_source_written(sk_worker_source *source);

#endif
