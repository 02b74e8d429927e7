/* All queries together: the scheduler's life, and the messages and losses that it passes on to them. */
#include "coordinator/scheduler/query.h"
#include "coordinator/scheduler/state.h"

#include "coordinator/cluster/membership.h"
#include "skein/units.h"

#include <event2/event.h>
#include <stdlib.h>

enum {
    DEFAULT_MAX_QUERIES = 32
};

static bool on_message(void *context, const char *worker, sk_link *link, const sk_message *message,
                       struct evbuffer *payload) {
    (void)worker;
    sk_scheduler *scheduler = context;
    if (message->kind != SK_MESSAGE_TASK_DONE && message->kind != SK_MESSAGE_TASK_FAILED &&
        message->kind != SK_MESSAGE_TASK_PROGRESS && message->kind != SK_MESSAGE_FIELDS &&
        message->kind != SK_MESSAGE_ROWS)
        return false;
    sk_query *query;
    TAILQ_FOREACH (query, &scheduler->queries, siblings) {
        if (query->host && query->run_id == message->query) {
            sk_host_receive(query->host, link, message, payload);
            if (message->kind != SK_MESSAGE_TASK_PROGRESS)
                sk_query_wake(query);
            break;
        }
    }
    return true;
}

static void on_worker_left(void *context, const char *worker, const sk_link *link, const sk_error *cause) {
    (void)worker;
    sk_scheduler *scheduler = context;
    sk_peers_lose_link(&scheduler->peers, link);
    sk_query *query;
    TAILQ_FOREACH (query, &scheduler->queries, siblings) {
        if (query->host) {
            sk_host_lose_link(query->host, link, cause);
            sk_query_wake(query);
        }
    }
}

static void on_readmission(evutil_socket_t descriptor, short what, void *scheduler) {
    (void)descriptor, (void)what;
    sk_scheduler_admit(scheduler);
}

sk_scheduler *sk_scheduler_create(const sk_scheduler_parts *parts) {
    static const sk_membership_listener listener = {NULL, on_worker_left, on_message};
    sk_scheduler *scheduler = sk_allocate(sizeof *scheduler);
    uint32_t limit = parts->options->max_queries;
    scheduler->parts = *parts;
    scheduler->peers.membership = parts->membership;
    scheduler->history = sk_history_create(parts->loop);
    scheduler->groups = (sk_group_loads){parts->catalog, sk_arena_create()};
    scheduler->readmission = evtimer_new(sk_loop_base(parts->loop), on_readmission, scheduler);
    scheduler->free_places = limit > 0 ? limit : DEFAULT_MAX_QUERIES;
    /* No coordinator starts a query each microsecond, so ids from before a restart stay below these. */
    scheduler->last_id = sk_epoch_microseconds() / 1000 * 1000;
    TAILQ_INIT(&scheduler->queries);
    sk_membership_listen(parts->membership, &listener, scheduler);
    return scheduler;
}

void sk_scheduler_stop(sk_scheduler *scheduler) {
    sk_fail(&scheduler->stopped, "57P01", "the coordinator is shutting down");
    sk_query *query;
    TAILQ_FOREACH (query, &scheduler->queries, siblings)
        sk_query_cancel(query, &scheduler->stopped);
}

void sk_scheduler_destroy(sk_scheduler *scheduler) {
    sk_history_destroy(scheduler->history);
    event_free(scheduler->readmission);
    sk_arena_destroy(scheduler->groups.arena);
    sk_peers_free(&scheduler->peers);
    free(scheduler);
}

bool sk_scheduler_cancel(sk_scheduler *scheduler, uint64_t id, const sk_error *reason) {
    sk_query *query;
    TAILQ_FOREACH (query, &scheduler->queries, siblings) {
        if (query->record->id == id) {
            sk_query_cancel(query, reason);
            return true;
        }
    }
    return false;
}

json_t *sk_scheduler_queries(const sk_scheduler *scheduler) {
    return sk_history_list(scheduler->history);
}

json_t *sk_scheduler_query(const sk_scheduler *scheduler, uint64_t id) {
    return sk_history_find(scheduler->history, id);
}

sk_scheduler_totals sk_scheduler_count(const sk_scheduler *scheduler) {
    return sk_history_count(scheduler->history);
}

sk_group_load_list sk_scheduler_groups(const sk_scheduler *scheduler, sk_arena *arena) {
    sk_group_load_list copies = {0};
    SK_EACH (load, scheduler->groups.loads)
        SK_PUSH(arena, copies, **load);
    return copies;
}

void sk_scheduler_count_failure(sk_scheduler *scheduler, const sk_error *error) {
    sk_history_count_failure(scheduler->history, error);
}

uint64_t sk_scheduler_next_id(sk_scheduler *scheduler) {
    return ++scheduler->last_id;
}
