/*
 * A task, as the scheduler sends it and a worker runs it: one attempt at some pieces of a fragment, with
 * explicit inputs.
 * Within one run of a query, an id is used again only after its task has reported that it failed.
 */
#ifndef SKEIN_TASK_H
#define SKEIN_TASK_H

#include "skein/table.h"

/* ---- Inputs ---- */

typedef struct {
    const char *locator; /* see sk_split */
    uint64_t first;
    uint64_t length;
    uint64_t rows;
} sk_scan_range;

/* `column operator literal`, which the SQL also applies: a source may use it to read less, or ignore it. */
typedef struct {
    uint32_t column;       /* index of sk_relation.columns */
    const char *operation; /* = <> < <= > >= */
    const char *literal;   /* the constant as plain text; it has the column's type */
} sk_scan_filter;
typedef SK_LIST(sk_scan_filter) sk_scan_filters;

#define SK_ALL_ROWS UINT64_MAX

/*
 * The blocks of one partition of a finished task's output whose first row lies in [first_row, end_row).
 * Slices that tile the partition therefore give each block to exactly one reader.
 */
typedef struct {
    uint32_t partition;
    uint64_t first_row;
    uint64_t end_row; /* or SK_ALL_ROWS */
} sk_slice;
typedef SK_LIST(sk_slice) sk_slices;

/* Some of one task's output, as one worker asks another for it. */
typedef struct {
    uint32_t task;      /* the producer */
    const char *worker; /* where it ran: the reader's own name means a local read */
    const char *address;
    sk_slices slices;
} sk_excerpt;

/* The same slices of the outputs of many tasks. */
typedef struct {
    sk_bytes stretches; /* which tasks, and where they ran: see skein/compact.h */
    sk_slices slices;
    uint32_t all_partitions; /* if not 0, there are so many, and all are read instead of the slices */
} sk_producers;
typedef SK_LIST(sk_producers) sk_producer_list;

/* The numbers that a sink or a source expects on its own worker. */
typedef struct {
    uint32_t id;
    uint32_t sink_num;
    uint32_t source_num;
} sk_cte_counts;

typedef enum {
    SK_RELATION_SCAN,
    SK_RELATION_EXCHANGE,
    SK_RELATION_CTE,
} sk_relation_kind;

/*
 * One input. The worker writes it into the SQL as something that may follow FROM and take an alias, with
 * columns c0, c1, ... of exactly these types. With no columns it still has its rows.
 */
typedef struct {
    sk_relation_kind kind;
    sk_columns columns; /* a scan's are named as in the table; the others are all that the producer wrote */
    bool ordered;       /* exchange or CTE: read in the order written, producers in the order given */

    const char *table; /* scan: with no ranges it is empty */
    SK_LIST(sk_scan_range) ranges;
    sk_scan_filters filters;
    const char *detail; /* see sk_split */

    /* Exchange or CTE; with none it is empty. A CTE's are on the reader's own worker unless work has moved.
     */
    sk_producer_list producers;

    sk_cte_counts cte; /* CTE: each such relation is one source */
} sk_relation;

/* ---- Outputs ---- */

typedef enum {
    SK_OUTPUT_EXCHANGE, /* stored on this worker until released; consumers pull it, any number of times */
    SK_OUTPUT_CTE,      /* given to this worker's CTE manager */
    SK_OUTPUT_RESULT,   /* streamed to the coordinator as client rows, in order */
    SK_OUTPUT_FILE,     /* written as part of a table */
} sk_output_kind;

/*
 * The SQL yields `routes` UBIGINT columns r0, r1, ... and then the columns c0, c1, ... Only the latter are
 * stored. By hash, each route is DuckDB's hash() of one key: the writer combines them and picks a partition,
 * the same way on every worker, and sketches each one unless it is hash(NULL). Otherwise a single route is
 * the partition's number, and with no route there is one partition.
 */
typedef struct {
    sk_output_kind kind;
    sk_columns
        columns;  /* may be empty: then, if there is no route either, the SQL yields one column to ignore */
    bool ordered; /* keep the order of the rows; there is one partition */
    uint32_t partitions;
    uint32_t routes;
    bool by_hash;
    uint32_t sketch_precision; /* 0 for no sketches */
    sk_cte_counts cte;
    sk_bytes formats; /* result: see skein/rows.h */
    bool describe;    /* result: send the columns first, since the coordinator could not tell them */
    const char
        *destination; /* file: for the worker's source layer; the columns then have the table's names */
} sk_output;

typedef struct {
    uint64_t query; /* the id of this run; never reused, even after the coordinator restarts */
    uint32_t id;
    uint32_t fragment;
    const char *time_zone;

    /* The SQL is parts[0], relations[0], parts[1], ..., parts[relations.count]. */
    sk_texts parts;
    SK_LIST(sk_relation) relations;

    /*
     * The one-worker fallback, if not NULL: the client's own text. `parts` is then empty, and each relation
     * is an exchange that stands for its `table`, whose columns its `detail` selects from it. `views` are
     * created first.
     */
    const char *fallback_sql;
    sk_texts views;

    sk_output output;
    bool profiled; /* report the rows and the time of each operator */
} sk_task;

/* ---- What a worker is told about the CTEs placed on it ---- */

typedef struct {
    uint32_t id;
    const char *name;
    sk_numbers sinks;   /* fragment ids: all of a fragment's tasks on one worker are one sink */
    sk_numbers sources; /* fragment ids, once for each CTE relation; finished and held-back ones too */
} sk_manifest_entry;

typedef struct {
    uint64_t query;
    uint32_t version;
    SK_LIST(sk_manifest_entry) entries;
} sk_manifest;

/* ---- What a finished task reports ---- */

typedef struct {
    uint64_t rows_in; /* rows of exchanges and CTEs given to it, plus the rows of its scan ranges */
    uint64_t rows_out;
    uint64_t bytes_out;
    uint64_t bytes_fetched; /* over the network */
    uint64_t bytes_spilled;
    uint64_t wait_microseconds; /* from arrival to taking a slot */
    uint64_t run_microseconds;
    /* Exchange and CTE outputs: one for each partition, or if it is condensed (skein/compact.h) for each
     * listed. */
    bool condensed;
    sk_numbers listed_partitions;
    sk_counts partition_rows;
    sk_counts partition_bytes;
    sk_counts nulls;            /* one for each column */
    SK_LIST(sk_bytes) sketches; /* none, or one for each route; see skein/sketch.h */
    const char *written;        /* file output: what the source layer says it wrote */
    /*
     * Of a task that is profiled, a JSON array of DuckDB's topmost operators. Each has its `type`, the `rows`
     * that it gave, the `seconds` spent in it alone, `facts` (texts, by DuckDB's names) and `inputs`.
     */
    const char *profile;
} sk_task_report;

#endif
