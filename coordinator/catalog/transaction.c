#include "coordinator/catalog/transaction.h"

#include "coordinator/catalog/model/merge.h"
#include "coordinator/catalog/writes.h"

#include <string.h>

/* Changes, and the snapshot that they are stacked on. */
typedef struct {
    const sk_cluster *base;
    sk_catalog_state state;
} change_set;

struct sk_transaction {
    sk_arena *arena;
    sk_catalog *catalog;
    change_set changes;
    SK_LIST(change_set) savepoints;
    sk_table_reads reads;
    sk_snapshots kept;
    sk_write_folder *folder;
    sk_map shapes;
    const sk_cluster *snapshot; /* NULL, or the last one made */
    sk_change_done done;
    void *context;
};

static change_set copy_changes(const sk_cluster *base, const sk_catalog_state *state) {
    return (change_set){sk_snapshot_retain(base), sk_state_copy(state)};
}

static void clear_changes(change_set *changes) {
    sk_snapshot_release(changes->base);
    sk_state_clear(&changes->state);
}

sk_transaction *sk_transaction_begin(sk_catalog *catalog, const sk_cluster *snapshot) {
    sk_arena *arena = sk_arena_create();
    sk_transaction *transaction = SK_NEW(arena, sk_transaction);
    *transaction = (sk_transaction){arena, catalog, copy_changes(snapshot, sk_snapshot_state(snapshot))};
    return transaction;
}

static void drop_savepoints(sk_transaction *transaction, size_t kept) {
    while (transaction->savepoints.count > kept)
        clear_changes(&transaction->savepoints.items[--transaction->savepoints.count]);
}

void sk_transaction_abort(sk_transaction *transaction) {
    sk_write_folder_close(transaction->folder);
    sk_snapshot_release(transaction->snapshot);
    SK_EACH (kept, transaction->kept)
        sk_snapshot_release(*kept);
    drop_savepoints(transaction, 0);
    clear_changes(&transaction->changes);
    sk_map_clear(&transaction->shapes);
    sk_arena_destroy(transaction->arena);
}

static bool merge_into(void *context, sk_catalog_state *state, sk_error *error) {
    const sk_transaction *transaction = context;
    return sk_state_merge(state, sk_snapshot_state(transaction->changes.base), &transaction->changes.state,
                          transaction->reads, error);
}

static void finish_commit(void *context, const sk_error *error) {
    sk_transaction *transaction = context;
    sk_change_done done = transaction->done;
    context = transaction->context;
    sk_transaction_abort(transaction);
    done(context, error);
}

void sk_transaction_commit(sk_transaction *transaction, sk_change_done done, void *context) {
    transaction->done = done;
    transaction->context = context;
    sk_catalog_change(transaction->catalog, merge_into, finish_commit, transaction);
}

sk_catalog_state *sk_transaction_state(sk_transaction *transaction) {
    return &transaction->changes.state;
}

bool sk_transaction_has_changes(const sk_transaction *transaction) {
    return !sk_states_are_one(&transaction->changes.state, sk_snapshot_state(transaction->changes.base));
}

const sk_cluster *sk_transaction_snapshot(sk_transaction *transaction) {
    const change_set *changes = &transaction->changes;
    if (!transaction->snapshot ||
        !sk_states_are_one(sk_snapshot_state(transaction->snapshot), &changes->state)) {
        sk_snapshot_release(transaction->snapshot);
        transaction->snapshot = sk_snapshot_of_state(changes->base, &changes->state);
    }
    return sk_snapshot_retain(transaction->snapshot);
}

const sk_catalog_state *sk_transaction_base(const sk_transaction *transaction) {
    return sk_snapshot_state(transaction->changes.base);
}

void sk_transaction_note_read(sk_transaction *transaction, uint64_t table, bool strict) {
    const sk_table_version *version = sk_state_table_by_id(sk_transaction_base(transaction), table);
    SK_EACH (read, transaction->reads)
        if (read->table == table && read->strict >= strict)
            return;
    if (version && strcmp(version->definition->source, SK_SOURCE_WRITTEN) == 0)
        SK_PUSH(transaction->arena, transaction->reads, (sk_table_read){table, version->revision, strict});
}

sk_snapshots sk_transaction_kept(const sk_transaction *transaction) {
    return transaction->kept;
}

void sk_transaction_keep(sk_transaction *transaction, const sk_cluster *snapshot) {
    SK_PUSH(transaction->arena, transaction->kept, sk_snapshot_retain(snapshot));
}

