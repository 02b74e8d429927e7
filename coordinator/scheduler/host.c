#include "coordinator/scheduler/host.h"

#include "coordinator/catalog/catalog.h"
#include "skein/fault.h"
#include "skein/log.h"
#include "skein/units.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

enum {
    /* For a smaller plan, a step takes less time than the trip to another thread and back. */
    LEAST_SIZE_FOR_THE_POOL = 400,
    LOOK_FOR_JOINERS_MICROSECONDS = 100000,
};

typedef struct {
    sk_peer *peer;
    const sk_link *link; /* the peer's, for as long as the run may use it */
    sk_pace pace;        /* as the run was given it */
} host_worker;

typedef struct {
    uint32_t worker;
    bool needs_roster;
    sk_buffer prepared;
} outgoing;

/* A message, or with none the loss of a worker. */
typedef struct {
    uint32_t worker;
    const sk_link *link;
    const sk_message *message;
    struct evbuffer *payload;
    const char *cause;
    uint64_t at;
} incoming;

struct sk_host {
    sk_host_options options;
    sk_arena *arena;
    sk_run *run;
    struct event *timer;
    uint64_t timer_at;
    size_t retries_noted;
    uint64_t attempts_counted; /* how much of the run's progress the record has */
    uint64_t bytes_counted;

    SK_LIST(host_worker) workers;
    sk_message roster;
    uint64_t roster_digest;
    uint64_t seen_version; /* of the catalog */
    uint64_t looked_at;

    /* These belong to the step, wherever it runs. */
    bool crowded;
    sk_resource_group group;
    const sk_cluster *newer; /* NULL, or a snapshot with workers that are to join */
    sk_numbers joiners;      /* as its indexes */
    SK_LIST(sk_run_member) joining;
    SK_LIST(outgoing) outbox;
    sk_arena *step_arena;

    sk_arena *inbox_arena;
    SK_LIST(incoming) inbox;
    bool resumed;
};

/* ---- Workers ---- */

static sk_run_member enrol(sk_host *host, const sk_member *member) {
    sk_peer *peer = sk_peers_find(host->options.peers, member->name);
    const char *address = sk_arena_text(host->arena, member->address ? member->address : "");
    SK_PUSH(host->arena, host->workers, (host_worker){peer, member->usable ? peer->link : NULL, peer->pace});
    SK_PUSH(host->arena, host->roster.roster.names, peer->name);
    SK_PUSH(host->arena, host->roster.roster.addresses, address);
    host->roster_digest = XXH3_64bits_withSeed(peer->name, strlen(peer->name), host->roster_digest);
    host->roster_digest = XXH3_64bits_withSeed(address, strlen(address), host->roster_digest) | 1U;
    return (sk_run_member){peer->name, member->usable, peer->threads, peer->pace};
}

static bool is_among(sk_texts names, const char *name) {
    SK_EACH (each, names)
        if (strcmp(*each, name) == 0)
            return true;
    return false;
}

static bool may_join(sk_host *host, const sk_member *member) {
    const sk_link *link = member->usable ? sk_peers_find(host->options.peers, member->name)->link : NULL;
    SK_EACH (worker, host->workers)
        if (worker->link == link)
            return false;
    return link && !is_among(host->options.avoided, member->name) &&
           !is_among(sk_run_status_of(host->run)->unreachable, member->name);
}

static void look_for_joiners(sk_host *host, uint64_t now) {
    if (now < host->looked_at + LOOK_FOR_JOINERS_MICROSECONDS ||
        host->options.settings.scheduling == SK_SCHEDULING_FIXED)
        return;
    host->looked_at = now;
    const sk_cluster *newer = sk_catalog_snapshot(host->options.parts->catalog);
    for (uint32_t i = 0; newer->version != host->seen_version && i < newer->workers.count; i++) {
        if (!may_join(host, &newer->workers.items[i]))
            continue;
        SK_PUSH(host->arena, host->joiners, i);
        SK_PUSH(host->arena, host->joining, enrol(host, &newer->workers.items[i]));
    }
    host->seen_version = newer->version;
    if (host->joiners.count > 0)
        host->newer = newer;
    else
        sk_snapshot_release(newer);
}

/* ---- Sending ---- */

