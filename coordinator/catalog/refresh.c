/* A request that the sources look again, from the loop to the catalog's thread and back. */
#include "coordinator/catalog/internal.h"

#include <event2/event.h>

/* A worker that is busy with a large file must not hold a client for ever. */
enum {
    REFRESH_SECONDS = 30
};

typedef struct {
    sk_look_request refresh;
    sk_catalog *catalog;
    sk_arena *arena;
    struct event *deadline;
    sk_callback done; /* NULL once it has been called */
    void *context;
} request;

static void answer(request *self) {
    sk_callback done = self->done;
    self->done = NULL;
    if (done)
        done(self->context);
}

static void on_deadline(evutil_socket_t unused, short events, void *context) {
    (void)unused, (void)events;
    request *self = context;
    if (atomic_exchange(&self->refresh.progressed, false))
        evtimer_add(self->deadline, &(struct timeval){REFRESH_SECONDS});
    else
        answer(self);
}

static void finish(void *context) {
    request *self = context;
    answer(self);
    event_free(self->deadline);
    sk_arena_destroy(self->arena);
}

static void on_released(void *item) {
    sk_loop_post(((request *)item)->catalog->loop, finish, item);
}

static void ask_sources(void *context) {
    request *self = context;
    SK_EACH (entry, self->catalog->sources)
        if (entry->handlers->refresh)
            entry->handlers->refresh(entry->source, &self->refresh);
    sk_item_release(self);
}

void sk_catalog_refresh(sk_catalog *catalog, sk_counts tables, sk_callback done, void *context) {
    sk_arena *arena = sk_arena_create();
    request *self = SK_NEW(arena, request);
    *self = (request){{{1, NULL, on_released}},
                      catalog,
                      arena,
                      evtimer_new(sk_loop_base(catalog->loop), on_deadline, self),
                      done,
                      context};
    SK_EACH (table, tables)
        SK_PUSH(arena, self->refresh.tables, *table);
    evtimer_add(self->deadline, &(struct timeval){REFRESH_SECONDS});
    sk_catalog_submit(catalog, ask_sources, self);
}
