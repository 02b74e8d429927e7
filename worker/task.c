#include "worker/task.h"

#include "skein/compact.h"
#include "skein/fault.h"
#include "skein/log.h"
#include "skein/units.h"
#include "worker/prefetch.h"

#include <string.h>

/* One excerpt of an exchange, or one CTE, that a task reads. */
typedef struct {
    sk_worker_task *task;
    size_t relation;
    const sk_excerpt *excerpt; /* NULL for a CTE */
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

    bool cancelled;
    bool failed; /* before it could start; its end is posted */
    sk_error error;
    const char *lost_worker;
};

static sk_cte_party party(const sk_worker_task *task, sk_cte_counts counts) {
    const sk_task *definition = task->definition;
    return (sk_cte_party){definition->query, definition->id, definition->fragment, counts};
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
    message.cpu_microseconds = sk_runner_take_cpu(task->worker->executor.runner, &task->query->share);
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
    /* A sink's rows too may be fetched, by a source that has moved to another worker. */
    if (task->definition->output.kind == SK_OUTPUT_EXCHANGE || task->is_sink)
        sk_query_keep_output(task->query, task->definition->id, outcome->store);
    end_sink(task, outcome->store);
    sk_task_report report = outcome->report;
    report.bytes_fetched = task->bytes_fetched;
    report.bytes_spilled += task->bytes_spilled;
    report.wait_microseconds = outcome->started_at - task->arrived_at;
    sk_report_condense(&report, task->arena);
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
    if (!task->cancelled)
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
    if (!task->cancelled)
        sk_worker_tell(task->worker, message, payload);
}

static void on_done(void *context, const sk_outcome *outcome) {
    sk_worker_task *task = context;
    if (!task->cancelled && outcome->error.kind == SK_ERROR_NONE)
        report_success(task, outcome);
    else if (!task->cancelled)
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
        fail(task, error, wanted->excerpt->worker);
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

static bool is_local(const sk_worker_task *task, const sk_excerpt *excerpt) {
    return strcmp(excerpt->worker, task->worker->options.name) == 0;
}

static bool request_cte(supply *wanted, sk_cte_counts counts, sk_excerpts excerpts, sk_error *error) {
    sk_worker_task *task = wanted->task;
    wanted->source = (sk_cte_source){.party = party(task, counts), .ready = on_cte_ready, .context = wanted};
    SK_EACH (excerpt, excerpts)
        if (is_local(task, excerpt))
            SK_PUSH(task->arena, wanted->source.outputs, excerpt->task);
    task->awaited++;
    wanted->registered = !sk_fault_lost("cte.source_register", error) &&
                         sk_cte_add_source(task->worker->ctes, &wanted->source, error);
    return wanted->registered;
}

static supply *await_fetch(sk_worker_task *task, size_t relation, const sk_excerpt *excerpt) {
    supply *wanted = add_supply(task, relation);
    wanted->excerpt = excerpt;
    task->awaited++;
    return wanted;
}

static void request_remote(sk_worker_task *task, size_t relation, sk_excerpt *excerpt) {
    sk_slices missing = {0};
    SK_EACH (slice, excerpt->slices) {
        sk_fetch *early = sk_prefetch_take(task->query, excerpt->task, *slice);
        if (early == NULL) {
            SK_PUSH(task->arena, missing, *slice);
            continue;
        }
        supply *wanted = await_fetch(task, relation, excerpt);
        wanted->fetch = early;
        sk_fetch_hand_over(early, on_fetched, wanted);
    }
    excerpt->slices = missing;
    if (missing.count > 0) {
        supply *wanted = await_fetch(task, relation, excerpt);
        wanted->fetch = sk_fetch_start(task->worker->fetcher, task->query->id, excerpt, on_fetched, wanted);
    }
}

static bool request_local(supply *wanted, const sk_excerpt *excerpt, sk_error *error) {
    sk_worker_task *task = wanted->task;
    sk_store *store = sk_worker_find_output(task->worker, task->query->id, excerpt->task);
    if (!sk_store_select_excerpt(store, excerpt, task->arena, &wanted->blocks, error)) {
        fail(task, error, excerpt->worker);
        return false;
    }
    SK_PUSH(task->arena, task->held, sk_store_retain(store));
    return true;
}

static bool request_inputs(sk_worker_task *task, sk_error *error) {
    for (size_t i = 0; i < task->definition->relations.count; i++) {
        const sk_relation *relation = &task->definition->relations.items[i];
        bool is_cte = relation->kind == SK_RELATION_CTE;
        sk_excerpts excerpts = {0};
        if (!sk_roster_expand(&task->worker->roster, relation->producers, task->arena, &excerpts, error) ||
            (is_cte && !request_cte(add_supply(task, i), relation->cte, excerpts, error)))
            return false;
        SK_EACH (excerpt, excerpts) {
            if (!is_local(task, excerpt))
                request_remote(task, i, excerpt);
            else if (!is_cte && !request_local(add_supply(task, i), excerpt, error))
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
    sk_query_join_group(worker, query, message);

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

void sk_worker_tasks_report_progress(const sk_worker_query *query) {
    const sk_worker_task *task;
    LIST_FOREACH (task, &query->tasks, siblings) {
        if (task->execution != NULL && !task->cancelled)
            tell(task, (sk_message){.kind = SK_MESSAGE_TASK_PROGRESS,
                                    .progress = sk_execution_progress(task->execution)});
    }
}

void sk_worker_tasks_cancel(const sk_worker_query *query, const sk_numbers *ids) {
    static const sk_error CANCELLED = {.kind = SK_ERROR_FINAL};
    sk_worker_task *task;
    LIST_FOREACH (task, &query->tasks, siblings) {
        if (ids != NULL && !sk_numbers_contain(*ids, task->definition->id))
            continue;
        task->cancelled = true;
        if (task->execution != NULL)
            sk_execution_cancel(task->execution);
        else
            fail(task, &CANCELLED, NULL);
    }
}
