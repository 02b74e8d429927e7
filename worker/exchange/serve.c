#include "worker/exchange/transport.h"

#include "skein/fault.h"
#include "skein/log.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    BATCH_BYTES = 512 << 10, /* small enough to be in the reader's cache still when it stores them */
    UNSENT_BYTES = 1 << 20,
    STALL_SECONDS = 15,
};

/* A worker that reads from this one. */
typedef struct reader {
    sk_server *server;
    LIST_ENTRY(reader) siblings;
    sk_link *link;
    TAILQ_HEAD(, delivery) deliveries; /* they take turns, so that a large one does not hold up the rest */
    struct event *stall;
} reader;

/* The answer to one fetch. */
typedef struct delivery {
    reader *reader; /* NULL once it is dropped */
    TAILQ_ENTRY(delivery) siblings;
    sk_arena *arena;
    uint64_t query;
    uint32_t id;
    bool compress;
    sk_store *store;
    sk_stored_blocks blocks;
    size_t sent; /* the batch at hand is blocks [sent, batch_end) */
    size_t batch_end;
    struct evbuffer *batch;
    bool loading; /* the disk pool is filling the batch */
    sk_error error;
} delivery;

struct sk_server {
    const sk_link_handlers *guest; /* or NULL */
    void *guest_context;
    const sk_transport *transport;
    sk_listener *listener;
    sk_find_output find;
    void *context;
    LIST_HEAD(, reader) readers;
};

static void free_delivery(delivery *sending) {
    evbuffer_free(sending->batch);
    sk_store_release(sending->store);
    sk_arena_destroy(sending->arena);
}

static void drop(delivery *sending) {
    TAILQ_REMOVE(&sending->reader->deliveries, sending, siblings);
    sending->reader = NULL;
    if (!sending->loading)
        free_delivery(sending);
}

static void refuse(delivery *sending, const sk_error *error) {
    sk_message failed = {
        .kind = SK_MESSAGE_FETCH_FAILED, .query = sending->query, .id = sending->id, .failure.error = *error};
    sk_link_send(sending->reader->link, &failed, NULL);
    drop(sending);
}

/* ---- Batches ---- */

/* Returns whether the batch can go out as it lies in memory. */
static bool choose_batch(delivery *sending) {
    bool in_place = !sending->compress;
    size_t bytes = 0;
    for (; sending->batch_end < sending->blocks.count && bytes < BATCH_BYTES; sending->batch_end++) {
        const sk_stored_block *block = sending->blocks.items[sending->batch_end];
        bytes += block->size;
        in_place = in_place && block->bytes != NULL;
    }
    return in_place;
}

static void release_store(const void *bytes, size_t size, void *store) {
    (void)bytes, (void)size;
    sk_store_release(store);
}

static void fill_batch(void *context) {
    delivery *sending = context;
    sk_buffer room = {0};
    for (size_t i = sending->sent; i < sending->batch_end; i++) {
        const sk_stored_block *block = sending->blocks.items[i];
        sk_bytes bytes;
        if (!sk_store_load(block, &room, &bytes, &sending->error))
            break;
        if (block->bytes != NULL && !sending->compress) {
            evbuffer_add_reference(sending->batch, bytes.data, bytes.size, release_store,
                                   sk_store_retain(sending->store));
            continue;
        }
        if (block->bytes != NULL)
            sk_block_pack(bytes, &room);
        evbuffer_add(sending->batch, room.data, room.size);
    }
    sk_buffer_free(&room);
}

static void send_batch(delivery *sending) {
    reader *to = sending->reader;
    if (sending->error.kind != SK_ERROR_NONE) {
        refuse(sending, &sending->error);
        return;
    }
    sending->sent = sending->batch_end;
    bool last = sending->sent == sending->blocks.count;
    sk_message blocks = {.kind = SK_MESSAGE_BLOCKS, .query = sending->query, .id = sending->id, .last = last};
    sk_link_send(to->link, &blocks, sending->batch);
    if (last) {
        drop(sending);
    } else {
        TAILQ_REMOVE(&to->deliveries, sending, siblings);
        TAILQ_INSERT_TAIL(&to->deliveries, sending, siblings);
    }
}

static void pump(reader *to);

static void batch_filled(void *context) {
    delivery *sending = context;
    reader *to = sending->reader;
    sending->loading = false;
    if (to == NULL) {
        free_delivery(sending);
        return;
    }
    send_batch(sending);
    pump(to);
}

static void pump(reader *to) {
    delivery *sending;
    while ((sending = TAILQ_FIRST(&to->deliveries)) != NULL && !sending->loading &&
           sk_link_unsent(to->link) < UNSENT_BYTES) {
        if (choose_batch(sending)) {
            fill_batch(sending);
            send_batch(sending);
        } else {
            sending->loading = true;
            sk_pool_submit(to->server->transport->disk, fill_batch, batch_filled, sending);
        }
    }
}

