/*
 * CREATE TABLE, INSERT and DROP TABLE in a namespace of the Iceberg REST catalog. Each takes effect there at
 * once, so none can be part of a transaction block.
 */
#include "coordinator/statement/write_plans.h"

#include "coordinator/lake/lakes.h"
#include "coordinator/lake/rest/listed.h"
#include "coordinator/lake/rest/write.h"
#include "coordinator/statement/change.h"
#include "coordinator/write/insert_query.h"
#include "coordinator/write/tables.h"
#include "skein/report.h"

#include <string.h>

#define STATE_TABLE_EXISTS "42P07"

/* While `busy` it belongs to the pool, and then it outlives a statement that is given up. */
typedef struct {
    sk_arena *arena;
    const sk_lakes *lakes;
    const char *schema;
    sk_rest_name name;
    sk_rest_design design; /* of a new table */
    sk_rest_write *write;
    sk_rest_target target;
    json_t *files;
    bool relists; /* the step changes which tables there are */
    sk_error error;
    sk_pending_change *change;
    bool busy;
    bool released;
} iceberg_write;

/* ---- Which statements these are ---- */

static sk_qualified_name target_of(const sk_write_syntax *syntax) {
    return syntax->kind == SK_WRITE_DROP ? syntax->targets.items[0] : syntax->target;
}

/* The schema that the statement means, if that is a namespace. One that is not known here may be a new
 * namespace. */
static const char *find_schema(const sk_write_run *run) {
    const sk_edit *edit = &run->edit;
    sk_qualified_name name = target_of(run->syntax);
    sk_entry entry;
    sk_error ignored;
    if (!sk_find_entry(edit, SK_SUBJECT_TABLE, name, &entry, &ignored))
        return NULL;
    if (run->syntax->kind != SK_WRITE_CREATE_TABLE && sk_entry_exists(&entry))
        return sk_rest_listed_table(run->arena, edit->state, (sk_rest_name){entry.schema, name.name})
                   ? entry.schema
                   : NULL;
    sk_texts schemas = sk_scope_schemas(run->arena, &edit->scope, name.schema);
    SK_EACH (schema, schemas) {
        if (sk_rest_namespace(edit->state, *schema))
            return *schema;
        if (sk_schema_exists(edit, *schema) && (name.schema || !sk_is_temporary_schema(*schema)))
            return NULL;
    }
    return name.schema && !sk_is_system_schema(name.schema) ? name.schema : NULL;
}

/* ---- Steps that wait for the REST catalog ---- */

static void free_write(iceberg_write *self) {
    sk_rest_write_destroy(self->write);
    json_decref(self->files);
    sk_arena_destroy(self->arena);
}

static void release_write(void *context) {
    iceberg_write *self = context;
    self->released = true;
    if (!self->busy)
        free_write(self);
}

static void report(void *context) {
    iceberg_write *self = context;
    sk_pending_change *change = self->change;
    sk_error error = self->error;
    if (error.kind != SK_ERROR_NONE) {
        sk_fail(&error, self->error.sqlstate, "Iceberg table \"%s.%s\": %s", self->schema, self->name.name,
                self->error.message);
        sk_hint(&error, "%s", self->error.hint);
    }
    self->busy = false;
    if (self->released)
        free_write(self);
    sk_pending_finish(change, error.kind != SK_ERROR_NONE ? &error : NULL);
}

static void on_worked(void *context) {
    iceberg_write *self = context;
    if (self->relists && !self->released && self->error.kind == SK_ERROR_NONE)
        sk_catalog_refresh(self->lakes->catalog, (sk_counts){0}, report, self);
    else
        report(self);
}

static sk_progress work_on_pool(sk_write_run *run, sk_callback work, sk_error *error) {
    iceberg_write *self = run->own;
    if (run->session->current.change != NULL)
        return sk_pending_await(run->session, error);
    self->busy = true;
    self->change = sk_pending_begin(run->session);
    sk_pool_submit(run->session->backend->pool, work, on_worked, self);
    return SK_WAITING;
}

static void begin_write(void *context) {
    iceberg_write *self = context;
    self->write = sk_rest_write_begin(self->lakes->rest, self->lakes->cache, self->name, &self->design,
                                      &self->target, &self->error);
    if (self->write)
        self->error = (sk_error){0};
}

