/* A worker process: its parts, and the queries that it holds. Everything here belongs to the loop. */
#ifndef SKEIN_WORKER_STATE_H
#define SKEIN_WORKER_STATE_H

#include "worker/cte.h"
#include "worker/exchange/transport.h"
#include "worker/execution/ceiling.h"
#include "worker/execution/execution.h"
#include "worker/execution/page_cache.h"
#include "worker/roster.h"
#include "worker/scratch.h"
#include "worker/write/file_server.h"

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
    sk_time_share share;
    LIST_HEAD(, sk_worker_task) tasks;
    LIST_HEAD(, sk_prefetch) prefetches;
    SK_LIST(sk_kept_output) outputs;
} sk_worker_query;

typedef struct {
    const char *name;
    sk_share_group time;
} sk_worker_group;

typedef struct {
    sk_worker_options options; /* with the defaults filled in */
    sk_arena *arena;
    sk_credentials *credentials;
    sk_scratch scratch;
    sk_executor executor;
    sk_ceiling ceiling;
    sk_page_cache *page_cache; /* or NULL */
    sk_transport transport;
    sk_fetcher *fetcher;
    sk_server *server;
    sk_file_server *files;
    sk_cte_manager *ctes;
    sk_roster roster;
    sk_link *coordinator;   /* NULL until it has welcomed the worker */
    bool reported_holdings; /* the last heartbeat said that it held something */
    LIST_HEAD(, sk_worker_query) queries;
    SK_LIST(sk_worker_group *) groups; /* each resource group that has ever sent a task */
    size_t task_count;
    struct event *idle_timer;
    struct event *long_idle_timer;
} sk_worker;

/* These two do nothing while there is no coordinator. */
void sk_worker_tell(const sk_worker *worker, const sk_message *message, struct evbuffer *payload);
void sk_worker_send_heartbeat(sk_worker *worker);

/* Puts a query in its task's resource group, whose weight it brings up to date. */
void sk_query_join_group(sk_worker *worker, sk_worker_query *query, const sk_message *task);
/* NULL for a query that is not listed. */
sk_worker_query *sk_worker_find_query(const sk_worker *worker, uint64_t id);
/* An sk_find_output. */
sk_store *sk_worker_find_output(void *worker, uint64_t query, uint32_t task);
/* Retains a task's output until it is released, in place of any that it had. NULL releases it. */
void sk_query_keep_output(sk_worker_query *query, uint32_t task, sk_store *store);
/* After a task has left it: frees a query that has ended and has no other. */
void sk_query_settle(sk_worker *worker, sk_worker_query *query);

#endif
