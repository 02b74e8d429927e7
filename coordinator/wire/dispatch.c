#include "coordinator/wire/dispatch.h"

#include "coordinator/session/activity.h"
#include "coordinator/statement/change.h"
#include "coordinator/statement/portal.h"
#include "coordinator/statement/prepared.h"
#include "coordinator/statement/transaction.h"
#include "coordinator/wire/logging.h"
#include "coordinator/wire/login.h"
#include "coordinator/wire/protocol.h"
#include "skein/log.h"
#include "skein/units.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <openssl/err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    LOGIN_SECONDS = 30
};

static void end_message(sk_connection *connection) {
    sk_session *session = &connection->session;
    sk_job_release(&session->current.job);
    sk_pending_release(&session->current.change);
    sk_buffer_free(&connection->message.body);
    memset(&connection->message, 0, sizeof connection->message);
    memset(&session->current, 0, sizeof session->current);
    if (connection->login == NULL && !connection->closing) {
        evtimer_del(session->deadline);
    }
}

static sk_progress handle_terminate(sk_connection *connection, sk_reader message, sk_error *error) {
    sk_connection_close(connection, NULL);
    return sk_done_if(sk_read_end(&message, error));
}

static sk_progress handle_sync(sk_connection *connection, sk_reader message, sk_error *error) {
    (void)message;
    sk_buffer *last = &connection->session.activity.sql;
    connection->message.sql = (sk_bytes){(const uint8_t *)last->data, last->size};
    return sk_transaction_end_implicit(&connection->session, error);
}

static sk_progress handle_function_call(sk_connection *connection, sk_reader message, sk_error *error) {
    (void)connection;
    (void)message;
    return sk_done_if(sk_fail(error, SK_STATE_UNSUPPORTED, "the function call protocol is not supported"));
}

/* Output is never held back, so Flush has nothing to do; and copy data may trail a COPY that was refused. */
static const struct {
    char type;
    bool then_ready;
    sk_handler *handle;
} HANDLERS[] = {
    {'Q', true, sk_handle_query},
    {'P', false, sk_handle_parse},
    {'B', false, sk_handle_bind},
    {'D', false, sk_handle_describe},
    {'E', false, sk_handle_execute},
    {'C', false, sk_handle_close},
    {'S', true, handle_sync},
    {'H', false, NULL},
    {'X', false, handle_terminate},
    {'F', true, handle_function_call},
    {'d', false, NULL},
    {'c', false, NULL},
    {'f', false, NULL},
};

static sk_reader current_message(sk_connection *connection) {
    return (sk_reader){(const uint8_t *)sk_buffer_text(&connection->message.body),
                       connection->message.body.size};
}

static void report_failure(sk_session *session, const sk_error *error) {
    sk_send_report(session->out, "ERROR", error);
    if (session->current.portal != NULL) {
        sk_portal_abandon(session->current.portal);
    }
    sk_transaction_fail(session);
}

/* Fails only for what must end the session. */
static sk_progress handle_message(sk_connection *connection, sk_error *error) {
    sk_session *session = &connection->session;
    char type = connection->message.type;
    size_t row = 0;
    while (row < SK_COUNT(HANDLERS) && HANDLERS[row].type != type) {
        row++;
    }
    if (row == SK_COUNT(HANDLERS)) {
        return sk_done_if(sk_fail(error, SK_STATE_PROTOCOL, "invalid message type %d", type));
    }
    if (connection->skipping && type != 'S' && type != 'X') {
        return SK_DONE;
    }
    sk_handler *handle = HANDLERS[row].handle;
    sk_progress progress = handle == NULL ? SK_DONE : handle(connection, current_message(connection), error);
    if (progress == SK_WAITING) {
        if (session->current.interruption.kind == SK_ERROR_NONE ||
            (session->current.change != NULL && session->current.unstoppable)) {
            return SK_WAITING;
        }
        *error = session->current.interruption;
        progress = SK_FAILED;
    }
    if (progress == SK_FAILED) {
        sk_log_failure(connection, error);
        report_failure(session, error);
    }
    connection->skipping = progress == SK_FAILED && !HANDLERS[row].then_ready;
    if (HANDLERS[row].then_ready) {
        sk_connection_send_ready(connection);
    }
    return SK_DONE;
}

static sk_progress read_message(sk_connection *connection, sk_error *error) {
    struct evbuffer *in = bufferevent_get_input(connection->socket);
    size_t typed = connection->login == NULL || sk_login_has_begun(connection->login);
    uint8_t header[SK_MESSAGE_HEADER_SIZE];
    if (!sk_session_has_room(&connection->session) ||
        evbuffer_copyout(in, header, typed + 4) != (ev_ssize_t)typed + 4) {
        return SK_WAITING;
    }
    int64_t size = sk_wire_load(header + typed, 4) - 4;
    int limit = connection->login == NULL ? SK_LARGEST_MESSAGE : SK_LARGEST_GREETING;
    if (size < 0 || size > limit) {
        return sk_done_if(sk_fail(error, size < 0 ? SK_STATE_PROTOCOL : SK_STATE_LIMIT,
                                  "invalid message length %lld: the limit is %d bytes", (long long)size,
                                  limit));
    }
    if (evbuffer_get_length(in) < typed + 4 + (size_t)size) {
        return SK_WAITING;
    }
    evbuffer_drain(in, typed + 4);
    evbuffer_remove(in, sk_buffer_reserve(&connection->message.body, (size_t)size + 1), (size_t)size);
    connection->message.body.size = (size_t)size;
    connection->message.type = (char)(typed ? header[0] : 0);
    connection->message.present = true;
    connection->message.began = sk_monotonic_microseconds();
    if (connection->login == NULL) {
        sk_session_begin_statement(&connection->session);
    }
    return SK_DONE;
}

