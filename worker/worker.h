/* A worker process: its parts, and the queries that it holds. Everything here belongs to the loop. */
#ifndef SKEIN_WORKER_WORKER_H
#define SKEIN_WORKER_WORKER_H

#include "worker/cte.h"
#include "worker/exchange/transport.h"
#include "worker/execution/execution.h"
#include "worker/scratch.h"

typedef struct sk_uplink sk_uplink;
typedef struct sk_worker_task sk_worker_task;

typedef struct {
    uint32_t task;
    sk_store *store;
} sk_kept_output;

/* What a worker holds for one query. Once it has ended it is unlisted, and lives until its tasks have
 * stopped. */
typedef struct sk_worker_query {
    LIST_ENTRY(sk_worker_query) siblings;
    sk_arena *arena;
    uint64_t id;
    bool ended;
    sk_share share;
    LIST_HEAD(, sk_worker_task) tasks;
    SK_LIST(sk_kept_output) outputs;
} sk_worker_query;

typedef struct {
    sk_worker_options options; /* with the defaults filled in */
    sk_arena *arena;
    sk_credentials *credentials;
    sk_scratch scratch;
    sk_executor executor;
    sk_transport transport;
    sk_fetcher *fetcher;
    sk_server *server;
    sk_cte_manager *ctes;
    sk_uplink *uplink;
    LIST_HEAD(, sk_worker_query) queries;
    size_t task_count;
    struct event *idle_timer;
} sk_worker;

/* If the last query has gone, says so at once, and gives memory back unless another comes soon. */
void sk_worker_check_idle(sk_worker *worker);

/* ---- queries.c ---- */

/* Acts on one of the coordinator's messages about a query. */
void sk_queries_receive(sk_worker *worker, const sk_message *message);
/* Stops and frees all work, as when the coordinator is gone. */
void sk_queries_drop(sk_worker *worker);
/* An sk_find_output. */
sk_store *sk_queries_find_output(void *worker, uint64_t query, uint32_t task);
/* Retains a task's output until it is released, in place of any that it had. NULL releases it. */
void sk_query_keep_output(sk_worker_query *query, uint32_t task, sk_store *store);
/* After a task has left it: frees a query that has ended and has no other. */
void sk_query_settle(sk_worker *worker, sk_worker_query *query);

/* ---- task.c ---- */

/* Gathers the task's inputs, runs it and reports to the coordinator. */
void sk_worker_task_start(sk_worker *worker, sk_worker_query *query, const sk_message *message);
void sk_worker_task_credit(const sk_worker_query *query, uint32_t task, uint64_t bytes);
/* For a query that has ended. Its tasks leave it later, and report nothing. */
void sk_worker_tasks_cancel(const sk_worker_query *query);

/* ---- uplink.c: the connection to the coordinator ---- */

/* Registers, and again whenever the link is lost. A final refusal breaks the loop and is put in `refusal`. */
sk_uplink *sk_uplink_create(sk_worker *worker, sk_error *refusal);
void sk_uplink_destroy(sk_uplink *uplink);
/* Does nothing while there is no link. */
void sk_uplink_send(sk_uplink *uplink, const sk_message *message, struct evbuffer *payload);
/* Sends a heartbeat ahead of its time. */
void sk_uplink_report_usage(sk_uplink *uplink);

#endif
