/*
 * Result rows on their way to the client. A task gets credit for what the client has taken, so a slow client
 * costs one window for each task. The start of a result is held back, because rows that the client has seen
 * cannot be taken away: until then, any loss can be made good.
 */
#include "coordinator/scheduler/run.h"

#include "skein/fault.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <string.h>

enum {
    HELD_BACK_BYTES = 4 << 20
};

static void pay_credit(sk_run *run, sk_attempt *attempt) {
    /* Small debts wait, so that an ordinary result needs no credit messages at all. */
    if (attempt->state != SK_ATTEMPT_RUNNING || attempt->credit_owed < SK_RESULT_WINDOW / 4)
        return;
    sk_run_send(
        run, attempt->worker,
        (sk_message){.kind = SK_MESSAGE_CREDIT, .id = attempt->task->id, .credit = attempt->credit_owed});
    attempt->credit_owed = 0;
}

void sk_results_add(sk_run *run, sk_attempt *attempt, struct evbuffer *rows, uint64_t count) {
    size_t size = evbuffer_get_length(rows);
    if (!attempt->rows)
        attempt->rows = evbuffer_new();
    evbuffer_add_buffer(attempt->rows, rows);
    attempt->rows_held += count;
    attempt->rows_received += count;
    run->rows_received += count;
    attempt->credit_owed += size;
    run->bytes_held += size;
    run->streaming |= run->bytes_held >= HELD_BACK_BYTES;
    if (!run->streaming)
        pay_credit(run, attempt);
}

bool sk_results_discard(sk_run *run, sk_attempt *attempt) {
    if (attempt->rows) {
        run->bytes_held -= evbuffer_get_length(attempt->rows);
        evbuffer_free(attempt->rows);
    }
    attempt->rows = NULL;
    run->rows_received -= attempt->rows_received;
    attempt->rows_held = attempt->rows_received = attempt->credit_owed = 0;
    return !attempt->delivered;
}

static void deliver_fields(sk_run *run, const sk_query_handlers *handlers, void *context) {
    if (!run->delivered && run->fields && run->record->planned.bound.statement->dynamic)
        handlers->fields(context, run->fields->fields);
    run->delivered = true;
}

/* A DataRow is a type byte, and then a big-endian length that counts itself and the rest. */
static void keep_first(sk_attempt *attempt, uint64_t count) {
    struct evbuffer *kept = evbuffer_new();
    uint8_t head[5];
    for (uint64_t row = 0; row < count && evbuffer_copyout(attempt->rows, head, sizeof head) == sizeof head;
         row++) {
        uint32_t length;
        memcpy(&length, head + 1, sizeof length);
        evbuffer_remove_buffer(attempt->rows, kept, 1 + (size_t)ntohl(length));
    }
    evbuffer_free(attempt->rows);
    attempt->rows = kept;
    attempt->rows_held = count;
}

static void deliver_rows(sk_run *run, sk_attempt *attempt, const sk_query_handlers *handlers, void *context) {
    uint64_t limit = attempt->task->stage->limit;
    run->bytes_held -= evbuffer_get_length(attempt->rows);
    if (limit > 0 && attempt->rows_held > limit - run->record->rows)
        keep_first(attempt, limit - run->record->rows);
    if (attempt->rows_held == 0)
        return;
    deliver_fields(run, handlers, context);
    run->record->rows += attempt->rows_held;
    attempt->delivered = true;
    run->paused = !handlers->rows(context, attempt->rows, attempt->rows_held);
    attempt->rows_held = 0;
    pay_credit(run, attempt);
    sk_fault("scheduler.rows");
}

bool sk_results_deliver(sk_run *run, const sk_query_handlers *handlers, void *context) {
    if (!run->streaming && !run->complete)
        return false;
    const sk_stage *result = sk_plan_result(run->plan);
    /* Unordered tasks take turns, or a slow client would see nothing of the later ones until the end. */
    size_t first = result->ordered ? 0 : run->next_turn;
    for (size_t i = 0; i < result->tasks.count; i++) {
        size_t turn = (first + i) % result->tasks.count;
        sk_attempt *attempt = &run->attempts.items[result->tasks.items[turn]->id];
        if (attempt->rows_held > 0) {
            if (run->paused)
                return false;
            deliver_rows(run, attempt, handlers, context);
            run->next_turn = turn + 1;
        }
        if (result->ordered && attempt->state != SK_ATTEMPT_DONE)
            return false;
    }
    if (run->complete)
        deliver_fields(run, handlers, context);
    return run->complete;
}
