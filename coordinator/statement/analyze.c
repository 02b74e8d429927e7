/*
 * ANALYZE: reads tables, and keeps statistics of their columns in the catalog. A table takes a query that
 * gives its columns, and then two for each batch of those.
 */
#include "coordinator/statement/write_plans.h"

#include "coordinator/write/sql.h"
#include "coordinator/write/statistics_query.h"

#include <string.h>
#include <strings.h>

enum {
    BATCH_COLUMNS = 32
};

typedef struct {
    const sk_table *table;
    sk_texts named; /* the columns that the statement lists; none for all */
} target;

typedef enum {
    LIST_COLUMNS,
    COUNT_TOTALS,
    TAKE_SAMPLE,
} phase;

typedef struct {
    SK_LIST(target) targets; /* those that are left. The rest is about the first: */
    phase phase;
    sk_columns all;
    sk_columns chosen;
    size_t done; /* how many of those */
    sk_column_statistics *found;
} analysis;

static bool add_target(sk_write_run *run, analysis *self, size_t index, sk_error *error) {
    sk_entry entry;
    if (!sk_find_entry(&run->edit, SK_SUBJECT_TABLE, run->syntax->targets.items[index], &entry, error))
        return false;
    if (entry.object != NULL) {
        sk_edit_notice(&run->edit, "skipping \"%s\": a view cannot be analyzed", entry.name);
        return true;
    }
    const sk_table *table =
        sk_entry_exists(&entry) ? sk_cluster_table_in(run->edit.cluster, entry.schema, entry.name) : NULL;
    if (table == NULL)
        return sk_fail(error, SK_STATE_NO_TABLE, "table \"%s\" does not exist", entry.name);
    SK_PUSH(run->arena, self->targets, (target){table, run->syntax->target_columns.items[index]});
    return true;
}

sk_progress sk_list_analyzed(sk_write_run *run, sk_error *error) {
    analysis *self = run->own = SK_NEW(run->arena, analysis);
    for (size_t i = 0; run->syntax->analyze && i < run->syntax->targets.count; i++)
        if (!add_target(run, self, i, error))
            return SK_FAILED;
    SK_EACH (table, run->edit.cluster->tables)
        if (run->syntax->analyze && run->syntax->targets.count == 0 && !sk_is_temporary_schema(table->schema))
            SK_PUSH(run->arena, self->targets, (target){table});
    return SK_DONE;
}

/* The queries are in DuckDB's dialect, whatever the session's is. */
static void bind_query(sk_write_run *run, const char *sql) {
    sk_variables variables = run->session->variables;
    variables.postgres = false;
    sk_inner_query_release(&run->query);
    sk_job_release(&run->job);
    run->job = sk_job_start(run->session, (sk_job_request){SK_JOB_BIND, &variables, sql, .for_workers = true,
                                                           .snapshot = run->edit.cluster});
}

static bool choose_columns(sk_write_run *run, analysis *self, sk_error *error) {
    const target *current = self->targets.items;
    self->all = sk_columns_copy(run->arena, sk_bound_statement(run)->columns);
    self->chosen = current->named.count == 0 ? self->all : (sk_columns){0};
    SK_EACH (name, current->named) {
        size_t before = self->chosen.count;
        SK_EACH (column, self->all)
            if (strcasecmp(column->name, *name) == 0)
                SK_PUSH(run->arena, self->chosen, *column);
        if (self->chosen.count == before)
            return sk_fail(error, "42703", "column \"%s\" of table \"%s\" does not exist", *name,
                           current->table->name);
    }
    self->found = SK_NEW_ARRAY(run->arena, sk_column_statistics, self->chosen.count + 1);
    return true;
}

/* The columns that the statement left out keep what they had. */
static void store(sk_write_run *run, const analysis *self) {
    const sk_table *table = self->targets.items->table;
    sk_buffer text = {0};
    SK_EACH (column, self->all) {
        const sk_column_statistics *known = sk_statistics_read(run->arena, table->statistics, *column);
        for (size_t i = 0; i < self->chosen.count; i++)
            known = self->chosen.items[i].name == column->name ? &self->found[i] : known;
        if (known != NULL)
            sk_statistics_write(&text, *column, known);
    }
    sk_state_put_statistics(run->edit.state, table->id, sk_buffer_finish(&text, run->arena));
}

static void next_table(sk_write_run *run, analysis *self) {
    sk_inner_query_release(&run->query);
    sk_job_release(&run->job);
    *self = (analysis){.targets = {self->targets.items + 1, self->targets.count - 1}};
}

static sk_columns current_batch(const analysis *self) {
    return (sk_columns){self->chosen.items + self->done,
                        SK_MIN(self->chosen.count - self->done, BATCH_COLUMNS)};
}

/* Takes in what the last query gave, and starts the next. */
static bool advance(sk_write_run *run, analysis *self, sk_error *error) {
    const sk_table *table = self->targets.items->table;
    sk_columns batch = self->phase == LIST_COLUMNS ? (sk_columns){0} : current_batch(self);
    const char *sql = NULL;
    if (self->phase == LIST_COLUMNS && !choose_columns(run, self, error))
        return false;
    if (self->phase == COUNT_TOTALS) {
        sk_read_totals(run->arena, batch, run->query->cells, self->found + self->done);
        sql = sk_sample_query(run->arena, table, batch, self->found[self->done].rows);
    } else if (self->phase == TAKE_SAMPLE) {
        sk_read_sample(run->arena, batch, run->query->cells, self->found + self->done);
    }
    self->done += sql == NULL ? batch.count : 0;
    self->phase = sql != NULL ? TAKE_SAMPLE : COUNT_TOTALS;
    if (self->done < self->chosen.count) {
        bind_query(run, sql != NULL ? sql : sk_totals_query(run->arena, table, current_batch(self)));
    } else {
        store(run, self);
        next_table(run, self);
    }
    return true;
}

sk_progress sk_analyze_tables(sk_write_run *run, sk_error *error) {
    analysis *self = run->own;
    while (self->targets.count > 0) {
        const sk_table *table = self->targets.items->table;
        if (run->job == NULL && run->query == NULL)
            bind_query(run, sk_table_query(run->arena,
                                           (sk_qualified_name){NULL, table->schema ?: "public", table->name},
                                           (sk_texts){0}));
        sk_progress progress = sk_await_binding(run, error);
        if (progress == SK_DONE && run->job != NULL && self->phase != LIST_COLUMNS)
            sk_run_bound(run, (sk_sink){0});
        if (progress == SK_DONE)
            progress = sk_await_query(run, error);
        /* One table that cannot be read does not keep all the others from being analyzed. */
        if (progress == SK_FAILED && run->syntax->targets.count == 0 &&
            strcmp(error->sqlstate, SK_STATE_CANCELLED) != 0) {
            sk_edit_notice(&run->edit, "skipping \"%s\": %s", table->name, error->message);
            *error = (sk_error){0};
            next_table(run, self);
        } else if (progress != SK_DONE) {
            return progress;
        } else if (!advance(run, self, error)) {
            return SK_FAILED;
        }
    }
    return SK_DONE;
}

static sk_write_step *const STEPS[] = {sk_list_analyzed, sk_analyze_tables, NULL};

const sk_write_plan sk_analyze_plan = {STEPS};
