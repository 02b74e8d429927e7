#include "coordinator/storage/copying.h"

#include "coordinator/write/workspace.h"
#include "skein/log.h"

#include <string.h>

enum {
    MOST_ROUNDS = 4
};

sk_copying *sk_copying_create(const sk_backend *backend, sk_transaction *transaction) {
    sk_arena *arena = sk_arena_create();
    sk_copying *copying = SK_NEW(arena, sk_copying);
    const sk_cluster *snapshot = sk_catalog_snapshot(backend->catalog);
    const sk_catalog_state *newest = sk_snapshot_state(snapshot);
    *copying = (sk_copying){backend,
                            transaction,
                            snapshot,
                            sk_state_copy(transaction != NULL ? sk_transaction_state(transaction) : newest),
                            {arena, sk_list_volumes(arena, newest)}};
    return copying;
}

void sk_copying_destroy(sk_copying *copying) {
    sk_snapshot_release(copying->snapshot);
    sk_state_clear(&copying->state);
    sk_map_clear(&copying->settled);
    sk_arena_destroy(copying->placer.arena);
}

static void finish(sk_copying *copying, const sk_error *error) {
    copying->done(copying->context, error);
    sk_copying_destroy(copying);
}

/* ---- Recording ---- */

static bool was_made(const sk_file_call *call) {
    return call->reply.error.kind == SK_ERROR_NONE && call->reply.stamp != NULL;
}

/* With no stamp, the volume's workers hold the file no longer. */
static void record_move(sk_catalog_state *state, const sk_move *move, const char *stamp) {
    const sk_table_version *table = sk_state_table_by_id(state, move->table);
    const sk_file *file = table != NULL ? sk_map_get(table->files, move->file->item.key) : NULL;
    if (file == NULL)
        return;
    sk_arena *arena = sk_arena_create();
    sk_file draft = sk_file_draft(arena, file);
    sk_copy copy = {stamp, .size = file->copies.items[0].size,
                    .description = file->copies.items[0].description};
    SK_EACH (worker, move->target->workers) {
        sk_file_remove_holder(&draft, (*worker)->id);
        if (stamp != NULL && sk_workers_find(state->workers, (*worker)->id) != NULL)
            sk_file_add_holder(arena, &draft, &copy, (sk_holder){(*worker)->id});
    }
    if (sk_file_first_holder(&draft, SK_HOLDER_PRESENT) != NULL) {
        sk_table_version *version = sk_version_edit(table);
        sk_version_set_file(version, move->file->item.key, sk_file_create(&draft));
        sk_state_put_table(state, version);
    }
    sk_arena_destroy(arena);
}

/* A file's removals follow its copies, and are left out unless all of those were made. */
static bool record_moves(void *context, sk_catalog_state *state, sk_error *error) {
    (void)error;
    const sk_copying *copying = context;
    const sk_file_call *call = copying->calls.items;
    const sk_file *failed = NULL;
    SK_EACH (move, copying->placer.moves) {
        if (move->source != NULL && !was_made(call))
            failed = move->file;
        else if (move->source != NULL || move->file != failed)
            record_move(state, move, move->source != NULL ? call->reply.stamp : NULL);
        call += move->source != NULL;
    }
    return true;
}

/* ---- Rounds ---- */

static void start_round(void *context);

/* Gives whether all the copies were made. */
static bool note_failures(sk_copying *copying) {
    const sk_file_call *call = copying->calls.items;
    bool whole = true;
    SK_EACH (move, copying->placer.moves) {
        if (move->source != NULL && !was_made(call)) {
            whole = false;
            copying->error = call->reply.error;
            sk_log(SK_LOG_WARNING, 0, "cannot copy %s from worker %s to worker %s: %s", move->file->item.key,
                   move->source->workers.items[0]->item.key, call->worker, copying->error.message);
            if (call->reply.source_failed)
                move->source->no_source = true;
            else if (copying->error.kind == SK_ERROR_LOST)
                move->target->reachable = NULL;
            else
                move->target->no_target = true;
        }
        call += move->source != NULL;
    }
    return whole;
}

static void end_round(void *context, const sk_error *error) {
    sk_copying *copying = context;
    bool whole = note_failures(copying);
    if (error == NULL && copying->surplus != NULL)
        sk_surplus_add(copying->surplus, copying->backend, copying->placer.moves);
    if (error != NULL || copying->surplus != NULL || (!whole && ++copying->rounds == MOST_ROUNDS)) {
        finish(copying, error != NULL ? error : whole ? NULL : &copying->error);
        return;
    }
    /* The moves point into the state that is being changed. */
    sk_catalog_state before = sk_state_copy(&copying->state);
    record_moves(copying, &copying->state, NULL);
    sk_state_clear(&before);
    if (copying->transaction != NULL)
        sk_state_assign(sk_transaction_state(copying->transaction), &copying->state);
    start_round(copying);
}

static void on_replies(void *context) {
    sk_copying *copying = context;
    if (copying->transaction != NULL)
        end_round(copying, NULL);
    else
        sk_catalog_change(copying->backend->catalog, record_moves, end_round, copying);
}

typedef struct {
    sk_copying *copying;
    uint64_t table;
} table_visit;

static void place_file(void *context, const void *before, const void *after) {
    (void)before;
    const table_visit *visit = context;
    if (after != NULL)
        sk_place_file(&visit->copying->placer, visit->table, after);
}

static void place_table(void *context, const void *old, const void *new) {
    const sk_table_version *before = old;
    const sk_table_version *after = new;
    if (after != NULL && sk_is_copied(after))
        sk_map_compare(before != NULL ? before->files : (sk_map){0}, after->files, place_file,
                       &(table_visit){context, after->id});
}

static void fail_stranded(sk_copying *copying) {
    sk_error *error = &copying->error;
    if (error->kind == SK_ERROR_NONE)
        sk_fail(error, SK_STATE_CONNECTION, "no worker that holds it is up");
    sk_fail(error, error->sqlstate, "cannot make a copy of %s: %s", copying->placer.stranded->item.key,
            error->message);
    finish(copying, error);
}

static void start_round(void *context) {
    sk_copying *copying = context;
    sk_placer *placer = &copying->placer;
    placer->moves.count = 0;
    placer->stranded = NULL;
    copying->calls = (sk_file_calls){0};
    if (copying->surplus != NULL)
        sk_place_evenly(placer, &copying->state);
    else if (placer->volumes.count > 1)
        sk_map_compare(copying->settled, copying->state.tables, place_table, copying);
    SK_EACH (move, placer->moves)
        if (move->source != NULL)
            SK_PUSH(placer->arena, copying->calls,
                    (sk_file_call){move->target->reachable->item.key,
                                   {SK_FILE_COPY, move->file->item.key,
                                    .address = move->source->reachable->address,
                                    .checksum = sk_written_facts_of(placer->arena, move->file).checksum,
                                    .size = move->file->copies.items[0].size}});
    if (placer->moves.count > 0)
        sk_file_batch_start(copying->backend->files, placer->arena, copying->calls, on_replies, copying);
    else if (placer->stranded != NULL)
        fail_stranded(copying);
    else
        finish(copying, NULL);
}

void sk_copying_start(sk_copying *copying, sk_change_done done, void *context) {
    copying->done = done;
    copying->context = context;
    sk_loop_post(copying->backend->loop, start_round, copying);
}
