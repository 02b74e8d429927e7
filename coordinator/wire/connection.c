#include "coordinator/session/session.h"

#include "coordinator/statement/job.h"
#include "coordinator/statement/portal.h"
#include "skein/log.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>

enum {
    FAREWELL_MILLISECONDS = 2000,
    HEADER_SIZE = 5
};

static void set_deadline(sk_session *session, uint64_t milliseconds) {
    struct timeval delay = {(time_t)(milliseconds / 1000), (suseconds_t)(milliseconds % 1000 * 1000)};
    evtimer_add(session->deadline, &delay);
}

void sk_session_begin_statement(sk_session *session) {
    if (session->variables.timeout_milliseconds > 0) {
        set_deadline(session, session->variables.timeout_milliseconds);
    } else {
        evtimer_del(session->deadline);
    }
}

void sk_session_wake(sk_session *session) {
    event_active(session->wakeup, 0, 0);
}

void sk_session_interrupt(sk_session *session, const char *reason) {
    if (session->current.present) {
        sk_fail(&session->current.interruption, SK_STATE_CANCELLED, "canceling statement due to %s", reason);
        sk_session_wake(session);
    }
}

bool sk_session_has_room(const sk_session *session) {
    return evbuffer_get_length(session->out) < SK_OUTPUT_LIMIT;
}

void sk_session_notice(sk_session *session, const char *severity, const char *sqlstate, const char *message) {
    sk_error notice;
    sk_fail(&notice, sqlstate, "%s", message);
    sk_send_report(session->out, severity, &notice);
}

void sk_session_send_ready(sk_session *session) {
    if (session->status == SK_IDLE) {
        session->current.portal = NULL;
        sk_portals_end(session, SK_CLOSE_AT_COMMIT);
    }
    sk_variables_report(session->out, &session->variables, &session->reported);
    session->reported = session->variables;
    sk_buffer body = {0};
    sk_wire_add(&body, session->status, 1);
    sk_send(session->out, 'Z', &body);
}

sk_progress sk_session_check_zone(sk_session *session, const sk_variables *variables, sk_error *error) {
    if (strcmp(variables->settings.time_zone, session->variables.settings.time_zone) == 0) {
        return SK_DONE;
    }
    if (session->current.job == NULL) {
        session->current.job = sk_job_start(session, (sk_job_request){SK_JOB_CHECK_ZONE, variables, ""});
    }
    sk_progress progress = sk_job_wait(session->current.job, error);
    if (progress == SK_FAILED) {
        sk_fail(error, SK_STATE_BAD_VALUE, "invalid value for parameter \"TimeZone\": \"%s\"",
                variables->settings.time_zone);
        sk_hint(error, "Use a name such as UTC or Europe/Paris.");
    }
    if (progress != SK_WAITING) {
        sk_job_release(&session->current.job);
    }
    return progress;
}

static void end_message(sk_session *session) {
    sk_job_release(&session->current.job);
    sk_change_release(&session->current.change);
    sk_buffer_free(&session->current.body);
    memset(&session->current, 0, sizeof session->current);
    if (session->login == NULL && !session->closing) {
        evtimer_del(session->deadline);
    }
}

void sk_session_close(sk_session *session, const sk_error *farewell) {
    if (session->closing) {
        return;
    }
    session->closing = true;
    if (farewell != NULL) {
        sk_send_report(session->out, "FATAL", farewell);
    }
    set_deadline(session, FAREWELL_MILLISECONDS);
    sk_session_wake(session);
    sk_job_release(&session->current.job);
    sk_change_release(&session->current.change);
    session->current.portal = NULL;
    sk_portals_end(session, SK_CLOSE_ALL);
}

static sk_progress handle_terminate(sk_session *session, sk_reader message, sk_error *error) {
    sk_session_close(session, NULL);
    return sk_done_if(sk_read_end(&message, error));
}

