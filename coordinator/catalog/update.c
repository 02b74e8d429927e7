/*
 * Updates: see internal.h.
 *
 * Reports that leave it in doubt whether namesakes are replicas are not taken in at once. Their holders are
 * asked to look again, and for digests, while queries go on with the tables as they were. So a worker that
 * joins with copies, or a change that one worker of a shared folder sees first, fails no query.
 */
#include "coordinator/catalog/internal.h"
#include "skein/fault.h"
#include "skein/log.h"

#include <event2/event.h>
#include <stdlib.h>
#include <string.h>

/* Files that keep changing cannot be compared; after this many tries their tables say so. */
enum {
    ROUND_LIMIT = 4
};

/* One worker, as the update found it. */
typedef struct {
    json_t *record;
    json_t *stored; /* the one before, or NULL */
    uint64_t connection;
    uint64_t answered;
} worker_entry;

typedef struct {
    sk_catalog *catalog;
    sk_arena *arena;
    sk_shares shares;
    SK_LIST(worker_entry) workers; /* one for each share */
    json_t *saved;

    sk_change *change; /* NULL when taking in reports */
    const sk_cluster *snapshot;
    json_t *forgotten;
    unsigned round;
    bool fresh;

    sk_census *census;
    bool in_doubt;
    bool ok;
    bool stored; /* a change was written */
    bool unsure; /* or that failed and could not be undone */
    sk_error error;
} update;

static json_t *latest_record(const sk_known_worker *worker) {
    if (!worker->latest)
        return NULL;
    return json_pack("{ss ss sb sO}", "name", worker->name, "address", worker->address, "draining",
                     worker->draining, "report", worker->latest);
}

static update *begin_update(sk_catalog *catalog, json_t *saved, bool latest) {
    sk_arena *arena = sk_arena_create();
    update *job = SK_NEW(arena, update);
    *job = (update){catalog, arena, .saved = json_incref(saved)};
    const sk_known_worker *worker;
    TAILQ_FOREACH (worker, &catalog->workers, link) {
        json_t *record = latest ? latest_record(worker) : json_incref(worker->record);
        if (!record)
            continue;
        bool current = latest ? worker->reported : worker->ready;
        SK_PUSH(arena, job->shares,
                (sk_share){sk_member_text(record, "name"), json_object_get(record, "report"), current});
        SK_PUSH(arena, job->workers,
                (worker_entry){record, json_incref(worker->record), current ? worker->connection : 0,
                               worker->answered});
    }
    return job;
}

static void free_update(update *job) {
    SK_EACH (entry, job->workers) {
        json_decref(entry->record);
        json_decref(entry->stored);
    }
    json_decref(job->saved);
    json_decref(job->forgotten);
    sk_snapshot_release(job->snapshot);
    sk_census_release(job->census);
    sk_arena_destroy(job->arena);
}

sk_census *sk_catalog_recount(sk_catalog *catalog, json_t *saved) {
    update *job = begin_update(catalog, saved, false);
    sk_census *census = sk_census_take(job->shares, saved, catalog->rules);
    free_update(job);
    return census;
}

static void publish(update *job) {
    sk_catalog *catalog = job->catalog;
    bool someone_forgotten = false;
    SK_EACH (share, job->shares)
        someone_forgotten |= json_object_get(catalog->forgotten, share->worker) != NULL;
    sk_catalog_publish(catalog, someone_forgotten ? sk_catalog_recount(catalog, job->census->saved)
                                                  : sk_census_retain(job->census));
}

static void end_update(update *job) {
    sk_catalog *catalog = job->catalog;
    free_update(job);
    catalog->updating = false;
    sk_sweep(catalog);
    sk_catalog_finish_refreshes(catalog);
    sk_catalog_advance(catalog);
}

/* ---- Taking in reports ---- */

static bool is_worth_asking(const update *job) {
    const char *worker;
    const json_t *digests;
    json_object_foreach (job->census->doubts, worker, digests)
        if (job->fresh || json_array_size(digests) > 0)
            return job->round < ROUND_LIMIT;
    return false;
}

static bool store_workers(update *job) {
    sk_state *state = job->catalog->state;
    const char *name;
    const json_t *unused;
    json_object_foreach (job->forgotten, name, unused)
        if (!sk_state_store_worker(state, name, NULL, &job->error))
            return false;
    SK_EACH (entry, job->workers)
        if (!json_equal(entry->record, entry->stored) &&
            !sk_state_store_worker(state, sk_member_text(entry->record, "name"), entry->record, &job->error))
            return false;
    return true;
}

static void take_in_reports(void *context) {
    update *job = context;
    job->census = sk_census_take(job->shares, job->saved, job->catalog->rules);
    job->in_doubt = is_worth_asking(job);
    job->ok = !job->in_doubt && store_workers(job);
}

