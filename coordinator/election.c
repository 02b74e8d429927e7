#include "coordinator/election.h"

#include "coordinator/catalog/store/location.h"
#include "coordinator/catalog/store/postgres.h"
#include "coordinator/status/status.h"
#include "skein/log.h"

#include <event2/event.h>
#include <string.h>

enum {
    RETRY_MICROSECONDS = 200000
};

typedef struct {
    sk_loop *loop;
    const char *url;
    sk_callback lost;
    void *context;
    sk_pool *thread;
    struct event *timer;
    sk_state_store *store;
    bool leads;
    sk_error outcome; /* of the last try */
    sk_error logged;
} candidate;

static void try_to_lead(void *context) {
    candidate *self = context;
    sk_fail(&self->outcome, SK_STATE_RESOURCES, "another coordinator leads");
    if (!self->store)
        self->store = sk_state_open_store(self->url, &self->outcome);
    if (self->store &&
        !sk_postgres_store_lead(self->store, self->lost, self->context, &self->leads, &self->outcome)) {
        self->store->close(self->store);
        self->store = NULL;
    }
}

static void on_tried(void *context) {
    candidate *self = context;
    if (self->leads) {
        event_base_loopbreak(sk_loop_base(self->loop));
        return;
    }
    if (strcmp(self->logged.message, self->outcome.message) != 0)
        sk_log(self->store ? SK_LOG_INFO : SK_LOG_WARNING, 0, "standing by: %s", self->outcome.message);
    self->logged = self->outcome;
    evtimer_add(self->timer, &(struct timeval){.tv_usec = RETRY_MICROSECONDS});
}

static void on_timer(evutil_socket_t unused, short events, void *context) {
    (void)unused, (void)events;
    sk_pool_submit(((candidate *)context)->thread, try_to_lead, on_tried, context);
}

sk_state_store *sk_await_election(sk_loop *loop, const sk_coordinator_options *options, sk_callback lost,
                                  void *context, sk_error *error) {
    sk_status *status = NULL;
    if (!sk_postgres_store_check_url(options->state, error) ||
        (options->http && !(status = sk_status_create_standby(loop, options, error))))
        return NULL;
    candidate self = {loop, options->state, lost, context, sk_pool_create(loop, 1)};
    self.timer = evtimer_new(sk_loop_base(loop), on_timer, &self);
    on_timer(-1, 0, &self);
    event_base_dispatch(sk_loop_base(loop));
    sk_pool_destroy(self.thread);
    sk_loop_drain(loop);
    event_free(self.timer);
    sk_status_destroy(status);
    *error = (sk_error){0};
    if (self.leads)
        sk_log(SK_LOG_INFO, 0, "elected to lead");
    else if (self.store)
        self.store->close(self.store);
    return self.leads ? self.store : NULL;
}
