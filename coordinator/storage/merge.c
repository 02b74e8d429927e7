#include "coordinator/storage/merge.h"

#include "coordinator/storage/inner_query.h"
#include "coordinator/write/workspace.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A small file is well short of a row group, so merging it again is cheap. */
    SMALL_ROWS = 100000,
    SMALL_BYTES = 8 << 20,
    /* One task writes a batch. */
    BATCH_FILES = 1000,
    BATCH_BYTES = 128 << 20,
};

typedef struct {
    const char *name;
    const char *division; /* equal for the files of one partition and bucket */
    uint64_t size;
} candidate;
typedef SK_LIST(candidate) candidates;

struct sk_merge {
    sk_arena *arena;
    const sk_backend *backend;
    sk_transaction *transaction;
    uint64_t table;
    bool everything;
    candidates files; /* those that no batch has had yet */
    sk_texts batch;
    uint64_t batch_rows;
    uint32_t batch_copies; /* the most that any of its files has to have */
    sk_inner_query *query;
    sk_change_done done;
    void *context;
};

static const char *division_of(sk_arena *arena, const sk_file *file) {
    const sk_description *description = file->copies.items[0].description;
    sk_buffer text = {0};
    sk_buffer_format(&text, "%" PRId64, sk_written_facts_of(arena, file).bucket);
    for (uint32_t i = 0; i < description->value_count; i++) {
        sk_buffer_add_text(&text, ",");
        if (description->values[i].text != NULL)
            sk_buffer_add_literal(&text, description->values[i].text);
    }
    return sk_buffer_finish(&text, arena);
}

static int by_division(const void *left, const void *right) {
    const candidate *a = left;
    const candidate *b = right;
    int order = strcmp(a->division, b->division);
    return order != 0 ? order : strcmp(a->name, b->name);
}

static candidates list_candidates(sk_arena *arena, const sk_table_version *table, sk_merge_rule rule) {
    candidates found = {0};
    const char *prefix = rule.folder != NULL ? sk_arena_format(arena, "%s/", rule.folder) : "";
    for (const sk_file *file = sk_map_after(table->files, prefix);
         file != NULL && strncmp(file->item.key, prefix, strlen(prefix)) == 0;
         file = sk_map_after(table->files, file->item.key)) {
        uint64_t size = file->copies.items[0].size;
        bool small = size < SMALL_BYTES && sk_file_rows(file) < SMALL_ROWS &&
                     sk_file_first_holder(file, SK_HOLDER_PRESENT) != NULL;
        if (small || rule.least == 0)
            SK_PUSH(arena, found,
                    (candidate){sk_arena_text(arena, file->item.key), division_of(arena, file), size});
    }
    return found;
}

static candidates choose_files(sk_arena *arena, const sk_table_version *table, sk_merge_rule rule) {
    candidates found =
        table->files.count >= rule.least ? list_candidates(arena, table, rule) : (candidates){0};
    candidates chosen = {0};
    if (found.count > 0)
        qsort(found.items, found.count, sizeof *found.items, by_division);
    for (size_t first = 0, end = 0; first < found.count; first = end) {
        while (end < found.count && strcmp(found.items[end].division, found.items[first].division) == 0)
            end++;
        for (size_t i = first; end - first >= rule.least && i < end; i++)
            SK_PUSH(arena, chosen, found.items[i]);
    }
    return chosen;
}

bool sk_merge_is_due(const sk_table_version *table, sk_merge_rule rule) {
    sk_arena *arena = sk_arena_create();
    bool due = choose_files(arena, table, rule).count > 0;
    sk_arena_destroy(arena);
    return due;
}

static sk_table_version *take_batch(sk_merge *merge, const sk_table_version *table, const sk_design *design) {
    sk_table_version *work = sk_work_table(design, "merged", false);
    merge->batch = (sk_texts){0};
    merge->batch_rows = merge->batch_copies = 0;
    for (uint64_t bytes = 0; merge->files.count > 0 &&
                             (merge->everything || (merge->batch.count < BATCH_FILES && bytes < BATCH_BYTES));
         merge->files.items++, merge->files.count--) {
        const sk_file *file = sk_map_get(table->files, merge->files.items->name);
        sk_work_table_add(work, file);
        SK_PUSH(merge->arena, merge->batch, merge->files.items->name);
        merge->batch_rows += sk_file_rows(file);
        merge->batch_copies = SK_MAX(merge->batch_copies, sk_written_facts_of(merge->arena, file).copies);
        bytes += merge->files.items->size;
    }
    return work;
}

static void on_written(void *context);

static void start_batch(sk_merge *merge) {
    const sk_table_version *table =
        sk_state_table_by_id(sk_transaction_state(merge->transaction), merge->table);
    sk_design design = sk_design_read(merge->arena, table->definition);
    sk_table_version *work = take_batch(merge, table, &design);
    const sk_cluster *parent = sk_transaction_snapshot(merge->transaction);
    sk_inner_request request = {
        merge->backend,
        "skein",
        sk_settings_defaults(),
        sk_design_sink(merge->arena, &design,
                       (sk_destination){sk_transaction_destination(merge->transaction), SK_FILES_OF_TABLE,
                                        .copies = merge->batch_copies}),
        on_written,
        .context = merge,
    };
    /* A LIMIT brings the rows to one task, which gives each partition one file. */
    const char *limit =
        merge->everything ? "" : sk_arena_format(merge->arena, " LIMIT %" PRIu64, merge->batch_rows + 1);
    merge->query =
        sk_inner_query_start(&request, sk_work_snapshot(parent, &work, 1),
                             sk_arena_format(merge->arena, "FROM " SK_SCHEMA_WORK ".merged%s", limit));
    sk_snapshot_release(parent);
}

static void on_written(void *context) {
    sk_merge *merge = context;
    sk_error error = merge->query->error;
    bool ok =
        error.kind == SK_ERROR_NONE &&
        (merge->query->rows == merge->batch_rows ||
         sk_fail(&error, SK_STATE_CORRUPT, "files of %" PRIu64 " rows gave %" PRIu64 " when they were merged",
                 merge->batch_rows, merge->query->rows)) &&
        sk_replace_files(merge->transaction, merge->table, merge->batch, merge->query->written, &error);
    sk_inner_query_release(&merge->query);
    if (ok && merge->files.count > 0)
        start_batch(merge);
    else
        merge->done(merge->context, ok ? NULL : &error);
}

sk_merge *sk_merge_start(const sk_backend *backend, sk_transaction *transaction, uint64_t table,
                         sk_merge_rule rule, sk_change_done done, void *context) {
    sk_arena *arena = sk_arena_create();
    const sk_table_version *version = sk_state_table_by_id(sk_transaction_state(transaction), table);
    sk_merge *merge = SK_NEW(arena, sk_merge);
    *merge =
        (sk_merge){arena, backend, transaction, table, rule.least == 0, .done = done, .context = context};
    if (version != NULL)
        merge->files = choose_files(arena, version, rule);
    if (merge->files.count > 0)
        start_batch(merge);
    else
        sk_merge_release(&merge);
    return merge;
}

void sk_merge_release(sk_merge **owner) {
    sk_merge *merge = *owner;
    *owner = NULL;
    if (merge != NULL) {
        sk_inner_query_release(&merge->query);
        sk_arena_destroy(merge->arena);
    }
}
