/* One schema for all the files of a table. It depends on nothing but its arguments, and runs on any thread.
 */
#ifndef SKEIN_CATALOG_SCHEMA_SCHEMA_H
#define SKEIN_CATALOG_SCHEMA_SCHEMA_H

#include "coordinator/catalog/schema/shape.h"

typedef struct {
    const char *name;
    const sk_type *type;
    const char *notice;      /* NULL, or what to tell a query that reads the column */
    const char *stored_name; /* these two as in sk_column_definition */
    const char *fill;
} sk_schema_column;
typedef SK_LIST(sk_schema_column) sk_schema_columns;

/* Where a shape has one of the table's columns. */
typedef struct {
    int position;          /* in the shape's columns, and so in its files' bounds; or -1 */
    bool bounded;          /* the files' bounds are in the unit of the table's column */
    const char *folder;    /* NULL, or the key of its value in a file's `values` */
    const char *partition; /* the same for text that the file holds too, if the table is partitioned by it */
    bool spanned;          /* the files' spans are of values that the table's column has unchanged */
} sk_column_source;

typedef struct {
    const sk_column_source *sources; /* one for each column of the table */
    const char *differs;             /* the locator's member of that name, as JSON */
} sk_shape_mapping;

typedef struct {
    sk_schema_columns columns;
    const sk_shape_mapping *mappings; /* one for each shape, even if there is a problem */
    const char *problem;              /* NULL, or why the files do not make one table */
} sk_schema;

/*
 * Columns come in the order in which the shapes first have them, so give the shapes in a stable order, such
 * as that of their first files' names. All of the result is in the arena.
 */
sk_schema sk_schema_settle(sk_arena *arena, const char *table, const sk_table_shape *shapes, size_t count);
/* For a table whose columns are given, as a written one's are: matches the shape's columns to them by name.
 */
sk_shape_mapping sk_schema_map(sk_arena *arena, sk_schema_columns columns, const sk_shape *shape);

#endif
