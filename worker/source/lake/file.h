/* The Parquet files, of rows or of deletes, that one scan of an Iceberg or a Delta table opens. */
#ifndef SKEIN_WORKER_SOURCE_LAKE_FILE_H
#define SKEIN_WORKER_SOURCE_LAKE_FILE_H

#include "skein/duckdb.h"
#include "skein/report.h"
#include "skein/type.h"
#include "worker/source/object/objects.h"

#include <roaring/roaring.h>

typedef struct {
    sk_arena *arena;
    duckdb_connection connection;
    sk_lease *lease;
    const char *data;     /* the worker's data folder, or NULL */
    const json_t *detail; /* the scan's; see skein/lake.h */
} sk_lake_reader;

/* A field as a file has it, in the shape that DuckDB gives it. */
typedef struct sk_stored_field {
    const char *name;
    bool has_id;
    int64_t id;
    sk_type_kind kind; /* of other primitives than those which need converting: SK_KIND_UNKNOWN */
    const char *type;  /* a primitive's, as DuckDB prints it */
    SK_LIST(struct sk_stored_field) children;
} sk_stored_field;

typedef struct {
    const json_t *json;    /* its locator, or its entry among the deletes */
    const char *partition; /* whose rows it holds or deletes */
    uint64_t first;        /* the rows to read */
    uint64_t end;          /* or 0 for all from `first` on */
    const char *path;      /* for read_parquet */
    const sk_stored_field *row;
    const char *shape;         /* equal for files with equal schemas */
    roaring_bitmap_t *deleted; /* or NULL; the file's until a mask takes it over */
} sk_lake_piece;
typedef SK_LIST(sk_lake_piece *) sk_lake_pieces;

/* The URL, or the absolute path of a file that is inside the data folder. */
const char *sk_lake_url(sk_arena *arena, const char *data, const char *location, sk_error *error);
/* Sets the path of each. `needs` says which columns will be read, so that a store can fetch them ahead. */
bool sk_lake_open_pieces(const sk_lake_reader *reader, sk_lake_pieces pieces, sk_needs needs,
                         sk_error *error) SK_CHECKED;
/* Sets the row and the shape of each, from its footer. */
bool sk_lake_read_schemas(const sk_lake_reader *reader, sk_lake_pieces pieces, sk_error *error) SK_CHECKED;
/* Their paths as a list in SQL. */
const char *sk_lake_paths(sk_arena *arena, sk_lake_pieces pieces);

#endif
