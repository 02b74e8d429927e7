#include "coordinator/wire/clients.h"

#include "coordinator/wire/dispatch.h"
#include "skein/log.h"
#include "skein/rpc.h"

#include <event2/event.h>
#include <event2/listener.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

/* Beyond the limit there is room for clients to be told so, and for cancel requests. */
enum {
    DEFAULT_CONNECTIONS = 500,
    SPARE_CONNECTIONS = 200,
    KEEPALIVE_SECONDS = 30,
    KEEPALIVE_PROBES = 4
};

struct sk_clients {
    sk_port port;
    struct evconnlistener *listener;
    struct event *resume;
    sk_connections connections;
};

const char *sk_clients_address(const sk_clients *clients) {
    return clients->port.address;
}

const sk_access *sk_clients_access(const sk_clients *clients) {
    return &clients->connections.access;
}

void sk_clients_adopt(sk_clients *clients, int descriptor) {
    sk_connection_create(&clients->connections, descriptor);
}

static void set_option(int descriptor, int level, int option, int value) {
    (void)setsockopt(descriptor, level, option, &value, sizeof value);
}

static void on_accept(struct evconnlistener *listener, evutil_socket_t descriptor, struct sockaddr *peer,
                      int peer_size, void *context) {
    (void)listener;
    (void)peer;
    (void)peer_size;
    sk_clients *clients = context;
    if (clients->connections.connected >= (uint64_t)clients->connections.limit + SPARE_CONNECTIONS) {
        close(descriptor);
        return;
    }
    set_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_SECONDS);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_SECONDS);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES);
    sk_clients_adopt(clients, descriptor);
}

/* Out of descriptors, the listener would be readable again at once, for ever. */
static void on_accept_error(struct evconnlistener *listener, void *context) {
    sk_clients *clients = context;
    sk_error error;
    sk_fail_system(&error, "cannot accept a client");
    sk_log(SK_LOG_WARNING, 0, "%s", error.message);
    evconnlistener_disable(listener);
    evtimer_add(clients->resume, &(struct timeval){.tv_sec = 1});
}

static void on_resume(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor;
    (void)what;
    evconnlistener_enable(((sk_clients *)context)->listener);
}

sk_clients *sk_clients_create(const sk_backend *backend, sk_error *error) {
    const sk_coordinator_options *options = backend->options;
    struct event_base *base = sk_loop_base(backend->loop);
    sk_clients *clients = sk_allocate(sizeof *clients);
    clients->connections.backend = backend;
    clients->connections.sessions.signal = sk_connection_signal;
    clients->connections.limit =
        options->max_connections > 0 ? options->max_connections : DEFAULT_CONNECTIONS;
    clients->resume = evtimer_new(base, on_resume, clients);
    if (sk_access_open(&clients->connections.access, backend, error) &&
        sk_port_open(&clients->port, options->listen, error)) {
        unsigned flags = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC;
        clients->listener = evconnlistener_new(base, on_accept, clients, flags, 0, clients->port.descriptor);
        if (clients->listener == NULL) {
            sk_fail_system(error, "cannot listen on %s", options->listen);
            close(clients->port.descriptor);
        } else if (sk_access_check_port(&clients->connections.access, options->listen, clients->port.loopback,
                                        error)) {
            evconnlistener_set_error_cb(clients->listener, on_accept_error);
            return clients;
        }
    }
    sk_clients_destroy(clients);
    return NULL;
}

void sk_clients_stop(sk_clients *clients) {
    if (clients == NULL || clients->listener == NULL) {
        return;
    }
    evconnlistener_free(clients->listener);
    clients->listener = NULL;
    evtimer_del(clients->resume);
    sk_error farewell;
    sk_fail(&farewell, "57P01", "terminating connection because the coordinator is shutting down");
    sk_connection *connection;
    LIST_FOREACH (connection, &clients->connections.list, link) {
        sk_connection_close(connection, &farewell);
    }
}

void sk_clients_destroy(sk_clients *clients) {
    if (clients == NULL) {
        return;
    }
    sk_clients_stop(clients);
    while (!LIST_EMPTY(&clients->connections.list)) {
        sk_connection_destroy(LIST_FIRST(&clients->connections.list));
    }
    event_free(clients->resume);
    sk_access_close(&clients->connections.access);
    free(clients);
}
