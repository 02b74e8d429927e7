#include "worker/exchange/transport.h"

#include "skein/fault.h"
#include "skein/units.h"
#include "worker/exchange/gauge.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
    SILENCE_MILLISECONDS = 5000
};

typedef struct {
    const sk_transport *transport;
    char *name;
    char *address;
    sk_link *link; /* NULL until it is needed, and again after it fails */
    LIST_HEAD(, transfer) transfers;
    size_t outstanding;
    sk_gauge gauge;
} peer;

/* One excerpt on its way here, or arrived. It lives while it has fetches or is being spilled. */
typedef struct transfer {
    peer *peer;
    LIST_ENTRY(transfer) siblings;
    LIST_HEAD(, sk_fetch) fetches;
    sk_arena *arena;
    sk_message *request;
    sk_store *store;
    uint64_t bytes;
    bool over;
    sk_error error;

    struct evbuffer *overflow; /* blocks that the disk pool is spilling, while the link is paused */
    bool overflow_is_last;
    sk_error overflow_error;
} transfer;

struct sk_fetch {
    transfer *transfer;
    LIST_ENTRY(sk_fetch) siblings;
    struct event *notice;
    sk_fetch_done done;
    void *context;
    bool first; /* the one that is charged with the bytes */
};

struct sk_fetcher {
    const sk_transport *transport;
    sk_arena *arena;
    SK_LIST(peer *) peers;
    uint32_t last_request;
};

/* ---- Transfers ---- */

static void conclude(transfer *moving, const sk_error *error) {
    if (moving->over)
        return;
    moving->over = true;
    if (error != NULL)
        moving->error = *error;
    if (--moving->peer->outstanding == 0 && moving->peer->link != NULL)
        sk_link_set_timeout(moving->peer->link, 0);
    sk_fetch *fetch;
    LIST_FOREACH (fetch, &moving->fetches, siblings)
        event_active(fetch->notice, 0, 0);
}

static void free_if_unused(transfer *moving) {
    if (!LIST_EMPTY(&moving->fetches) || moving->overflow != NULL)
        return;
    conclude(moving, NULL);
    LIST_REMOVE(moving, siblings);
    sk_store_release(moving->store);
    sk_arena_destroy(moving->arena);
}

/* Takes blocks off the payload until it is empty or, if it may not spill, until memory runs out. */
static bool keep_blocks(sk_store *store, struct evbuffer *payload, bool may_spill, sk_error *error) {
    while (evbuffer_get_length(payload) > 0) {
        sk_bytes rest = {evbuffer_pullup(payload, -1), evbuffer_get_length(payload)};
        sk_block_header header;
        if (!sk_block_inspect(rest, &header, error))
            return false;
        if (header.size > rest.size)
            return sk_fail(error, SK_STATE_PROTOCOL, "a worker sent part of a block");
        uint8_t *placed = sk_store_place(store, 0, &header);
        if (placed != NULL)
            memcpy(placed, rest.data, header.size);
        else if (!may_spill)
            return true;
        else if (!sk_store_spill(store, 0, (sk_bytes){rest.data, header.size}, error))
            return false;
        evbuffer_drain(payload, header.size);
    }
    return true;
}

static void spill_overflow(void *context) {
    transfer *moving = context;
    keep_blocks(moving->store, moving->overflow, true, &moving->overflow_error);
}

static void overflow_spilled(void *context) {
    transfer *moving = context;
    evbuffer_free(moving->overflow);
    moving->overflow = NULL;
    sk_gauge_resume(&moving->peer->gauge, sk_monotonic_microseconds());
    if (moving->peer->link != NULL)
        sk_link_pause(moving->peer->link, false);
    if (moving->overflow_error.kind != SK_ERROR_NONE)
        conclude(moving, &moving->overflow_error);
    else if (moving->overflow_is_last)
        conclude(moving, NULL);
    free_if_unused(moving);
}

static void receive_blocks(transfer *moving, struct evbuffer *payload, bool last) {
    peer *from = moving->peer;
    moving->bytes += evbuffer_get_length(payload);
    sk_gauge_add(&from->gauge, moving->request->fetch.compress ? 0 : evbuffer_get_length(payload),
                 sk_monotonic_microseconds());

    sk_error error;
    if (!keep_blocks(moving->store, payload, false, &error)) {
        conclude(moving, &error);
    } else if (evbuffer_get_length(payload) > 0) {
        moving->overflow = evbuffer_new();
        moving->overflow_is_last = last;
        evbuffer_add_buffer(moving->overflow, payload);
        sk_link_pause(from->link, true);
        sk_pool_submit(from->transport->disk, spill_overflow, overflow_spilled, moving);
    } else if (last) {
        conclude(moving, NULL);
    }
}

/* ---- Links ---- */

static void on_closed(void *context, sk_link *link, const sk_error *cause) {
    (void)link;
    peer *from = context;
    from->link = NULL;
    sk_error error;
    sk_fail_as(&error, cause->kind, cause->sqlstate, "cannot read from worker %s: %s", from->name,
               cause->message);
    transfer *moving;
    LIST_FOREACH (moving, &from->transfers, siblings)
        conclude(moving, &error);
}