/* Makes the transaction's changes those given, stacked on `base`. */
static bool restack(sk_transaction *transaction, const change_set *changes, const sk_cluster *base,
                    sk_error *error) {
    change_set stacked = copy_changes(base, sk_snapshot_state(base));
    if (!sk_state_merge(&stacked.state, sk_snapshot_state(changes->base), &changes->state, transaction->reads,
                        error)) {
        clear_changes(&stacked);
        return false;
    }
    clear_changes(&transaction->changes);
    transaction->changes = stacked;
    sk_snapshot_release(transaction->snapshot);
    transaction->snapshot = NULL;
    return true;
}

bool sk_transaction_rebase(sk_transaction *transaction, sk_error *error) {
    const sk_cluster *newest = sk_catalog_snapshot(transaction->catalog);
    bool ok =
        newest == transaction->changes.base || restack(transaction, &transaction->changes, newest, error);
    sk_snapshot_release(newest);
    return ok;
}

size_t sk_transaction_savepoint(sk_transaction *transaction) {
    SK_PUSH(transaction->arena, transaction->savepoints,
            copy_changes(transaction->changes.base, &transaction->changes.state));
    return transaction->savepoints.count - 1;
}

bool sk_transaction_roll_back_to(sk_transaction *transaction, size_t savepoint, sk_error *error) {
    drop_savepoints(transaction, savepoint + 1);
    return restack(transaction, &transaction->savepoints.items[savepoint], transaction->changes.base, error);
}

const char *sk_transaction_destination(sk_transaction *transaction) {
    if (!transaction->folder)
        transaction->folder = sk_write_folder_open(transaction->catalog);
    return sk_write_folder_path(transaction->folder);
}

const char *sk_transaction_folder(const sk_transaction *transaction) {
    return transaction->folder ? sk_write_folder_path(transaction->folder) : NULL;
}

static bool add_file(sk_transaction *transaction, sk_table_version *version, uint32_t worker,
                     const json_t *part, sk_error *error) {
    const char *name = sk_member_text(part, "name");
    sk_copy copy = {sk_member_text(part, "stamp"), .size = sk_member_count(part, "size")};
    if (!name || !copy.stamp || !(copy.description = sk_description_parse(part, &transaction->shapes, error)))
        return false;
    sk_arena *arena = sk_arena_create();
    sk_file draft = sk_file_draft_new(name, SK_FILE_WRITTEN);
    sk_file_add_holder(arena, &draft, &copy,
                       (sk_holder){json_object_get(part, "object") ? SK_ANY_WORKER : worker});
    sk_version_set_file(version, name, sk_file_create(&draft));
    sk_item_release(copy.description);
    sk_arena_destroy(arena);
    return true;
}

static bool fail_malformed(const char *worker, sk_error *error) {
    return sk_fail(error, SK_STATE_PROTOCOL, "worker %s gave a malformed account of what it wrote", worker);
}

/* What is written to a folder that stands in for a failed mount would vanish at the remount. */
static bool check_volume(const sk_worker_record *writer, const json_t *part, sk_error *error) {
    const char *volume = sk_member_text(part, "volume");
    if (!volume || (!writer->displaced && (!writer->volume || strcmp(volume, writer->volume) == 0)))
        return true;
    sk_fail(error, SK_STATE_IO, "worker %s cannot keep new rows: its data folder is not the one that it had",
            writer->item.key);
    return sk_hint(error, "Bring the folder back, or run ACCEPT WORKER %s.", writer->item.key);
}

bool sk_transaction_add_files(sk_transaction *transaction, sk_table_version *version, const char *worker,
                              const char *written, sk_error *error) {
    /* The worker may have joined since the transaction began. */
    const sk_cluster *newest = sk_catalog_snapshot(transaction->catalog);
    const sk_worker_record *writer = sk_map_get(sk_snapshot_state(newest)->workers, worker);
    if (transaction->shapes.count == 0)
        transaction->shapes = sk_version_shapes(version);
    json_t *parts = written ? json_loads(written, 0, NULL) : NULL;
    bool ok = writer ? json_is_array(parts) || fail_malformed(worker, error)
                     : sk_fail(error, SK_STATE_SERIALIZATION, "worker %s was forgotten while it wrote rows",
                               worker);
    for (size_t i = 0; ok && i < json_array_size(parts); i++) {
        json_t *part = json_array_get(parts, i);
        ok = check_volume(writer, part, error);
        json_object_del(part, "volume");
        ok = ok && (add_file(transaction, version, writer->id, part, error) || fail_malformed(worker, error));
    }
    json_decref(parts);
    sk_snapshot_release(newest);
    return ok;
}
