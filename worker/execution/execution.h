/* Runs one task whose inputs are all at hand, as a job of the runner. These are called on the loop. */
#ifndef SKEIN_WORKER_EXECUTION_EXECUTION_H
#define SKEIN_WORKER_EXECUTION_EXECUTION_H

#include "skein/rpc.h"
#include "skein/source.h"
#include "worker/exchange/store.h"
#include "worker/execution/engine.h"
#include "worker/execution/runner.h"

/* What all executions of a worker share. */
typedef struct {
    sk_loop *loop;
    sk_runner *runner;
    sk_engine *engine;
    sk_sources *sources;
    sk_budget *budget;
} sk_executor;

typedef struct {
    sk_error error; /* SK_ERROR_NONE if the task succeeded */
    sk_task_report report;
    uint64_t started_at; /* when it first had a thread */
    sk_store *store;     /* an exchange or CTE output; retain it to keep it */
} sk_outcome;

typedef struct {
    /* The FIELDS and ROWS messages of a result task. */
    void (*send)(void *context, const sk_message *message, struct evbuffer *payload);
    /* Always called, and last. The outcome lives until the execution is destroyed. */
    void (*done)(void *context, const sk_outcome *outcome);
} sk_execution_handlers;

typedef struct sk_execution sk_execution;

/* `inputs` has the blocks of each relation. They and the task must last until it is done. */
sk_execution *sk_execution_start(const sk_executor *executor, const sk_task *task,
                                 const sk_stored_blocks *inputs, sk_share *share,
                                 const sk_execution_handlers *handlers, void *context);
void sk_execution_credit(sk_execution *execution, uint64_t bytes);
void sk_execution_cancel(sk_execution *execution);
/* Only once it is done. */
void sk_execution_destroy(sk_execution *execution);

#endif