static void advance(sk_connection *connection) {
    while (!connection->closing) {
        sk_error error = {0};
        sk_progress progress = connection->message.present ? SK_DONE : read_message(connection, &error);
        if (progress == SK_DONE) {
            progress = connection->login != NULL
                           ? sk_handle_login(connection, current_message(connection), &error)
                           : handle_message(connection, &error);
        }
        if (progress == SK_WAITING) {
            return;
        }
        end_message(connection);
        if (progress == SK_FAILED) {
            sk_log(SK_LOG_INFO, 0, "closing a client's connection: %s", error.message);
            sk_connection_close(connection, &error);
        }
    }
    /* Closing with input unread would reset the connection, and the client could lose the last words. */
    struct evbuffer *in = bufferevent_get_input(connection->socket);
    evbuffer_drain(in, evbuffer_get_length(in));
    if (evbuffer_get_length(connection->session.out) == 0) {
        sk_connection_destroy(connection);
    }
}

static void on_wakeup(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor;
    (void)what;
    advance(context);
}

static void on_data(struct bufferevent *socket, void *context) {
    (void)socket;
    sk_session_wake(&((sk_connection *)context)->session);
}

static void on_event(struct bufferevent *socket, short what, void *context) {
    (void)socket;
    if (what & (BEV_EVENT_EOF | BEV_EVENT_ERROR)) {
        ERR_clear_error();
        sk_connection_destroy(context);
    }
}

static void on_deadline(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor;
    (void)what;
    sk_connection *connection = context;
    if (connection->closing) {
        sk_connection_destroy(connection);
    } else if (connection->login == NULL && sk_session_has_group_timeout(&connection->session)) {
        char reason[SK_LONGEST_ROLE_NAME + 40];
        snprintf(reason, sizeof reason, "the timeout of resource group \"%s\"",
                 connection->session.group.name);
        sk_connection_interrupt(connection, reason);
    } else if (connection->login == NULL) {
        sk_connection_interrupt(connection, "statement timeout");
    } else {
        sk_error error;
        sk_fail(&error, SK_STATE_CANCELLED, "the login was not completed in %d seconds", LOGIN_SECONDS);
        sk_connection_close(connection, &error);
    }
}

/* A TLS record starts with 22, which as a startup packet's length would be far too great. */
static void on_first_byte(evutil_socket_t descriptor, short what, void *context) {
    (void)what;
    sk_connection *connection = context;
    uint8_t first = 0;
    sk_error error;
    if (recv(descriptor, &first, 1, MSG_PEEK) != 1 || first != 22) {
        bufferevent_enable(connection->socket, EV_READ);
    } else if (!sk_connection_start_tls(connection, &error)) {
        sk_connection_destroy(connection);
    }
}

void sk_connection_create(sk_connections *all, int descriptor) {
    struct event_base *base = sk_loop_base(all->backend->loop);
    struct bufferevent *socket = bufferevent_socket_new(base, descriptor, BEV_OPT_CLOSE_ON_FREE);
    if (socket == NULL) {
        evutil_closesocket(descriptor);
        return;
    }
    sk_connection *connection = sk_allocate(sizeof *connection);
    connection->all = all;
    connection->login = sk_login_create();
    sk_session *session = &connection->session;
    session->backend = all->backend;
    session->status = SK_IDLE;
    sk_activity_locate(session, descriptor);
    session->variables = sk_variables_defaults();
    session->wakeup = event_new(base, -1, 0, on_wakeup, connection);
    session->deadline = evtimer_new(base, on_deadline, connection);
    sk_session_set_deadline(session, (uint64_t)LOGIN_SECONDS * 1000);
    bufferevent_setcb(socket, on_data, on_data, on_event, connection);
    sk_connection_attach(connection, socket);
    if (all->access.tls != NULL) {
        bufferevent_disable(socket, EV_READ);
        connection->first_byte = event_new(base, descriptor, EV_READ, on_first_byte, connection);
        event_add(connection->first_byte, NULL);
    }
    LIST_INSERT_HEAD(&all->list, connection, link);
    all->connected++;
}

void sk_connection_destroy(sk_connection *connection) {
    sk_session *session = &connection->session;
    sk_activity_close(session, NULL);
    end_message(connection);
    sk_portals_end(session, SK_CLOSE_ALL);
    sk_transaction_abandon(session);
    sk_prepared_close(session, NULL);
    sk_prepared_close(session, "");
    sk_login_destroy(connection->login);
    LIST_REMOVE(connection, link);
    connection->all->connected--;
    connection->all->admitted -= connection->cancel_key != 0;
    if (connection->first_byte != NULL) {
        event_free(connection->first_byte);
    }
    bufferevent_free(connection->socket);
    event_free(session->wakeup);
    event_free(session->deadline);
    free(session->user);
    free(session->database);
    free(connection);
}
