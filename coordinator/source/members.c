#include "coordinator/source/members.h"

#include "coordinator/catalog/model/pack.h"
#include "coordinator/source/holdings.h"
#include "coordinator/source/state.h"
#include "skein/log.h"

#include <stdlib.h>

typedef struct {
    sk_waiter waiter;
    sk_worker_source *source;
    char *worker;
    sk_member_action action;
    sk_change_done done;
    void *context;
    sk_error error;
} request;

static void report(void *context) {
    request *self = context;
    self->done(self->context, self->error.kind == SK_ERROR_NONE ? NULL : &self->error);
    free(self->worker);
    free(self);
}

static void finish(sk_waiter *waiter, const sk_error *error) {
    request *self = (request *)waiter;
    if (error) {
        self->error = *error;
        sk_hint(&self->error, "The change takes effect once the state can be written.");
    }
    sk_loop_post(self->source->loop, report, self);
}

static size_t give_up(sk_worker_source *source, uint32_t worker, bool all) {
    sk_written_catch_up(&source->written);
    return sk_holdings_give_up(&source->tables, worker, all) +
           sk_written_give_up(&source->written, worker, all);
}

static bool forget(request *self, sk_map *workers, uint32_t id) {
    if (sk_source_peers_find(&self->source->peers, self->worker)) {
        sk_fail(&self->error, "55006", "worker %s is connected, so it cannot be forgotten", self->worker);
        return sk_hint(&self->error, "Drain it and stop it first.");
    }
    sk_log(SK_LOG_WARNING, 0, "worker %s is forgotten, and with it the rows that only it held", self->worker);
    give_up(self->source, id, true);
    sk_roster_forget(&self->source->roster, self->worker);
    sk_map_remove(workers, self->worker);
    return true;
}

/* Its next complete listing gives the file systems that count from now on, and what lies in place of the lost
 * files. */
static void accept_one(request *self, sk_map *workers, const sk_worker_record *known) {
    sk_worker_source *source = self->source;
    size_t count = give_up(source, known->id, false);
    sk_log(SK_LOG_WARNING, 0, "%zu files or folders that worker %s has lost are given up", count,
           known->item.key);
    sk_worker_record record = sk_workers_draft(*workers, known->item.key);
    record.mounts.count = record.lacks_files ? 0 : record.mounts.count;
    record.lacks_files = record.displaced = false;
    sk_workers_put(workers, &record);
    sk_source_peer *peer = sk_source_peers_find_id(&source->peers, known->id);
    if (peer && known->lacks_files)
        self->waiter.last_look =
            sk_source_peer_look(&source->peers, peer, json_pack("{sb}", "complete", true));
}

/* Workers that have one folder have lost the same files. */
static void accept_losses(request *self, sk_map *workers) {
    sk_map before = sk_map_copy(*workers);
    const sk_worker_record *named = sk_map_get(before, self->worker);
    SK_MAP_EACH(sk_worker_record, worker, before)
    if (worker == named || (named->volume && sk_texts_equal(named->volume, worker->volume)))
        accept_one(self, workers, worker);
    sk_map_clear(&before);
}

static bool act(request *self) {
    sk_map *workers = &sk_catalog_head(self->source->catalog)->workers;
    if (!sk_map_get(*workers, self->worker)) {
        sk_fail(&self->error, "42704", "there is no worker named \"%s\"", self->worker);
        return sk_hint(&self->error, "The table skein.workers lists them.");
    }
    sk_worker_record record = sk_workers_draft(*workers, self->worker);
    if (self->action == SK_MEMBER_FORGET)
        return forget(self, workers, record.id);
    if (self->action == SK_MEMBER_ACCEPT) {
        self->waiter.worker = record.id;
        accept_losses(self, workers);
        return true;
    }
    record.draining = self->action == SK_MEMBER_DRAIN;
    sk_log(SK_LOG_INFO, 0, "worker %s %s", self->worker,
           record.draining ? "is draining" : "takes tasks again");
    sk_workers_put(workers, &record);
    return true;
}

static void run(void *context) {
    request *self = context;
    self->waiter = (sk_waiter){.first_look = self->source->peers.last_look + 1, .finish = finish};
    if (act(self))
        TAILQ_INSERT_TAIL(&self->source->waiters, &self->waiter, link);
    else
        finish(&self->waiter, NULL);
}

void sk_member_change(sk_worker_source *source, const char *worker, sk_member_action action,
                      sk_change_done done, void *context) {
    request *self = sk_allocate(sizeof *self);
    *self = (request){
        .source = source, .worker = sk_copy_text(worker), .action = action, .done = done, .context = context};
    sk_catalog_submit(source->catalog, run, self);
}
