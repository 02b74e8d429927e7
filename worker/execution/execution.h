/* Runs one task whose inputs are all at hand, as a job of the runner. These are called on the loop. */
#ifndef SKEIN_WORKER_EXECUTION_EXECUTION_H
#define SKEIN_WORKER_EXECUTION_EXECUTION_H

#include "worker/execution/executor.h"

/* `inputs` has the blocks of each relation. They and the task must last until it is done. */
sk_execution *sk_execution_start(const sk_executor *executor, const sk_task *task,
                                 const sk_stored_blocks *inputs, sk_time_share *share,
                                 const sk_execution_handlers *handlers, void *context);
sk_rows_so_far sk_execution_progress(const sk_execution *execution);
void sk_execution_credit(sk_execution *execution, uint64_t bytes);
void sk_execution_cancel(sk_execution *execution);
/* Only once it is done. */
void sk_execution_destroy(sk_execution *execution);

#endif
