/* One client's socket and the session behind it; and the list of them all. */
#ifndef SKEIN_WIRE_CONNECTION_H
#define SKEIN_WIRE_CONNECTION_H

#include "coordinator/session/activity.h"
#include "coordinator/wire/access.h"

enum {
    SK_LARGEST_GREETING = 10000, /* any message before the client is let in */
    SK_LARGEST_MESSAGE = 16 << 20,
    SK_MESSAGE_HEADER_SIZE = 5,
};

typedef struct {
    const sk_backend *backend;
    sk_access access;
    LIST_HEAD(, sk_connection) list;
    sk_sessions sessions; /* of those that are in, and not closing */
    uint32_t connected;
    uint32_t admitted;
    uint32_t limit;
    uint32_t last_process;
} sk_connections;

typedef struct sk_connection {
    LIST_ENTRY(sk_connection) link;
    sk_connections *all;
    sk_session session;
    struct bufferevent *socket;
    struct event *first_byte; /* NULL, or waits to see whether the client opens with TLS */
    struct sk_login *login;   /* NULL once the client is in */
    bool closing;
    bool encrypted;
    bool skipping;       /* after an error, until Sync */
    uint64_t cancel_key; /* 0 until the client is in */

    /* The message being handled. All of this is cleared when it ends. */
    struct {
        bool present;
        char type;
        sk_buffer body;
        uint64_t began; /* on the monotonic clock */
        sk_bytes sql;   /* what to log if it fails with no portal, once that is known */
        unsigned step;
        uint32_t offset; /* how far a simple query has got, in bytes and in characters */
        uint32_t characters;
    } message;
} sk_connection;

/* Handles one type of message. After SK_WAITING, it is called again with the same message. */
typedef sk_progress sk_handler(sk_connection *connection, sk_reader message, sk_error *error);

/* Takes over a socket whose callbacks are set. */
void sk_connection_attach(sk_connection *connection, struct bufferevent *socket);
bool sk_connection_start_tls(sk_connection *connection, sk_error *error) SK_CHECKED;
/* Counts it against the limit, and gives it its cancel key. */
bool sk_connection_admit(sk_connection *connection, sk_error *error) SK_CHECKED;
void sk_connection_send_ready(sk_connection *connection);
/* Fails the statement that is running, if there is one. */
void sk_connection_interrupt(sk_connection *connection, const char *reason);
/* For sk_sessions. */
void sk_connection_signal(sk_session *session, sk_signal signal);
void sk_connections_cancel(sk_connections *all, uint64_t key);
/* Stops its work, sends the error if there is one, and has the connection destroyed once that has left. */
void sk_connection_close(sk_connection *connection, const sk_error *farewell);

#endif
