#include "coordinator/storage/requests.h"

#include <event2/event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
    WINDOW = 16
};

typedef struct {
    uint32_t id; /* 0 if the slot is free */
    sk_file_call *call;
} slot;

struct sk_file_batch {
    LIST_ENTRY(sk_file_batch) link;
    sk_file_client *client;
    sk_arena *arena;
    sk_file_calls unsent;
    slot slots[WINDOW];
    struct event *wakeup;
    sk_callback done;
    void *context;
};

struct sk_file_client {
    sk_loop *loop;
    sk_membership *membership;
    LIST_HEAD(, sk_file_batch) batches;
    uint32_t last_id;
};

static void fail_absent(sk_file_call *call) {
    sk_fail_as(&call->reply.error, SK_ERROR_LOST, SK_STATE_CONNECTION, "worker %s is down", call->worker);
}

static void send_next(sk_file_batch *batch, slot *free_slot) {
    sk_file_client *client = batch->client;
    sk_file_call *call = batch->unsent.items++;
    batch->unsent.count--;
    sk_link *link = sk_membership_link(client->membership, call->worker);
    if (link == NULL) {
        fail_absent(call);
        return;
    }
    client->last_id = client->last_id % UINT32_MAX + 1;
    *free_slot = (slot){client->last_id, call};
    sk_link_send(
        link,
        &(sk_message){.kind = SK_MESSAGE_FILE_REQUEST, .id = free_slot->id, .file_request = call->request},
        NULL);
}

static void advance(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor;
    (void)what;
    sk_file_batch *batch = context;
    bool waiting = false;
    for (slot *each = batch->slots; each != batch->slots + WINDOW; each++) {
        while (each->id == 0 && batch->unsent.count > 0)
            send_next(batch, each);
        waiting |= each->id != 0;
    }
    if (waiting)
        return;
    sk_callback done = batch->done;
    context = batch->context;
    sk_file_batch_cancel(batch);
    done(context);
}

/* Settles the call that a reply is for; with no reply, all that the worker has. */
static void settle(sk_file_client *client, const char *worker, const sk_message *reply) {
    sk_file_batch *batch;
    LIST_FOREACH (batch, &client->batches, link) {
        for (slot *each = batch->slots; each != batch->slots + WINDOW; each++) {
            if (each->id == 0 || (reply != NULL && reply->id != each->id) ||
                strcmp(each->call->worker, worker) != 0)
                continue;
            if (reply != NULL)
                each->call->reply = sk_message_copy(batch->arena, reply)->file_reply;
            else
                fail_absent(each->call);
            each->id = 0;
            event_active(batch->wakeup, 0, 0);
        }
    }
}

static void on_left(void *context, const char *worker, const sk_link *link, const sk_error *cause) {
    (void)link;
    (void)cause;
    settle(context, worker, NULL);
}

static bool on_message(void *context, const char *worker, sk_link *link, const sk_message *message,
                       struct evbuffer *payload) {
    (void)link;
    (void)payload;
    if (message->kind == SK_MESSAGE_FILE_REPLY)
        settle(context, worker, message);
    return message->kind == SK_MESSAGE_FILE_REPLY;
}

sk_file_client *sk_file_client_create(sk_loop *loop, sk_membership *membership) {
    static const sk_membership_listener LISTENER = {NULL, on_left, on_message};
    sk_file_client *client = sk_allocate(sizeof *client);
    *client = (sk_file_client){loop, membership};
    sk_membership_listen(membership, &LISTENER, client);
    return client;
}

void sk_file_client_destroy(sk_file_client *client) {
    free(client);
}

sk_file_batch *sk_file_batch_start(sk_file_client *client, sk_arena *arena, sk_file_calls calls,
                                   sk_callback done, void *context) {
    sk_file_batch *batch = sk_allocate(sizeof *batch);
    *batch =
        (sk_file_batch){.client = client, .arena = arena, .unsent = calls, .done = done, .context = context};
    batch->wakeup = event_new(sk_loop_base(client->loop), -1, 0, advance, batch);
    LIST_INSERT_HEAD(&client->batches, batch, link);
    event_active(batch->wakeup, 0, 0);
    return batch;
}

void sk_file_batch_cancel(sk_file_batch *batch) {
    LIST_REMOVE(batch, link);
    event_free(batch->wakeup);
    free(batch);
}