static void ask_about_doubts(update *job) {
    sk_catalog *catalog = job->catalog;
    catalog->rounds++;
    catalog->looks++;
    const char *name;
    json_t *digests;
    json_object_foreach (job->census->doubts, name, digests) {
        sk_known_worker *worker = sk_catalog_worker(catalog, name);
        if (!worker || !worker->reported)
            continue;
        worker->comparing = catalog->looks;
        sk_catalog_tell(catalog, worker,
                        json_pack("{sI sO}", "look", (json_int_t)catalog->looks, "digest", digests));
    }
}

static void accept_reports(update *job) {
    sk_catalog *catalog = job->catalog;
    SK_EACH (entry, job->workers) {
        sk_known_worker *worker = sk_catalog_worker(catalog, sk_member_text(entry->record, "name"));
        if (!worker || json_object_get(catalog->forgotten, worker->name))
            continue;
        json_decref(worker->record);
        worker->record = json_incref(entry->record);
        if (entry->connection && entry->connection == worker->connection) {
            worker->ready = true;
            worker->settled = SK_MAX(worker->settled, entry->answered);
        }
    }
    catalog->rounds = 0;
    publish(job);
}

static void finish_reports(void *context) {
    update *job = context;
    sk_catalog *catalog = job->catalog;
    if (job->ok) {
        accept_reports(job);
    } else {
        catalog->behind = true;
        json_object_update(catalog->forgotten, job->forgotten);
        if (job->in_doubt) {
            ask_about_doubts(job);
        } else {
            sk_log(SK_LOG_ERROR, 0, "cannot remember the workers' tables: %s", job->error.message);
            evtimer_add(catalog->retry_timer, &(struct timeval){1});
        }
    }
    end_update(job);
}

/* ---- Applying a change ---- */

static bool store_change(update *job, const json_t *changed) {
    sk_state *state = job->catalog->state;
    if (sk_fault("saved.store"))
        return sk_fail(&job->error, SK_STATE_IO, "injected fault before saved work was stored");
    job->stored = sk_state_store_saved(state, changed, &job->error);
    if (job->stored && sk_fault("saved.stored"))
        job->stored = sk_fail(&job->error, SK_STATE_IO, "injected fault after saved work was stored");
    /* The failure may have come after the file was replaced. */
    sk_error ignored;
    job->unsure = !job->stored && !sk_state_store_saved(state, job->saved, &ignored);
    return job->stored;
}

static void apply_change(void *context) {
    update *job = context;
    json_t *changed = json_pack("{sO so so}", "owner", json_object_get(job->saved, "owner"), "tables",
                                json_copy(json_object_get(job->saved, "tables")), "views",
                                json_copy(json_object_get(job->saved, "views")));
    job->ok = job->change->apply(job->change, job->snapshot, changed, &job->error);
    /* A notice at this point says that there was nothing to do. */
    if (job->ok && !job->change->notice) {
        job->ok = store_change(job, changed);
        job->census = job->ok ? sk_census_take(job->shares, changed, job->catalog->rules) : NULL;
    }
    json_decref(changed);
}

static void finish_change(void *context) {
    update *job = context;
    sk_catalog *catalog = job->catalog;
    catalog->state_unsure = job->unsure || (catalog->state_unsure && !job->stored);
    if (job->census)
        publish(job);
    sk_change_finish(catalog, job->change, job->ok ? NULL : &job->error);
    end_update(job);
}

/* ---- The queue ---- */

static bool can_take_in_reports(const sk_catalog *catalog) {
    const sk_known_worker *worker;
    TAILQ_FOREACH (worker, &catalog->workers, link)
        if (worker->answered < worker->comparing)
            return false;
    return catalog->behind && !evtimer_pending(catalog->retry_timer, NULL);
}

void sk_catalog_advance(sk_catalog *catalog) {
    if (catalog->updating)
        return;
    sk_change *change = TAILQ_FIRST(&catalog->changes);
    bool reports = can_take_in_reports(catalog) && !(change && catalog->change_next);
    if (!reports && !change)
        return;
    update *job = begin_update(catalog, catalog->census->saved, reports);
    catalog->updating = true;
    catalog->change_next = reports;
    if (reports) {
        job->forgotten = catalog->forgotten;
        job->round = catalog->rounds;
        catalog->forgotten = json_object();
        job->fresh = catalog->fresh;
        catalog->behind = catalog->fresh = false;
        sk_pool_submit(catalog->pool, take_in_reports, finish_reports, job);
    } else {
        TAILQ_REMOVE(&catalog->changes, change, link);
        job->change = change;
        job->snapshot = sk_catalog_snapshot(catalog);
        sk_pool_submit(catalog->pool, apply_change, finish_change, job);
    }
}
