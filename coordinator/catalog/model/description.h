/* What a worker found in a file: the typed, compact form of a part (see skein/report.h). It never changes. */
#ifndef SKEIN_CATALOG_MODEL_DESCRIPTION_H
#define SKEIN_CATALOG_MODEL_DESCRIPTION_H

#include "coordinator/catalog/model/map.h"
#include "coordinator/catalog/schema/shape.h"
#include "skein/report.h"
#include "skein/table.h"

/* All that files with the same columns and spellings have in common. */
typedef struct {
    sk_item item;        /* the key is a hash of the columns */
    const char *columns; /* as JSON */
    const sk_shape *shape;
    sk_arena *arena;
} sk_shared_shape;

const sk_shared_shape *sk_shared_shape_create(const json_t *columns);

typedef struct {
    uint32_t column; /* of the shape */
    bool has_nulls;
    int64_t least;
    int64_t greatest;
    uint32_t distinct; /* or 0 */
    bool known;        /* the least and the greatest are */
    const char *span;  /* see sk_bounds */
} sk_column_bounds;

/* What becomes a split. */
typedef struct {
    uint64_t first;
    uint64_t length;
    uint64_t rows;
    uint64_t bytes;
    const sk_column_bounds *bounds; /* only of the columns that have some */
    size_t bound_count;
} sk_file_range;

/* The value of a key=value folder. */
typedef struct {
    const char *column;
    const char *text; /* or NULL */
} sk_partition_value;

typedef struct {
    sk_item item;        /* it has no key */
    const char *problem; /* NULL, or why the file cannot be read; it then has no shape and no ranges */
    bool lake;           /* it stands for a whole Iceberg or Delta table */
    bool transient;      /* the problem may pass by itself, as a full disk may */
    bool ignored;        /* it is a note or the like, which is no part of the table; it too has no shape */
    const char *label;   /* NULL, or what messages call it in place of the file's name: a database */
    const sk_shared_shape *shape;
    const sk_file_range *ranges;
    const sk_partition_value *values;
    uint32_t range_count;
    uint32_t value_count;
    const char *opaque; /* the part's other members as a JSON object, for the worker that scans the file */
    bool bucketed;      /* a written file, all of whose rows are in this bucket: */
    uint32_t bucket;
} sk_description;

/*
 * The part has its `columns`, or names one of `shapes` as its `shape`. A shape that is new is added to them,
 * so that the next descriptions share it.
 */
const sk_description *sk_description_parse(const json_t *part, sk_map *shapes, sk_error *error);
/* A new part that names its shape, and parses to the same. */
json_t *sk_description_print(const sk_description *description);
/* Whether one locator would serve for both; and whether they are equal in all else too. */
bool sk_descriptions_agree(const sk_description *a, const sk_description *b);
bool sk_descriptions_equal(const sk_description *a, const sk_description *b);

#endif
