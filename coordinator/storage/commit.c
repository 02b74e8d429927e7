#include "coordinator/storage/commit.h"

#include "coordinator/storage/merge.h"
#include "coordinator/write/design.h"
#include "skein/names.h"

#include <string.h>

enum {
    /* For each worker, since one statement may give each a file. */
    FILES_WORTH_MERGING = 2
};

typedef struct {
    sk_arena *arena;
    const sk_backend *backend;
    sk_transaction *transaction;
    sk_counts tables; /* those that it has changed, and that have not been looked at yet */
    sk_merge *merge;
    sk_change_done done;
    void *context;
} preparation;

static void note_table(void *context, const void *before, const void *after) {
    (void)before;
    preparation *self = context;
    const sk_table_version *table = after;
    if (table == NULL)
        return;
    if (!sk_is_temporary_schema(table->definition->schema))
        SK_PUSH(self->arena, self->tables, table->id);
    else if (sk_design_read(self->arena, table->definition).drop_on_commit)
        sk_state_remove_table(sk_transaction_state(self->transaction), table->id);
}

static void merge_next(void *context, const sk_error *error) {
    preparation *self = context;
    sk_merge_release(&self->merge);
    size_t workers = sk_transaction_state(self->transaction)->workers.count;
    sk_merge_rule rule = {FILES_WORTH_MERGING * (workers + 1), sk_transaction_folder(self->transaction)};
    while (error == NULL && rule.folder != NULL && self->merge == NULL && self->tables.count > 0)
        self->merge = sk_merge_start(self->backend, self->transaction,
                                     self->tables.items[--self->tables.count], rule, merge_next, self);
    if (self->merge != NULL)
        return;
    self->done(self->context, error);
    sk_arena_destroy(self->arena);
}

static void begin(void *context) {
    merge_next(context, NULL);
}

void sk_prepare_commit(const sk_backend *backend, sk_transaction *transaction, sk_change_done done,
                       void *context) {
    sk_arena *arena = sk_arena_create();
    preparation *self = SK_NEW(arena, preparation);
    *self = (preparation){arena, backend, transaction, .done = done, .context = context};
    sk_map tables = sk_map_copy(sk_transaction_state(transaction)->tables);
    sk_map_compare(sk_transaction_base(transaction)->tables, tables, note_table, self);
    sk_map_clear(&tables);
    sk_loop_post(backend->loop, begin, self);
}
