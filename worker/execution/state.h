/* An execution's state, shared by the files that open, drive and close it. */
#ifndef SKEIN_WORKER_EXECUTION_STATE_H
#define SKEIN_WORKER_EXECUTION_STATE_H

#include "worker/execution/bridge.h"
#include "worker/execution/cursor.h"
#include "worker/execution/executor.h"

/* What becomes of the statement's rows. */
typedef enum {
    SK_ROWS_IGNORED, /* it prepares the way for the next statement */
    SK_ROWS_COUNTED, /* the sink or a file has taken them, and the statement gives their number */
    SK_ROWS_STORED,  /* they stream into the writer, in order */
    SK_ROWS_SENT,    /* they stream to the coordinator */
} sk_row_fate;

struct sk_execution {
    const sk_executor *executor;
    const sk_task *task;
    const sk_execution_handlers *handlers;
    void *context;
    sk_job job;
    atomic_bool cancelled;
    atomic_int_fast64_t credit;
    pthread_mutex_t lock; /* keeps `connection` from closing while the loop interrupts it */
    sk_connection *connection;

    /* The rest belongs to whichever thread runs the step. */
    sk_arena *arena;
    bool opened;
    bool retried;
    sk_bridge bridge;
    sk_cursor cursor;
    sk_row_fate fate;
    sk_lane *lane;
    sk_row_encoder *encoder;
    sk_fields fields;
    sk_outcome outcome;

    sk_engine *sandbox;
    duckdb_extracted_statements preamble; /* what a fallback must run before its SELECT */
    size_t preamble_next;
    size_t preamble_count;
    sk_output staging; /* a sandbox cannot write a file, so its rows are stored first */
};

#endif
