#include "worker/uplink.h"

#include "skein/log.h"
#include "skein/units.h"
#include "worker/queries.h"
#include "worker/reads.h"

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

/* One coordinator's address. Only the one that leads listens, so all are tried at once. */
typedef struct {
    sk_uplink *uplink;
    const char *address;
    sk_worker *worker;
    sk_error *refusal;
    uint64_t instance;
    sk_link *link;
    bool complained;     /* about the present outage */
    struct event *timer; /* for the next heartbeat, or the next try to connect */
    unsigned retry_milliseconds;
} route;

struct sk_uplink {
    size_t count;
    route routes[];
};

static void set_timer(route *self, unsigned milliseconds) {
    event_add(self->timer, &(struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000});
}

static void beat(route *self) {
    sk_worker_send_heartbeat(self->worker);
    sk_queries_report_progress(self->worker);
    set_timer(self, HEARTBEAT_MILLISECONDS);
}

static void go_without(route *self, const sk_error *error, bool was_told) {
    sk_worker *worker = self->worker;
    sk_file_server_forget(worker->files, self->link);
    bool welcomed = worker->coordinator != NULL && worker->coordinator == self->link;
    bool refused = error->kind == SK_ERROR_FINAL && (was_told || !welcomed);
    if (!refused && !self->complained)
        sk_log(welcomed ? SK_LOG_WARNING : SK_LOG_INFO, 0, "%s the coordinator at %s: %s",
               welcomed ? "lost" : "waiting for", self->address, error->message);
    self->complained = true;
    self->link = NULL;
    if (welcomed) {
        worker->coordinator = NULL;
        sk_queries_drop(worker);
    }
    if (refused) {
        *self->refusal = *error;
        event_base_loopbreak(sk_loop_base(worker->executor.loop));
        return;
    }
    for (route *each = self->uplink->routes; each != self->uplink->routes + self->uplink->count; each++)
        if (each == self || welcomed)
            set_timer(each, self->retry_milliseconds);
    self->retry_milliseconds = SK_MIN(2 * self->retry_milliseconds, LAST_RETRY_MILLISECONDS);
}

static void on_closed(void *context, sk_link *link, const sk_error *error) {
    (void)link;
    go_without(context, error, false);
}

static void hang_up(route *self) {
    if (self->link != NULL)
        sk_link_close(self->link);
    self->link = NULL;
    event_del(self->timer);
}

static void welcome(route *self) {
    for (route *other = self->uplink->routes; other != self->uplink->routes + self->uplink->count; other++)
        if (other != self)
            hang_up(other);
    sk_log(SK_LOG_INFO, 0, "joined the coordinator at %s", self->address);
    self->worker->coordinator = self->link;
    self->complained = false;
    self->retry_milliseconds = FIRST_RETRY_MILLISECONDS;
    sk_link_set_timeout(self->link, SILENCE_MILLISECONDS);
    beat(self);
    sk_sources_connected(self->worker->executor.sources);
}

static void on_message(void *context, sk_link *link, const sk_message *message, struct evbuffer *payload) {
    route *self = context;
    switch (message->kind) {
    case SK_MESSAGE_WELCOME:
        welcome(self);
        break;
    case SK_MESSAGE_REFUSED:
        sk_link_close(link);
        go_without(self, &message->failure.error, true);
        break;
    case SK_MESSAGE_GRANTS:
        SK_EACH (grant, message->grants)
            sk_object_grant(grant);
        break;
    case SK_MESSAGE_FILE_REQUEST:
        sk_file_server_receive(self->worker->files, link, message);
        break;
    case SK_MESSAGE_READ:
        sk_reads_receive(self->worker, message);
        break;
    case SK_MESSAGE_NOTE:
        sk_sources_receive(self->worker->executor.sources,
                           (sk_bytes){evbuffer_pullup(payload, -1), evbuffer_get_length(payload)});
        break;
    default:
        sk_queries_receive(self->worker, message);
        break;
    }
}

static void dial(route *self) {
    static const sk_link_handlers HANDLERS = {.message = on_message, .closed = on_closed};
    const sk_worker_options *options = &self->worker->options;
    const sk_transport *transport = &self->worker->transport;
    sk_message registration = {.kind = SK_MESSAGE_REGISTER,
                               .registration = {.name = options->name,
                                                .address = options->advertise,
                                                .engine_version = duckdb_library_version(),
                                                .instance = self->instance,
                                                .threads = options->threads,
                                                .memory = options->memory}};
    self->link = sk_link_connect(transport->loop, transport->credentials, self->address, &HANDLERS, self);
    sk_link_set_timeout(self->link, WELCOME_MILLISECONDS);
    sk_link_send(self->link, &registration, NULL);
}

static void on_timer(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    route *self = context;
    if (self->link == NULL)
        dial(self);
    else if (self->worker->coordinator != NULL)
        beat(self);
}

sk_uplink *sk_uplink_create(sk_worker *worker, sk_error *refusal) {
    sk_texts addresses = worker->options.coordinators;
    sk_uplink *uplink = sk_allocate(sizeof *uplink + addresses.count * sizeof(route));
    uint64_t instance;
    evutil_secure_rng_get_bytes(&instance, sizeof instance);
    SK_EACH (address, addresses) {
        route *added = &uplink->routes[uplink->count++];
        *added = (route){uplink,
                         *address,
                         worker,
                         refusal,
                         instance,
                         .retry_milliseconds = FIRST_RETRY_MILLISECONDS,
                         .timer = event_new(sk_loop_base(worker->executor.loop), -1, 0, on_timer, added)};
        dial(added);
    }
    return uplink;
}

void sk_uplink_destroy(sk_uplink *uplink) {
    if (uplink == NULL)
        return;
    for (route *each = uplink->routes; each != uplink->routes + uplink->count; each++) {
        each->worker->coordinator = NULL;
        sk_file_server_forget(each->worker->files, NULL);
        hang_up(each);
        event_free(each->timer);
    }
    free(uplink);
}
