/* Divides a task's rows between the partitions of a store, and measures them. */
#ifndef SKEIN_WORKER_EXCHANGE_WRITER_H
#define SKEIN_WORKER_EXCHANGE_WRITER_H

#include "worker/exchange/store.h"

typedef struct sk_writer sk_writer;
/* One thread's buffers, sketches and counts. Rows of one lane and one partition keep their order. */
typedef struct sk_lane sk_lane;

/* `types` are those of the output's columns. They and the output must outlive the writer. */
sk_writer *sk_writer_create(sk_budget *budget, const sk_output *output, const duckdb_logical_type *types,
                            sk_error *error);
void sk_writer_destroy(sk_writer *writer);

/* From any thread. A lane that is left is handed out again, so that its blocks fill up. */
sk_lane *sk_writer_enter(sk_writer *writer);
void sk_lane_leave(sk_lane *lane);
/* The chunk has the output's routes, and then its columns. */
bool sk_lane_write(sk_lane *lane, duckdb_data_chunk chunk, sk_error *error) SK_CHECKED;

/* Once no lane is in use: fills in what the report says of the output, and returns a reference to the store.
 */
sk_store *sk_writer_finish(sk_writer *writer, sk_arena *arena, sk_task_report *report, sk_error *error);

#endif
