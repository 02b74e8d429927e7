/*
 * The deleted rows of the files that running queries read, behind a function that their SQL calls:
 * skein_keeps(MASK, file_index, file_row_number). Any thread may call these.
 */
#ifndef SKEIN_WORKER_SOURCE_LAKE_MASKS_H
#define SKEIN_WORKER_SOURCE_LAKE_MASKS_H

#include "skein/duckdb.h"
#include "skein/error.h"

#include <roaring/roaring.h>

typedef struct sk_masks sk_masks;

sk_masks *sk_masks_create(duckdb_database database, sk_error *error);
void sk_masks_destroy(sk_masks *masks);

/* Takes over the bitmaps, one for each file, and returns their MASK. It lasts until the query ends. */
uint64_t sk_masks_add(sk_masks *masks, uint64_t query, roaring_bitmap_t *const *deleted, size_t count);
void sk_masks_end_query(sk_masks *masks, uint64_t query);

#endif
