#include "worker/state.h"

#include "skein/machine.h"

#include <event2/event.h>
#include <string.h>

enum {
    IDLE_SECONDS = 2,
    LONG_IDLE_SECONDS = 10 /* for the page cache, which costs more to fill again than the others */
};

void sk_worker_tell(const sk_worker *worker, const sk_message *message, struct evbuffer *payload) {
    if (worker->coordinator != NULL)
        sk_link_send(worker->coordinator, message, payload);
}

void sk_worker_send_heartbeat(sk_worker *worker) {
    const sk_budget *budget = worker->executor.budget;
    sk_usage usage = {.tasks = worker->task_count,
                      .cte_entries = sk_cte_entries(worker->ctes),
                      .exchange_bytes = budget->stored_bytes,
                      .spill_bytes = budget->spilled_bytes,
                      .resident_bytes = sk_process_resident_bytes()};
    worker->reported_holdings =
        usage.tasks + usage.cte_entries + usage.exchange_bytes + usage.spill_bytes > 0;
    sk_worker_tell(worker, &(sk_message){.kind = SK_MESSAGE_HEARTBEAT, .usage = usage}, NULL);
}

/* If the last query has gone, says so at once, and gives memory back unless another comes soon. */
static void check_idle(sk_worker *worker) {
    if (!LIST_EMPTY(&worker->queries) || worker->task_count > 0)
        return;
    if (worker->reported_holdings)
        sk_worker_send_heartbeat(worker);
    event_add(worker->idle_timer, &(struct timeval){IDLE_SECONDS, 0});
    event_add(worker->long_idle_timer, &(struct timeval){LONG_IDLE_SECONDS, 0});
}

static sk_share_group *find_group(sk_worker *worker, const char *name) {
    SK_EACH (group, worker->groups)
        if (strcmp((*group)->name, name) == 0)
            return &(*group)->time;
    sk_worker_group *added = SK_NEW(worker->arena, sk_worker_group);
    added->name = sk_arena_text(worker->arena, name);
    SK_PUSH(worker->arena, worker->groups, added);
    return &added->time;
}

void sk_query_join_group(sk_worker *worker, sk_worker_query *query, const sk_message *task) {
    if (query->share.group == NULL)
        query->share.group = find_group(worker, task->group != NULL ? task->group : "");
    query->share.group->weight = SK_MAX(task->weight, 1);
}

sk_worker_query *sk_worker_find_query(const sk_worker *worker, uint64_t id) {
    sk_worker_query *query = LIST_FIRST(&worker->queries);
    while (query != NULL && query->id != id)
        query = LIST_NEXT(query, siblings);
    return query;
}

void sk_query_settle(sk_worker *worker, sk_worker_query *query) {
    if (!query->ended || !LIST_EMPTY(&query->tasks))
        return;
    if (sk_worker_find_query(worker, query->id) == NULL)
        sk_sources_end_query(worker->executor.sources, query->id);
    sk_arena_destroy(query->arena);
    check_idle(worker);
}

static sk_kept_output *find_output(const sk_worker_query *query, uint32_t task) {
    for (size_t i = 0; query != NULL && i < query->outputs.count; i++) {
        if (query->outputs.items[i].task == task)
            return &query->outputs.items[i];
    }
    return NULL;
}

sk_store *sk_worker_find_output(void *worker, uint64_t query, uint32_t task) {
    const sk_kept_output *output = find_output(sk_worker_find_query(worker, query), task);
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
