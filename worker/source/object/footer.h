/*
 * Where a Parquet file's column chunks lie, from its footer. This only guides what is fetched and when:
 * DuckDB reads the footer for itself, so a mistake here costs time and never a row.
 */
#ifndef SKEIN_WORKER_SOURCE_OBJECT_FOOTER_H
#define SKEIN_WORKER_SOURCE_OBJECT_FOOTER_H

#include "worker/source/object/cache.h"

typedef struct {
    const char *name;
    int64_t id; /* -1 if it has none */
} sk_parquet_field;

typedef struct {
    uint64_t first;
    uint64_t count;
} sk_row_range;

typedef struct {
    sk_extent bytes;
    uint32_t field; /* the top-level one that it belongs to */
    uint32_t group;
} sk_column_chunk;

typedef struct {
    SK_LIST(sk_parquet_field) fields;
    SK_LIST(sk_row_range) groups;
    SK_LIST(sk_column_chunk) chunks; /* in the file's order, within the file, and not overlapping */
} sk_parquet_layout;

/* The size of the footer, from the last eight bytes of a file; 0 if they are not Parquet's. */
uint64_t sk_footer_size(const uint8_t ending[8]);
/* False, leaving the layout empty, if the footer is malformed. */
bool sk_footer_parse(sk_arena *arena, sk_bytes footer, uint64_t file_size, sk_parquet_layout *layout);

#endif
