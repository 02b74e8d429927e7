#include "worker/task.h"

#include "skein/fault.h"
#include "skein/log.h"
#include "skein/units.h"

#include <string.h>

/* One piece of an exchange, or one CTE, that a task reads. */
typedef struct {
    sk_worker_task *task;
    size_t relation;
    const sk_piece *piece; /* NULL for a CTE */
    sk_fetch *fetch;
    sk_cte_source source;
    bool registered;
    sk_stored_blocks blocks;
} supply;

struct sk_worker_task {
    sk_worker *worker;
    sk_worker_query *query;
    LIST_ENTRY(sk_worker_task) siblings;
    sk_arena *arena;
    const sk_task *definition;
    uint64_t arrived_at;

    SK_LIST(supply *) supplies;
    size_t awaited;
    sk_stores held; /* those that its supplies' blocks are in */
    uint64_t bytes_fetched;
    uint64_t bytes_spilled;
    bool is_sink; /* registered as one */
    sk_execution *execution;

    bool failed; /* before it could start; its end is posted */
    sk_error error;
    const char *lost_worker;
};

static sk_cte_party party(const sk_worker_task *task, sk_cte_counts counts) {
    const sk_task *definition = task->definition;
    return (sk_cte_party){definition->query, definition->id, definition->plan_version, counts};
}

/* ---- Ending ---- */

static void end_sink(sk_worker_task *task, sk_store *output) {
    sk_cte_party sink = party(task, task->definition->output.cte);
    if (task->is_sink)
        sk_cte_end_sink(task->worker->ctes, &sink, output);
}

static void tell(const sk_worker_task *task, sk_message message) {
    message.query = task->definition->query;
    message.id = task->definition->id;
    sk_worker_tell(task->worker, &message, NULL);
}

static void report_failure(sk_worker_task *task, const sk_error *error) {
    sk_log(error->kind == SK_ERROR_FINAL ? SK_LOG_DEBUG : SK_LOG_WARNING, task->query->id,
           "task %u failed: %s", task->definition->id, error->message);
    end_sink(task, NULL);
    tell(task, (sk_message){.kind = SK_MESSAGE_TASK_FAILED, .failure = {*error, task->lost_worker}});
}

static void report_success(sk_worker_task *task, const sk_outcome *outcome) {
    if (task->is_sink && sk_fault_lost("cte.sink_finish", &task->error)) {
        report_failure(task, &task->error);
        return;
    }
    if (task->definition->output.kind == SK_OUTPUT_EXCHANGE)
        sk_query_keep_output(task->query, task->definition->id, outcome->store);
    end_sink(task, outcome->store);
    sk_task_report report = outcome->report;
    report.bytes_fetched = task->bytes_fetched;
    report.bytes_spilled += task->bytes_spilled;
    report.wait_microseconds = outcome->started_at - task->arrived_at;
    tell(task, (sk_message){.kind = SK_MESSAGE_TASK_DONE, .report = report});
    sk_fault("task.reported");
}

static void destroy(sk_worker_task *task) {
    sk_worker *worker = task->worker;
    sk_worker_query *query = task->query;
    SK_EACH (each, task->supplies) {
        if ((*each)->fetch != NULL)
            sk_fetch_end((*each)->fetch);
        if ((*each)->registered)
            sk_cte_end_source(worker->ctes, &(*each)->source);
    }
    if (task->execution != NULL)
        sk_execution_destroy(task->execution);
    SK_EACH (store, task->held)
        sk_store_release(*store);
    LIST_REMOVE(task, siblings);
    sk_arena_destroy(task->arena);
    worker->task_count--;
    sk_query_settle(worker, query);
}

static void end_unstarted(void *context) {
    sk_worker_task *task = context;
    if (!task->query->ended)
        report_failure(task, &task->error);
    destroy(task);
}

/* The end is posted, since the caller may be the CTE manager or may go on using the task. */
static void fail(sk_worker_task *task, const sk_error *error, const char *lost_worker) {
    if (task->failed)
        return;
    task->failed = true;
    task->error = *error;
    task->lost_worker = error->kind == SK_ERROR_LOST ? lost_worker : NULL;
    sk_loop_post(task->worker->executor.loop, end_unstarted, task);
}

/* ---- Running ---- */

static void on_send(void *context, const sk_message *message, struct evbuffer *payload) {
    const sk_worker_task *task = context;
    if (!task->query->ended)
        sk_worker_tell(task->worker, message, payload);
}

static void on_done(void *context, const sk_outcome *outcome) {
    sk_worker_task *task = context;
    if (!task->query->ended && outcome->error.kind == SK_ERROR_NONE)
        report_success(task, outcome);
    else if (!task->query->ended)
        report_failure(task, &outcome->error);
    destroy(task);
}

static void count_arrival(sk_worker_task *task) {
    static const sk_execution_handlers HANDLERS = {on_send, on_done};
    if (--task->awaited > 0 || task->failed)
        return;
    sk_stored_blocks *inputs = SK_NEW_ARRAY(task->arena, sk_stored_blocks, task->definition->relations.count);
    SK_EACH (each, task->supplies) {
        SK_EACH (block, (*each)->blocks)
            SK_PUSH(task->arena, inputs[(*each)->relation], *block);
    }
    task->execution = sk_execution_start(&task->worker->executor, task->definition, inputs,
                                         &task->query->share, &HANDLERS, task);
}

