#include "coordinator/storage/surplus.h"

#include "coordinator/catalog/catalog.h"
#include "coordinator/storage/requests.h"
#include "coordinator/write/workspace.h"

void sk_surplus_add(sk_surplus *surplus, const sk_backend *backend, sk_moves moves) {
    surplus->arena = surplus->arena != NULL ? surplus->arena : sk_arena_create();
    surplus->commit = sk_catalog_published_commit(backend->catalog);
    SK_EACH (move, moves)
        if (move->source == NULL)
            SK_PUSH(
                surplus->arena, surplus->copies,
                (sk_surplus_copy){move->table, sk_arena_text(surplus->arena, move->file->item.key),
                                  sk_arena_text(surplus->arena, move->target->workers.items[0]->item.key)});
}

/* Other copies may have been lost meanwhile, or this one counted again. */
static bool is_still_surplus(sk_arena *arena, const sk_catalog_state *state, sk_volumes volumes,
                             const sk_surplus_copy *copy) {
    const sk_table_version *table = sk_state_table_by_id(state, copy->table);
    const sk_file *file = table != NULL ? sk_map_get(table->files, copy->file) : NULL;
    const sk_worker_record *worker = sk_map_get(state->workers, copy->worker);
    if (file == NULL)
        return true;
    size_t held = 0;
    SK_EACH (volume, volumes)
        held += sk_volume_holds(volume, file);
    return worker != NULL && sk_file_holder(file, worker->id, NULL) == NULL &&
           held >= sk_written_facts_of(arena, file).copies;
}

static void destroy_arena(void *arena) {
    sk_arena_destroy(arena);
}

void sk_surplus_remove(sk_surplus *surplus, const sk_backend *backend) {
    sk_arena *arena = surplus->arena;
    if (arena == NULL || sk_catalog_oldest_published(backend->catalog) < surplus->commit)
        return;
    const sk_cluster *snapshot = sk_catalog_snapshot(backend->catalog);
    sk_volumes volumes = sk_list_volumes(arena, sk_snapshot_state(snapshot));
    sk_file_calls calls = {0};
    SK_EACH (copy, surplus->copies)
        if (is_still_surplus(arena, sk_snapshot_state(snapshot), volumes, copy))
            SK_PUSH(arena, calls, (sk_file_call){copy->worker, {SK_FILE_REMOVE, copy->file}});
    sk_snapshot_release(snapshot);
    sk_file_batch_start(backend->files, arena, calls, destroy_arena, arena);
    *surplus = (sk_surplus){0};
}

void sk_surplus_clear(sk_surplus *surplus) {
    if (surplus->arena != NULL)
        sk_arena_destroy(surplus->arena);
    *surplus = (sk_surplus){0};
}
