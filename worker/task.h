/* A task's life on the loop. Until all of its inputs are on this worker it holds no thread. */
#ifndef SKEIN_WORKER_TASK_H
#define SKEIN_WORKER_TASK_H

#include "worker/state.h"

/* Gathers the task's inputs, runs it and reports to the coordinator. */
void sk_worker_task_start(sk_worker *worker, sk_worker_query *query, const sk_message *message);
void sk_worker_task_credit(const sk_worker_query *query, uint32_t task, uint64_t bytes);
void sk_worker_tasks_report_progress(const sk_worker_query *query);
/* Stops the tasks with these ids, or all if the list is NULL. They leave later, and report nothing. */
void sk_worker_tasks_cancel(const sk_worker_query *query, const sk_numbers *ids);

#endif