/* ---- Gathering inputs ---- */

static void take_whole(supply *wanted, sk_store *store) {
    sk_worker_task *task = wanted->task;
    SK_PUSH(task->arena, task->held, sk_store_retain(store));
    sk_store_select_all(store, task->arena, &wanted->blocks);
}

static void on_fetched(void *context, sk_store *store, uint64_t bytes, const sk_error *error) {
    supply *wanted = context;
    sk_worker_task *task = wanted->task;
    if (error != NULL) {
        fail(task, error, wanted->piece->worker);
        return;
    }
    task->bytes_fetched += bytes;
    task->bytes_spilled += bytes > 0 ? sk_store_spilled_bytes(store) : 0;
    take_whole(wanted, store);
    count_arrival(task);
}

static void on_cte_ready(void *context, sk_stores outputs, const sk_error *error) {
    supply *wanted = context;
    sk_error injected;
    if (error != NULL || sk_fault_lost("cte.source_ready", &injected)) {
        fail(wanted->task, error != NULL ? error : &injected, NULL);
        return;
    }
    SK_EACH (output, outputs)
        take_whole(wanted, *output);
    count_arrival(wanted->task);
}

static supply *add_supply(sk_worker_task *task, size_t relation) {
    supply *wanted = SK_NEW(task->arena, supply);
    wanted->task = task;
    wanted->relation = relation;
    SK_PUSH(task->arena, task->supplies, wanted);
    return wanted;
}

static bool request_cte(supply *wanted, sk_cte_counts counts, sk_error *error) {
    sk_worker_task *task = wanted->task;
    wanted->source = (sk_cte_source){.party = party(task, counts), .ready = on_cte_ready, .context = wanted};
    task->awaited++;
    wanted->registered = !sk_fault_lost("cte.source_register", error) &&
                         sk_cte_add_source(task->worker->ctes, &wanted->source, error);
    return wanted->registered;
}

static bool request_piece(supply *wanted, const sk_piece *piece, sk_error *error) {
    sk_worker_task *task = wanted->task;
    sk_worker *worker = task->worker;
    wanted->piece = piece;
    if (strcmp(piece->worker, worker->options.name) != 0) {
        task->awaited++;
        wanted->fetch = sk_fetch_start(worker->fetcher, task->query->id, piece, on_fetched, wanted);
        return true;
    }
    sk_store *store = sk_worker_find_output(worker, task->query->id, piece->task);
    if (!sk_store_select_piece(store, piece, task->arena, &wanted->blocks, error)) {
        fail(task, error, piece->worker);
        return false;
    }
    SK_PUSH(task->arena, task->held, sk_store_retain(store));
    return true;
}

static bool request_inputs(sk_worker_task *task, sk_error *error) {
    for (size_t i = 0; i < task->definition->relations.count; i++) {
        const sk_relation *relation = &task->definition->relations.items[i];
        if (relation->kind == SK_RELATION_CTE && !request_cte(add_supply(task, i), relation->cte, error))
            return false;
        SK_EACH (piece, relation->pieces) {
            if (!request_piece(add_supply(task, i), piece, error))
                return false;
        }
    }
    return true;
}

static bool register_sink(sk_worker_task *task, sk_error *error) {
    if (task->definition->output.kind != SK_OUTPUT_CTE)
        return true;
    sk_cte_party sink = party(task, task->definition->output.cte);
    task->is_sink =
        !sk_fault_lost("cte.sink_register", error) && sk_cte_add_sink(task->worker->ctes, &sink, error);
    return task->is_sink;
}

void sk_worker_task_start(sk_worker *worker, sk_worker_query *query, const sk_message *message) {
    sk_arena *arena = sk_arena_create();
    sk_worker_task *task = SK_NEW(arena, sk_worker_task);
    task->worker = worker;
    task->query = query;
    task->arena = arena;
    task->definition = &sk_message_copy(arena, message)->task;
    task->arrived_at = sk_monotonic_microseconds();
    task->awaited = 1; /* so that it cannot start before every input has been asked for */
    LIST_INSERT_HEAD(&query->tasks, task, siblings);
    worker->task_count++;

    sk_error error;
    if (!sk_fault_lost("task.receive", &error) && register_sink(task, &error) && request_inputs(task, &error))
        count_arrival(task);
    else
        fail(task, &error, NULL);
}

void sk_worker_task_credit(const sk_worker_query *query, uint32_t task, uint64_t bytes) {
    const sk_worker_task *each;
    LIST_FOREACH (each, &query->tasks, siblings) {
        if (each->definition->id == task && each->execution != NULL)
            sk_execution_credit(each->execution, bytes);
    }
}

void sk_worker_tasks_cancel(const sk_worker_query *query) {
    static const sk_error CANCELLED = {.kind = SK_ERROR_FINAL};
    sk_worker_task *task;
    LIST_FOREACH (task, &query->tasks, siblings) {
        if (task->execution != NULL)
            sk_execution_cancel(task->execution);
        else
            fail(task, &CANCELLED, NULL);
    }
}
