#include "coordinator/status/routes.h"

#include "coordinator/catalog/catalog.h"
#include "coordinator/cluster/membership.h"
#include "coordinator/roles/rights.h"
#include "coordinator/scheduler/query.h"
#include "coordinator/status/metrics.h"
#include "coordinator/status/tables.h"
#include "skein/report.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The files of page/, as C strings that the build generates. */
extern const char sk_page_html[], sk_page_css[], sk_page_js[];

static int add_to_body(const char *bytes, size_t size, void *body) {
    sk_buffer_add(body, bytes, size);
    return 0;
}

/* Takes over the value. */
static void reply_json(sk_reply *reply, json_t *value) {
    reply->type = "application/json";
    json_dump_callback(value, add_to_body, &reply->body, JSON_COMPACT);
    sk_buffer_add_text(&reply->body, "\n");
    json_decref(value);
}

static void reply_text(sk_reply *reply, const char *type, const char *text) {
    reply->type = type;
    sk_buffer_add_text(&reply->body, text);
}

void sk_reply_error(sk_reply *reply, int code, const char *message) {
    reply->code = code;
    reply_json(reply, json_pack("{ss}", "error", message));
}

static void answer_html(const sk_route_call *call, sk_reply *reply) {
    (void)call;
    reply_text(reply, "text/html; charset=utf-8", sk_page_html);
}

static void answer_style(const sk_route_call *call, sk_reply *reply) {
    (void)call;
    reply_text(reply, "text/css; charset=utf-8", sk_page_css);
}

static void answer_script(const sk_route_call *call, sk_reply *reply) {
    (void)call;
    reply_text(reply, "text/javascript; charset=utf-8", sk_page_js);
}

static void answer_health(const sk_route_call *call, sk_reply *reply) {
    (void)call;
    reply_text(reply, "text/plain", "ok\n");
}

static void answer_readiness(const sk_route_call *call, sk_reply *reply) {
    sk_arena *arena = sk_arena_create();
    sk_worker_statuses workers = sk_catalog_workers(call->backend->catalog, arena);
    bool ready = false;
    SK_EACH (worker, workers)
        ready = ready || strcmp(worker->state, "up") == 0;
    sk_arena_destroy(arena);
    reply->code = ready ? 200 : 503;
    reply_text(reply, "text/plain", ready ? "ok\n" : "no worker is up\n");
}

static void answer_metrics(const sk_route_call *call, sk_reply *reply) {
    reply->type = "text/plain; version=0.0.4; charset=utf-8";
    sk_metrics_write(call->backend, &reply->body);
}

static void answer_workers(const sk_route_call *call, sk_reply *reply) {
    sk_arena *arena = sk_arena_create();
    sk_worker_statuses workers = sk_catalog_workers(call->backend->catalog, arena);
    json_t *list = json_array();
    SK_EACH (worker, workers) {
        const sk_usage *usage = &worker->usage;
        json_array_append_new(
            list,
            json_pack("{ss ss? ss sI sI sI sI sI sI sI}", "name", worker->name, "address", worker->address,
                      "state", worker->state, "threads", (json_int_t)worker->threads, "memory",
                      (json_int_t)worker->memory, "resident_bytes", (json_int_t)usage->resident_bytes,
                      "tasks", (json_int_t)usage->tasks, "cte_entries", (json_int_t)usage->cte_entries,
                      "exchange_bytes", (json_int_t)usage->exchange_bytes, "spill_bytes",
                      (json_int_t)usage->spill_bytes));
    }
    sk_arena_destroy(arena);
    reply_json(reply, list);
}

static void answer_tables(const sk_route_call *call, sk_reply *reply) {
    const sk_cluster *snapshot = sk_catalog_snapshot(call->backend->catalog);
    sk_arena *arena = sk_arena_create();
    sk_rights rights = sk_rights_of(arena, sk_snapshot_state(snapshot), NULL, call->role);
    json_t *list = json_array();
    SK_EACH (table, snapshot->tables)
        if (sk_rights_may_measure(&rights, table))
            json_array_append_new(list, sk_describe_table(snapshot, table));
    sk_arena_destroy(arena);
    sk_snapshot_release(snapshot);
    reply_json(reply, list);
}

static bool is_administrator(const sk_route_call *call) {
    const sk_cluster *snapshot = sk_catalog_snapshot(call->backend->catalog);
    bool administrator = sk_role_is_administrator(sk_snapshot_state(snapshot), call->role);
    sk_snapshot_release(snapshot);
    return administrator;
}

static bool is_own(const sk_route_call *call, const json_t *query) {
    return call->user && strcmp(sk_member_text(query, "user") ?: "", call->user) == 0;
}

static void answer_queries(const sk_route_call *call, sk_reply *reply) {
    json_t *all = sk_scheduler_queries(call->backend->scheduler);
    json_t *shown = json_array();
    bool sees_all = is_administrator(call);
    size_t index;
    json_t *query;
    json_array_foreach (all, index, query)
        if (sees_all || is_own(call, query))
            json_array_append(shown, query);
    json_decref(all);
    reply_json(reply, shown);
}

/* Another's query is as good as unknown. */
static json_t *find_query(const sk_route_call *call) {
    json_t *found = sk_scheduler_query(call->backend->scheduler, call->query);
    if (is_own(call, found) || is_administrator(call))
        return found;
    json_decref(found);
    return NULL;
}

static void answer_query(const sk_route_call *call, sk_reply *reply) {
    json_t *found = find_query(call);
    if (found)
        reply_json(reply, found);
    else
        sk_reply_error(reply, 404, "no running or recent query has this id");
}

static void answer_cancel(const sk_route_call *call, sk_reply *reply) {
    sk_error reason = {0};
    sk_fail(&reason, SK_STATE_CANCELLED, "canceling statement due to a request on the status page");
    json_t *found = find_query(call);
    if (found && sk_scheduler_cancel(call->backend->scheduler, call->query, &reason))
        reply_json(reply, json_pack("{sb}", "cancelled", true));
    else
        sk_reply_error(reply, 404, "no queued or running query has this id");
    json_decref(found);
}

static const sk_route routes[] = {
    {"/", answer_html},
    {"/page.css", answer_style},
    {"/page.js", answer_script},
    {"/api/workers", answer_workers},
    {"/api/tables", answer_tables},
    {"/api/queries", answer_queries},
    {"/api/queries/#", answer_query},
    {"/api/queries/#/cancel", answer_cancel, .changes = true},
    {"/metrics", answer_metrics},
    {"/healthz", answer_health, .open = true},
    {"/readyz", answer_readiness, .open = true},
};

static bool matches(const char *pattern, const char *path, uint64_t *query) {
    size_t fixed = strcspn(pattern, "#");
    if (!pattern[fixed])
        return strcmp(pattern, path) == 0;
    if (strncmp(pattern, path, fixed) != 0 || !isdigit((unsigned char)path[fixed]))
        return false;
    char *rest;
    errno = 0;
    *query = strtoull(path + fixed, &rest, 10);
    return errno == 0 && strcmp(pattern + fixed + 1, rest) == 0;
}

const sk_route *sk_route_find(const char *path, uint64_t *query) {
    for (size_t i = 0; i < SK_COUNT(routes); i++) {
        if (matches(routes[i].path, path, query))
            return &routes[i];
    }
    return NULL;
}