static sk_progress handle_function_call(sk_session *session, sk_reader message, sk_error *error) {
    (void)session;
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
    {'S', true, NULL},
    {'H', false, NULL},
    {'X', false, handle_terminate},
    {'F', true, handle_function_call},
    {'d', false, NULL},
    {'c', false, NULL},
    {'f', false, NULL},
};

static sk_reader current_message(sk_session *session) {
    return (sk_reader){(const uint8_t *)sk_buffer_text(&session->current.body), session->current.body.size};
}

static void report_failure(sk_session *session, const sk_error *error) {
    sk_send_report(session->out, "ERROR", error);
    if (session->status == SK_IN_TRANSACTION) {
        session->status = SK_IN_FAILED_TRANSACTION;
    }
    if (session->current.portal != NULL) {
        sk_portal_abandon(session->current.portal);
    }
}

/* Fails only for what must end the session. */
static sk_progress handle_message(sk_session *session, sk_error *error) {
    char type = session->current.type;
    size_t row = 0;
    while (row < SK_COUNT(HANDLERS) && HANDLERS[row].type != type) {
        row++;
    }
    if (row == SK_COUNT(HANDLERS)) {
        return sk_done_if(sk_fail(error, SK_STATE_PROTOCOL, "invalid message type %d", type));
    }
    if (session->skipping && type != 'S' && type != 'X') {
        return SK_DONE;
    }
    sk_handler *handle = HANDLERS[row].handle;
    sk_progress progress = handle == NULL ? SK_DONE : handle(session, current_message(session), error);
    if (progress == SK_WAITING) {
        if (session->current.interruption.kind == SK_ERROR_NONE || session->current.change != NULL) {
            return SK_WAITING;
        }
        *error = session->current.interruption;
        progress = SK_FAILED;
    }
    if (progress == SK_FAILED) {
        report_failure(session, error);
    }
    session->skipping = progress == SK_FAILED && !HANDLERS[row].then_ready;
    if (HANDLERS[row].then_ready) {
        sk_session_send_ready(session);
    }
    return SK_DONE;
}

static sk_progress read_message(sk_session *session, sk_error *error) {
    struct evbuffer *in = bufferevent_get_input(session->socket);
    size_t typed = session->login == NULL || sk_login_has_begun(session->login);
    uint8_t header[HEADER_SIZE];
    if (!sk_session_has_room(session) || evbuffer_copyout(in, header, typed + 4) != (ev_ssize_t)typed + 4) {
        return SK_WAITING;
    }
    int64_t size = sk_wire_load(header + typed, 4) - 4;
    int limit = session->login == NULL ? SK_LARGEST_MESSAGE : SK_LARGEST_GREETING;
    if (size < 0 || size > limit) {
        return sk_done_if(sk_fail(error, size < 0 ? SK_STATE_PROTOCOL : SK_STATE_LIMIT,
                                  "invalid message length %lld: the limit is %d bytes", (long long)size,
                                  limit));
    }
    if (evbuffer_get_length(in) < typed + 4 + (size_t)size) {
        return SK_WAITING;
    }
    evbuffer_drain(in, typed + 4);
    evbuffer_remove(in, sk_buffer_reserve(&session->current.body, (size_t)size + 1), (size_t)size);
    session->current.body.size = (size_t)size;
    session->current.type = (char)(typed ? header[0] : 0);
    session->current.present = true;
    if (session->login == NULL) {
        sk_session_begin_statement(session);
    }
    return SK_DONE;
}

static void advance(sk_session *session) {
    while (!session->closing) {
        sk_error error = {0};
        sk_progress progress = session->current.present ? SK_DONE : read_message(session, &error);
        if (progress == SK_DONE) {
            progress = session->login != NULL ? sk_handle_login(session, current_message(session), &error)
                                              : handle_message(session, &error);
        }
        if (progress == SK_WAITING) {
            return;
        }
        end_message(session);
        if (progress == SK_FAILED) {
            sk_log(SK_LOG_INFO, 0, "closing a client's connection: %s", error.message);
            sk_session_close(session, &error);
        }
    }
    /* Closing with input unread would reset the connection, and the client could lose the last words. */
    struct evbuffer *in = bufferevent_get_input(session->socket);
    evbuffer_drain(in, evbuffer_get_length(in));
    if (evbuffer_get_length(session->out) == 0) {
        sk_session_destroy(session);
    }
}

