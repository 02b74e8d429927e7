/* The listener, its limits and access rules, and the list of sessions. */
#include "coordinator/session/session.h"

#include "coordinator/wire/users.h"
#include "skein/log.h"
#include "skein/rpc.h"

#include <event2/event.h>
#include <event2/listener.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Beyond the limit there is room for clients to be told so, and for cancel requests. */
enum {
    DEFAULT_CONNECTIONS = 500,
    SPARE_CONNECTIONS = 200,
    KEEPALIVE_SECONDS = 30,
    KEEPALIVE_PROBES = 4
};

struct sk_clients {
    sk_coordinator *coordinator;
    sk_port port;
    struct evconnlistener *listener;
    struct event *resume;
    SSL_CTX *tls;
    sk_users users;
    LIST_HEAD(, sk_session) sessions;
    uint32_t connected;
    uint32_t admitted;
    uint32_t limit;
    uint32_t last_id;
};

const char *sk_clients_address(const sk_clients *clients) {
    return clients->port.address;
}

struct ssl_ctx_st *sk_clients_tls(const sk_clients *clients) {
    return clients->tls;
}

const sk_users *sk_clients_users(const sk_clients *clients) {
    return &clients->users;
}

static bool is_exposed(const sk_clients *clients) {
    return !clients->port.loopback && !clients->coordinator->options->security.allow_insecure;
}

bool sk_clients_need_tls(const sk_clients *clients) {
    return clients->tls != NULL && !clients->coordinator->options->security.allow_insecure;
}

/* Removing the last user must not open a port that others can reach. */
bool sk_clients_need_password(const sk_clients *clients) {
    return is_exposed(clients) || sk_users_exist(&clients->users);
}

bool sk_clients_check_password(sk_clients *clients, const char *user, const char *password) {
    sk_verifier verifier = sk_users_find(&clients->users, user);
    return sk_verifier_matches(&verifier, password);
}

bool sk_clients_admit(sk_clients *clients, sk_session *session, sk_error *error) {
    uint32_t secret;
    if (clients->admitted >= clients->limit) {
        sk_fail(error, "53300", "too many clients: the limit is %u", clients->limit);
        return sk_hint(error, "Close a connection, or raise the coordinator's --max-connections.");
    }
    if (RAND_bytes((unsigned char *)&secret, sizeof secret) != 1) {
        return sk_fail(error, SK_STATE_INTERNAL, "no random numbers are available");
    }
    clients->last_id = clients->last_id % INT32_MAX + 1;
    session->cancel_key = (uint64_t)clients->last_id << 32 | secret;
    clients->admitted++;
    return true;
}

void sk_clients_remove(sk_clients *clients, sk_session *session) {
    LIST_REMOVE(session, link);
    clients->connected--;
    clients->admitted -= session->cancel_key != 0;
}

void sk_clients_cancel(sk_clients *clients, uint64_t key) {
    sk_session *session;
    LIST_FOREACH (session, &clients->sessions, link) {
        if (session->login == NULL && session->cancel_key == key) {
            sk_session_interrupt(session, "user request");
        }
    }
}

void sk_clients_adopt(sk_clients *clients, int descriptor) {
    sk_session *session = sk_session_create(clients->coordinator, clients, descriptor);
    if (session != NULL) {
        LIST_INSERT_HEAD(&clients->sessions, session, link);
        clients->connected++;
    }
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
    if (clients->connected >= (uint64_t)clients->limit + SPARE_CONNECTIONS) {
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

static bool load_certificate(sk_clients *clients, const sk_security_options *security, sk_error *error) {
    if (security->certificate == NULL && security->key == NULL) {
        return true;
    }
    if (security->certificate == NULL || security->key == NULL) {
        return sk_fail(error, SK_STATE_BAD_VALUE, "--tls-cert and --tls-key must be given together");
    }
    SSL_CTX *tls = clients->tls = SSL_CTX_new(TLS_server_method());
    const char *bad = NULL;
    if (tls == NULL || SSL_CTX_use_certificate_chain_file(tls, security->certificate) != 1) {
        bad = security->certificate;
    } else {
        SSL_CTX_set_default_passwd_cb_userdata(tls, ""); /* fail on an encrypted key instead of prompting */
        if (SSL_CTX_use_PrivateKey_file(tls, security->key, SSL_FILETYPE_PEM) != 1 ||
            SSL_CTX_check_private_key(tls) != 1) {
            bad = security->key;
        }
    }
    if (bad != NULL) {
        unsigned long code = ERR_get_error();
        const char *reason =
            ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
        return sk_fail(error, SK_STATE_BAD_VALUE, "cannot use %s for TLS: %s", bad,
                       reason != NULL ? reason : "it is not in PEM format");
    }
    SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF);
    return true;
}

static bool check_exposure(const sk_clients *clients, sk_error *error) {
    if (!is_exposed(clients) || (clients->tls != NULL && sk_users_exist(&clients->users))) {
        return true;
    }
    sk_fail(error, SK_STATE_FORBIDDEN, "refusing to listen for clients on %s, beyond loopback, without %s",
            clients->coordinator->options->listen, clients->tls == NULL ? "TLS" : "a user and a password");
    return sk_hint(error,
                   "Give --tls-cert and --tls-key and add a user with `skein user add`, or accept the risk "
                   "with --allow-insecure-network.");
}

sk_clients *sk_clients_create(sk_coordinator *coordinator, sk_error *error) {
    const sk_coordinator_options *options = coordinator->options;
    struct event_base *base = sk_loop_base(coordinator->loop);
    sk_clients *clients = sk_allocate(sizeof *clients);
    clients->coordinator = coordinator;
    clients->limit = options->max_connections > 0 ? options->max_connections : DEFAULT_CONNECTIONS;
    clients->resume = evtimer_new(base, on_resume, clients);
    if (sk_users_open(&clients->users, options->state, error) &&
        load_certificate(clients, &options->security, error) &&
        sk_port_open(&clients->port, options->listen, error)) {
        unsigned flags = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC;
        clients->listener = evconnlistener_new(base, on_accept, clients, flags, 0, clients->port.descriptor);
        if (clients->listener == NULL) {
            sk_fail_system(error, "cannot listen on %s", options->listen);
            close(clients->port.descriptor);
        } else if (check_exposure(clients, error)) {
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
    sk_session *session;
    LIST_FOREACH (session, &clients->sessions, link) {
        sk_session_close(session, &farewell);
    }
}

void sk_clients_destroy(sk_clients *clients) {
    if (clients == NULL) {
        return;
    }
    sk_clients_stop(clients);
    while (!LIST_EMPTY(&clients->sessions)) {
        sk_session_destroy(LIST_FIRST(&clients->sessions));
    }
    event_free(clients->resume);
    SSL_CTX_free(clients->tls);
    sk_users_close(&clients->users);
    free(clients);
}