/* ---- Readers ---- */

static void forget(reader *gone) {
    while (!TAILQ_EMPTY(&gone->deliveries))
        drop(TAILQ_FIRST(&gone->deliveries));
    LIST_REMOVE(gone, siblings);
    event_free(gone->stall);
    free(gone);
}

/* Unsent blocks keep their whole store alive, which a frozen reader must not do for ever. */
static void on_stall(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    reader *to = context;
    if (sk_link_unsent(to->link) == 0)
        return;
    sk_log(SK_LOG_WARNING, 0, "dropping the worker at %s, which has stopped reading", sk_link_peer(to->link));
    sk_link_close(to->link);
    forget(to);
}

static void watch_stall(reader *to) {
    event_add(to->stall, &(struct timeval){STALL_SECONDS, 0});
}

static reader *find_reader(const sk_server *server, const sk_link *link) {
    reader *known = LIST_FIRST(&server->readers);
    while (known != NULL && known->link != link)
        known = LIST_NEXT(known, siblings);
    return known;
}

static reader *add_reader(sk_server *server, sk_link *link) {
    reader *added = sk_allocate(sizeof *added);
    added->server = server;
    added->link = link;
    added->stall = event_new(sk_loop_base(server->transport->loop), -1, 0, on_stall, added);
    TAILQ_INIT(&added->deliveries);
    LIST_INSERT_HEAD(&server->readers, added, siblings);
    return added;
}

static void on_message(void *context, sk_link *link, const sk_message *message, struct evbuffer *payload) {
    sk_server *server = context;
    if (message->kind != SK_MESSAGE_FETCH && server->guest != NULL)
        server->guest->message(server->guest_context, link, message, payload);
    if (message->kind != SK_MESSAGE_FETCH)
        return;
    reader *to = find_reader(server, link);
    if (to == NULL)
        to = add_reader(server, link);
    if (sk_link_unsent(link) == 0 || !event_pending(to->stall, EV_TIMEOUT, NULL))
        watch_stall(to);

    sk_arena *arena = sk_arena_create();
    delivery *sending = SK_NEW(arena, delivery);
    sending->reader = to;
    sending->arena = arena;
    sending->query = message->query;
    sending->id = message->id;
    sending->compress = message->fetch.compress;
    sending->batch = evbuffer_new();
    TAILQ_INSERT_TAIL(&to->deliveries, sending, siblings);
    const sk_excerpt *excerpt = &message->fetch.excerpt;
    sk_store *store = server->find(server->context, message->query, excerpt->task);
    sk_error error;
    if (!sk_fault_lost("fetch.serve", &error) &&
        sk_store_select_excerpt(store, excerpt, arena, &sending->blocks, &error))
        sending->store = sk_store_retain(store);
    else
        refuse(sending, &error);
    pump(to);
}

static void on_writable(void *context, sk_link *link) {
    reader *to = find_reader(context, link);
    if (to != NULL) {
        watch_stall(to);
        pump(to);
    }
}

static void on_closed(void *context, sk_link *link, const sk_error *error) {
    sk_server *server = context;
    if (server->guest != NULL)
        server->guest->closed(server->guest_context, link, error);
    reader *gone = find_reader(server, link);
    if (gone != NULL)
        forget(gone);
}

sk_server *sk_server_create(const sk_transport *transport, const char *address, sk_find_output find,
                            void *context, sk_error *error) {
    static const sk_link_handlers HANDLERS = {on_message, on_closed, on_writable};
    sk_server *server = sk_allocate(sizeof *server);
    *server = (sk_server){.transport = transport, .find = find, .context = context};
    server->listener =
        sk_listener_create(transport->loop, transport->credentials, address, &HANDLERS, server, error);
    if (server->listener != NULL)
        return server;
    free(server);
    return NULL;
}

void sk_server_share(sk_server *server, const sk_link_handlers *handlers, void *context) {
    server->guest = handlers;
    server->guest_context = context;
}

const char *sk_server_address(const sk_server *server) {
    return sk_listener_address(server->listener);
}

void sk_server_end_query(sk_server *server, uint64_t query) {
    reader *to;
    LIST_FOREACH (to, &server->readers, siblings) {
        for (delivery *sending = TAILQ_FIRST(&to->deliveries), *next; sending != NULL; sending = next) {
            next = TAILQ_NEXT(sending, siblings);
            if (sending->query != query)
                continue;
            sk_error error;
            sk_fail_as(&error, SK_ERROR_LOST, SK_STATE_CONNECTION, "a worker dropped query %" PRIu64, query);
            refuse(sending, &error);
        }
        pump(to);
    }
}

void sk_server_destroy(sk_server *server) {
    if (server == NULL)
        return;
    sk_listener_destroy(server->listener);
    free(server);
}
