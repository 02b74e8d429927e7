#include "coordinator/scheduler/history.h"

#include "skein/lexer.h"
#include "skein/log.h"
#include "skein/units.h"

#include <event2/event.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEPT_QUERIES = 200,
    KEPT_PLAN_BYTES = 16 << 20,
    KEPT_SQL_BYTES = 32 << 10,
    ARCHIVE_DELAY_MICROSECONDS = 50000,
};

static const char *const STATE_NAMES[] = {"queued", "running", "finished", "failed", "cancelled"};

struct sk_history {
    TAILQ_HEAD(, sk_record) open;   /* newest first */
    TAILQ_HEAD(, sk_record) closed; /* the last to end first */
    sk_scheduler_totals totals;     /* of closed records */
    struct event *archive;
};

/* JSON takes only UTF-8, and a text that was cut at a limit, or came from a client, may be something else. */
static json_t *lenient_string(const char *text, size_t limit) {
    sk_arena *arena = sk_arena_create();
    json_t *string = json_string(sk_utf8_copy(arena, text, limit));
    sk_arena_destroy(arena);
    return string;
}

static void free_record(sk_record *record) {
    sk_planned_free(&record->planned);
    json_decref(record->user);
    json_decref(record->sql);
    json_decref(record->error);
    json_decref(record->retry_reasons);
    free(record->explained);
    free(record);
}

static void explain(sk_record *record) {
    const sk_planned *planned = &record->planned;
    if (record->stepping || !planned->plan)
        return;
    json_t *explained =
        planned->run ? sk_run_explain(planned->run) : sk_plan_analyze(planned->plan, (sk_progress_list){0});
    free(record->explained);
    record->explained = json_dumps(explained, JSON_COMPACT);
    json_decref(explained);
}

/* A plan pins a snapshot and much else, so only its description is kept. */
static void archive(sk_record *record) {
    explain(record);
    sk_planned_free(&record->planned);
}

/* Runs a moment after a query ends, so that its client does not wait for any of this. */
static void on_archive(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    sk_history *history = context;
    size_t count = 0, bytes = 0;
    for (sk_record *record = TAILQ_FIRST(&history->closed), *next; record; record = next) {
        next = TAILQ_NEXT(record, siblings);
        if (++count > KEPT_QUERIES || bytes > KEPT_PLAN_BYTES) {
            TAILQ_REMOVE(&history->closed, record, siblings);
            free_record(record);
            continue;
        }
        archive(record);
        bytes += record->explained ? strlen(record->explained) : 0;
    }
}

sk_history *sk_history_create(sk_loop *loop) {
    sk_history *history = sk_allocate(sizeof *history);
    TAILQ_INIT(&history->open);
    TAILQ_INIT(&history->closed);
    history->archive = evtimer_new(sk_loop_base(loop), on_archive, history);
    return history;
}

void sk_history_destroy(sk_history *history) {
    for (sk_record *record; (record = TAILQ_FIRST(&history->closed));) {
        TAILQ_REMOVE(&history->closed, record, siblings);
        free_record(record);
    }
    event_free(history->archive);
    free(history);
}

sk_record *sk_history_open(sk_history *history, uint64_t id, const char *user, const char *sql) {
    sk_record *record = sk_allocate(sizeof *record);
    *record = (sk_record){.id = id,
                          .began = sk_monotonic_microseconds(),
                          .started = sk_epoch_microseconds(),
                          .user = lenient_string(user ? user : "", KEPT_SQL_BYTES),
                          .sql = lenient_string(sql, KEPT_SQL_BYTES),
                          .error = json_null(),
                          .retry_reasons = json_array()};
    TAILQ_INSERT_HEAD(&history->open, record, siblings);
    return record;
}

void sk_record_retry(sk_record *record, const char *format, ...) {
    char reason[1500];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    sk_log(SK_LOG_WARNING, record->id, "%s", reason);
    json_array_append_new(record->retry_reasons, lenient_string(reason, sizeof reason));
}

static void add_to_totals(sk_scheduler_totals *totals, const sk_record *record) {
    uint64_t *const by_state[] = {&totals->queued, &totals->running, &totals->finished, &totals->failed,
                                  &totals->cancelled};
    ++*by_state[record->state];
    totals->retries += json_array_size(record->retry_reasons);
    totals->tasks += record->tasks_sent;
    totals->rows += record->rows;
    totals->bytes_exchanged += record->bytes_exchanged;
    totals->microseconds += record->elapsed;
}