static void on_message(void *context, sk_link *link, const sk_message *message, struct evbuffer *payload) {
    peer *from = context;
    sk_error error;
    if (sk_fault_lost("fetch.receive", &error)) {
        sk_link_close(link);
        on_closed(from, link, &error);
        return;
    }
    transfer *moving = LIST_FIRST(&from->transfers);
    while (moving != NULL && moving->request->id != message->id)
        moving = LIST_NEXT(moving, siblings);
    if (moving == NULL || moving->over)
        return;
    if (message->kind == SK_MESSAGE_BLOCKS)
        receive_blocks(moving, payload, message->last);
    else if (message->kind == SK_MESSAGE_FETCH_FAILED)
        conclude(moving, &message->failure.error);
}

static peer *find_peer(sk_fetcher *fetcher, const sk_excerpt *excerpt) {
    SK_EACH (known, fetcher->peers) {
        if (strcmp((*known)->address, excerpt->address) == 0 && strcmp((*known)->name, excerpt->worker) == 0)
            return *known;
    }
    peer *added = SK_NEW(fetcher->arena, peer);
    added->transport = fetcher->transport;
    added->name = sk_arena_text(fetcher->arena, excerpt->worker);
    added->address = sk_arena_text(fetcher->arena, excerpt->address);
    added->gauge = sk_gauge_for(excerpt->address);
    SK_PUSH(fetcher->arena, fetcher->peers, added);
    return added;
}

static transfer *start_transfer(peer *from, uint32_t id, uint64_t query, const sk_excerpt *excerpt) {
    static const sk_link_handlers HANDLERS = {.message = on_message, .closed = on_closed};
    const sk_transport *transport = from->transport;
    uint64_t now = sk_monotonic_microseconds();
    sk_message request = {
        .kind = SK_MESSAGE_FETCH,
        .query = query,
        .id = id,
        .fetch = {*excerpt, sk_gauge_is_slow(&from->gauge, now) && !sk_fault("fetch.compress")}};
    sk_arena *arena = sk_arena_create();
    transfer *moving = SK_NEW(arena, transfer);
    moving->peer = from;
    moving->arena = arena;
    moving->request = sk_message_copy(arena, &request);
    moving->store = sk_store_create(transport->budget, 1);
    LIST_INSERT_HEAD(&from->transfers, moving, siblings);

    if (from->link == NULL)
        from->link = sk_link_connect(transport->loop, transport->credentials, from->address, &HANDLERS, from);
    if (from->outstanding++ == 0)
        sk_gauge_resume(&from->gauge, now);
    sk_link_set_timeout(from->link, SILENCE_MILLISECONDS);
    sk_link_send(from->link, &request, NULL);
    return moving;
}

/* ---- Fetches ---- */

static bool carries(const transfer *moving, uint64_t query, const sk_excerpt *excerpt) {
    const sk_excerpt *carried = &moving->request->fetch.excerpt;
    if (moving->request->query != query || moving->error.kind != SK_ERROR_NONE ||
        carried->task != excerpt->task || carried->slices.count != excerpt->slices.count)
        return false;
    for (size_t i = 0; i < excerpt->slices.count; i++) {
        sk_slice a = carried->slices.items[i];
        sk_slice b = excerpt->slices.items[i];
        if (a.partition != b.partition || a.first_row != b.first_row || a.end_row != b.end_row)
            return false;
    }
    return true;
}

static void on_notice(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    sk_fetch *fetch = context;
    const transfer *moving = fetch->transfer;
    sk_error error = moving->error; /* the callback may free the transfer */
    if (error.kind == SK_ERROR_NONE)
        fetch->done(fetch->context, moving->store, fetch->first ? moving->bytes : 0, NULL);
    else
        fetch->done(fetch->context, NULL, 0, &error);
}

sk_fetch *sk_fetch_start(sk_fetcher *fetcher, uint64_t query, const sk_excerpt *excerpt, sk_fetch_done done,
                         void *context) {
    peer *from = find_peer(fetcher, excerpt);
    transfer *moving = LIST_FIRST(&from->transfers);
    while (moving != NULL && !carries(moving, query, excerpt))
        moving = LIST_NEXT(moving, siblings);

    sk_fetch *fetch = sk_allocate(sizeof *fetch);
    fetch->first = moving == NULL;
    fetch->transfer = fetch->first ? start_transfer(from, ++fetcher->last_request, query, excerpt) : moving;
    fetch->notice = event_new(sk_loop_base(fetcher->transport->loop), -1, 0, on_notice, fetch);
    fetch->done = done;
    fetch->context = context;
    LIST_INSERT_HEAD(&fetch->transfer->fetches, fetch, siblings);
    if (fetch->transfer->over)
        event_active(fetch->notice, 0, 0);
    return fetch;
}

void sk_fetch_hand_over(sk_fetch *fetch, sk_fetch_done done, void *context) {
    fetch->done = done;
    fetch->context = context;
    if (fetch->transfer->over)
        event_active(fetch->notice, 0, 0);
}

void sk_fetch_end(sk_fetch *fetch) {
    LIST_REMOVE(fetch, siblings);
    free_if_unused(fetch->transfer);
    event_free(fetch->notice);
    free(fetch);
}

sk_fetcher *sk_fetcher_create(const sk_transport *transport) {
    sk_arena *arena = sk_arena_create();
    sk_fetcher *fetcher = SK_NEW(arena, sk_fetcher);
    fetcher->transport = transport;
    fetcher->arena = arena;
    return fetcher;
}

void sk_fetcher_destroy(sk_fetcher *fetcher) {
    if (fetcher == NULL)
        return;
    SK_EACH (known, fetcher->peers) {
        if ((*known)->link != NULL)
            sk_link_close((*known)->link);
    }
    sk_arena_destroy(fetcher->arena);
}
