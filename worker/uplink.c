#include "worker/uplink.h"

#include "skein/log.h"
#include "skein/units.h"
#include "worker/queries.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/util.h>
#include <stdlib.h>

enum {
    HEARTBEAT_MILLISECONDS = 500,
    SILENCE_MILLISECONDS = 5000,
    WELCOME_MILLISECONDS = 15000, /* the coordinator takes its time when another worker has this name */
    FIRST_RETRY_MILLISECONDS = 10,
    LAST_RETRY_MILLISECONDS = 500,
};

struct sk_uplink {
    sk_worker *worker;
    sk_error *refusal;
    uint64_t instance;
    sk_link *link;
    bool complained;     /* about the present outage */
    struct event *timer; /* for the next heartbeat, or the next try to connect */
    unsigned retry_milliseconds;
};

static void set_timer(sk_uplink *uplink, unsigned milliseconds) {
    event_add(uplink->timer, &(struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000});
}

static void beat(sk_uplink *uplink) {
    sk_worker_send_heartbeat(uplink->worker);
    set_timer(uplink, HEARTBEAT_MILLISECONDS);
}

static void on_closed(void *context, sk_link *link, const sk_error *error) {
    sk_uplink *uplink = context;
    sk_worker *worker = uplink->worker;
    sk_file_server_forget(worker->files, link);
    bool welcomed = worker->coordinator != NULL;
    bool refused = error->kind == SK_ERROR_FINAL && !welcomed;
    if (!refused && !uplink->complained)
        sk_log(welcomed ? SK_LOG_WARNING : SK_LOG_INFO, 0, "%s the coordinator at %s: %s",
               welcomed ? "lost" : "waiting for", worker->options.coordinator, error->message);
    uplink->complained = true;
    uplink->link = NULL;
    worker->coordinator = NULL;
    sk_queries_drop(worker);
    if (refused) {
        *uplink->refusal = *error;
        event_base_loopbreak(sk_loop_base(worker->executor.loop));
        return;
    }
    set_timer(uplink, uplink->retry_milliseconds);
    uplink->retry_milliseconds = SK_MIN(2 * uplink->retry_milliseconds, LAST_RETRY_MILLISECONDS);
}

static void welcome(sk_uplink *uplink) {
    const sk_worker_options *options = &uplink->worker->options;
    sk_log(SK_LOG_INFO, 0, "joined the coordinator at %s", options->coordinator);
    uplink->worker->coordinator = uplink->link;
    uplink->complained = false;
    uplink->retry_milliseconds = FIRST_RETRY_MILLISECONDS;
    sk_link_set_timeout(uplink->link, SILENCE_MILLISECONDS);
    beat(uplink);
    sk_sources_connected(uplink->worker->executor.sources);
}

static void on_message(void *context, sk_link *link, const sk_message *message, struct evbuffer *payload) {
    sk_uplink *uplink = context;
    switch (message->kind) {
    case SK_MESSAGE_WELCOME:
        welcome(uplink);
        break;
    case SK_MESSAGE_REFUSED:
        uplink->worker->coordinator = NULL;
        sk_link_close(link);
        on_closed(uplink, link, &message->failure.error);
        break;
    case SK_MESSAGE_GRANTS:
        SK_EACH (grant, message->grants)
            sk_object_grant(grant);
        break;
    case SK_MESSAGE_FILE_REQUEST:
        sk_file_server_receive(uplink->worker->files, link, message);
        break;
    case SK_MESSAGE_NOTE:
        sk_sources_receive(uplink->worker->executor.sources,
                           (sk_bytes){evbuffer_pullup(payload, -1), evbuffer_get_length(payload)});
        break;
    default:
        sk_queries_receive(uplink->worker, message);
        break;
    }
}

static void dial(sk_uplink *uplink) {
    static const sk_link_handlers HANDLERS = {.message = on_message, .closed = on_closed};
    const sk_worker_options *options = &uplink->worker->options;
    const sk_transport *transport = &uplink->worker->transport;
    sk_message registration = {.kind = SK_MESSAGE_REGISTER,
                               .registration = {.name = options->name,
                                                .address = options->advertise,
                                                .engine_version = duckdb_library_version(),
                                                .instance = uplink->instance,
                                                .threads = options->threads,
                                                .memory = options->memory}};
    uplink->link =
        sk_link_connect(transport->loop, transport->credentials, options->coordinator, &HANDLERS, uplink);
    sk_link_set_timeout(uplink->link, WELCOME_MILLISECONDS);
    sk_link_send(uplink->link, &registration, NULL);
}

static void on_timer(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    sk_uplink *uplink = context;
    if (uplink->link == NULL)
        dial(uplink);
    else if (uplink->worker->coordinator != NULL)
        beat(uplink);
}

sk_uplink *sk_uplink_create(sk_worker *worker, sk_error *refusal) {
    sk_uplink *uplink = sk_allocate(sizeof *uplink);
    uplink->worker = worker;
    uplink->refusal = refusal;
    uplink->retry_milliseconds = FIRST_RETRY_MILLISECONDS;
    uplink->timer = event_new(sk_loop_base(worker->executor.loop), -1, 0, on_timer, uplink);
    evutil_secure_rng_get_bytes(&uplink->instance, sizeof uplink->instance);
    dial(uplink);
    return uplink;
}

void sk_uplink_destroy(sk_uplink *uplink) {
    if (uplink == NULL)
        return;
    uplink->worker->coordinator = NULL;
    sk_file_server_forget(uplink->worker->files, NULL);
    if (uplink->link != NULL)
        sk_link_close(uplink->link);
    event_free(uplink->timer);
    free(uplink);
}
