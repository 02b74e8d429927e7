#include "common/rpc/dial.h"

#include "common/rpc/address.h"

#include <errno.h>
#include <event2/event.h>
#include <netdb.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct sk_dial {
    struct event_base *base;
    char *address;
    sk_endpoints endpoints;
    unsigned tried;
    int descriptor; /* what is being waited for: the name's answer, and then a connection */
    struct event *event;
    sk_dial_done done;
    void *context;
};

static void stop_waiting(sk_dial *dial) {
    if (dial->event)
        event_free(dial->event);
    if (dial->descriptor >= 0)
        close(dial->descriptor);
    dial->event = NULL;
    dial->descriptor = -1;
}

static void wait_for(sk_dial *dial, short what, event_callback_fn callback) {
    dial->event = event_new(dial->base, dial->descriptor, what, callback, dial);
    event_add(dial->event, NULL);
}

void sk_dial_cancel(sk_dial *dial) {
    stop_waiting(dial);
    free(dial->address);
    free(dial);
}

static void finish(sk_dial *dial, int descriptor, const sk_error *error) {
    sk_dial_done done = dial->done;
    void *context = dial->context;
    sk_dial_cancel(dial);
    done(context, descriptor, error);
}

static void give_up(sk_dial *dial, const char *cause) {
    sk_error error;
    sk_fail_as(&error, SK_ERROR_LOST, SK_STATE_CONNECTION, "cannot connect to %s: %s", dial->address, cause);
    finish(dial, -1, &error);
}

/* ---- Connecting ---- */

static void try_next(sk_dial *dial, int cause);

static void on_connected(evutil_socket_t descriptor, short what, void *context) {
    (void)what;
    sk_dial *dial = context;
    int cause = 0;
    if (getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause}) != 0)
        cause = errno;
    if (cause != 0) {
        try_next(dial, cause);
        return;
    }
    dial->descriptor = -1;
    finish(dial, descriptor, NULL);
}

static void try_next(sk_dial *dial, int cause) {
    while (dial->tried < dial->endpoints.count) {
        const sk_endpoint *endpoint = &dial->endpoints.items[dial->tried++];
        stop_waiting(dial);
        dial->descriptor = socket(endpoint->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (dial->descriptor >= 0 &&
            (connect(dial->descriptor, &endpoint->any, sk_endpoint_size(endpoint)) == 0 ||
             errno == EINPROGRESS)) {
            wait_for(dial, EV_WRITE, on_connected);
            return;
        }
        cause = errno;
    }
    give_up(dial, dial->endpoints.failure != 0 ? gai_strerror(dial->endpoints.failure) : strerror(cause));
}

/* ---- Looking up a name ---- */

/* The thread owns this and answers over a socket, so a dial can be cancelled without waiting for it. */
typedef struct {
    sk_address address;
    int reply;
} lookup;

static void *look_up(void *context) {
    lookup *request = context;
    sk_endpoints endpoints = sk_address_resolve(&request->address, false);
    send(request->reply, &endpoints, sizeof endpoints, MSG_NOSIGNAL);
    close(request->reply);
    free(request);
    return NULL;
}

static void on_looked_up(evutil_socket_t descriptor, short what, void *context) {
    (void)what;
    sk_dial *dial = context;
    if (recv(descriptor, &dial->endpoints, sizeof dial->endpoints, 0) == sizeof dial->endpoints)
        try_next(dial, 0);
    else
        give_up(dial, "the name lookup gave no answer");
}

static void start_lookup(sk_dial *dial, const sk_address *address) {
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) != 0) {
        give_up(dial, strerror(errno));
        return;
    }
    dial->descriptor = pair[0];
    lookup *request = sk_allocate(sizeof *request);
    *request = (lookup){*address, pair[1]};
    pthread_t thread;
    int cause = pthread_create(&thread, NULL, look_up, request);
    if (cause != 0) {
        close(pair[1]);
        free(request);
        give_up(dial, strerror(cause));
        return;
    }
    pthread_detach(thread);
    wait_for(dial, EV_READ, on_looked_up);
}

static void on_start(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    sk_dial *dial = context;
    sk_address address;
    sk_error error;
    stop_waiting(dial);
    if (!sk_address_parse(&address, dial->address, &error)) {
        finish(dial, -1, &error);
        return;
    }
    dial->endpoints = sk_address_resolve(&address, true);
    if (dial->endpoints.failure == 0)
        try_next(dial, 0);
    else
        start_lookup(dial, &address);
}

sk_dial *sk_dial_start(sk_loop *loop, const char *address, sk_dial_done done, void *context) {
    sk_dial *dial = sk_allocate(sizeof *dial);
    *dial = (sk_dial){.base = sk_loop_base(loop),
                      .address = sk_copy_text(address),
                      .descriptor = -1,
                      .done = done,
                      .context = context};
    dial->event = event_new(dial->base, -1, 0, on_start, dial);
    event_active(dial->event, 0, 0);
    return dial;
}