static void post(void *context, uint32_t worker, const sk_message *message) {
    sk_host *host = context;
    if (!host->step_arena)
        host->step_arena = sk_arena_create();
    sk_message weighted = *message;
    weighted.group = host->group.name;
    weighted.weight = (uint32_t)host->group.weight;
    sk_buffer prepared = sk_link_prepare(&weighted);
    /* A link would close on it, and so fail every other query on that worker. */
    if (prepared.size > SK_MESSAGE_LIMIT ||
        (message->kind == SK_MESSAGE_TASK && sk_fault("scheduler.too_large"))) {
        sk_error error;
        sk_fail(&error, SK_STATE_LIMIT, "a task of this query takes %s to send, and the limit is %s",
                sk_format_size(prepared.size).text, sk_format_size(SK_MESSAGE_LIMIT).text);
        sk_run_fail(host->run, &error);
        sk_buffer_free(&prepared);
        return;
    }
    bool needs_roster = message->kind == SK_MESSAGE_TASK || message->kind == SK_MESSAGE_PREFETCH;
    SK_PUSH(host->step_arena, host->outbox, (outgoing){worker, needs_roster, prepared});
}

static void flush(sk_host *host) {
    SK_EACH (each, host->outbox) {
        sk_peer *peer = host->workers.items[each->worker].peer;
        if (!host->workers.items[each->worker].link) {
            sk_buffer_free(&each->prepared);
            continue;
        }
        if (each->needs_roster && peer->roster != host->roster_digest) {
            sk_link_send(peer->link, &host->roster, NULL);
            peer->roster = host->roster_digest;
        }
        sk_link_send_prepared(peer->link, each->prepared, NULL);
    }
    sk_arena_destroy(host->step_arena);
    host->step_arena = NULL;
    memset(&host->outbox, 0, sizeof host->outbox);
}

static void update_record(sk_host *host) {
    const sk_run_status *status = sk_run_status_of(host->run);
    sk_record *record = host->options.record;
    record->tasks = status->tasks;
    record->tasks_done = status->tasks_done;
    double progress = sk_run_progress(host->run);
    record->progress = SK_MAX(record->progress, progress);
    record->rows = status->rows;
    record->tasks_sent += status->attempts - host->attempts_counted;
    record->bytes_exchanged += status->bytes_exchanged - host->bytes_counted;
    host->attempts_counted = status->attempts;
    host->bytes_counted = status->bytes_exchanged;
    while (host->retries_noted < status->retries.count)
        sk_record_retry(record, "%s", status->retries.items[host->retries_noted++]);
}

/* ---- Receiving ---- */

static void take(sk_host *host, const incoming *event) {
    if (!event->message) {
        sk_run_lose_worker(host->run, event->worker, event->cause);
        return;
    }
    uint32_t worker = sk_run_worker_of(host->run, event->message->id);
    if (worker == UINT32_MAX || host->workers.items[worker].link != event->link)
        return;
    if (event->message->kind == SK_MESSAGE_TASK_DONE) {
        host->options.record->bytes_spilled += event->message->report.bytes_spilled;
        sk_log(SK_LOG_DEBUG, host->options.record->id, "task %u gave %" PRIu64 " rows on %s in %.1f ms",
               event->message->id, event->message->report.rows_out, host->workers.items[worker].peer->name,
               (double)event->message->report.run_microseconds / 1000);
    }
    sk_run_receive(host->run, event->message, event->payload, event->at);
}

static void take_or_keep(sk_host *host, incoming event) {
    if (!host->options.record->stepping) {
        take(host, &event);
        return;
    }
    if (!host->inbox_arena)
        host->inbox_arena = sk_arena_create();
    event.cause = sk_arena_text(host->inbox_arena, event.cause);
    if (event.message) {
        struct evbuffer *payload = evbuffer_new();
        evbuffer_add_buffer(payload, event.payload);
        event.payload = payload;
        event.message = sk_message_copy(host->inbox_arena, event.message);
    }
    SK_PUSH(host->inbox_arena, host->inbox, event);
}

static void empty_inbox(sk_host *host) {
    SK_EACH (event, host->inbox) {
        take(host, event);
        if (event->payload)
            evbuffer_free(event->payload);
    }
    sk_arena_destroy(host->inbox_arena);
    host->inbox_arena = NULL;
    memset(&host->inbox, 0, sizeof host->inbox);
}

void sk_host_receive(sk_host *host, const sk_link *link, const sk_message *message,
                     struct evbuffer *payload) {
    host->options.record->cpu_microseconds += message->cpu_microseconds;
    take_or_keep(
        host,
        (incoming){.link = link, .message = message, .payload = payload, .at = sk_monotonic_microseconds()});
}

void sk_host_lose_link(sk_host *host, const sk_link *link, const sk_error *cause) {
    for (uint32_t worker = 0; worker < host->workers.count; worker++) {
        if (host->workers.items[worker].link != link)
            continue;
        host->workers.items[worker].link = NULL;
        take_or_keep(host, (incoming){.worker = worker, .cause = cause->message});
    }
}

void sk_host_resume(sk_host *host) {
    host->resumed = true;
}

