/* PostgreSQL databases as a worker's share of the tables. */
#ifndef SKEIN_WORKER_POSTGRES_H
#define SKEIN_WORKER_POSTGRES_H

#include "worker/source/site/kind.h"

extern const sk_source_kind sk_postgres_source;

#endif