static void on_wakeup(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor;
    (void)what;
    advance(context);
}

static void on_data(struct bufferevent *socket, void *context) {
    (void)socket;
    sk_session_wake(context);
}

static void on_event(struct bufferevent *socket, short what, void *context) {
    (void)socket;
    if (what & (BEV_EVENT_EOF | BEV_EVENT_ERROR)) {
        ERR_clear_error();
        sk_session_destroy(context);
    }
}

static void on_deadline(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor;
    (void)what;
    sk_session *session = context;
    if (session->closing) {
        sk_session_destroy(session);
    } else if (session->login == NULL) {
        sk_session_interrupt(session, "statement timeout");
    } else {
        sk_error error;
        sk_fail(&error, SK_STATE_CANCELLED, "the login was not completed in %d seconds", SK_LOGIN_SECONDS);
        sk_session_close(session, &error);
    }
}

/* Reading goes on while a statement runs, since that is how a dropped client is noticed. */
static void attach(sk_session *session, struct bufferevent *socket) {
    session->socket = socket;
    session->out = bufferevent_get_output(socket);
    bufferevent_setcb(socket, on_data, on_data, on_event, session);
    bufferevent_setwatermark(socket, EV_READ, 0, SK_LARGEST_MESSAGE + HEADER_SIZE);
    bufferevent_setwatermark(socket, EV_WRITE, SK_OUTPUT_LIMIT / 2, 0);
    bufferevent_set_max_single_write(socket, SK_OUTPUT_LIMIT);
    bufferevent_enable(socket, EV_READ | EV_WRITE);
}

bool sk_session_start_tls(sk_session *session, sk_error *error) {
    SSL *tls = SSL_new(sk_clients_tls(session->clients));
    struct bufferevent *socket =
        tls == NULL ? NULL
                    : bufferevent_openssl_socket_new(bufferevent_get_base(session->socket), -1, tls,
                                                     BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
    if (socket == NULL) {
        return sk_fail(error, SK_STATE_RESOURCES, "TLS could not be started");
    }
    evutil_socket_t descriptor = bufferevent_getfd(session->socket);
    bufferevent_disable(session->socket, EV_READ | EV_WRITE);
    bufferevent_setfd(session->socket, -1);
    bufferevent_free(session->socket);
    bufferevent_setfd(socket, descriptor);
    attach(session, socket);
    session->encrypted = true;
    return true;
}

sk_session *sk_session_create(sk_coordinator *coordinator, sk_clients *clients, int descriptor) {
    struct event_base *base = sk_loop_base(coordinator->loop);
    struct bufferevent *socket = bufferevent_socket_new(base, descriptor, BEV_OPT_CLOSE_ON_FREE);
    if (socket == NULL) {
        evutil_closesocket(descriptor);
        return NULL;
    }
    sk_session *session = sk_allocate(sizeof *session);
    session->coordinator = coordinator;
    session->clients = clients;
    session->login = sk_login_create();
    session->status = SK_IDLE;
    session->variables = sk_variables_defaults();
    session->wakeup = event_new(base, -1, 0, on_wakeup, session);
    session->deadline = evtimer_new(base, on_deadline, session);
    set_deadline(session, (uint64_t)SK_LOGIN_SECONDS * 1000);
    attach(session, socket);
    return session;
}

void sk_session_destroy(sk_session *session) {
    end_message(session);
    sk_portals_end(session, SK_CLOSE_ALL);
    sk_savepoints_clear(session);
    sk_prepared_close(session, NULL);
    sk_prepared_close(session, "");
    sk_login_destroy(session->login);
    sk_clients_remove(session->clients, session);
    bufferevent_free(session->socket);
    event_free(session->wakeup);
    event_free(session->deadline);
    free(session->user);
    free(session->database);
    free(session);
}