/* ---- Stepping ---- */

static void on_timer(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    sk_host *host = context;
    host->timer_at = 0;
    host->options.wake(host->options.context);
}

static void set_timer(sk_host *host) {
    const sk_run_status *status = sk_run_status_of(host->run);
    uint64_t now = sk_monotonic_microseconds();
    uint64_t at = now + LOOK_FOR_JOINERS_MICROSECONDS;
    at = status->deadline == 0 ? at : SK_MIN(SK_MAX(status->deadline, now + 1000), at);
    if (status->complete || (host->timer_at != 0 && host->timer_at <= at))
        return;
    host->timer_at = at;
    evtimer_add(host->timer, &(struct timeval){.tv_usec = (suseconds_t)(at - now)});
}

static void step(void *context) {
    sk_host *host = context;
    for (size_t i = 0; i < host->joiners.count; i++)
        sk_run_add_worker(
            host->run, host->joining.items[i],
            sk_plan_readable_by(host->options.record->planned.plan, host->newer, host->joiners.items[i]));
    host->joiners.count = host->joining.count = 0;
    sk_run_step(host->run, sk_monotonic_microseconds(), host->crowded);
}

static void end_step(sk_host *host) {
    if (host->newer)
        sk_snapshot_release(host->newer);
    host->newer = NULL;
    flush(host);
    update_record(host);
    set_timer(host);
}

static void on_stepped(void *context) {
    sk_host *host = context;
    host->options.record->stepping = false;
    end_step(host);
    empty_inbox(host);
    host->options.wake(host->options.context);
}

/* Planning again may list the files of an Iceberg or a Delta table, which waits for a store or a worker. */
static bool may_plan_slowly(const sk_planned *planned) {
    SK_EACH (table, planned->bound.statement->tables)
        if ((*table)->lake)
            return true;
    return sk_plan_size(planned->plan) >= LEAST_SIZE_FOR_THE_POOL;
}

bool sk_host_step(sk_host *host, bool crowded) {
    sk_record *record = host->options.record;
    host->crowded = crowded;
    host->group = *host->options.group;
    if (!sk_run_status_of(host->run)->complete)
        look_for_joiners(host, sk_monotonic_microseconds());
    if (host->newer || (sk_run_step_is_long(host->run) && may_plan_slowly(&record->planned))) {
        record->stepping = true;
        sk_pool_submit(host->options.parts->pool, step, on_stepped, host);
        return false;
    }
    step(host);
    end_step(host);
    return true;
}

bool sk_host_deliver(sk_host *host, const sk_result_reader *reader) {
    if (host->resumed)
        sk_run_resume(host->run);
    host->resumed = false;
    bool whole = sk_run_deliver(host->run, reader);
    flush(host);
    update_record(host);
    return whole;
}

/* ---- Lifetime ---- */

sk_host *sk_host_create(const sk_host_options *options) {
    sk_arena *arena = sk_arena_create();
    sk_planned *planned = &options->record->planned;
    sk_host *host = SK_NEW(arena, sk_host);
    *host = (sk_host){.options = *options,
                      .arena = arena,
                      .group = *options->group,
                      .timer = evtimer_new(sk_loop_base(options->parts->loop), on_timer, host),
                      .roster = {.kind = SK_MESSAGE_ROSTER},
                      .seen_version = planned->cluster->version,
                      .looked_at = sk_monotonic_microseconds()};
    size_t count = planned->cluster->workers.count;
    sk_run_member *members = SK_NEW_ARRAY(arena, sk_run_member, count);
    for (size_t i = 0; i < count; i++)
        members[i] = enrol(host, &planned->cluster->workers.items[i]);
    host->run = planned->run =
        sk_run_create(planned->plan, members, count,
                      &(sk_run_options){options->run, options->record->began, options->settings, post, host});
    for (uint32_t i = 0; i < count; i++)
        if (members[i].up && !host->workers.items[i].link)
            sk_run_lose_worker(host->run, i, "while the query was being planned");
    return host;
}

void sk_host_destroy(sk_host *host) {
    sk_run_end(host->run);
    flush(host);
    for (uint32_t i = 0; i < host->options.record->planned.cluster->workers.count; i++) {
        const host_worker *worker = &host->workers.items[i];
        const sk_pace *pace = sk_run_pace_of(host->run, i);
        bool learnt = pace->strikes != worker->pace.strikes || pace->slow_until != worker->pace.slow_until;
        /* Another query may have learnt more meanwhile. */
        if (worker->link && learnt && pace->slow_until >= worker->peer->pace.slow_until)
            worker->peer->pace = *pace;
    }
    event_free(host->timer);
    sk_arena_destroy(host->arena);
}
