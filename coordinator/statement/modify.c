/* UPDATE, DELETE and MERGE, in the three steps that write/change_query.h describes. */
#include "coordinator/statement/write_plans.h"

#include "coordinator/statement/isolation.h"
#include "coordinator/write/change_query.h"
#include "coordinator/write/workspace.h"

#include <stdlib.h>

enum {
    SUMMARY_WIDTH = SK_SUMMARY_NEW_ROWS + 1
};

typedef struct {
    sk_design design;          /* of the changes */
    sk_table_version *changes; /* once they are stored */
    sk_texts removed;
} modification;

typedef struct {
    int64_t key;
    uint64_t rows;
} affected_file;
typedef SK_LIST(affected_file) affected_files;

static void release(void *context) {
    sk_item_release(((modification *)context)->changes);
}

static const char *compose_changes(sk_write_run *run, const sk_cluster **snapshot, sk_error *error) {
    const char *sql = sk_changes_query(run->arena, run->syntax, &run->design, false, error);
    if (sql != NULL) {
        sk_table_version *target = sk_work_table_over(sk_target_table(run), SK_WORK_TARGET, true);
        *snapshot = sk_work_snapshot(run->edit.cluster, &target, 1);
    }
    return sql;
}

static const char *compose(sk_write_run *run, const sk_cluster **snapshot, sk_error *error) {
    return sk_find_target(run, error) == SK_DONE ? compose_changes(run, snapshot, error) : NULL;
}

static sk_progress bind_changes(sk_write_run *run, sk_error *error) {
    const sk_cluster *snapshot;
    const char *sql = compose_changes(run, &snapshot, error);
    if (sql == NULL)
        return SK_FAILED;
    sk_session_note_read(run->session, run->table, true);
    sk_read_request reads = {.sql = sk_changes_query(run->arena, run->syntax, &run->design, true, error),
                             run->table};
    sk_start_binding(run, (sk_job_request){SK_JOB_BIND, .sql = sql, .snapshot = snapshot, .reads = reads});
    return SK_DONE;
}

static sk_progress store_changes(sk_write_run *run, sk_error *error) {
    modification *self = run->own = SK_NEW(run->arena, modification);
    run->release_own = release;
    self->design = sk_changes_design(run->arena, run->syntax, &run->design);
    if (!sk_check_storable(run, error))
        return SK_FAILED;
    if (sk_bound_statement(run)->columns.count != self->design.columns.count)
        return sk_done_if(sk_fail(error, SK_STATE_SYNTAX, "each column must be given exactly one value"));
    sk_run_bound(
        run, sk_design_sink(run->arena, &self->design,
                            (sk_destination){sk_transaction_destination(run->transaction), SK_FILES_STAGED}));
    return SK_DONE;
}

static sk_progress summarize(sk_write_run *run, sk_error *error) {
    modification *self = run->own;
    sk_count_rows(run, 0);
    run->finished = run->query->rows == 0;
    if (run->finished)
        return SK_DONE;
    self->changes = sk_work_table(&self->design, SK_WORK_CHANGES, false);
    if (!sk_add_written_files(run->transaction, self->changes, run->query->written, error))
        return SK_FAILED;
    sk_table_version *changes = sk_version_edit(self->changes);
    sk_run_inner(run, sk_work_snapshot(run->edit.cluster, &changes, 1), sk_summary_query, (sk_sink){0});
    return SK_DONE;
}

static int by_key(const void *left, const void *right) {
    int64_t a = ((const affected_file *)left)->key;
    int64_t b = ((const affected_file *)right)->key;
    return (a > b) - (a < b);
}

static affected_files read_summary(sk_write_run *run, sk_rewrite_parts *parts) {
    affected_files files = {0};
    uint64_t count = 0;
    for (size_t i = 0; i + SUMMARY_WIDTH <= run->query->cells.count; i += SUMMARY_WIDTH) {
        const char *const *row = &run->query->cells.items[i];
        uint64_t changes = strtoull(row[SK_SUMMARY_CHANGES], NULL, 10);
        uint64_t rows = row[SK_SUMMARY_FILE_KEY] != NULL ? strtoull(row[SK_SUMMARY_ROWS], NULL, 10) : changes;
        count += rows;
        parts->repeats |= rows < changes;
        parts->new_rows |= strtoull(row[SK_SUMMARY_NEW_ROWS], NULL, 10) > 0;
        if (row[SK_SUMMARY_FILE_KEY] != NULL)
            SK_PUSH(run->arena, files, (affected_file){strtoll(row[SK_SUMMARY_FILE_KEY], NULL, 10), rows});
    }
    if (files.count > 0)
        qsort(files.items, files.count, sizeof *files.items, by_key);
    sk_count_rows(run, count);
    return files;
}

/* A file all of whose rows have changed is not read again. */
static sk_table_version *find_survivors(sk_write_run *run, affected_files files) {
    modification *self = run->own;
    sk_table_version *survivors = sk_work_table(&run->design, SK_WORK_AFFECTED, true);
    SK_MAP_EACH(sk_file, file, files.count > 0 ? sk_target_table(run)->files : (sk_map){0}) {
        const affected_file *found = bsearch(&(affected_file){sk_file_key(file->item.key)}, files.items,
                                             files.count, sizeof *found, by_key);
        if (found != NULL)
            SK_PUSH(run->arena, self->removed, sk_arena_text(run->arena, file->item.key));
        if (found != NULL && found->rows < sk_file_rows(file))
            sk_work_table_add(survivors, file);
    }
    return survivors;
}

static sk_progress rewrite(sk_write_run *run, sk_error *error) {
    modification *self = run->own;
    sk_rewrite_parts parts = {0};
    affected_files files = read_summary(run, &parts);
    if (parts.repeats && run->syntax->kind == SK_WRITE_MERGE) {
        sk_fail(error, "21000", "MERGE command cannot affect row a second time");
        return sk_done_if(
            sk_hint(error, "Ensure that not more than one source row matches any one target row."));
    }
    sk_table_version *tables[] = {find_survivors(run, files), sk_version_edit(self->changes)};
    parts.survivors = tables[0]->files.count > 0;
    const sk_cluster *snapshot = sk_work_snapshot(run->edit.cluster, tables, SK_COUNT(tables));
    bool identified = self->removed.count == files.count;
    sk_inner_query_release(&run->query);
    if (identified && (parts.survivors || parts.new_rows))
        sk_run_inner(run, snapshot, sk_rewrite_query(run->arena, &run->design, parts), sk_target_sink(run));
    else
        sk_snapshot_release(snapshot);
    return sk_done_if(identified ||
                      sk_fail(error, SK_STATE_INTERNAL, "the changed rows do not match the table's files"));
}

static sk_progress replace_files(sk_write_run *run, sk_error *error) {
    const modification *self = run->own;
    sk_texts written = run->query != NULL ? run->query->written : (sk_texts){0};
    return sk_done_if(sk_replace_files(run->transaction, run->table, self->removed, written, error));
}

static sk_write_step *const STEPS[] = {
    sk_find_target, sk_guard_target, bind_changes, sk_await_binding, store_changes, sk_await_query,
    summarize,      sk_await_query,  rewrite,      sk_await_query,   replace_files, NULL,
};

const sk_write_plan sk_modify_plan = {STEPS, compose};
