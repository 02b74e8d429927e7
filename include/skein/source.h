/* A worker's tables: finding them, describing them to the coordinator, and reading and writing them. */
#ifndef SKEIN_SOURCE_H
#define SKEIN_SOURCE_H

#include "skein/buffer.h"
#include "skein/duckdb.h"
#include "skein/error.h"
#include "skein/loop.h"
#include "skein/task.h"

typedef struct sk_sources sk_sources;

typedef struct {
    const char *worker;
    const char *data;           /* the folder, or NULL */
    const char *scratch;        /* a folder of this process, emptied at start */
    sk_texts postgres;          /* connection strings */
    struct sk_objects *objects; /* how it reads a store */
    /* Sends a note to the coordinator's catalog. Called on the loop. Notes are opaque to all in between. */
    void (*send)(void *context, sk_bytes note);
    void *context;
} sk_source_options;

/* Registers its functions in the database, and watches the folder from then on. */
sk_sources *sk_sources_create(sk_loop *loop, duckdb_database database, const sk_source_options *options,
                              sk_error *error);
void sk_sources_destroy(sk_sources *sources);

/* On the loop: the coordinator has accepted this worker and needs a full report; a note from its catalog. */
void sk_sources_connected(sk_sources *sources);
void sk_sources_receive(sk_sources *sources, sk_bytes note);
/* On the loop: frees what was kept for a query, such as a PostgreSQL snapshot. */
void sk_sources_end_query(sk_sources *sources, uint64_t query);

/* The rest is called on task threads, and may block. */

/* Appends the SQL of a scan, as sk_relation describes it. */
bool sk_sources_scan(sk_sources *sources, uint64_t query, const sk_relation *scan, sk_buffer *sql,
                     sk_error *error) SK_CHECKED;
/* After a task ran or failed, before it reports: SK_ERROR_STALE if one of the scan's files has changed. */
bool sk_sources_verify(sk_sources *sources, const sk_relation *scan, sk_error *error) SK_CHECKED;

/* Once, before any task: registers the writer's functions, and removes what a killed write left half done. */
bool sk_sources_start_writing(sk_sources *sources, sk_error *error) SK_CHECKED;
/* For SK_OUTPUT_FILE: the statement that writes the rows of `select`. */
bool sk_sources_begin_write(sk_sources *sources, const sk_task *task, const char *select,
                            sk_buffer *statement, sk_error *error) SK_CHECKED;
/*
 * After that has run: sk_task_report.written, a JSON array with a part (see skein/report.h) for each file.
 * Each has `columns` in place of a shape. A table's file also has its `checksum`, its `bucket` and its
 * partition's `values`; an exported one has the key=value folders that it belongs `within`.
 */
bool sk_sources_finish_write(sk_sources *sources, const sk_task *task, sk_buffer *written,
                             sk_error *error) SK_CHECKED;
/* Last, whether the task succeeded or not. */
void sk_sources_end_write(sk_sources *sources, const sk_task *task);

#endif
