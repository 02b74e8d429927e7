#include "common/rpc/credentials.h"
#include "common/rpc/link.h"
#include "skein/log.h"

#include <errno.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LINK_LIMIT = 10000
};

struct sk_listener {
    sk_loop *loop;
    const sk_credentials *credentials;
    sk_link_handlers handlers;
    void *context;
    sk_port port;
    struct evconnlistener *acceptor;
    struct event *rested;
    sk_link_set accepted;
};

static void on_accept(struct evconnlistener *acceptor, evutil_socket_t descriptor, struct sockaddr *address,
                      int size, void *context) {
    (void)acceptor;
    sk_listener *listener = context;
    if (listener->accepted.count >= LINK_LIMIT) {
        sk_log(SK_LOG_WARNING, 0, "refused a connection on %s, which already has its limit of %d",
               listener->port.address, LINK_LIMIT);
        close(descriptor);
        return;
    }
    sk_endpoint peer = {0};
    memcpy(&peer, address, SK_MIN((size_t)size, sizeof peer));
    sk_link_accept(listener->loop, listener->credentials, descriptor, &peer, &listener->handlers,
                   listener->context, &listener->accepted);
}

/* Out of descriptors, the port stays readable, and trying again at once would spin. */
static void on_accept_failed(struct evconnlistener *acceptor, void *context) {
    sk_listener *listener = context;
    sk_log(SK_LOG_WARNING, 0, "cannot accept a connection on %s: %s", listener->port.address,
           strerror(errno));
    evconnlistener_disable(acceptor);
    evtimer_add(listener->rested, &(struct timeval){.tv_sec = 1});
}

static void on_rested(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    evconnlistener_enable(((sk_listener *)context)->acceptor);
}

sk_listener *sk_listener_create(sk_loop *loop, const sk_credentials *credentials, const char *address,
                                const sk_link_handlers *handlers, void *context, sk_error *error) {
    sk_port port;
    if (!sk_port_open(&port, address, error))
        return NULL;
    if (!port.loopback && !credentials->tls && !credentials->allow_insecure) {
        close(port.descriptor);
        sk_fail(error, SK_STATE_FORBIDDEN,
                "refusing to open the cluster port %s beyond loopback without --secret-file", address);
        sk_hint(error, "Give every process the same --secret-file, or accept the risk with "
                       "--allow-insecure-network.");
        return NULL;
    }
    sk_listener *listener = sk_allocate(sizeof *listener);
    *listener = (sk_listener){loop, credentials, *handlers, context, port};
    listener->acceptor =
        evconnlistener_new(sk_loop_base(loop), on_accept, listener,
                           LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, port.descriptor);
    evconnlistener_set_error_cb(listener->acceptor, on_accept_failed);
    listener->rested = evtimer_new(sk_loop_base(loop), on_rested, listener);
    return listener;
}

const char *sk_listener_address(const sk_listener *listener) {
    return listener->port.address;
}

void sk_listener_destroy(sk_listener *listener) {
    if (!listener)
        return;
    evconnlistener_free(listener->acceptor);
    event_free(listener->rested);
    sk_error error;
    sk_fail_as(&error, SK_ERROR_LOST, SK_STATE_CONNECTION, "this process is shutting down");
    while (!LIST_EMPTY(&listener->accepted.links))
        sk_link_fail(LIST_FIRST(&listener->accepted.links), &error);
    free(listener);
}
