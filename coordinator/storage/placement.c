#include "coordinator/storage/placement.h"

#include "coordinator/write/workspace.h"
#include "skein/names.h"

#include <string.h>

sk_volumes sk_list_volumes(sk_arena *arena, const sk_catalog_state *state) {
    sk_volumes volumes = {0};
    SK_MAP_EACH(sk_worker_record, worker, state->workers) {
        if (worker->volume == NULL)
            continue;
        size_t index = 0;
        while (index < volumes.count &&
               strcmp(volumes.items[index].workers.items[0]->volume, worker->volume) != 0)
            index++;
        if (index == volumes.count)
            SK_PUSH(arena, volumes, (sk_volume){0});
        SK_PUSH(arena, volumes.items[index].workers, worker);
    }
    return volumes;
}

bool sk_volume_holds(const sk_volume *volume, const sk_file *file) {
    SK_EACH (worker, volume->workers) {
        const sk_holder *holder = sk_file_holder(file, (*worker)->id, NULL);
        if (holder != NULL && holder->state == SK_HOLDER_PRESENT)
            return true;
    }
    return false;
}

bool sk_is_copied(const sk_table_version *table) {
    return strcmp(table->definition->source, SK_SOURCE_WRITTEN) == 0 &&
           !sk_is_temporary_schema(table->definition->schema);
}

static bool has_own_copies(const sk_file *file) {
    return strncmp(file->item.key, SK_ROOT_DURABLE "/", strlen(SK_ROOT_DURABLE "/")) == 0 &&
           sk_file_holder(file, SK_ANY_WORKER, NULL) == NULL;
}

static bool can_take(const sk_volume *volume) {
    return volume->reachable != NULL && !volume->leaving;
}

static bool add_copy(sk_placer *placer, uint64_t table, const sk_file *file, sk_volume *target) {
    SK_EACH (source, placer->volumes) {
        if (source->reachable == NULL || source->no_source || !sk_volume_holds(source, file))
            continue;
        SK_PUSH(placer->arena, placer->moves, (sk_move){table, file, source, target});
        return true;
    }
    return false;
}

/* The volumes in the order in which a file is offered to them. */
static sk_volume *volume_at(const sk_placer *placer, const sk_file *file, int64_t bucket, size_t turn) {
    uint64_t first = (uint64_t)(bucket >= 0 ? bucket : sk_file_key(file->item.key));
    return &placer->volumes.items[(first + turn) % placer->volumes.count];
}

void sk_place_file(sk_placer *placer, uint64_t table, const sk_file *file) {
    size_t held = 0;
    size_t openings = 0;
    SK_EACH (volume, placer->volumes) {
        held += !volume->leaving && sk_volume_holds(volume, file);
        openings += can_take(volume) && !sk_volume_holds(volume, file);
    }
    if (openings == 0 || !has_own_copies(file))
        return;
    sk_written_facts facts = sk_written_facts_of(placer->arena, file);
    size_t wanted = SK_MIN(facts.copies, held + openings);
    bool homeless = facts.bucket >= 0;
    for (size_t turn = 0; turn < placer->volumes.count && (held < wanted || homeless); turn++) {
        sk_volume *volume = volume_at(placer, file, facts.bucket, turn);
        homeless &= volume->leaving;
        if (can_take(volume) && !volume->no_target && !sk_volume_holds(volume, file))
            held += add_copy(placer, table, file, volume);
    }
    if (held < wanted)
        placer->stranded = file;
}

/* ---- Evening out ---- */

static void add_removal(sk_placer *placer, uint64_t table, const sk_file *file, sk_volume *volume) {
    SK_PUSH(placer->arena, placer->moves, (sk_move){table, file, NULL, volume});
    volume->bytes -= file->copies.items[0].size;
}

static void place_bucket(sk_placer *placer, uint64_t table, const sk_file *file, sk_written_facts facts) {
    size_t placed = 0;
    for (size_t turn = 0; turn < placer->volumes.count; turn++) {
        sk_volume *volume = volume_at(placer, file, facts.bucket, turn);
        bool holds = sk_volume_holds(volume, file);
        if (!can_take(volume))
            continue;
        if (placed < facts.copies && !holds && add_copy(placer, table, file, volume))
            volume->bytes += file->copies.items[0].size;
        else if (placed >= facts.copies && holds)
            add_removal(placer, table, file, volume);
        placed++;
    }
}

/* Of the volumes that take files: the fullest that holds this one, or the emptiest that does not. */
static sk_volume *extreme_volume(const sk_placer *placer, const sk_file *file, bool holding) {
    sk_volume *best = NULL;
    SK_EACH (volume, placer->volumes)
        if (can_take(volume) && sk_volume_holds(volume, file) == holding &&
            (best == NULL || (holding ? volume->bytes > best->bytes : volume->bytes < best->bytes)))
            best = volume;
    return best;
}

static void even_out(sk_placer *placer, uint64_t table, const sk_file *file, sk_written_facts facts) {
    uint64_t size = file->copies.items[0].size;
    sk_volume *fullest = extreme_volume(placer, file, true);
    sk_volume *emptiest = extreme_volume(placer, file, false);
    size_t held = 0;
    SK_EACH (volume, placer->volumes)
        held += can_take(volume) && sk_volume_holds(volume, file);
    if (held > facts.copies) {
        add_removal(placer, table, file, fullest);
    } else if (fullest != NULL && emptiest != NULL && fullest->bytes > emptiest->bytes + size &&
               add_copy(placer, table, file, emptiest)) {
        emptiest->bytes += size;
        add_removal(placer, table, file, fullest);
    }
}

/* Table by table, so that a scan of any one of them has work for every worker. */
void sk_place_evenly(sk_placer *placer, const sk_catalog_state *state) {
    SK_MAP_EACH(sk_table_version, table, state->tables) {
        sk_map files = sk_is_copied(table) ? table->files : (sk_map){0};
        SK_EACH (volume, placer->volumes) {
            volume->bytes = 0;
            SK_MAP_EACH(sk_file, file, files)
            volume->bytes += sk_volume_holds(volume, file) ? file->copies.items[0].size : 0;
        }
        SK_MAP_EACH(sk_file, file, files) {
            sk_written_facts facts = sk_written_facts_of(placer->arena, file);
            if (has_own_copies(file))
                (facts.bucket >= 0 ? place_bucket : even_out)(placer, table->id, file, facts);
        }
    }
}