static void commit_write(void *context) {
    iceberg_write *self = context;
    if (sk_rest_write_commit(self->write, self->files, &self->error))
        self->error = (sk_error){0};
}

static void drop_table(void *context) {
    iceberg_write *self = context;
    if (sk_rest_drop(self->lakes->rest, self->name, &self->error))
        self->error = (sk_error){0};
}

/* ---- Steps ---- */

static sk_progress find_table(sk_write_run *run, sk_error *error) {
    if (run->session->status != SK_IDLE && sk_variables_transactional(&run->session->variables)) {
        sk_fail(error, "25001",
                "a table of the Iceberg catalog cannot be changed inside a transaction block");
        return sk_done_if(sk_hint(error, "Turn autocommit on, or SET skein.transactions = off."));
    }
    sk_arena *arena = sk_arena_create();
    iceberg_write *self = run->own = SK_NEW(arena, iceberg_write);
    run->release_own = release_write;
    *self = (iceberg_write){arena, run->session->backend->lakes, sk_arena_text(arena, find_schema(run)),
                            .files = json_array()};
    return sk_done_if(sk_rest_resolve(arena, run->edit.state, self->schema, target_of(run->syntax).name,
                                      &self->name, error));
}

static sk_progress forgive(sk_write_run *run, sk_progress progress, bool forgiven, sk_error *error) {
    if (progress != SK_FAILED || !forgiven)
        return progress;
    sk_edit_notice(&run->edit, "%s, skipping", error->message);
    *error = (sk_error){0};
    run->finished = true;
    return SK_DONE;
}

static sk_progress open_table(sk_write_run *run, sk_error *error) {
    const iceberg_write *self = run->own;
    sk_progress progress = work_on_pool(run, begin_write, error);
    if (progress != SK_DONE)
        return forgive(run, progress,
                       run->syntax->if_not_exists && strcmp(error->sqlstate, STATE_TABLE_EXISTS) == 0, error);
    run->design.name = self->name.name;
    run->design.columns.count = 0;
    SK_EACH (column, self->target.columns)
        SK_PUSH(run->arena, run->design.columns,
                (sk_design_column){column->name, column->type, column->name});
    return SK_DONE;
}

static bool check_design(const sk_write_run *run, sk_error *error) {
    const char *refused = run->syntax->replace ? "OR REPLACE" : run->design.buckets ? "CLUSTERED BY" : NULL;
    SK_EACH (column, run->design.columns)
        refused = column->default_sql ? "DEFAULT" : refused;
    return !refused || sk_fail(error, SK_STATE_UNSUPPORTED,
                               "%s is not supported for a table of the Iceberg catalog", refused);
}

static sk_progress design_table(sk_write_run *run, sk_error *error) {
    iceberg_write *self = run->own;
    sk_entry place = sk_entry_at(&run->edit, SK_SUBJECT_TABLE, self->schema, self->name.name);
    if (!sk_check_storable(run, error) ||
        !sk_design_new_table(&run->edit, run->syntax, &place, sk_bound_statement(run)->columns, &run->design,
                             error) ||
        !check_design(run, error))
        return SK_FAILED;
    /* The REST catalog knows its own tables better than the last listing does. */
    if (sk_entry_exists(&place) && !sk_rest_listed_table(run->arena, run->edit.state, self->name)) {
        sk_fail(error, STATE_TABLE_EXISTS, "\"%s\" already exists", self->name.name);
        return forgive(run, SK_FAILED, run->syntax->if_not_exists, error);
    }
    SK_EACH (column, run->design.columns) {
        if (column->not_null)
            SK_PUSH(self->arena, self->design.required, (uint32_t)self->design.columns.count);
        SK_PUSH(self->arena, self->design.columns,
                (sk_type_child){sk_arena_text(self->arena, column->name), column->type});
    }
    self->design.partition = SK_CLONE(self->arena, run->design.partition);
    run->design.partition.count = 0;
    if (run->syntax->query.text != NULL)
        run->portal->command.tag = run->syntax->no_data ? "CREATE TABLE AS" : "SELECT";
    return SK_DONE;
}

