#include "worker/queries.h"

#include "skein/fault.h"
#include "worker/prefetch.h"
#include "worker/task.h"

/* NULL for a query that has ended. */
static sk_worker_query *open_query(sk_worker *worker, uint64_t id) {
    sk_worker_query *query = sk_worker_find_query(worker, id);
    if (query != NULL || sk_cte_query_has_ended(worker->ctes, id))
        return query;
    sk_arena *arena = sk_arena_create();
    query = SK_NEW(arena, sk_worker_query);
    query->arena = arena;
    query->id = id;
    LIST_INSERT_HEAD(&worker->queries, query, siblings);
    return query;
}

static void drop_query(sk_worker *worker, sk_worker_query *query) {
    LIST_REMOVE(query, siblings);
    query->ended = true;
    sk_worker_tasks_cancel(query, NULL);
    sk_prefetch_drop(query, NULL);
    /* A task may be waiting on a database. What a late one still takes there is freed on settling. */
    sk_sources_end_query(worker->executor.sources, query->id);
    sk_objects_end_query(worker->executor.objects, query->id);
    sk_cte_drop_query(worker->ctes, query->id);
    sk_server_end_query(worker->server, query->id);
    SK_EACH (output, query->outputs)
        sk_store_release(output->store);
    sk_query_settle(worker, query);
}

void sk_queries_report_progress(const sk_worker *worker) {
    const sk_worker_query *query;
    LIST_FOREACH (query, &worker->queries, siblings)
        sk_worker_tasks_report_progress(query);
}

void sk_queries_drop(sk_worker *worker) {
    while (!LIST_EMPTY(&worker->queries))
        drop_query(worker, LIST_FIRST(&worker->queries));
    sk_roster_free(&worker->roster);
}

static void release(sk_worker *worker, sk_worker_query *query, const sk_message *message) {
    sk_worker_tasks_cancel(query, &message->release.tasks);
    sk_prefetch_drop(query, &message->release.exchanges);
    SK_EACH (task, message->release.tasks) {
        sk_query_keep_output(query, *task, NULL);
        sk_cte_drop_output(worker->ctes, query->id, *task);
    }
    SK_EACH (cte, message->release.ctes) {
        if (!sk_fault("cte.release"))
            sk_cte_release(worker->ctes, query->id, *cte);
    }
}

void sk_queries_receive(sk_worker *worker, const sk_message *message) {
    sk_worker_query *query;
    switch (message->kind) {
    case SK_MESSAGE_ROSTER:
        sk_roster_set(&worker->roster, message);
        break;
    case SK_MESSAGE_PREFETCH:
        if ((query = open_query(worker, message->query)) != NULL)
            sk_prefetch_start(worker, query, message);
        break;
    case SK_MESSAGE_MANIFEST:
        if (open_query(worker, message->manifest.query) != NULL)
            sk_cte_set_manifest(worker->ctes, &message->manifest);
        break;
    case SK_MESSAGE_TASK:
        if ((query = open_query(worker, message->task.query)) != NULL)
            sk_worker_task_start(worker, query, message);
        break;
    case SK_MESSAGE_CREDIT:
        if ((query = sk_worker_find_query(worker, message->query)) != NULL)
            sk_worker_task_credit(query, message->id, message->credit);
        break;
    case SK_MESSAGE_RELEASE:
        if ((query = sk_worker_find_query(worker, message->query)) != NULL)
            release(worker, query, message);
        break;
    case SK_MESSAGE_END_QUERY:
        sk_cte_end_query(worker->ctes, message->query);
        if ((query = sk_worker_find_query(worker, message->query)) != NULL)
            drop_query(worker, query);
        break;
    default:
        break;
    }
}
