/* A kind of source other than files, such as a database. Files are built in; see format.h. */
#ifndef SKEIN_WORKER_SOURCE_KIND_H
#define SKEIN_WORKER_SOURCE_KIND_H

#include "skein/report.h"
#include "skein/source.h"

typedef struct {
    const char *name; /* the `source` of its parts */

    /* Registers its functions and returns its state, or NULL. Must not wait for a server. */
    void *(*create)(duckdb_database database, const sk_source_options *options, sk_error *error);
    void (*destroy)(void *state);

    /*
     * Appends one part (see skein/report.h) for each table, with: table, name, identity, detail, ranges and,
     * in place of `shape`, `columns` as [{name, type}]; or with table, name, identity and problem. Parts with
     * one identity are replicas, of which one's ranges and detail serve for all; others are shards.
     *
     * Called on one thread, which may block for a bounded time: at start, on a refresh and every few seconds.
     * If it fails, its last parts stand; and if there are none yet, the worker is not ready.
     */
    bool (*describe)(void *state, json_t *parts, sk_error *error);

    /*
     * On a task's thread: appends something that may follow FROM and take an alias, whose columns are those
     * of `scan`, in order (if there are none, any one column). `scan` is narrowed to one part: it has that
     * part's ranges, adjacent ones merged, its own names and types, and only the filters that hold for those
     * types. A scan that has a `detail` of its own is given whole, with that, to the source which it names.
     */
    bool (*scan)(void *state, uint64_t query, const json_t *detail, const sk_relation *scan, sk_buffer *sql,
                 sk_error *error);

    /* On the loop, when a query ends and again once its last task has; must not block. */
    void (*end_query)(void *state, uint64_t query);
} sk_source_kind;

/* Ends with NULL. */
extern const sk_source_kind *const sk_source_kinds[];

#endif
