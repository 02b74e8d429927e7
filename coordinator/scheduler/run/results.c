#include "coordinator/scheduler/run/results.h"

#include "skein/fault.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <string.h>

enum {
    HELD_BACK_BYTES = 4 << 20
};

static void pay_credit(sk_run *run, sk_attempt *attempt) {
    /* Small debts wait, so that an ordinary result needs no credit messages at all. */
    if (!attempt->running || attempt->credit_owed < SK_RESULT_WINDOW / 4)
        return;
    sk_run_send(run, attempt->worker,
                (sk_message){.kind = SK_MESSAGE_CREDIT, .id = attempt->id, .credit = attempt->credit_owed});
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

static void deliver_fields(sk_run *run, const sk_result_reader *reader) {
    if (!run->status.delivered && run->fields)
        reader->fields(reader->context, run->fields->fields);
    run->status.delivered = true;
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

static void deliver_rows(sk_run *run, sk_attempt *attempt, const sk_result_reader *reader) {
    uint64_t limit = sk_batch_stage(attempt->batch)->planned->limit;
    run->bytes_held -= evbuffer_get_length(attempt->rows);
    if (limit > 0 && attempt->rows_held > limit - run->status.rows)
        keep_first(attempt, limit - run->status.rows);
    if (attempt->rows_held == 0)
        return;
    deliver_fields(run, reader);
    run->status.rows += attempt->rows_held;
    attempt->delivered = true;
    run->status.paused = !reader->rows(reader->context, attempt->rows, attempt->rows_held);
    attempt->rows_held = 0;
    pay_credit(run, attempt);
    sk_fault("scheduler.rows");
}

bool sk_run_deliver(sk_run *run, const sk_result_reader *reader) {
    if (!run->streaming && !run->status.complete)
        return false;
    const sk_stage_run *result = sk_run_result(run);
    bool ordered = result->planned->ordered;
    /* Unordered batches take turns, or a slow client would see nothing of the later ones until the end. */
    size_t first = ordered ? 0 : run->next_turn;
    for (size_t i = 0; i < result->batches.count; i++) {
        size_t turn = (first + i) % result->batches.count;
        const sk_batch *batch = result->batches.items[turn];
        if (batch->attempt && batch->attempt->rows_held > 0) {
            if (run->status.paused)
                return false;
            deliver_rows(run, batch->attempt, reader);
            run->next_turn = turn + 1;
        }
        if (ordered && batch->state != SK_BATCH_DONE)
            return false;
    }
    if (run->status.complete)
        deliver_fields(run, reader);
    return run->status.complete;
}

void sk_run_resume(sk_run *run) {
    run->status.paused = false;
}

uint64_t sk_run_sum_up(const sk_run *run, sk_texts *written, sk_arena *arena) {
    uint64_t rows = 0;
    SK_EACH (batch, sk_run_result(run)->batches) {
        const sk_attempt *attempt = (*batch)->attempt;
        rows += attempt->report.rows_out;
        if (attempt->report.written) {
            SK_PUSH(arena, *written, run->workers.items[attempt->worker].member.name);
            SK_PUSH(arena, *written, attempt->report.written);
        }
    }
    return rows;
}
