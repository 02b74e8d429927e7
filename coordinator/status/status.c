/* The HTTP server, and who may ask it what. */
#include "coordinator/status/status.h"

#include "coordinator/roles/role.h"
#include "coordinator/status/connections.h"
#include "coordinator/status/routes.h"
#include "coordinator/wire/password_check.h"
#include "skein/rpc.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    IDLE_SECONDS = 15,
    LARGEST_HEADERS = 64 << 10,
    LARGEST_BODY = 4 << 10,
};

struct sk_status {
    const sk_backend *backend;
    const sk_access *access;
    struct evhttp *server;
    sk_port port;
    sk_http_connections *connections;
    sk_password_checks *password_checks;
    bool stopping;

    /* A standby has no other parts, and so has these of its own. */
    bool is_standby;
    sk_backend standby_backend;
    sk_access standby_access;
};

/* A request whose route is known. */
typedef struct {
    sk_status *status;
    struct evhttp_request *request;
    const sk_route *route;
    uint64_t query;
    char *user; /* NULL if none is asked for */
} routed_request;

static const char *const fixed_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
     "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

static const char *header(struct evhttp_request *request, const char *name) {
    return evhttp_find_header(evhttp_request_get_input_headers(request), name);
}

static void send_reply(struct evhttp_request *request, sk_reply *reply) {
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    for (size_t i = 0; i < SK_COUNT(fixed_headers); i++)
        evhttp_add_header(headers, fixed_headers[i][0], fixed_headers[i][1]);
    evhttp_add_header(headers, "Content-Type", reply->type);
    if (reply->code == 401)
        evhttp_add_header(headers, "WWW-Authenticate", "Basic realm=\"Skein\", charset=\"UTF-8\"");
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), reply->body.data, reply->body.size);
    sk_buffer_free(&reply->body);
    evhttp_send_reply(request, reply->code, NULL, NULL);
}

static void refuse(struct evhttp_request *request, int code, const char *message) {
    sk_reply reply = {0};
    sk_reply_error(&reply, code, message);
    send_reply(request, &reply);
}

static void answer(const routed_request *routed, uint32_t role) {
    sk_reply reply = {.code = 200};
    routed->route->answer(&(sk_route_call){routed->status->backend, routed->query, routed->user, role},
                          &reply);
    send_reply(routed->request, &reply);
}

/* ---- Other sites ---- */

/* The host of HOST, HOST:PORT or [HOST]:PORT, on the heap. */
static char *host_of(const char *address) {
    bool bracketed = *address == '[';
    return sk_format("%.*s", (int)strcspn(address + bracketed, bracketed ? "]" : ":"), address + bracketed);
}

/*
 * A site can point a name of its own at this address, and its scripts may then read the answers. With no
 * password to stop that, only numbers and names that no stranger controls will do.
 */
static bool is_own_host(const sk_status *status, const char *address) {
    char *host = host_of(address);
    char *configured = host_of(status->backend->options->http);
    char machine[256] = "";
    struct in6_addr number;
    bool own = inet_pton(AF_INET, host, &number) == 1 || inet_pton(AF_INET6, host, &number) == 1 ||
               strcasecmp(host, "localhost") == 0 || strcasecmp(host, configured) == 0 ||
               (gethostname(machine, sizeof machine - 1) == 0 && strcasecmp(host, machine) == 0);
    free(host);
    free(configured);
    return own;
}

/* A browser sends this header to another site only with that site's consent, which is never given here. */
static bool is_deliberate(struct evhttp_request *request) {
    const char *site = header(request, "Sec-Fetch-Site");
    return header(request, "X-Skein-Request") && (!site || strcmp(site, "same-origin") == 0);
}

/* ---- Passwords ---- */

static bool is_exposed(const sk_status *status) {
    return !status->port.loopback && !status->backend->options->security.allow_insecure;
}

/* This port may face the network while the SQL port does not, and removing the last user must not open it. */
static bool needs_password(const sk_status *status) {
    return is_exposed(status) || sk_access_needs_password(status->access);
}

static char *basic_credentials(struct evhttp_request *request) {
    static const char scheme[] = "Basic ";
    const char *value = header(request, "Authorization");
    if (!value || strncasecmp(value, scheme, strlen(scheme)) != 0)
        return NULL;
    value += strlen(scheme);
    char *decoded = sk_allocate(strlen(value) + 1);
    if (EVP_DecodeBlock((unsigned char *)decoded, (const unsigned char *)value, (int)strlen(value)) > 0 &&
        strchr(decoded, ':'))
        return decoded;
    free(decoded);
    return NULL;
}

/* If the client has left meanwhile, libevent has kept the request, and frees it on any reply. */
static void password_checked(void *context, uint32_t role, const sk_error *error) {
    routed_request *routed = context;
    sk_http_connections_use(routed->status->connections, routed->request, false);
    if (error == NULL)
        answer(routed, role);
    else
        refuse(routed->request,
               strcmp(error->sqlstate, "28P01") == 0   ? 401
               : strcmp(error->sqlstate, "53300") == 0 ? 503
                                                       : 403,
               error->message);
    free(routed->user);
    free(routed);
}