static sk_progress write_rows(sk_write_run *run, sk_error *error) {
    const iceberg_write *self = run->own;
    if (run->syntax->kind == SK_WRITE_CREATE_TABLE &&
        (run->syntax->query.text == NULL || run->syntax->no_data))
        return SK_DONE;
    sk_destination destination = {self->target.folder, .compression = "zstd", .iceberg = self->target.detail};
    return sk_write_rows(run, sk_design_sink(run->arena, &run->design, destination), error);
}

static sk_progress gather_files(sk_write_run *run, sk_error *error) {
    iceberg_write *self = run->own;
    self->relists = run->syntax->kind == SK_WRITE_CREATE_TABLE;
    if (run->query == NULL)
        return SK_DONE;
    sk_count_rows(run, run->query->rows);
    /* Each report follows the name of its worker. */
    for (size_t i = 1; i < run->query->written.count; i += 2) {
        json_t *files = json_loads(run->query->written.items[i], 0, NULL);
        bool whole = json_array_extend(self->files, files) == 0;
        json_decref(files);
        if (!whole)
            return sk_done_if(sk_fail(error, SK_STATE_PROTOCOL, "a task's report of its files is malformed"));
    }
    return SK_DONE;
}

static sk_progress commit(sk_write_run *run, sk_error *error) {
    sk_progress progress = work_on_pool(run, commit_write, error);
    return forgive(run, progress,
                   run->syntax->if_not_exists && strcmp(error->sqlstate, STATE_TABLE_EXISTS) == 0, error);
}

static sk_progress drop(sk_write_run *run, sk_error *error) {
    iceberg_write *self = run->own;
    if (run->session->current.change == NULL)
        self->relists = true;
    sk_progress progress = work_on_pool(run, drop_table, error);
    return forgive(run, progress, run->syntax->if_exists && strcmp(error->sqlstate, SK_STATE_NO_TABLE) == 0,
                   error);
}

/* Parameters get their types from the columns as they were last listed. */
static const char *compose_insert(sk_write_run *run, const sk_cluster **snapshot, sk_error *error) {
    const sk_table *table =
        sk_cluster_table_in(run->edit.cluster, find_schema(run), run->syntax->target.name);
    if (!sk_insert_lists_values(run->syntax) || table == NULL)
        return sk_insert_plan.compose(run, snapshot, error);
    *snapshot = NULL;
    run->design.name = table->name;
    SK_EACH (column, table->columns)
        SK_PUSH(run->arena, run->design.columns,
                (sk_design_column){column->name, sk_type_parse(column->type, error), column->name});
    return sk_values_query(run->arena, run->syntax, &run->design, error);
}

static sk_write_step *const CREATE_STEPS[] = {
    find_table, sk_bind_new_columns, sk_await_binding, design_table, open_table,
    write_rows, sk_await_query,      gather_files,     commit,       NULL,
};
static sk_write_step *const INSERT_STEPS[] = {
    find_table,
    open_table,
    sk_bind_inserted_rows,
    sk_await_binding,
    sk_arrange_inserted_rows,
    sk_await_binding,
    write_rows,
    sk_await_query,
    gather_files,
    commit,
    NULL,
};
static sk_write_step *const DROP_STEPS[] = {find_table, drop, NULL};

const sk_write_plan *sk_iceberg_plan(const sk_write_run *run) {
    static const sk_write_plan CREATE = {CREATE_STEPS, sk_source_query, .unrepeatable = true};
    static const sk_write_plan INSERT = {INSERT_STEPS, compose_insert, .unrepeatable = true};
    static const sk_write_plan DROP = {DROP_STEPS, .unrepeatable = true};
    const sk_write_syntax *syntax = run->syntax;
    bool drops =
        syntax->kind == SK_WRITE_DROP && syntax->subject == SK_SUBJECT_TABLE && syntax->targets.count == 1;
    const sk_write_plan *plan = syntax->kind == SK_WRITE_CREATE_TABLE ? &CREATE
                                : syntax->kind == SK_WRITE_INSERT     ? &INSERT
                                : drops                               ? &DROP
                                                                      : NULL;
    return plan && run->session->backend->lakes->rest && !syntax->temporary && find_schema(run) ? plan : NULL;
}
