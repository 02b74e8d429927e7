#include "coordinator/status/metrics.h"

#include "coordinator/catalog/catalog.h"
#include "coordinator/scheduler/query.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const char *name;
    size_t offset; /* of a uint64_t */
    const char *help;
} metric;

#define TOTAL(field) offsetof(sk_scheduler_totals, field)
#define WORKER(field) offsetof(sk_worker_status, field)

static const metric query_metrics[] = {
    {"queries_queued", TOTAL(queued), "Queries that wait for their turn"},
    {"queries_running", TOTAL(running), "Queries that run now"},
    {"queries_finished_total", TOTAL(finished), "Queries that succeeded"},
    {"queries_failed_total", TOTAL(failed), "Queries that failed"},
    {"queries_cancelled_total", TOTAL(cancelled), "Queries that were cancelled"},
    {"retries_total", TOTAL(retries), "Times that work ran again after a loss"},
    {"tasks_total", TOTAL(tasks), "Tasks given to workers"},
    {"result_rows_total", TOTAL(rows), "Rows of results"},
    {"exchanged_bytes_total", TOTAL(bytes_exchanged), "Bytes that passed through exchanges"},
};

static const metric worker_metrics[] = {
    {"worker_memory_budget_bytes", WORKER(memory), "The worker's memory budget"},
    {"worker_resident_bytes", WORKER(usage.resident_bytes), "The worker's resident memory"},
    {"worker_tasks", WORKER(usage.tasks), "Tasks on the worker"},
    {"worker_cte_entries", WORKER(usage.cte_entries), "Shared CTEs that the worker holds"},
    {"worker_exchange_bytes", WORKER(usage.exchange_bytes), "Exchange data that the worker holds"},
    {"worker_spill_bytes", WORKER(usage.spill_bytes), "Data that the worker holds on disk"},
};

static void begin_metric(sk_buffer *text, const char *name, const char *help) {
    sk_buffer_format(text, "# HELP skein_%s %s.\n# TYPE skein_%s %s\n", name, help, name,
                     strstr(name, "_total") ? "counter" : "gauge");
}

static uint64_t value_of(const metric *described, const void *source) {
    return *(const uint64_t *)((const char *)source + described->offset);
}

static void add_worker_sample(sk_buffer *text, const char *name, const char *worker, uint64_t value) {
    sk_buffer_format(text, "skein_%s{worker=\"", name);
    for (; *worker; worker++) {
        if (strchr("\\\"\n", *worker))
            sk_buffer_add_text(text, "\\");
        sk_buffer_add(text, *worker == '\n' ? "n" : worker, 1);
    }
    sk_buffer_format(text, "\"} %" PRIu64 "\n", value);
}

static void write_queries(sk_scheduler_totals totals, sk_buffer *text) {
    for (const metric *each = query_metrics; each < query_metrics + SK_COUNT(query_metrics); each++) {
        begin_metric(text, each->name, each->help);
        sk_buffer_format(text, "skein_%s %" PRIu64 "\n", each->name, value_of(each, &totals));
    }
    begin_metric(text, "query_seconds_total", "Time that queries took");
    sk_buffer_format(text, "skein_query_seconds_total %.6f\n", (double)totals.microseconds / 1e6);
}

static void write_workers(sk_worker_statuses workers, sk_buffer *text) {
    static const char *const states[] = {"up", "draining", "down"};
    begin_metric(text, "workers", "Workers in each state");
    for (size_t i = 0; i < SK_COUNT(states); i++) {
        unsigned count = 0;
        SK_EACH (worker, workers)
            count += strcmp(worker->state, states[i]) == 0;
        sk_buffer_format(text, "skein_workers{state=\"%s\"} %u\n", states[i], count);
    }
    begin_metric(text, "worker_up", "Whether the worker takes tasks");
    SK_EACH (worker, workers)
        add_worker_sample(text, "worker_up", worker->name, strcmp(worker->state, "up") == 0);
    for (const metric *each = worker_metrics; each < worker_metrics + SK_COUNT(worker_metrics); each++) {
        begin_metric(text, each->name, each->help);
        SK_EACH (worker, workers)
            add_worker_sample(text, each->name, worker->name, value_of(each, worker));
    }
}

void sk_metrics_write(const sk_backend *backend, sk_buffer *text) {
    begin_metric(text, "build_info", "The coordinator's version");
    sk_buffer_add_text(text, "skein_build_info{version=\"" SKEIN_VERSION "\"} 1\n");
    write_queries(sk_scheduler_count(backend->scheduler), text);
    sk_arena *arena = sk_arena_create();
    write_workers(sk_catalog_workers(backend->catalog, arena), text);
    sk_arena_destroy(arena);
}
