#include "coordinator/status/connections.h"

#include "skein/arena.h"

#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <sys/queue.h>

typedef struct connection {
    TAILQ_ENTRY(connection) link;
    sk_http_connections *all;
    struct bufferevent *stream; /* a reference, until `http` is known */
    struct evhttp_connection *http;
    bool busy;
} connection;

struct sk_http_connections {
    SSL_CTX *tls;
    struct event *admit;
    TAILQ_HEAD(, connection) accepted;
    TAILQ_HEAD(, connection) admitted; /* the least recently used first */
    size_t count;
};

static void on_closed(struct evhttp_connection *http, void *context) {
    (void)http;
    connection *closed = context;
    TAILQ_REMOVE(&closed->all->admitted, closed, link);
    closed->all->count--;
    free(closed);
}

static void make_room(sk_http_connections *all) {
    connection *idle = TAILQ_FIRST(&all->admitted);
    while (idle != NULL && idle->busy)
        idle = TAILQ_NEXT(idle, link);
    if (idle != NULL && all->count > SK_MOST_HTTP_CONNECTIONS)
        evhttp_connection_free(idle->http);
}

/* libevent shows a connection only with its first request, but by now it is the argument of its stream's
 * callbacks. */
static void admit_accepted(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor;
    (void)what;
    sk_http_connections *all = context;
    for (connection *next = TAILQ_FIRST(&all->accepted); next != NULL;) {
        connection *accepted = next;
        void *http;
        next = TAILQ_NEXT(accepted, link);
        bufferevent_getcb(accepted->stream, NULL, NULL, NULL, &http);
        bufferevent_decref(accepted->stream);
        if (http == NULL) {
            free(accepted);
            continue;
        }
        *accepted = (connection){.all = all, .http = http};
        evhttp_connection_set_closecb(http, on_closed, accepted);
        TAILQ_INSERT_TAIL(&all->admitted, accepted, link);
        all->count++;
        make_room(all);
    }
    TAILQ_INIT(&all->accepted);
}

static struct bufferevent *make_stream(struct event_base *base, void *context) {
    sk_http_connections *all = context;
    connection *accepted = sk_allocate(sizeof *accepted);
    if (all->tls != NULL) {
        accepted->stream = bufferevent_openssl_socket_new(base, -1, SSL_new(all->tls),
                                                          BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
        bufferevent_openssl_set_allow_dirty_shutdown(accepted->stream, 1);
    } else {
        accepted->stream = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    }
    bufferevent_incref(accepted->stream);
    TAILQ_INSERT_TAIL(&all->accepted, accepted, link);
    event_active(all->admit, 0, 0);
    return accepted->stream;
}

sk_http_connections *sk_http_connections_create(struct event_base *base, struct evhttp *server,
                                                SSL_CTX *tls) {
    sk_http_connections *all = sk_allocate(sizeof *all);
    all->tls = tls;
    all->admit = event_new(base, -1, 0, admit_accepted, all);
    TAILQ_INIT(&all->accepted);
    TAILQ_INIT(&all->admitted);
    evhttp_set_bevcb(server, make_stream, all);
    return all;
}

void sk_http_connections_destroy(sk_http_connections *all) {
    if (all == NULL)
        return;
    admit_accepted(-1, 0, all);
    event_free(all->admit);
    free(all);
}

void sk_http_connections_use(sk_http_connections *all, struct evhttp_request *request, bool busy) {
    connection *used = TAILQ_FIRST(&all->admitted);
    while (used != NULL && used->http != evhttp_request_get_connection(request))
        used = TAILQ_NEXT(used, link);
    if (used == NULL)
        return;
    used->busy = busy;
    TAILQ_REMOVE(&all->admitted, used, link);
    TAILQ_INSERT_TAIL(&all->admitted, used, link);
}
