/* What an execution is given, and what it gives back. */
#ifndef SKEIN_WORKER_EXECUTION_EXECUTOR_H
#define SKEIN_WORKER_EXECUTION_EXECUTOR_H

#include "skein/rpc.h"
#include "skein/source.h"
#include "worker/exchange/store.h"
#include "worker/execution/engine.h"
#include "worker/execution/runner.h"
#include "worker/source/object/objects.h"

/* What all executions of a worker share. */
typedef struct {
    sk_loop *loop;
    sk_runner *runner;
    sk_engine *engine;
    sk_sources *sources;
    sk_objects *objects;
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

#endif
