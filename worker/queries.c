#include "worker/worker.h"

#include "skein/fault.h"

static sk_worker_query *find_query(const sk_worker *worker, uint64_t id) {
    sk_worker_query *query = LIST_FIRST(&worker->queries);
    while (query != NULL && query->id != id)
        query = LIST_NEXT(query, siblings);
    return query;
}

/* NULL for a query that has ended. */
static sk_worker_query *open_query(sk_worker *worker, uint64_t id) {
    sk_worker_query *query = find_query(worker, id);
    if (query != NULL || sk_cte_query_has_ended(worker->ctes, id))
        return query;
    sk_arena *arena = sk_arena_create();
    query = SK_NEW(arena, sk_worker_query);
    query->arena = arena;
    query->id = id;
    LIST_INSERT_HEAD(&worker->queries, query, siblings);
    return query;
}

void sk_query_settle(sk_worker *worker, sk_worker_query *query) {
    if (!query->ended || !LIST_EMPTY(&query->tasks))
        return;
    if (find_query(worker, query->id) == NULL)
        sk_sources_end_query(worker->executor.sources, query->id);
    sk_arena_destroy(query->arena);
    sk_worker_check_idle(worker);
}

static void drop_query(sk_worker *worker, sk_worker_query *query) {
    LIST_REMOVE(query, siblings);
    query->ended = true;
    sk_worker_tasks_cancel(query);
    /* A task may be waiting on a database. What a late one still takes there is freed on settling. */
    sk_sources_end_query(worker->executor.sources, query->id);
    sk_cte_drop_query(worker->ctes, query->id);
    sk_server_end_query(worker->server, query->id);
    SK_EACH (output, query->outputs)
        sk_store_release(output->store);
    sk_query_settle(worker, query);
}

void sk_queries_drop(sk_worker *worker) {
    while (!LIST_EMPTY(&worker->queries))
        drop_query(worker, LIST_FIRST(&worker->queries));
}

static sk_kept_output *find_output(const sk_worker_query *query, uint32_t task) {
    for (size_t i = 0; query != NULL && i < query->outputs.count; i++) {
        if (query->outputs.items[i].task == task)
            return &query->outputs.items[i];
    }
    return NULL;
}

sk_store *sk_queries_find_output(void *worker, uint64_t query, uint32_t task) {
    const sk_kept_output *output = find_output(find_query(worker, query), task);
    return output == NULL ? NULL : output->store;
}

void sk_query_keep_output(sk_worker_query *query, uint32_t task, sk_store *store) {
    sk_kept_output *earlier = find_output(query, task);
    if (earlier != NULL) {
        sk_store_release(earlier->store);
        *earlier = query->outputs.items[--query->outputs.count];
    }
    if (store != NULL)
        SK_PUSH(query->arena, query->outputs, (sk_kept_output){task, sk_store_retain(store)});
}

static void release(sk_worker *worker, sk_worker_query *query, const sk_message *message) {
    SK_EACH (task, message->release.tasks)
        sk_query_keep_output(query, *task, NULL);
    SK_EACH (cte, message->release.ctes) {
        if (!sk_fault("cte.release"))
            sk_cte_release(worker->ctes, query->id, *cte);
    }
}

void sk_queries_receive(sk_worker *worker, const sk_message *message) {
    sk_worker_query *query;
    switch (message->kind) {
    case SK_MESSAGE_MANIFEST:
        if (open_query(worker, message->manifest.query) != NULL)
            sk_cte_set_manifest(worker->ctes, &message->manifest);
        break;
    case SK_MESSAGE_TASK:
        if ((query = open_query(worker, message->task.query)) != NULL)
            sk_worker_task_start(worker, query, message);
        break;
    case SK_MESSAGE_CREDIT:
        if ((query = find_query(worker, message->query)) != NULL)
            sk_worker_task_credit(query, message->id, message->credit);
        break;
    case SK_MESSAGE_RELEASE:
        if ((query = find_query(worker, message->query)) != NULL)
            release(worker, query, message);
        break;
    case SK_MESSAGE_END_QUERY:
        sk_cte_end_query(worker->ctes, message->query);
        if ((query = find_query(worker, message->query)) != NULL)
            drop_query(worker, query);
        break;
    default:
        break;
    }
}