void sk_history_close(sk_history *history, sk_record *record, const sk_error *error) {
    record->elapsed = sk_monotonic_microseconds() - record->began;
    double milliseconds = (double)record->elapsed / 1000;
    if (error) {
        record->state = sk_is_cancellation(error) ? SK_RECORD_CANCELLED : SK_RECORD_FAILED;
        record->error = lenient_string(error->message, sizeof error->message);
        sk_log(SK_LOG_INFO, record->id, "%s after %.1f ms: %s", STATE_NAMES[record->state], milliseconds,
               error->message);
    } else {
        record->state = SK_RECORD_FINISHED;
        sk_log(SK_LOG_INFO, record->id, "finished in %.1f ms: %" PRIu64 " rows, %" PRIu64 " tasks",
               milliseconds, record->rows, record->tasks_sent);
    }
    add_to_totals(&history->totals, record);
    TAILQ_REMOVE(&history->open, record, siblings);
    TAILQ_INSERT_HEAD(&history->closed, record, siblings);
    if (!evtimer_pending(history->archive, NULL))
        evtimer_add(history->archive, &(struct timeval){.tv_usec = ARCHIVE_DELAY_MICROSECONDS});
}

void sk_history_count_failure(sk_history *history, const sk_error *error) {
    ++*(sk_is_cancellation(error) ? &history->totals.cancelled : &history->totals.failed);
}

static json_t *summarise(const sk_record *record) {
    bool open = record->state <= SK_RECORD_RUNNING;
    uint64_t elapsed = open ? sk_monotonic_microseconds() - record->began : record->elapsed;
    /* clang-format off */
    return json_pack("{sI ss sO sO sI sf sI sI sI sf sI sf sO}",
                     "id", (json_int_t)record->id,
                     "state", STATE_NAMES[record->state],
                     "user", record->user,
                     "sql", record->sql,
                     "started", (json_int_t)(record->started / 1000),
                     "elapsed_ms", (double)elapsed / 1000,
                     "rows", (json_int_t)record->rows,
                     "tasks", (json_int_t)record->tasks,
                     "tasks_done", (json_int_t)record->tasks_done,
                     "progress", record->state == SK_RECORD_FINISHED ? 1 : record->progress,
                     "retries", (json_int_t)json_array_size(record->retry_reasons),
                     "cpu_ms", (double)record->cpu_microseconds / 1000,
                     "error", record->error);
    /* clang-format on */
}

typedef SK_LIST(sk_record *) records;

static int newest_first(const void *left, const void *right) {
    uint64_t a = (*(const sk_record *const *)left)->id, b = (*(const sk_record *const *)right)->id;
    return (a < b) - (a > b);
}

static records all_records(const sk_history *history, sk_arena *arena) {
    records all = {0};
    sk_record *record;
    TAILQ_FOREACH (record, &history->open, siblings)
        SK_PUSH(arena, all, record);
    TAILQ_FOREACH (record, &history->closed, siblings)
        SK_PUSH(arena, all, record);
    if (all.count > 0)
        qsort(all.items, all.count, sizeof *all.items, newest_first);
    return all;
}

json_t *sk_history_list(const sk_history *history) {
    sk_arena *arena = sk_arena_create();
    records all = all_records(history, arena);
    json_t *list = json_array();
    SK_EACH (record, all)
        json_array_append_new(list, summarise(*record));
    sk_arena_destroy(arena);
    return list;
}

static json_t *describe(sk_record *record) {
    explain(record);
    json_t *plan = record->explained ? json_loads(record->explained, 0, NULL) : json_null();
    json_t *query = summarise(record);
    json_object_set_new(query, "plan", plan);
    json_object_set_new(query, "retry_reasons", json_copy(record->retry_reasons));
    return query;
}

json_t *sk_history_find(const sk_history *history, uint64_t id) {
    sk_arena *arena = sk_arena_create();
    records all = all_records(history, arena);
    json_t *query = NULL;
    SK_EACH (record, all)
        if ((*record)->id == id)
            query = describe(*record);
    sk_arena_destroy(arena);
    return query;
}

sk_scheduler_totals sk_history_count(const sk_history *history) {
    sk_scheduler_totals totals = history->totals;
    const sk_record *record;
    TAILQ_FOREACH (record, &history->open, siblings)
        add_to_totals(&totals, record);
    return totals;
}
