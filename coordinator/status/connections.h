/*
 * Limits the HTTP port's connections, which this libevent cannot. At the limit a new one takes the place of
 * the one that has been idle longest, so that connections which say nothing never keep a health check out.
 */
#ifndef SKEIN_COORDINATOR_STATUS_CONNECTIONS_H
#define SKEIN_COORDINATOR_STATUS_CONNECTIONS_H

#include <event2/http.h>
#include <stdbool.h>

enum {
    SK_MOST_HTTP_CONNECTIONS = 256
};

typedef struct sk_http_connections sk_http_connections;
struct ssl_ctx_st;

/* Makes the server's connections from now on, with TLS unless that is NULL. */
sk_http_connections *sk_http_connections_create(struct event_base *base, struct evhttp *server,
                                                struct ssl_ctx_st *tls);
/* After the server has been freed. Takes NULL. */
void sk_http_connections_destroy(sk_http_connections *all);
/* Notes that the request's connection has been used. While `busy` it is never closed for another. */
void sk_http_connections_use(sk_http_connections *all, struct evhttp_request *request, bool busy);

#endif
