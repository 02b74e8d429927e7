#include "coordinator/status/tables.h"

#include "coordinator/catalog/snapshot.h"
#include "coordinator/storage/placement.h"

typedef struct {
    size_t volume; /* equal for workers that were given the same folder */
    bool holds;    /* some file of the table */
} holder_facts;

/* Who holds a table's files. */
typedef struct {
    SK_LIST(holder_facts) by_id;
    const sk_file **counted; /* for each volume, the last file that was found on it */
    size_t fewest_copies;    /* SIZE_MAX if all files are in a store */
} file_holders;

static file_holders no_holders(sk_arena *arena, const sk_catalog_state *state) {
    file_holders holders = {.fewest_copies = SIZE_MAX};
    sk_volumes volumes = sk_list_volumes(arena, state);
    SK_MAP_EACH(sk_worker_record, worker, state->workers) {
        while (holders.by_id.count <= worker->id) {
            holder_facts alone = {volumes.count + holders.by_id.count};
            SK_PUSH(arena, holders.by_id, alone);
        }
    }
    for (size_t i = 0; i < volumes.count; i++)
        SK_EACH (worker, volumes.items[i].workers)
            holders.by_id.items[(*worker)->id].volume = i;
    holders.counted = SK_NEW_ARRAY(arena, const sk_file *, volumes.count + holders.by_id.count);
    return holders;
}

/* Under the placement `sharded`, equal paths hold different rows, so they are no copies of one another. */
static void add_file(file_holders *holders, const sk_file *file, bool sharded) {
    size_t copies = 0;
    SK_EACH (copy, file->copies)
        SK_EACH (holder, copy->holders) {
            if (holder->worker == SK_ANY_WORKER)
                return;
            if (holder->state != SK_HOLDER_PRESENT || holder->worker >= holders->by_id.count)
                continue;
            holder_facts *facts = &holders->by_id.items[holder->worker];
            facts->holds = true;
            copies += holders->counted[facts->volume] != file;
            holders->counted[facts->volume] = file;
        }
    holders->fewest_copies = SK_MIN(holders->fewest_copies, sharded ? SK_MIN(copies, 1) : copies);
}

static json_t *describe_files(const sk_catalog_state *state, const sk_table_version *version) {
    sk_arena *arena = sk_arena_create();
    file_holders holders = no_holders(arena, state);
    json_int_t files = 0;
    SK_MAP_EACH(sk_file, file, version->files) {
        add_file(&holders, file,
                 file->kind != SK_FILE_WRITTEN && version->definition->placement == SK_PLACEMENT_SHARDED);
        files++;
    }
    json_t *workers = json_array();
    SK_MAP_EACH(sk_worker_record, worker, state->workers) {
        if (holders.by_id.items[worker->id].holds)
            json_array_append_new(workers, json_string(worker->item.key));
    }
    sk_arena_destroy(arena);
    return json_pack("{sI so so}", "files", files, "workers", workers, "copies",
                     holders.fewest_copies == SIZE_MAX ? json_null()
                                                       : json_integer((json_int_t)holders.fewest_copies));
}

json_t *sk_describe_table(const sk_cluster *snapshot, const sk_table *table) {
    json_t *columns = json_array();
    SK_EACH (column, table->columns)
        json_array_append_new(columns, json_pack("{ss ss}", "name", column->name, "type", column->type));
    json_t *object =
        json_pack("{ss ss so sI sI sI sb ss?}", "schema", table->schema, "name", table->name, "columns",
                  columns, "rows", (json_int_t)table->rows, "bytes", (json_int_t)table->bytes, "splits",
                  (json_int_t)table->split_count, "lake", table->lake, "problem", table->problem);
    json_object_update_new(object, describe_files(sk_snapshot_state(snapshot), table->version));
    return object;
}
