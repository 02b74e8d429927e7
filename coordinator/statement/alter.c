/* ALTER TABLE and ALTER VIEW. No file is written again, but for a new layout. */
#include "coordinator/statement/write_plans.h"

#include "coordinator/write/rename.h"
#include "coordinator/write/sql.h"
#include "coordinator/write/tables.h"
#include "coordinator/write/workspace.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t done;            /* how many of the alterations */
    size_t first_step;      /* of each */
    const sk_column *bound; /* the next column of sk_types_query */
    sk_follow_up follow_up;
    bool rewrite;
    sk_merge *merge;
    bool merged;
    sk_error error;
    sk_session *session;
} altering;

static void release(void *context) {
    sk_merge_release(&((altering *)context)->merge);
}

/* As in PostgreSQL, ALTER TABLE renames a view too. */
static sk_progress rename_or_find(sk_write_run *run, sk_error *error) {
    const sk_write_syntax *syntax = run->syntax;
    const sk_alteration *first = &syntax->alterations.items[0];
    bool renaming = first->kind == SK_ALTER_RENAME || first->kind == SK_ALTER_SET_SCHEMA;
    sk_entry entry;
    if (!sk_find_entry(&run->edit, syntax->subject, syntax->target, &entry, error))
        return SK_FAILED;
    run->finished = renaming || !sk_entry_exists(&entry);
    if (syntax->if_exists && !sk_entry_exists(&entry)) {
        sk_edit_notice(&run->edit, "relation \"%s\" does not exist, skipping", entry.name);
        return SK_DONE;
    }
    if (!renaming)
        return sk_find_target(run, error);
    return sk_done_if(
        sk_check_entry(&entry, entry.object != NULL ? SK_SUBJECT_VIEW : syntax->subject, error) &&
        sk_rename(&run->edit, &entry, first, error));
}

static sk_progress bind_types(sk_write_run *run, sk_error *error) {
    (void)error;
    const char *sql = sk_types_query(run->arena, run->syntax);
    if (sql != NULL)
        sk_bind_query(run, sql, NULL);
    return SK_DONE;
}

static sk_progress begin_alterations(sk_write_run *run, sk_error *error) {
    altering *self = run->own = SK_NEW(run->arena, altering);
    run->release_own = release;
    *self = (altering){.first_step = run->next_step, .session = run->session};
    if (run->job != NULL && !sk_check_storable(run, error))
        return SK_FAILED;
    self->bound =
        run->job != NULL ? sk_columns_copy(run->arena, sk_bound_statement(run)->columns).items : NULL;
    sk_job_release(&run->job);
    return SK_DONE;
}

/* Rows that exist take a new column's default as one value. Asking for it many times shows whether it is one.
 */
static sk_progress alter(sk_write_run *run, sk_error *error) {
    altering *self = run->own;
    sk_inner_query_release(&run->query);
    run->edit.keeps_lengths = run->session->variables.postgres;
    if (!sk_alter_design(&run->edit, &run->syntax->alterations.items[self->done], &self->bound, &run->design,
                         &self->follow_up, error))
        return SK_FAILED;
    self->rewrite |= self->follow_up.rewrite;
    if (!self->follow_up.fill)
        return SK_DONE;
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "SELECT DISTINCT hex((");
    sk_add_default(&sql, &run->design.columns.items[self->follow_up.column]);
    sk_buffer_add_text(&sql, ")::VARCHAR) FROM range(1000) AS skein_rows(skein_row) LIMIT 2");
    sk_bind_query(run, sk_buffer_finish(&sql, run->arena), NULL);
    return SK_DONE;
}

static sk_progress compute_fill(sk_write_run *run, sk_error *error) {
    (void)error;
    if (run->job != NULL)
        sk_run_bound(run, (sk_sink){0});
    return SK_DONE;
}

/* As hexadecimal, the text reaches here just as DuckDB's cast gave it. NULL if it holds a zero byte. */
static const char *from_hexadecimal(sk_arena *arena, const char *digits) {
    size_t size = strlen(digits) / 2;
    char *text = sk_arena_allocate(arena, size + 1);
    for (size_t i = 0; i < size; i++)
        text[i] = (char)strtoul((char[]){digits[2 * i], digits[2 * i + 1], '\0'}, NULL, 16);
    return strlen(text) == size ? text : NULL;
}

