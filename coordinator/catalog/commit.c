/*
 * The catalog's thread. Jobs change the newest state; the delta from the stored one is committed when the
 * queue runs empty, so a burst of reports costs one commit. A statement's change is committed by itself, so
 * that it can fail alone.
 */
#include "coordinator/catalog/internal.h"
#include "skein/fault.h"
#include "skein/log.h"
#include "skein/units.h"

#include <event2/event.h>
#include <stdlib.h>

enum {
    LONGEST_DELAY_MICROSECONDS = 250000, /* of a commit, while the queue never runs empty */
    ADVANCE_MICROSECONDS = 200000,
};

typedef struct {
    sk_catalog *catalog;
    sk_callback work;
    void *context;
} job;

typedef struct {
    sk_catalog *catalog;
    sk_change_function apply;
    sk_change_done done;
    void *context;
    bool ok;
    sk_error error;
} change;

static bool inject(const char *point, sk_error *error) {
    return sk_fault(point) && !sk_fail(error, SK_STATE_IO, "injected fault at %s", point);
}

static bool save(sk_catalog *catalog, const sk_catalog_state *before, const sk_catalog_state *after,
                 sk_error *error) {
    catalog->head.commit++;
    return !catalog->store || sk_records_save(catalog->store, &catalog->head, before, after, error);
}

static void publish(sk_catalog *catalog) {
    sk_state_assign(&catalog->stored, &catalog->newest);
    sk_catalog_publish(catalog, &catalog->newest, catalog->head.commit);
}

static bool commit_newest(sk_catalog *catalog, sk_error *error) {
    if (sk_states_are_one(&catalog->stored, &catalog->newest))
        return true;
    if (inject("catalog.remember", error) || !save(catalog, &catalog->stored, &catalog->newest, error))
        return false;
    publish(catalog);
    return true;
}

static void flush(sk_catalog *catalog) {
    sk_error error;
    SK_EACH (entry, catalog->sources)
        if (entry->handlers->advance)
            entry->handlers->advance(entry->source);
    bool ok = commit_newest(catalog, &error);
    if (!ok) {
        if (!catalog->store_is_failing)
            sk_log(SK_LOG_ERROR, 0, "cannot remember the workers' tables: %s", error.message);
        sk_catalog_advance_later(catalog);
    }
    catalog->store_is_failing = !ok;
    SK_EACH (entry, catalog->sources)
        if (entry->handlers->published)
            entry->handlers->published(entry->source, ok ? NULL : &error);
    catalog->last_flush = sk_monotonic_microseconds();
}

static void run_job(void *context) {
    job *self = context;
    sk_catalog *catalog = self->catalog;
    if (self->work)
        self->work(self->context);
    free(self);
    if (--catalog->queued_jobs == 0 ||
        sk_monotonic_microseconds() - catalog->last_flush > LONGEST_DELAY_MICROSECONDS)
        flush(catalog);
}

void sk_catalog_submit(sk_catalog *catalog, sk_callback work, void *context) {
    job *submitted = sk_allocate(sizeof *submitted);
    *submitted = (job){catalog, work, context};
    catalog->queued_jobs++;
    sk_pool_submit(catalog->thread, run_job, NULL, submitted);
}

static void start_advance_timer(void *context) {
    sk_catalog *catalog = context;
    if (!catalog->stopping && !evtimer_pending(catalog->advance_timer, NULL))
        evtimer_add(catalog->advance_timer, &(struct timeval){.tv_usec = ADVANCE_MICROSECONDS});
}

void sk_catalog_advance_later(sk_catalog *catalog) {
    sk_loop_post(catalog->loop, start_advance_timer, catalog);
}

/* ---- A statement's change ---- */

/* A commit that failed may have reached the disk all the same, so the opposite delta is written over it. */
static bool commit_change(sk_catalog *catalog, const sk_catalog_state *changed, sk_error *error) {
    sk_error ignored;
    if (inject("saved.store", error))
        return false;
    bool ok = save(catalog, &catalog->stored, changed, error) && !inject("saved.stored", error);
    catalog->store_is_unsure = !ok && !save(catalog, changed, &catalog->stored, &ignored);
    if (catalog->store_is_unsure) {
        sk_fail(error, "08007", "the change may or may not have been committed: %s", error->message);
        sk_hint(error, "Look whether it took effect before you make it again.");
    } else if (ok) {
        sk_state_assign(&catalog->newest, changed);
        publish(catalog);
    }
    return ok;
}

static void finish_change(void *context) {
    change *self = context;
    self->done(self->context, self->ok ? NULL : &self->error);
    free(self);
}

static void apply_change(void *context) {
    change *self = context;
    sk_catalog *catalog = self->catalog;
    sk_catalog_state changed = sk_state_copy(&catalog->newest);
    self->ok =
        self->apply(self->context, &changed, &self->error) && commit_change(catalog, &changed, &self->error);
    sk_state_clear(&changed);
    sk_loop_post(catalog->loop, finish_change, self);
    flush(catalog);
}

void sk_catalog_change(sk_catalog *catalog, sk_change_function apply, sk_change_done done, void *context) {
    change *self = sk_allocate(sizeof *self);
    *self = (change){catalog, apply, done, context};
    sk_catalog_submit(catalog, apply_change, self);
}

static void store_newest(void *context) {
    change *self = context;
    self->ok = commit_newest(self->catalog, &self->error);
    sk_loop_post(self->catalog->loop, finish_change, self);
}

void sk_catalog_sync(sk_catalog *catalog, sk_change_done done, void *context) {
    change *self = sk_allocate(sizeof *self);
    *self = (change){catalog, NULL, done, context};
    sk_catalog_submit(catalog, store_newest, self);
}

/* ---- What sources read ---- */

sk_catalog_state *sk_catalog_head(sk_catalog *catalog) {
    return &catalog->newest;
}

sk_placement_rules sk_catalog_placements(const sk_catalog *catalog) {
    return catalog->placements;
}

bool sk_catalog_is_durable(const sk_catalog *catalog) {
    return catalog->store != NULL;
}

const char *sk_catalog_owner(const sk_catalog *catalog) {
    return catalog->head.owner;
}

uint64_t sk_catalog_epoch(const sk_catalog *catalog) {
    return catalog->head.epoch;
}

uint64_t sk_catalog_last_commit(const sk_catalog *catalog) {
    return catalog->head.commit;
}

uint64_t sk_catalog_oldest_commit(const sk_catalog *catalog) {
    return catalog->store_is_unsure || (catalog->store && !catalog->store->is_current(catalog->store))
               ? 0
               : catalog->oldest_commit;
}