static void answer_if_known(routed_request routed) {
    char *password = basic_credentials(routed.request);
    if (!password) {
        refuse(routed.request, 401, "give the user and password that you use for SQL");
        return;
    }
    char *address = "";
    evhttp_connection_get_peer(evhttp_request_get_connection(routed.request), &address, &(ev_uint16_t){0});
    routed_request *waiting = sk_allocate(sizeof *waiting);
    *waiting = routed;
    waiting->user = strsep(&password, ":");
    sk_http_connections_use(routed.status->connections, routed.request, true);
    sk_password_check(routed.status->password_checks, (sk_login_source){address, waiting->user}, password,
                      password_checked, waiting);
}

static void on_request(struct evhttp_request *request, void *context) {
    routed_request routed = {.status = context, .request = request};
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    const char *host = header(request, "Host");
    routed.route = sk_route_find(path ? path : "", &routed.query);
    sk_http_connections_use(routed.status->connections, request, false);
    if (routed.status->stopping)
        refuse(request, 503, "the coordinator is stopping");
    else if (routed.status->is_standby && (!path || strcmp(path, "/healthz") != 0))
        refuse(request, 503, "this coordinator is a standby");
    else if (!routed.route)
        refuse(request, 404, "no such path");
    else if (routed.route->changes != (evhttp_request_get_command(request) == EVHTTP_REQ_POST))
        refuse(request, 405, routed.route->changes ? "this path takes POST" : "this path takes GET");
    else if (routed.route->changes && !is_deliberate(request))
        refuse(request, 403, "a change needs the header X-Skein-Request, and may not come from another site");
    else if (!routed.route->open && needs_password(routed.status))
        answer_if_known(routed);
    else if (!routed.route->open && host && !is_own_host(routed.status, host))
        refuse(request, 403, "the Host header must be an IP address, localhost, or the name given to --http");
    else
        answer(&routed, routed.route->open ? SK_ROLE_PUBLIC : SK_ROLE_DATABASE_OWNER);
}

/* ---- The server ---- */

static bool check_exposure(const sk_status *status, sk_error *error) {
    if (!is_exposed(status) || (status->access->tls && sk_access_needs_password(status->access)))
        return true;
    sk_fail(error, SK_STATE_FORBIDDEN,
            "refusing to serve the status page on %s, beyond loopback, without TLS and users",
            status->port.address);
    return sk_hint(error,
                   "Give --tls-cert and --tls-key and run skein user add, or give --allow-insecure-network.");
}

static bool start_server(sk_status *status, sk_error *error) {
    status->server = evhttp_new(sk_loop_base(status->backend->loop));
    if (!status->server || evhttp_accept_socket(status->server, status->port.descriptor) != 0)
        return sk_fail_system(error, "cannot serve HTTP on %s", status->port.address);
    evhttp_set_timeout(status->server, IDLE_SECONDS);
    evhttp_set_max_headers_size(status->server, LARGEST_HEADERS);
    evhttp_set_max_body_size(status->server, LARGEST_BODY);
    evhttp_set_allowed_methods(status->server, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_POST);
    evhttp_set_gencb(status->server, on_request, status);
    status->connections =
        sk_http_connections_create(sk_loop_base(status->backend->loop), status->server, status->access->tls);
    status->password_checks = sk_password_checks_create(status->access);
    return true;
}

static sk_status *open_port(sk_status *status, sk_error *error) {
    if (sk_port_open(&status->port, status->backend->options->http, error)) {
        if ((status->is_standby || check_exposure(status, error)) && start_server(status, error))
            return status;
        close(status->port.descriptor);
    }
    sk_status_destroy(status);
    return NULL;
}

sk_status *sk_status_create(const sk_backend *backend, const sk_access *access, sk_error *error) {
    sk_status *status = sk_allocate(sizeof *status);
    status->backend = backend;
    status->access = access;
    return open_port(status, error);
}

sk_status *sk_status_create_standby(sk_loop *loop, const sk_coordinator_options *options, sk_error *error) {
    sk_status *status = sk_allocate(sizeof *status);
    *status = (sk_status){&status->standby_backend, &status->standby_access, .is_standby = true,
                          .standby_backend = {options, loop}};
    if (sk_access_open(&status->standby_access, status->backend, error))
        return open_port(status, error);
    sk_status_destroy(status);
    return NULL;
}

const char *sk_status_address(const sk_status *status) {
    return status->port.address;
}

void sk_status_stop(sk_status *status) {
    status->stopping = true;
    sk_password_checks_stop(status->password_checks);
}

void sk_status_destroy(sk_status *status) {
    if (!status)
        return;
    if (status->server)
        evhttp_free(status->server);
    sk_http_connections_destroy(status->connections);
    free(status->password_checks);
    if (status->is_standby)
        sk_access_close(&status->standby_access);
    free(status);
}