/* A default that cannot be kept as one text is refused only if some row would need it. */
static sk_progress keep_fill(sk_write_run *run, sk_error *error) {
    const altering *self = run->own;
    if (run->query == NULL)
        return SK_DONE;
    sk_design_column *column = &run->design.columns.items[self->follow_up.column];
    sk_texts values = run->query->cells;
    bool null = values.count == 1 && values.items[0] == NULL;
    if (values.count == 1 && !null && !sk_type_contains(column->type, SK_KIND_UNION) &&
        (column->length == 0 || column->type->kind == SK_KIND_VARCHAR) &&
        column->type->kind != SK_KIND_VARIANT)
        column->fill = from_hexadecimal(run->arena, values.items[0]);
    sk_inner_query_release(&run->query);
    if (null || column->fill != NULL)
        return sk_done_if(null || sk_design_fit_fill(run->arena, column, error));
    sk_transaction_note_read(run->transaction, run->table, true);
    if (sk_target_table(run)->rows == 0)
        return SK_DONE;
    sk_fail(error, SK_STATE_UNSUPPORTED,
            "the default of column \"%s\" cannot be given to the rows that exist", column->name);
    return sk_done_if(sk_hint(error, "Add the column without it, then SET DEFAULT and UPDATE the rows."));
}

static sk_progress look_for_nulls(sk_write_run *run, sk_error *error) {
    (void)error;
    const altering *self = run->own;
    sk_redefine_table(&run->edit, run->table, &run->design);
    if (!self->follow_up.verify)
        return SK_DONE;
    sk_transaction_note_read(run->transaction, run->table, true);
    sk_buffer sql = {0};
    sk_buffer_add_text(&sql, "SELECT 1 FROM ");
    sk_buffer_add_qualified(&sql, run->design.schema, run->design.name);
    sk_buffer_add_text(&sql, " WHERE ");
    sk_buffer_add_identifier(&sql, run->design.columns.items[self->follow_up.column].name);
    sk_buffer_add_text(&sql, " IS NULL LIMIT 1");
    sk_run_inner(run, sk_transaction_snapshot(run->transaction), sk_buffer_finish(&sql, run->arena),
                 (sk_sink){0});
    return SK_DONE;
}

static sk_progress end_alteration(sk_write_run *run, sk_error *error) {
    altering *self = run->own;
    if (run->query != NULL && run->query->cells.count > 0)
        return sk_done_if(sk_fail(error, "23502", "column \"%s\" of relation \"%s\" contains null values",
                                  run->design.columns.items[self->follow_up.column].name, run->design.name));
    if (++self->done < run->syntax->alterations.count)
        run->next_step = self->first_step;
    return SK_DONE;
}

static void on_merged(void *context, const sk_error *error) {
    altering *self = context;
    self->merged = true;
    self->error = error != NULL ? *error : (sk_error){0};
    sk_session_wake(self->session);
}

static sk_progress lay_out(sk_write_run *run, sk_error *error) {
    altering *self = run->own;
    if (self->rewrite && self->merge == NULL) {
        sk_transaction_note_read(run->transaction, run->table, true);
        self->merge = sk_merge_start(run->session->backend, run->transaction, run->table, (sk_merge_rule){0},
                                     on_merged, self);
    }
    *error = self->error;
    return self->merge != NULL && !self->merged ? SK_WAITING : sk_done_if(error->kind == SK_ERROR_NONE);
}

static sk_write_step *const STEPS[] = {
    rename_or_find,
    sk_guard_target,
    bind_types,
    sk_await_binding,
    begin_alterations,
    /* For each alteration: */
    alter,
    sk_await_binding,
    compute_fill,
    sk_await_query,
    keep_fill,
    look_for_nulls,
    sk_await_query,
    end_alteration,
    /* Then: */
    lay_out,
    NULL,
};

const sk_write_plan sk_alter_plan = {STEPS};
