#include "coordinator/wire/password_check.h"

#include "coordinator/catalog/catalog.h"
#include "coordinator/roles/rights.h"
#include "skein/units.h"

#include <event2/event.h>
#include <sys/queue.h>

enum {
    MOST_RUNNING = 32,
    MOST_DELAYED = 64,
};

typedef struct check {
    LIST_ENTRY(check) link;
    sk_password_checks *all;
    sk_arena *arena;
    sk_login_source source;
    const char *password;
    struct event *timer; /* while it waits for its turn */
    sk_user user;
    bool matches;
    sk_password_checked done;
    void *context;
} check;

struct sk_password_checks {
    const sk_access *access;
    LIST_HEAD(, check) delayed;
    unsigned delayed_count;
    unsigned running;
};

sk_password_checks *sk_password_checks_create(const sk_access *access) {
    sk_password_checks *checks = sk_allocate(sizeof *checks);
    checks->access = access;
    return checks;
}

static void finish(check *self, const sk_error *error) {
    self->done(self->context, self->user.role, error);
    sk_arena_destroy(self->arena);
}

static void refuse_for_now(check *self) {
    sk_error error;
    sk_fail(&error, "53300", "too many requests are waiting for a password check");
    finish(self, &error);
}

static void compare(void *context) {
    check *self = context;
    self->matches = sk_verifier_matches(&self->user.verifier, self->password);
}

static void on_compared(void *context) {
    check *self = context;
    const sk_access *access = self->all->access;
    const sk_cluster *snapshot = sk_catalog_snapshot(access->users.backend->catalog);
    sk_error error;
    bool admitted = self->matches ? sk_require_login(sk_snapshot_state(snapshot), self->user.role, &error)
                                  : sk_fail(&error, "28P01", "wrong user or password");
    sk_snapshot_release(snapshot);
    sk_throttle_note(access->throttle, self->source, sk_monotonic_microseconds(), self->matches);
    self->all->running--;
    finish(self, admitted ? NULL : &error);
}

static void on_found(void *context, sk_user user) {
    check *self = context;
    self->user = user;
    sk_pool_submit(self->all->access->users.backend->pool, compare, on_compared, self);
}

static void start(check *self) {
    if (self->all->running >= MOST_RUNNING) {
        refuse_for_now(self);
        return;
    }
    self->all->running++;
    sk_users_find(&self->all->access->users, self->source.user, on_found, self);
}

static void stop_waiting(check *self) {
    event_free(self->timer);
    LIST_REMOVE(self, link);
    self->all->delayed_count--;
}

static void on_turn(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor;
    (void)what;
    stop_waiting(context);
    start(context);
}

void sk_password_check(sk_password_checks *checks, sk_login_source source, const char *password,
                       sk_password_checked done, void *context) {
    sk_arena *arena = sk_arena_create();
    check *self = SK_NEW(arena, check);
    *self = (check){.all = checks,
                    arena,
                    {sk_arena_text(arena, source.address), sk_arena_text(arena, source.user)},
                    sk_arena_text(arena, password),
                    .done = done,
                    context};
    uint64_t delay;
    sk_error error;
    if (!sk_throttle_take_turn(checks->access->throttle, source, sk_monotonic_microseconds(), &delay,
                               &error)) {
        finish(self, &error);
    } else if (delay == 0) {
        start(self);
    } else if (checks->delayed_count >= MOST_DELAYED) {
        refuse_for_now(self);
    } else {
        self->timer = evtimer_new(sk_loop_base(checks->access->users.backend->loop), on_turn, self);
        evtimer_add(self->timer,
                    (&(struct timeval){(time_t)(delay / 1000000), (suseconds_t)(delay % 1000000)}));
        LIST_INSERT_HEAD(&checks->delayed, self, link);
        checks->delayed_count++;
    }
}

void sk_password_checks_stop(sk_password_checks *checks) {
    for (check *next = LIST_FIRST(&checks->delayed); next != NULL;) {
        check *waiting = next;
        next = LIST_NEXT(waiting, link);
        stop_waiting(waiting);
        refuse_for_now(waiting);
    }
}
