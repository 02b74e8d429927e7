#include "coordinator/wire/connection.h"

#include "coordinator/statement/change.h"
#include "coordinator/statement/portal.h"
#include "coordinator/statement/transaction.h"

#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>

enum {
    FAREWELL_MILLISECONDS = 2000
};

/* Reading goes on while a statement runs, since that is how a dropped client is noticed. */
void sk_connection_attach(sk_connection *connection, struct bufferevent *socket) {
    connection->socket = socket;
    connection->session.in = bufferevent_get_input(socket);
    connection->session.out = bufferevent_get_output(socket);
    bufferevent_setwatermark(socket, EV_READ, 0, SK_LARGEST_MESSAGE + SK_MESSAGE_HEADER_SIZE);
    bufferevent_setwatermark(socket, EV_WRITE, SK_OUTPUT_LIMIT / 2, 0);
    bufferevent_set_max_single_write(socket, SK_OUTPUT_LIMIT);
    bufferevent_enable(socket, EV_READ | EV_WRITE);
}

bool sk_connection_start_tls(sk_connection *connection, sk_error *error) {
    SSL *tls = SSL_new(connection->all->access.tls);
    struct bufferevent *socket =
        tls == NULL ? NULL
                    : bufferevent_openssl_socket_new(bufferevent_get_base(connection->socket), -1, tls,
                                                     BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
    if (socket == NULL) {
        return sk_fail(error, SK_STATE_RESOURCES, "TLS could not be started");
    }
    SSL_set_app_data(tls, connection);
    bufferevent_data_cb on_data;
    bufferevent_event_cb on_event;
    bufferevent_getcb(connection->socket, &on_data, NULL, &on_event, NULL);
    bufferevent_setcb(socket, on_data, on_data, on_event, connection);
    evutil_socket_t descriptor = bufferevent_getfd(connection->socket);
    bufferevent_disable(connection->socket, EV_READ | EV_WRITE);
    bufferevent_setfd(connection->socket, -1);
    bufferevent_free(connection->socket);
    bufferevent_setfd(socket, descriptor);
    sk_connection_attach(connection, socket);
    connection->encrypted = true;
    return true;
}

bool sk_connection_admit(sk_connection *connection, sk_error *error) {
    sk_connections *all = connection->all;
    uint32_t secret;
    if (all->admitted >= all->limit) {
        sk_fail(error, "53300", "too many clients: the limit is %u", all->limit);
        return sk_hint(error, "Close a connection, or raise the coordinator's --max-connections.");
    }
    if (RAND_bytes((unsigned char *)&secret, sizeof secret) != 1) {
        return sk_fail(error, SK_STATE_INTERNAL, "no random numbers are available");
    }
    all->last_process = all->last_process % INT32_MAX + 1;
    connection->cancel_key = (uint64_t)all->last_process << 32 | secret;
    connection->session.process = all->last_process;
    sk_activity_open(&connection->session, &all->sessions);
    all->admitted++;
    return true;
}

void sk_connection_send_ready(sk_connection *connection) {
    sk_session *session = &connection->session;
    if (session->status == SK_IDLE) {
        session->current.portal = NULL;
        sk_portals_end(session, SK_CLOSE_AT_COMMIT);
    }
    sk_activity_rest(session);
    sk_variables_report(session->out, &session->variables, &session->reported);
    session->reported = session->variables;
    sk_buffer body = {0};
    sk_wire_add(&body, session->status, 1);
    sk_send(session->out, 'Z', &body);
}

void sk_connection_interrupt(sk_connection *connection, const char *reason) {
    if (connection->message.present) {
        sk_fail(&connection->session.current.interruption, SK_STATE_CANCELLED,
                "canceling statement due to %s", reason);
        sk_session_wake(&connection->session);
    }
}

void sk_connection_signal(sk_session *session, sk_signal signal) {
    sk_connection *connection = (sk_connection *)((char *)session - offsetof(sk_connection, session));
    if (signal == SK_SIGNAL_CANCEL) {
        sk_connection_interrupt(connection, "user request");
        return;
    }
    sk_error farewell;
    sk_fail(&farewell, "57P01", "terminating connection due to administrator command");
    sk_connection_close(connection, &farewell);
}

void sk_connections_cancel(sk_connections *all, uint64_t key) {
    sk_connection *connection;
    LIST_FOREACH (connection, &all->list, link) {
        if (connection->login == NULL && connection->cancel_key == key) {
            sk_connection_interrupt(connection, "user request");
        }
    }
}

void sk_connection_close(sk_connection *connection, const sk_error *farewell) {
    sk_session *session = &connection->session;
    if (connection->closing) {
        return;
    }
    connection->closing = true;
    sk_activity_close(session, farewell);
    if (farewell != NULL) {
        sk_send_report(session->out, "FATAL", farewell);
    }
    sk_session_set_deadline(session, FAREWELL_MILLISECONDS);
    sk_session_wake(session);
    sk_job_release(&session->current.job);
    sk_pending_release(&session->current.change);
    session->current.portal = NULL;
    sk_portals_end(session, SK_CLOSE_ALL);
    sk_transaction_abandon(session);
}
