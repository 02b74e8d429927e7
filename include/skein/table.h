/* What the planner knows about a cluster: its workers, its tables, and who can read which rows. */
#ifndef SKEIN_TABLE_H
#define SKEIN_TABLE_H

#include "skein/error.h"

typedef struct {
    const char *name;
    const char *type; /* as SQL, such as DECIMAL(15,2) */
} sk_column;
typedef SK_LIST(sk_column) sk_columns;

/* A deep copy. */
sk_columns sk_columns_copy(sk_arena *arena, sk_columns columns);

/* The values of an integer, DATE or TIMESTAMP column (as days or microseconds since 1970) in one split. */
typedef struct {
    bool known;
    bool has_nulls; /* true if unsure */
    int64_t least;
    int64_t greatest;
    uint32_t distinct; /* a hint, for a column of any type and even if the rest is not known; or 0 */
    /*
     * NULL, or for a column of another type two strings, one after the other. A decimal lies between them. A
     * string, or the text of a timestamp in UTC, is at least the first, and its beginning is at most the
     * second.
     */
    const char *span;
} sk_bounds;

/* A Parquet row group, a whole text file, or a block range of a PostgreSQL table. */
typedef struct {
    const char *name;    /* for messages: the relative path, or the database */
    const char *locator; /* tells a worker's source what to open; splits of one file share the pointer */
    uint64_t first;      /* the range [first, first + length) in the source's own unit: rows or blocks. */
    uint64_t length;     /* Adjacent ranges of one locator may be merged. */
    uint64_t rows;       /* exact for Parquet, otherwise an estimate */
    uint64_t bytes;
    sk_numbers workers;           /* who can read it, as indexes of sk_cluster.workers; down ones included */
    const sk_bounds *bounds;      /* NULL, or one for each column of the table */
    const char *const *constants; /* NULL, or for each column its text in a key=value folder, or NULL */
    bool anywhere; /* it is in a store that any worker can read, and may cache; `workers` lists them all */
    const char *detail; /* NULL, or what the worker's source needs for all the splits of this list */
    bool bucketed;      /* all of its rows are in this bucket: */
    uint32_t bucket;
} sk_split;
typedef SK_LIST(sk_split) sk_split_list;

/* What a scan's predicates imply: a test of one column, or all of its parts, or any of them. */
typedef struct sk_scan_condition {
    const char *operation; /* = <> < <= > >=, "is null" or "is not null"; NULL if it is no test */
    uint32_t column;       /* of the table */
    const char *literal;   /* a comparison's constant as plain text; it has the column's type */
    bool any;
    SK_LIST(struct sk_scan_condition) parts;
} sk_scan_condition;

/* What a scan's conditions say of a split. */
typedef struct {
    bool (*may_match)(const void *context, const sk_split *split);
    const void *context;
    sk_scan_condition condition; /* for a source that knows more of its files than their splits tell */
    sk_error *error;             /* filled in by a source that cannot list its files */
} sk_split_filter;

struct sk_cluster;

typedef struct sk_table {
    const char *name;
    const char *schema;
    uint64_t id;
    sk_columns columns;
    const char *const *notices; /* NULL, or for each column NULL or what to tell a query that reads it */
    /* See sk_table_splits. If this is NULL, as in a layout, `splits` has them all. */
    sk_split_list (*list_splits)(const struct sk_cluster *cluster, const struct sk_table *table,
                                 const sk_split_filter *filter, sk_arena *arena);
    const void *version; /* if not NULL, list_splits reads this version in the catalog */
    bool lake;           /* an Iceberg or a Delta table, which each statement opens for itself */
    void *metadata;      /* if not NULL, list_splits reads this snapshot of it, and may block */
    sk_split_list splits;
    uint64_t split_count;
    uint64_t bytes;
    uint64_t rows;
    uint32_t replica_files; /* files that more than one worker holds */
    const char *problem;    /* NULL, or why every query on this table must fail */
    uint32_t buckets;       /* 0 unless its files are divided by the hash of these columns: */
    sk_numbers bucket_columns;
    const char *statistics; /* NULL, or what ANALYZE found; see skein/statistics.h */
} sk_table;

typedef struct {
    const char *name;
    const char *address; /* HOST:PORT, for other workers */
    bool usable;         /* up, and not draining */
    uint32_t id;         /* what the catalog calls it */
} sk_member;

/* A view, or a macro. */
typedef struct {
    const char *name;
    const char *sql;    /* the whole CREATE statement */
    const char *schema; /* NULL for public */
} sk_view;
typedef SK_LIST(sk_view) sk_views;

/* An unchanging picture of the cluster. A query keeps the one that it was planned with. */
typedef struct sk_cluster {
    uint64_t version; /* differs whenever anything below does */
    SK_LIST(sk_member) workers;
    SK_LIST(sk_table) tables;
    sk_views views; /* each after the views that it reads */
    sk_views macros;
} sk_cluster;

/* These ignore ASCII case, as DuckDB does. A NULL schema is public, where sk_cluster_table looks. */
const sk_table *sk_cluster_table_in(const sk_cluster *cluster, const char *schema, const char *name);
const sk_view *sk_find_view(sk_views views, const char *schema, const char *name);
const sk_table *sk_cluster_table(const sk_cluster *cluster, const char *name);

/*
 * All the splits of at least those files of which `filter`, which may be NULL, passes some split. A file's
 * splits are adjacent and in order. The list lives as long as the arena and the cluster both do.
 */
sk_split_list sk_table_splits(const sk_cluster *cluster, const sk_table *table, const sk_split_filter *filter,
                              sk_arena *arena);

#endif
