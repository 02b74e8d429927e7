/* The tables of a worker's databases, as entries of its listing. */
#ifndef SKEIN_WORKER_SOURCE_DATABASES_H
#define SKEIN_WORKER_SOURCE_DATABASES_H

#include "worker/source/folder/entries.h"
#include "worker/source/site/site.h"

/* Asks each kind of source, which blocks. A new object of entries by name; or NULL if any cannot be reached.
 */
json_t *sk_databases_describe(const sk_source_site *site, sk_error *error);
/* Adds what leads from one such object to another. `before` may be NULL. */
void sk_databases_compare(json_t *before, json_t *after, sk_entries *entries);

#endif
