/* One listing from a worker (see skein/report.h), as the parts of the source that take it in share it. */
#ifndef SKEIN_SOURCE_LISTING_H
#define SKEIN_SOURCE_LISTING_H

#include "coordinator/catalog/model/file.h"

typedef struct {
    sk_arena *arena;
    /* The worker's id; then those of the workers that are away and have its very folder, for whom it speaks.
     */
    sk_numbers holders;
    /* NULL unless it names every file that the worker has: as keys, the names so far. */
    json_t *seen;
    bool found_missing;
} sk_listing;

#endif
